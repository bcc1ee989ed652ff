// SPDX-License-Identifier: GPL-2.0-only
/* The closing lines of "pmcount record", for PMUs that no guest can be made to have. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "record/summary.h"

static struct perfdata_config config;
static struct pmcount_totals totals;
static struct drain_tally tally;

/* One thread that ran 100 ms, counted 100 M cycles at a period of 1 M, and gave no sample. */
static int setup(void **state)
{
	(void)state;
	config = (struct perfdata_config){
		.start = { .nr_members = 1, .period = 1000000 },
		.names = { "cycles" },
	};
	totals = (struct pmcount_totals){ .time_enabled = 100000000 };
	totals.members[0].value = tally.longest_count = 100000000;
	totals.members[0].time_running = tally.longest_run_time = 100000000;
	return 0;
}

static bool says(const char *words)
{
	int saved = dup(STDERR_FILENO), file = memfd_create("stderr", 0);
	char text[4096] = "";

	dup2(file, STDERR_FILENO);
	summary_print(&config, &totals, &tally, 0);
	dup2(saved, STDERR_FILENO);
	assert_true(pread(file, text, sizeof(text) - 1, 0) > 0);
	close(file);
	close(saved);
	return strstr(text, words);
}

static void a_pmu_that_never_interrupts(void **state)
{
	(void)state;
	assert_true(says("never interrupts"));
	config.start.period = 0;
	config.start.frequency = 4000;
	assert_true(says("never interrupts"));
	totals.samples = 400;
	assert_false(says("never interrupts"));
}

static void many_short_threads_are_not_the_pmus_fault(void **state)
{
	(void)state;
	tally.longest_count = 900000;
	assert_false(says("never interrupts"));
	assert_true(says("did not reach a period"));
}

static void a_pmu_that_stays_at_zero(void **state)
{
	(void)state;
	totals.members[0].value = tally.longest_count = 0;
	assert_true(says("cycles stayed at 0"));
	config.start.target = PERFDATA_TARGET_CPUS;
	assert_true(says("cycles stayed at 0"));
	config.attrs[0].exclude_kernel = 1;
	assert_false(says("stayed at 0"));
	config.start.target = PERFDATA_TARGET_COMMAND;
	assert_true(says("cycles stayed at 0"));
	config.attrs[0].config = PERF_COUNT_HW_CACHE_MISSES;
	assert_false(says("stayed at 0"));
}

static void evictions_are_said(void **state)
{
	(void)state;
	totals.flags = PMCOUNT_TOTALS_F_TRIGGER_EVICTED;
	assert_true(says("samples are missing"));
	assert_false(says("never interrupts"));
	totals.flags = PMCOUNT_TOTALS_F_INVALID;
	totals.members[0].flags = PMCOUNT_COUNT_F_EVICTED;
	assert_true(says("INVALID"));
	assert_true(says("cycles  (too low"));
}

static void a_short_period_is_not_to_be_lowered(void **state)
{
	(void)state;
	config.start.period = 128;
	assert_true(says("raise -c"));
	totals.skipped = 5;
	assert_false(says("lower -c"));
}

static void skipped_overflows_are_counted(void **state)
{
	(void)state;
	assert_false(says("skipped"));
	totals.skipped = 17;
	assert_true(says("17 skipped"));
	assert_false(says("lower -c"));
}

static void a_lack_of_memory_is_not_blamed_on_set_uid(void **state)
{
	(void)state;
	totals.flags = PMCOUNT_TOTALS_F_PARTIAL;
	assert_true(says("set-uid"));
	totals.flags |= PMCOUNT_TOTALS_F_NO_MEMORY;
	assert_true(says("had no memory"));
	assert_false(says("set-uid"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_pmu_that_never_interrupts, setup),
		cmocka_unit_test_setup(many_short_threads_are_not_the_pmus_fault, setup),
		cmocka_unit_test_setup(a_pmu_that_stays_at_zero, setup),
		cmocka_unit_test_setup(evictions_are_said, setup),
		cmocka_unit_test_setup(a_short_period_is_not_to_be_lowered, setup),
		cmocka_unit_test_setup(skipped_overflows_are_counted, setup),
		cmocka_unit_test_setup(a_lack_of_memory_is_not_blamed_on_set_uid, setup),

	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
