// SPDX-License-Identifier: GPL-2.0-only
/* The rules of pmcount check, on traces that are written out by hand. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "check/checks.h"

/* One event in a nanosecond, and a tick of four periods' sampling and 36 periods' pause. */
#define PERIOD 100000LL
#define TICK (40 * PERIOD)
#define PAUSE (36 * PERIOD)
#define START (1000 * TICK)

static const struct perf_event_attr cycles = { .exclude_kernel = 1 };
static const struct perf_event_attr cpu_clock = { .type = PERF_TYPE_SOFTWARE };

static struct trace trace;
static struct entry now;
static struct finding finding;

static void begin(const struct perf_event_attr *attr)
{
	arrfree(trace.entries);
	trace = (struct trace){ .attr = *attr, .paired = true };
	now = (struct entry){ .kind = ENTRY_SAMPLE, .time = START };
}

static void mark(enum entry_kind kind)
{
	arrput(trace.entries, ((struct entry){ .kind = kind, .time = now.time }));
}

static void sample(int64_t leader, int64_t member)
{
	now.time += PERIOD;
	now.counts[LEADER] += leader;
	now.counts[MEMBER] += member;
	arrput(trace.entries, now);
}

static void samples(int count, int64_t leader, int64_t member)
{
	while (count--)
		sample(leader, member);
}

/* A throttle, with its own sample, its pause, and the sample after it. */
static void throttle(int64_t skew, int64_t leader, int64_t member)
{
	mark(ENTRY_THROTTLE);
	sample(PERIOD, PERIOD + skew);
	now.time += PAUSE;
	mark(ENTRY_TICK);
	mark(ENTRY_UNTHROTTLE);
	sample(leader, member);
}

/* Whole ticks; @leader and @member are the counts in the sample after each pause. */
static void ticks(int count, int64_t skew, int64_t leader, int64_t member)
{
	while (count--) {
		samples(2, PERIOD, PERIOD + skew);
		throttle(skew, leader, member);
	}
}

static void good_ticks(int count, int64_t skew)
{
	ticks(count, skew, PERIOD, PERIOD + skew);
}

/* Make the trace a live run's, under a limit of four samples a tick. */
static void end_live(void)
{
	trace.run = (struct run){
		.begin = START,
		.end = now.time,
		.tick = TICK,
		.period = PERIOD,
		.period_time = PERIOD,
		.limit = 4 * NSEC_PER_SEC / TICK,
		.totals = { now.counts[LEADER], now.counts[MEMBER] },
		.enabled = now.time - START,
		.running = now.time - START,
		.reference = now.time - START,
		.reference_source = "module",
	};
}

static enum verdict verdict(rule_fn *rule)
{
	finding = (struct finding){ 0 };
	judge(rule, &trace, &finding);
	return finding.verdict;
}

#define expect(rule, expected) assert_int_equal(verdict(rule), VERDICT_##expected)

static void steady_skew_is_no_fault(void **state)
{
	static const int64_t skews[] = { 0, 1, 20, 30, -30, 50, 5000 };

	(void)state;
	for (size_t i = 0; i < sizeof(skews) / sizeof(*skews); i++) {
		begin(&cycles);
		good_ticks(20, skews[i]);
		expect(rule_members_agree, PASS);
		assert_int_equal(finding.skew, skews[i] < 0 ? -skews[i] : skews[i]);
		assert_int_equal(finding.outliers, 0);
	}
}

static void tolerance_follows_the_skew(void **state)
{
	(void)state;
	begin(&cycles);
	ticks(20, 300, PERIOD, PERIOD + 500);
	expect(rule_members_agree, PASS);
	begin(&cycles);
	ticks(20, 1, PERIOD, PERIOD + 500);
	expect(rule_members_agree, FAIL);
}

static void baseline_gives_the_skew(void **state)
{
	struct trace baseline;

	(void)state;
	begin(&cycles);
	samples(20, 621736, 621765);
	baseline = trace;
	trace = (struct trace){ 0 };

	begin(&cycles);
	trace.baseline = &baseline;
	for (int i = 0; i < 20; i++)
		throttle(29, PERIOD, PERIOD + 29);
	expect(rule_members_agree, PASS);
	assert_int_equal(finding.skew, 29);
	arrfree(baseline.entries);
}

static void one_throttle_can_show_the_fault(void **state)
{
	const struct excerpt *evidence = &finding.evidence;

	(void)state;
	begin(&cycles);
	samples(30, 621736, 621765);
	throttle(29, 1215537, 3426542);
	samples(30, 621736, 621765);
	expect(rule_members_agree, FAIL);
	assert_int_equal(finding.expected, 1215537);
	assert_int_equal(finding.seen, 3426542);
	assert_int_equal(evidence->entries[evidence->marked].kind, ENTRY_SAMPLE);
	assert_int_equal(evidence->entries[evidence->marked - 1].kind, ENTRY_UNTHROTTLE);
	assert_int_equal(evidence->entries[evidence->marked - 3].kind, ENTRY_THROTTLE);
}

static void outlier_is_reported_apart(void **state)
{
	(void)state;
	begin(&cycles);
	good_ticks(10, 30);
	sample(PERIOD, 1LL << 31);
	good_ticks(10, 30);
	expect(rule_members_agree, PASS);
	assert_int_equal(finding.outliers, 1);
	assert_int_not_equal(finding.outlier.count, 0);

	ticks(10, 30, PERIOD, PERIOD + PAUSE);
	expect(rule_members_agree, FAIL);
	assert_int_equal(finding.outliers, 1);
}

static void rare_difference_is_neither_pass_nor_fail(void **state)
{
	(void)state;
	begin(&cycles);
	good_ticks(50, 30);
	ticks(1, 30, PERIOD, 1LL << 31);
	expect(rule_members_agree, INCONCLUSIVE);

	sample(PERIOD, PERIOD + 30000);
	expect(rule_members_agree, PASS);
}

/* As on an emulator whose host is busy: few throttles, and narrow differences after some. */
static void noise_that_favours_throttles_is_no_fault(void **state)
{
	(void)state;
	begin(&cycles);
	samples(150, PERIOD, PERIOD + 160);
	good_ticks(7, 160);
	ticks(3, 160, PERIOD, PERIOD + 1400);
	expect(rule_members_agree, PASS);
	ticks(10, 160, PERIOD, PERIOD + 1400);
	expect(rule_members_agree, INCONCLUSIVE);
}

static void nothing_passes_without_a_throttle(void **state)
{
	(void)state;
	begin(&cycles);
	samples(3, PERIOD, PERIOD);
	end_live();
	for (const struct check *check = checks; check->name; check++) {
		if (check->trial.rule != rule_refresh_stops)
			expect(check->trial.rule, INCONCLUSIVE);
	}
	assert_string_equal(finding.reason, "no throttle happened");
}

static void zero_counts_are_inconclusive(void **state)
{
	(void)state;
	begin(&cpu_clock);
	for (int i = 0; i < 10; i++) {
		mark(ENTRY_THROTTLE);
		sample(0, 0);
		now.time += PAUSE;
		mark(ENTRY_UNTHROTTLE);
		samples(3, 0, 0);
	}
	expect(rule_members_agree, INCONCLUSIVE);
	assert_string_equal(finding.reason, "the counts are 0 in every sample");
	expect(rule_clock_within_time, INCONCLUSIVE);
	expect(rule_sampling_resumes, INCONCLUSIVE);
}

static void throttle_without_a_pause_proves_nothing(void **state)
{
	(void)state;
	begin(&cycles);
	samples(20, PERIOD, PERIOD + 30);
	mark(ENTRY_THROTTLE);
	sample(PERIOD, PERIOD + 30);
	expect(rule_members_agree, INCONCLUSIVE);
	now.time += 10;
	mark(ENTRY_UNTHROTTLE);
	sample(PERIOD, PERIOD + 30);
	expect(rule_members_agree, INCONCLUSIVE);
}

static void every_sample_throttled(void **state)
{
	(void)state;
	for (int64_t extra = 0; extra <= PAUSE; extra += PAUSE) {
		begin(&cycles);
		for (int i = 0; i < 20; i++) {
			mark(ENTRY_THROTTLE);
			sample(PERIOD, PERIOD + 30 + extra);
			now.time += PAUSE;
			mark(ENTRY_UNTHROTTLE);
		}
		assert_int_equal(verdict(rule_members_agree), extra ? VERDICT_FAIL : VERDICT_PASS);
		assert_int_equal(finding.skew_samples, 0);
	}
}

static void lost_records_are_not_bridged(void **state)
{
	(void)state;
	begin(&cycles);
	good_ticks(5, 0);
	mark(ENTRY_LOST);
	sample(PERIOD, PAUSE);
	expect(rule_members_agree, PASS);
	assert_int_equal(finding.outliers, 0);
}

static void clocks_may_start_one_after_the_other(void **state)
{
	(void)state;
	begin(&cpu_clock);
	ticks(20, 0, PERIOD + 2000, PERIOD);
	expect(rule_members_agree, PASS);
	begin(&cpu_clock);
	ticks(20, 0, 2 * (PERIOD + PAUSE), PERIOD + PAUSE);
	expect(rule_members_agree, FAIL);
}

static void totals_of_members_that_were_not_read(void **state)
{
	(void)state;
	begin(&cpu_clock);
	good_ticks(20, 2000);
	end_live();
	expect(rule_totals_agree, PASS);
	trace.run.totals[MEMBER] /= 5;
	expect(rule_totals_agree, FAIL);
	trace.run.totals[LEADER] = trace.run.totals[MEMBER] = 0;
	expect(rule_totals_agree, INCONCLUSIVE);
}

static void member_that_is_never_restarted(void **state)
{
	(void)state;
	begin(&cycles);
	samples(3, PERIOD, PERIOD);
	ticks(1, 0, PERIOD, 0);
	ticks(20, -PERIOD, PERIOD, 0);
	expect(rule_members_agree, FAIL);
	assert_int_equal(finding.skew, 0);
	expect(rule_sampling_resumes, FAIL);
	assert_string_equal(finding.reason, "the member stood still after 21 of 21 throttles");
}

static void leader_that_is_never_restarted(void **state)
{
	(void)state;
	begin(&cycles);
	good_ticks(5, 0);
	mark(ENTRY_THROTTLE);
	sample(PERIOD, PERIOD);
	mark(ENTRY_TICK);
	now.time += 1000 * TICK;
	end_live();
	expect(rule_sampling_resumes, PASS);

	mark(ENTRY_UNTHROTTLE);
	for (int i = 0; i < 15; i++)
		mark(ENTRY_TICK);
	expect(rule_sampling_resumes, FAIL);
	assert_int_equal(finding.seen, 16);
}

static void clock_against_the_time_that_passed(void **state)
{
	(void)state;
	begin(&cpu_clock);
	ticks(20, 0, PERIOD, PERIOD + PAUSE);
	expect(rule_clock_within_time, PASS);
	end_live();
	expect(rule_clock_within_time, PASS);

	begin(&cpu_clock);
	ticks(20, 0, PERIOD + PAUSE + TICK / 10, PERIOD + PAUSE);
	expect(rule_clock_within_time, FAIL);
	end_live();
	expect(rule_clock_within_time, FAIL);
	assert_int_equal(finding.expected, 20 * TICK);
	assert_int_equal(finding.seen, 22 * TICK);
}

static void scaling_by_running_time(void **state)
{
	(void)state;
	begin(&cycles);
	good_ticks(20, 0);
	end_live();
	expect(rule_scaling_recovers_count, FAIL);
	assert_int_equal(finding.seen, 20 * (TICK - PAUSE));

	trace.run.running -= 20 * PAUSE;
	expect(rule_scaling_recovers_count, PASS);
	trace.run.reference *= 2;
	expect(rule_scaling_recovers_count, INCONCLUSIVE);
	trace.run.reference /= 4;
	expect(rule_scaling_recovers_count, FAIL);
	trace.run.running = 0;
	expect(rule_scaling_recovers_count, FAIL);
	trace.run.reference_source = NULL;
	expect(rule_scaling_recovers_count, INCONCLUSIVE);
}

static void limit_on_the_rate(void **state)
{
	(void)state;
	begin(&cycles);
	good_ticks(20, 0);
	end_live();
	expect(rule_limit_holds, PASS);
	trace.run.lost = 80;
	expect(rule_limit_holds, FAIL);
	trace.run.switches = 20;
	expect(rule_limit_holds, PASS);
	trace.run.limit_moved = true;
	expect(rule_limit_holds, INCONCLUSIVE);

	begin(&cycles);
	samples(800, PERIOD, PERIOD);
	end_live();
	expect(rule_limit_holds, FAIL);
	assert_int_equal(finding.seen, 800);
}

static void times_in_the_window(void **state)
{
	(void)state;
	begin(&cycles);
	good_ticks(5, 0);
	end_live();
	expect(rule_times_in_order, PASS);
	trace.run.end--;
	expect(rule_times_in_order, FAIL);
	end_live();
	trace.run.begin += PERIOD + 1;
	expect(rule_times_in_order, FAIL);
	end_live();
	now.time -= PERIOD + 1;
	sample(PERIOD, PERIOD);
	expect(rule_times_in_order, FAIL);
	assert_int_equal(finding.seen, finding.expected - 1);
}

/* The verdict when @name ends in @verdict, and group-counts in @groups. */
static enum verdict overall(enum verdict groups, const char *name, bool named, enum verdict other)
{
	struct outcome outcomes[] = { { checks, false, NULL }, { checks, named, NULL } };
	enum verdict verdict;

	while (strcmp(outcomes[1].check->name, name) != 0)
		outcomes[1].check++;
	outcome_add(&outcomes[0], "", &(struct finding){ .verdict = groups });
	outcome_add(&outcomes[1], "", &(struct finding){ .verdict = other });
	verdict = overall_verdict(outcomes, 2);
	arrfree(outcomes[0].findings);
	arrfree(outcomes[1].findings);
	return verdict;
}

static void verdicts_add_up(void **state)
{
	(void)state;
	assert_int_equal(overall(VERDICT_PASS, "resume", false, VERDICT_FAIL), VERDICT_FAIL);
	assert_int_equal(overall(VERDICT_PASS, "running-time", false, VERDICT_FAIL), VERDICT_PASS);
	assert_int_equal(overall(VERDICT_PASS, "running-time", true, VERDICT_FAIL), VERDICT_FAIL);
	assert_int_equal(overall(VERDICT_PASS, "resume", false, VERDICT_SKIP), VERDICT_PASS);
	assert_int_equal(overall(VERDICT_PASS, "resume", true, VERDICT_SKIP), VERDICT_INCONCLUSIVE);
	assert_int_equal(overall(VERDICT_SKIP, "resume", false, VERDICT_PASS),
			 VERDICT_INCONCLUSIVE);
	assert_int_equal(overall(VERDICT_FAIL, "resume", false, VERDICT_INCONCLUSIVE),
			 VERDICT_FAIL);
	assert_int_equal(overall(VERDICT_PASS, "resume", false, VERDICT_INCONCLUSIVE),
			 VERDICT_INCONCLUSIVE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steady_skew_is_no_fault),
		cmocka_unit_test(tolerance_follows_the_skew),
		cmocka_unit_test(baseline_gives_the_skew),
		cmocka_unit_test(one_throttle_can_show_the_fault),
		cmocka_unit_test(outlier_is_reported_apart),
		cmocka_unit_test(rare_difference_is_neither_pass_nor_fail),
		cmocka_unit_test(noise_that_favours_throttles_is_no_fault),
		cmocka_unit_test(nothing_passes_without_a_throttle),
		cmocka_unit_test(zero_counts_are_inconclusive),
		cmocka_unit_test(throttle_without_a_pause_proves_nothing),
		cmocka_unit_test(every_sample_throttled),
		cmocka_unit_test(lost_records_are_not_bridged),
		cmocka_unit_test(clocks_may_start_one_after_the_other),
		cmocka_unit_test(totals_of_members_that_were_not_read),
		cmocka_unit_test(member_that_is_never_restarted),
		cmocka_unit_test(leader_that_is_never_restarted),
		cmocka_unit_test(clock_against_the_time_that_passed),
		cmocka_unit_test(scaling_by_running_time),
		cmocka_unit_test(limit_on_the_rate),
		cmocka_unit_test(times_in_the_window),
		cmocka_unit_test(verdicts_add_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
