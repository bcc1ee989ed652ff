// SPDX-License-Identifier: GPL-2.0-only
/* What diff claims of simulated runs, whose true differences are known. */
#include "diff/cause.h"
#include "diff/limit.h"
#include "runs.h"

/* Four threads side by side, each on a CPU of its own. The last works @more, and all sleep @asleep. */
static struct run run_in_parallel(uint64_t more, uint64_t asleep)
{
	struct draft draft = begin_pmcount(false, PERFDATA_CLOCK_RAW, ORIGIN);

	for (uint32_t tid = 1; tid <= 4; tid++) {
		uint64_t cycles = 100 * MS + (tid == 4 ? more : 0);

		for (uint64_t done = PERIOD; done <= cycles; done += PERIOD)
			put_group(&draft, tid, ORIGIN + done);
		put_thread(&draft, tid, (char[16]){ "pool" }, ORIGIN + 100 * MS + more + asleep,
			   cycles);
	}
	put_totals(&draft, ORIGIN + 100 * MS + more + asleep, 400 * MS + more, 0);
	return analyse(&draft, NULL);
}

static void expect_summary(struct run a, struct run b, const char *summary)
{
	struct comparison *comparison = comparison_new(a.analysis, b.analysis);

	comparison_explain(comparison);
	assert_string_equal(comparison->summary, summary);
	comparison_free(comparison);
	run_free(&a);
	run_free(&b);
}

static void threads_that_wait_for_a_slow_one_are_not_the_cause(void **state)
{
	(void)state;
	expect_summary(
		run_in_parallel(0, 0), run_in_parallel(100 * MS, 0),
		"25% more instructions; 100 ms more in user mode, mostly in thread 'pool' #4");
	expect_summary(run_in_parallel(0, 3100 * MS), run_in_parallel(0, 0),
		       "same instructions; 3.10 s less off CPU");
	expect_summary(run_in_parallel(0, 0), run_in_parallel(MS, 0),
		       "0.25% more instructions; no other clear difference");
}

#define ATOM (10ULL << 32)
#define CORE (4ULL << 32)

struct perf_event {
	const char *name;
	uint64_t config;
	uint64_t samples[2]; /* of the threads "a" and "b" */
};

/* Stock perf's recording of two threads, with so many samples of each event. */
static struct run perf_run(const struct perf_event *events, size_t count)
{
	struct draft draft = { 0 };

	put64(&draft, PERFDATA_MAGIC, PERFDATA_PIPE_HEADER_SIZE);
	for (size_t i = 0; i < count; i++) {
		char name[32] = "";

		begin_record(&draft, PERFDATA_RECORD_ATTR, 0);
		put_attr(&draft, events[i].config, PERFDATA_SAMPLE_TYPE, 0);
		put64(&draft, i + 1);
		end_record(&draft);
		begin_record(&draft, PERFDATA_RECORD_EVENT_UPDATE, 0);
		put64(&draft, PERFDATA_UPDATE_NAME, i + 1);
		snprintf(name, sizeof(name), "%s", events[i].name);
		put_bytes(&draft, name, sizeof(name));
		end_record(&draft);
	}
	for (uint32_t thread = 0; thread < 2; thread++) {
		begin_record(&draft, PERF_RECORD_COMM, 0);
		put32(&draft, 7, 8 + thread);
		put_bytes(&draft, (char[8]){ (char)('a' + thread) }, 8);
		put_sample_id(&draft, 8 + thread, 0);
		end_record(&draft);
		for (size_t i = 0; i < count; i++) {
			for (uint64_t n = 0; n < events[i].samples[thread]; n++)
				put_sample(&draft, i + 1, 8 + thread, ORIGIN, PERIOD);
		}
	}
	return analyse(&draft, NULL);
}

#define PERF_RUN(...)                                  \
	perf_run((struct perf_event[]){ __VA_ARGS__ }, \
		 ARRAY_SIZE(((struct perf_event[]){ __VA_ARGS__ })))

static void the_top_thread_is_the_one_whose_event_changed(void **state)
{
	(void)state;
	expect_summary(
		PERF_RUN({ "cycles", 0, { 1000, 100 } }, { "instructions", 1, { 100, 300 } }),
		PERF_RUN({ "cycles", 0, { 2000, 200 } }, { "instructions", 1, { 100, 600 } }),
		"about 75% more instructions, mostly in thread 'b'");
}

static void types_of_core_are_summed_for_a_cause_and_apart_in_ratios(void **state)
{
	struct run run = PERF_RUN({ "cpu_atom/cycles/", ATOM, { 10 } },
				  { "cpu_atom/instructions/", ATOM | 1, { 10 } },
				  { "cpu_core/cycles/", CORE, { 100 } },
				  { "cpu_core/instructions/", CORE | 1, { 300 } });

	(void)state;
	assert_int_equal(arrlenu(run.analysis->columns.ratios), 2);
	assert_string_equal(run.analysis->columns.ratios[0].name, "cpu_atom/IPC");
	assert_string_equal(run.analysis->columns.ratios[1].name, "cpu_core/IPC");
	run_free(&run);

	run = PERF_RUN({ "cpu_atom/cycles/", ATOM, { 100 } },
		       { "cpu_core/cycles/", CORE, { 0, 900 } });
	assert_int_equal(arrlenu(run.analysis->columns.ratios), 0);
	expect_summary(run,
		       PERF_RUN({ "cpu_atom/cycles/", ATOM, { 50 } },
				{ "cpu_core/cycles/", CORE, { 0, 1450 } }),
		       "about 50% more cycles, mostly in thread 'b'");
}

static void many_events_in_several_groups_get_a_warning(void **state)
{
	struct run few = PERF_RUN({ "a", 0, { 1 } }, { "b", 1, { 1 } });
	struct run many = PERF_RUN({ "a", 0, { 1 } }, { "b", 1, { 1 } }, { "c", 2, { 1 } },
				   { "d", 3, { 1 } });

	(void)state;
	assert_int_equal(arrlenu(few.analysis->warnings), 1);
	assert_int_equal(arrlenu(many.analysis->warnings), 2);
	assert_non_null(strstr(many.analysis->warnings[1], "did not all fit on the counters"));
	run_free(&few);
	run_free(&many);
}

static void sums_of_samples_differ_only_beyond_their_error(void **state)
{
	(void)state;
	expect_summary(PERF_RUN({ "cycles", 0, { 100 } }), PERF_RUN({ "cycles", 0, { 103 } }),
		       "no clear change in cycles; no clear difference");
	expect_summary(PERF_RUN({ "cycles", 0, { 100 } }), PERF_RUN({ "cycles", 0, { 100 } }),
		       "no clear change in cycles; no clear difference");
	expect_summary(PERF_RUN({ "cycles", 0, { 10000 } }), PERF_RUN({ "cycles", 0, { 12000 } }),
		       "about 20% more cycles");
}

/* A run of @cycles, without samples, whose totals have @flags. */
static struct run counted(uint64_t cycles, uint64_t flags)
{
	struct draft draft = begin_independent();

	put_totals(&draft, ORIGIN + cycles, cycles, flags);
	return analyse(&draft, NULL);
}

static void an_exact_difference_is_given_with_its_size_however_small(void **state)
{
	static const struct {
		uint64_t cycles;
		const char *summary;
	} cases[] = {
		{ 1000 * MS, "same instructions; no clear difference" },
		{ 1000 * MS + 1, "0.0000001% more instructions; no other clear difference" },
		{ 1000 * MS - 123456, "0.012% fewer instructions; no other clear difference" },
		{ 1001 * MS, "0.1% more instructions; no other clear difference" },
		{ 1015 * MS, "1.5% more instructions; no other clear difference" },
		{ 1100 * MS, "10% more instructions; 100 ms more on CPU" },
		{ 1123456789, "12.35% more instructions; 123 ms more on CPU" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_summary(counted(1000 * MS, 0), counted(cases[i].cycles, 0),
			       cases[i].summary);
}

static void partial_counts_give_no_cause(void **state)
{
	(void)state;
	expect_summary(counted(100 * MS, 0), counted(50 * MS, PMCOUNT_TOTALS_F_PARTIAL),
		       "counts are missing from B, so no cause is named");
}

/*
 * A run of so many milliseconds in each mode. Every 4 ms something finds it in a mode at random:
 * a sample if @by_samples, or else the kernel's tick.
 */
static struct run in_two_modes(unsigned int *seed, bool by_samples, uint64_t user, uint64_t kernel)
{
	struct draft draft = begin_independent();
	uint64_t length = (user + kernel) * MS, found[2] = { 0 };

	for (uint64_t time = 4 * MS; time <= length; time += 4 * MS) {
		bool in_kernel = happens(seed, (double)kernel / (double)(user + kernel));

		found[in_kernel] += 4 * MS;
		if (!by_samples)
			continue;
		put_sample(&draft, 1, 8, ORIGIN + time, 4 * MS);
		if (in_kernel)
			set_number(&draft, draft.record + offsetof(struct perf_event_header, misc),
				   PERF_RECORD_MISC_KERNEL, 2);
	}
	put_totals(&draft, ORIGIN + length, length, 0);
	if (!by_samples) {
		set_number(&draft, draft.record + offsetof(struct perfdata_totals, user_time),
			   found[0], 8);
		set_number(&draft, draft.record + offsetof(struct perfdata_totals, system_time),
			   found[1], 8);
	}
	return analyse(&draft, NULL);
}

static enum cause cause_between(struct run a, struct run b)
{
	struct comparison *comparison = comparison_new(a.analysis, b.analysis);
	enum cause cause;

	comparison_explain(comparison);
	cause = comparison->cause;
	comparison_free(comparison);
	run_free(&a);
	run_free(&b);
	return cause;
}

/* Chance passes three standard errors about once in 370 pairs. */
static void a_mode_is_named_only_beyond_the_error_of_its_estimate(void **state)
{
	unsigned int seed = 1, false_causes = 0;

	(void)state;
	for (int i = 0; i < 200; i++) {
		bool by_samples = i % 2;
		struct run first = in_two_modes(&seed, by_samples, 120, 80);

		false_causes += cause_between(first, in_two_modes(&seed, by_samples, 120, 80)) !=
				CAUSE_NONE;
		first = in_two_modes(&seed, by_samples, 1200, 800);
		assert_int_equal(cause_between(first, in_two_modes(&seed, by_samples, 1200, 2000)),
				 CAUSE_KERNEL);
	}
	assert_in_range(false_causes, 0, 2);
}

static int judge(const char *text, struct run a, struct run b)
{
	struct comparison *comparison = comparison_new(a.analysis, b.analysis);
	struct limit limit = limit_parse(text);
	int status = limit_judge(&limit, comparison);

	comparison_free(comparison);
	run_free(&a);
	run_free(&b);
	return status;
}

static void a_limit_fails_at_the_first_count_above_it(void **state)
{
	static const struct {
		const char *limit;
		uint64_t most;
	} cases[] = {
		{ "cycles=0%", 1000 * MS },	    { "cycles=0.1%", 1001 * MS },
		{ "cycles=.7%", 1007 * MS },	    { "cycles=2.9%", 1029 * MS },
		{ "instructions=150%", 2500 * MS },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *limit = cases[i].limit;

		assert_int_equal(judge(limit, counted(1000 * MS, 0), counted(MS, 0)), 0);
		assert_int_equal(judge(limit, counted(1000 * MS, 0), counted(cases[i].most, 0)), 0);
		assert_int_equal(judge(limit, counted(1000 * MS, 0), counted(cases[i].most + 1, 0)),
				 1);
	}
}

/* A run of 100 ms in which the field of the cycles' total at @offset is @value. */
static struct run counted_but(size_t offset, uint64_t value)
{
	struct draft draft = begin_independent();

	put_totals(&draft, ORIGIN + 100 * MS, 100 * MS, 0);
	set_number(&draft, draft.record + sizeof(struct perfdata_totals) + offset, value, 8);
	return analyse(&draft, NULL);
}

static void a_count_that_is_too_low_never_passes_a_limit(void **state)
{
	struct run too_low[] = {
		counted(MS, PMCOUNT_TOTALS_F_INVALID),
		counted(MS, PMCOUNT_TOTALS_F_PARTIAL),
		counted_but(offsetof(struct perfdata_total, value), 0),
		counted_but(offsetof(struct perfdata_total, time_running), 50 * MS),
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(too_low); i++)
		assert_int_equal(judge("cycles=5%", counted(100 * MS, 0), too_low[i]),
				 EXIT_TROUBLE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threads_that_wait_for_a_slow_one_are_not_the_cause),
		cmocka_unit_test(the_top_thread_is_the_one_whose_event_changed),
		cmocka_unit_test(types_of_core_are_summed_for_a_cause_and_apart_in_ratios),
		cmocka_unit_test(many_events_in_several_groups_get_a_warning),
		cmocka_unit_test(sums_of_samples_differ_only_beyond_their_error),
		cmocka_unit_test(an_exact_difference_is_given_with_its_size_however_small),
		cmocka_unit_test(partial_counts_give_no_cause),
		cmocka_unit_test(a_mode_is_named_only_beyond_the_error_of_its_estimate),
		cmocka_unit_test(a_limit_fails_at_the_first_count_above_it),
		cmocka_unit_test(a_count_that_is_too_low_never_passes_a_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
