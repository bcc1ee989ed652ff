// SPDX-License-Identifier: GPL-2.0-only
/* The arithmetic of "pmcount stat", and its lists of CPUs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "stat/counters.h"

static struct count estimate(uint64_t value, uint64_t enabled, uint64_t running)
{
	struct count now = { value, enabled, running, COUNT_PRESENT | COUNT_SHARES }, zero = {};

	return count_since(&now, &zero);
}

static void scaling_at_the_edges(void **state)
{
	struct count count = estimate(5, 100, 0);

	(void)state;
	assert_string_equal(count_placeholder(&count), "<not counted>");
	count = estimate(5, 100, 120);
	assert_true(count.value == 5 && count.running == 100 && !(count.flags & COUNT_ESTIMATE));
	count = estimate(0, 0, 0);
	assert_null(count_placeholder(&count));
	count = estimate(1000000000000000001, 3000000000000, 1000000000000);
	assert_int_equal(count.value, 3000000000000000003);
	assert_true(count.flags & COUNT_ESTIMATE);
	assert_int_equal(estimate(UINT64_MAX / 2, 3, 1).value, UINT64_MAX);
	count = estimate(1, 1000000, 999999);
	assert_true(count_share(&count) < 99.995);
}

static uint64_t random_size(void)
{
	return ((uint64_t)mrand48() << 32 ^ (uint64_t)lrand48()) >> lrand48() % 64;
}

static void scaling_is_exact(void **state)
{
	(void)state;
#ifdef __SIZEOF_INT128__
	srand48(1);
	for (int i = 0; i < 100000; i++) {
		uint64_t value = random_size(), a = random_size() | 1, b = random_size() | 1;
		uint64_t enabled = a > b ? a : b, running = a > b ? b : a;
		unsigned __int128 exact = (unsigned __int128)value * enabled / running;

		assert_int_equal(estimate(value, enabled, running).value,
				 exact > UINT64_MAX ? UINT64_MAX : (uint64_t)exact);
	}
#else
	(void)random_size;
	print_message("# no 128-bit type to compare with\n");
	skip();
#endif
}

static void a_member_is_never_scaled(void **state)
{
	struct count now = { 70, 200, 100, COUNT_PRESENT }, before = { 20, 100, 60, COUNT_PRESENT };
	struct count count = count_since(&now, &before);

	(void)state;
	assert_int_equal(count.value, 50);
	assert_true(count_share(&count) == 40);
	/* A short wait for a counter rounds to 100.00. */
	assert_true(count_share(&(struct count){ 1, 1000000, 999999, COUNT_PRESENT }) > 99.995);
}

static void spread(void **state)
{
	static const uint64_t values[] = { 2000, 4000, 4000, 4000, 5000, 5000, 7000, 9000 };
	static const uint64_t steady[] = { 1000, 1000, 1000, 1001, 1500 };
	static const uint64_t huge[] = { UINT64_MAX, UINT64_MAX - 2 };
	struct spread found = spread_of(values, 8);

	(void)state;
	assert_true(found.mean == 5000 && found.min == 2000 && found.max == 9000);
	assert_float_equal(found.deviation, 2138.09, 0.01);
	assert_float_equal(found.error, 15.1186, 0.001);
	found = spread_of(steady, 5);
	assert_true(spread_is_outlier(&found, 1500));
	assert_false(spread_is_outlier(&found, 1001));
	assert_int_equal(spread_of(huge, 2).mean, UINT64_MAX - 1);
}

static bool is_stuck(const char *name, uint64_t value, uint64_t running, bool of_command)
{
	struct pmcount_events *events = pmcount_events_new();
	bool stuck;

	assert_int_equal(pmcount_events_parse(events, name), 0);
	stuck = event_is_stuck(event_named_attr(pmcount_events_get(events, 0)), value, running,
			       of_command);
	pmcount_events_free(events);
	return stuck;
}

static void a_pmu_that_stays_at_zero(void **state)
{
	const struct perf_event_attr raw = { .type = PERF_TYPE_RAW, .config = 0x3c };

	(void)state;
	assert_true(is_stuck("cycles", 0, 1000000, false));
	assert_false(is_stuck("cycles", 1, 1000000, true));
	assert_false(is_stuck("cycles", 0, 0, true));
	assert_true(is_stuck("instructions:u", 0, 1000000, true));
	assert_false(is_stuck("instructions:u", 0, 1000000, false));
	assert_false(is_stuck("cache-misses", 0, 1000000, true));
	assert_true(
		event_is_stuck((struct named_attr){ "cpu/cpu-cycles/", &raw }, 0, 1000000, true));
}

static void lists_of_cpus(void **state)
{
	static const char *const bad[] = { "", "1,", ",1", "3-1", "1-", "-1", "1 2", "a", "65536" };
	static const int expected[] = { 0, 2, 3, 4, 9 };
	int *ids = NULL;

	(void)state;
	assert_true(ids_parse(&ids, "9,2-4,0,3", IDS_MAX_CPU, true));
	assert_int_equal(arrlenu(ids), 5);
	assert_memory_equal(ids, expected, sizeof(expected));
	for (size_t i = 0; i < sizeof(bad) / sizeof(bad[0]); i++)
		assert_false(ids_parse(&ids, bad[i], IDS_MAX_CPU, true));
	assert_false(ids_parse(&ids, "1-2", IDS_MAX_CPU, false));
	arrfree(ids);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scaling_at_the_edges),	    cmocka_unit_test(scaling_is_exact),
		cmocka_unit_test(a_member_is_never_scaled), cmocka_unit_test(spread),
		cmocka_unit_test(a_pmu_that_stays_at_zero), cmocka_unit_test(lists_of_cpus),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
