// SPDX-License-Identifier: GPL-2.0-only
/* Finding the threads of a running process. */
#include <pthread.h>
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

#define NR_ROUNDS 200
#define NR_LEAVERS 20
/* Their names take more than one call to read. */
#define NR_MANY_LEAVERS 3000

static pthread_barrier_t leave, begun, done;
static pid_t stayer;

static void *run_leaver(void *unused)
{
	pthread_barrier_wait(&leave);
	return unused;
}

static void *run_stayer(void *unused)
{
	stayer = gettid();
	pthread_barrier_wait(&begun);
	pthread_barrier_wait(&done);
	return unused;
}

static int count_stayer(void *count, pid_t tid, bool late)
{
	(void)late;
	*(int *)count += tid == stayer;
	return 0;
}

/* Returns how many attaches did not find the youngest thread once, while the others ended. */
static int attach_among_leavers(int nr_leavers)
{
	static pthread_t threads[NR_MANY_LEAVERS + 1];
	struct pmcount_session session = {};
	pthread_attr_t attr;
	int wrong = 0;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN);
	pthread_barrier_init(&leave, NULL, nr_leavers + 1);
	for (int i = 0; i <= nr_leavers; i++)
		assert_false(pthread_create(&threads[i], &attr,
					    i < nr_leavers ? run_leaver : run_stayer, NULL));
	pthread_barrier_wait(&begun);
	for (int i = 0; i < 20; i++) {
		int count = 0;

		if (i == 1)
			pthread_barrier_wait(&leave);
		assert_false(pmcount_session_attach_process(&session, 0, count_stayer, &count));
		wrong += count != 1;
	}
	pthread_barrier_wait(&done);
	for (int i = 0; i <= nr_leavers; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&leave);
	pthread_attr_destroy(&attr);
	return wrong;
}

static void threads_that_end_hide_no_other(void **state)
{
	int wrong;

	(void)state;
	pthread_barrier_init(&begun, NULL, 2);
	pthread_barrier_init(&done, NULL, 2);
	wrong = attach_among_leavers(NR_MANY_LEAVERS);
	for (int i = 0; i < NR_ROUNDS; i++)
		wrong += attach_among_leavers(NR_LEAVERS);
	assert_int_equal(wrong, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lack_of_descriptors_is_not_the_end_of_a_thread),
		cmocka_unit_test(threads_that_end_hide_no_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
