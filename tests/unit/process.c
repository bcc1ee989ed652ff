// SPDX-License-Identifier: GPL-2.0-only
/* Finding the threads of a running process. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/resource.h>

#include <cmocka.h>

#include "session.h"

static int run_out_of_descriptors(void *limit, pid_t tid, bool late)
{
	const struct rlimit none = { 0, ((struct rlimit *)limit)->rlim_max };

	(void)tid, (void)late;
	return setrlimit(RLIMIT_NOFILE, &none) ? 0 : -EMFILE;
}

static void a_lack_of_descriptors_is_not_the_end_of_a_thread(void **state)
{
	struct pmcount_session session = {};
	struct rlimit limit;
	int result;

	(void)state;
	assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
	result = pmcount_session_attach_process(&session, 0, run_out_of_descriptors, &limit);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
	assert_int_equal(result, -EMFILE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lack_of_descriptors_is_not_the_end_of_a_thread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
