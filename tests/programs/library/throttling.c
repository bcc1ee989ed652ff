// SPDX-License-Identifier: GPL-2.0-only
/* The budget and the two policies. The guests' kernels tick 250 times a second. */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "fixture.h"

#define SAMPLES harvest.records[PMCOUNT_RECORD_SAMPLE]

static unsigned int budget_under(unsigned int limit)
{
	unsigned int hz = pmcount_session_info(session)->hz;

	return ((limit + hz - 1) / hz - 1) * hz * 96 / 100;
}

static void check_alternation(const struct pmcount_item *item)
{
	uint64_t open = harvest.records[PMCOUNT_RECORD_THROTTLE] -
			harvest.records[PMCOUNT_RECORD_UNTHROTTLE];

	(void)item;
	assert_in_range(open, 0, 1);
}

/* In the kernel few user-mode cycles pass, so the period that was asked for fits again. */
TEST(stretch_returns)
{
	struct pmcount_totals result;

	describe("cycles:u", 50000);
	set(PMCOUNT_OPT_MAX_RATE, 2000);
	harvest.visit = check_alternation;
	attach();
	start();
	loop(100 * MILLION);
	gather();
	assert_in_range(SAMPLES, 195, 210);
	assert_int_equal(harvest.records[PMCOUNT_RECORD_THROTTLE], 1);

	for (int i = 0; i < 100; i++) {
		fault_pages(300);
		loop(20000);
	}
	gather();
	assert_true(harvest.records[PMCOUNT_RECORD_UNTHROTTLE] > 0);
	result = finish();
	assert_int_equal(result.max_rate, 2000);
	assert_int_equal(result.time_running, result.time_enabled);
	assert_in_range(result.time_throttled, 99 * MILLION, result.time_enabled);
	assert_int_equal(harvest.span_time, result.time_throttled);
	assert_near(harvest.deltas, result.members[0].value, 3000);
}

TEST(limit_falls)
{
	uint64_t throttled, rate;

	describe("cycles:u", 50000);
	attach();
	start();
	loop(10 * MILLION);
	assert_int_equal(totals().max_rate, budget_under(100000));
	assert_int_equal(totals().throttles, 0);

	set_rate_limit(2000);
	loop(40 * MILLION);
	/* 5.10 lets one more overflow through in each tick. */
	rate = totals().max_rate;
	assert_in_range(rate, budget_under(2000), budget_under(2001));
	gather();
	assert_true(harvest.flags & PMCOUNT_RECORD_F_BY_KERNEL);
	throttled = SAMPLES;
	harvest.largest_delta = 0;
	loop(100 * MILLION);
	gather();
	assert_near(SAMPLES - throttled, rate / 10, 4);
	assert_in_range(harvest.largest_delta, 0, 1050 * MILLION / rate);
	assert_in_range(finish().members[0].value, 150 * MILLION, 151 * MILLION);
}

/* At one sample per tick no period escapes the kernel. */
TEST(lowest_limit)
{
	struct pmcount_totals result;

	set_rate_limit(100);
	describe("cycles:u", 50000);
	set(PMCOUNT_OPT_THROTTLE, PMCOUNT_THROTTLE_FREEZE);
	assert_int_equal(pmcount_session_attach_thread(session, 0), -EDOM);
	assert_non_null(strstr(pmcount_error(), "perf_event_max_sample_rate"));
	pmcount_session_close(session);

	describe("cycles:u", 50000);
	attach();
	start();
	loop(200 * MILLION);
	result = finish();
	assert_in_range(SAMPLES, pmcount_session_info(session)->hz / 5 - 2, 200);
	assert_near(harvest.deltas, 200 * MILLION, 5000);
	assert_true(result.throttles > 0);
}

TEST(frequency)
{
	struct pmcount_totals result;

	describe("cycles:u", 50000);
	set(PMCOUNT_OPT_FREQUENCY, 1000);
	attach();
	start();
	loop(200 * MILLION);
	result = finish();
	assert_in_range(SAMPLES, 198, 208);
	assert_int_equal(result.throttles, 0);
	assert_int_equal(result.time_throttled, 0);
}

/* A trigger that stayed at its first period would make this loop a third slower. */
TEST(frequency_in_pause)
{
	uint64_t begin;

	describe("cycles:u", 50000);
	set(PMCOUNT_OPT_FREQUENCY, 1000);
	attach();
	begin = now(CLOCK_THREAD_CPUTIME_ID);
	loop(100 * MILLION);
	assert_in_range(now(CLOCK_THREAD_CPUTIME_ID) - begin, 100 * MILLION, 102 * MILLION);
	assert_int_equal(totals().samples, 0);
}

TEST(synchronous_is_not_throttled)
{
	struct pmcount_totals result;

	set_rate_limit(2000);
	describe("page-faults", 1);
	attach();
	start();
	fault_pages(5000);
	result = finish();
	assert_in_range(result.members[0].value, 5000, 5010);
	assert_int_equal(SAMPLES, result.members[0].value);
	assert_int_equal(harvest.largest_delta, 1);
}

TEST(synchronous_with_budget)
{
	struct pmcount_totals result;

	describe("page-faults", 1);
	set(PMCOUNT_OPT_MAX_RATE, 1000);
	attach();
	start();
	for (int i = 0; i < 10; i++)
		fault_pages(2000);
	result = finish();
	assert_in_range(SAMPLES, result.time_enabled / MILLION, result.time_enabled / MILLION + 11);
	assert_near(harvest.deltas, 20000, 10);
	assert_near(result.time_throttled, result.time_enabled, result.time_enabled / 10);
}

static void *take_turns(void *slice)
{
	for (uintptr_t done = 0; done < 50 * MILLION; done += (uintptr_t)slice) {
		loop((uintptr_t)slice);
		if (done / (uintptr_t)slice % 7)
			sched_yield();
		else
			usleep(300);
	}
	return NULL;
}

static void *run_turns(void *unused)
{
	pthread_t other = spawn(take_turns, (void *)62500);

	take_turns((void *)40000);
	pthread_join(other, NULL);
	return unused;
}

/* The threads are clones that trade triggers before 6.12, and sleep, which trades them back. */
static void check_freeze(void)
{
	struct pmcount_totals result;

	set(PMCOUNT_OPT_THROTTLE, PMCOUNT_THROTTLE_FREEZE);
	set(PMCOUNT_OPT_INHERIT, 1);
	harvest.visit = check_alternation;
	attach();
	start();
	pthread_join(spawn(run_turns, NULL), NULL);
	result = finish();
	assert_in_range(result.members[0].value, 100 * MILLION, 100 * MILLION + 200000);
	assert_true(result.throttles > 0);
	assert_in_range(harvest.deltas, MILLION, 90 * MILLION);
	/* The policy and the record each read the time for themselves. */
	assert_near(result.time_running, harvest.run_time, harvest.run_time / 1000);
	assert_int_equal(result.time_running + result.time_throttled, result.time_enabled);
	assert_in_range(harvest.largest_delta, 0, 2 * 20000);
}

TEST(freeze_by_kernel)
{
	set_rate_limit(2000);
	describe("cycles:u", 20000);
	check_freeze();
}

TEST(freeze_by_budget)
{
	describe("cycles:u", 20000);
	set(PMCOUNT_OPT_MAX_RATE, 5000);
	check_freeze();
	assert_false(harvest.flags & PMCOUNT_RECORD_F_BY_KERNEL);
}
