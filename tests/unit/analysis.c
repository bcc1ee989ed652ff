// SPDX-License-Identifier: GPL-2.0-only
/* Simulated programs, whose true counts are known at every instant. */
#include <malloc.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "analysis/analysis.h"
#include "diff/cause.h"
#include "draft.h"

#define MS 1000000ULL
#define ORIGIN (5000 * MS)
#define PERIOD 100000
#define NR_MARKS 40

static void put_group(struct draft *draft, uint32_t tid, uint64_t time)
{
	put_sample(draft, 1, tid, time, PERIOD);
	put_sample(draft, 2, tid, time, 2 * PERIOD);
}

static void put_thread(struct draft *draft, uint32_t tid, const char name[16], uint64_t time,
		       uint64_t cycles)
{
	begin_note(draft, PERFDATA_NOTE_THREAD, time);
	put64(draft, sizeof(struct perfdata_thread), 1, 0, 7, tid, 0, cycles);
	put_bytes(draft, name, 16);
	put64(draft, cycles, cycles % PERIOD, 2 * cycles, 2 * (cycles % PERIOD));
	end_record(draft);
}

/* One cycle takes a nanosecond, all in user mode, and retires two instructions. */
static void put_totals(struct draft *draft, uint64_t time, uint64_t cycles, uint64_t flags)
{
	begin_note(draft, PERFDATA_NOTE_TOTALS, time);
	put64(draft, sizeof(struct perfdata_totals), 1, flags, 0, cycles, cycles);
	while (draft->size - draft->record < sizeof(struct perfdata_totals))
		put64(draft, 0);
	put64(draft, cycles, cycles, cycles, 0, 2 * cycles, cycles, cycles, 0);
	end_record(draft);
}

static struct draft begin_pmcount(bool big_endian, uint64_t clock, uint64_t origin)
{
	struct draft draft = begin_pipe(big_endian, PERFDATA_SAMPLE_TYPE, 0);

	put_start(&draft, 2, clock, origin);
	return draft;
}

struct run {
	int fd;
	struct perfdata_reader *reader;
	struct analysis *analysis;
};

/* The result is valid until the next call. */
static const struct mark *marks_of(const struct mark *items, size_t count)
{
	static struct mark *marks;

	arrfree(marks);
	for (size_t i = 0; i < count; i++)
		arrput(marks, items[i]);
	return marks;
}

static struct run analyse(struct draft *draft, const struct mark *marks)
{
	struct run run = { .fd = draft_fd(draft, draft->size, false) };

	free(draft->bytes);
	run.reader = must_open(run.fd);
	run.analysis = analysis_run(run.reader, "draft", &(struct analysis_options){ marks, 0 });
	return run;
}

static void run_free(struct run *run)
{
	analysis_free(run->analysis);
	perfdata_close(run->reader);
	close(run->fd);
}

/* The cheap clock is 3 s behind, and runs a quarter fast in every other 10 ms. */
static uint64_t on_clock(uint64_t clock, uint64_t raw)
{
	uint64_t gained = raw / (20 * MS) * 10 * MS + MIN(raw % (20 * MS), 10 * MS);

	return clock == PERFDATA_CLOCK_CHEAP ? raw - 3000 * MS + gained / 4 : raw;
}

static void put_pair(struct draft *draft, uint64_t clock, uint64_t raw)
{
	begin_note(draft, PERFDATA_NOTE_CLOCKS, on_clock(clock, raw));
	put64(draft, raw, on_clock(PERFDATA_CLOCK_CHEAP, raw));
	end_record(draft);
}

/* A thread that, from each mark, works or sleeps for a random time. */
static struct draft simulate(uint64_t clock, unsigned int seed, struct mark *marks, uint64_t *truth)
{
	struct draft draft = begin_pmcount(seed % 2, clock, on_clock(clock, ORIGIN));
	uint64_t now = ORIGIN, cycles = 0;
	const uint64_t tick = 1000;

	put_pair(&draft, clock, now);
	for (size_t i = 0; i < NR_MARKS; i++) {
		bool works = !i || rand_r(&seed) % 3;
		uint64_t length = (300 + rand_r(&seed) % 4000) * tick;

		marks[i] = (struct mark){ .raw = now };
		truth[i] = works ? length : 0;
		for (; length; length -= tick) {
			now += tick;
			cycles += works ? tick : 0;
			if (now % (10 * MS) == 0)
				put_pair(&draft, clock, now);
			if (works && cycles % PERIOD == 0)
				put_group(&draft, 8, on_clock(clock, now));
		}
		put_round(&draft);
	}
	put_thread(&draft, 8, (char[16]){ "worker" }, on_clock(clock, now), cycles);
	put_pair(&draft, clock, now);
	put_totals(&draft, on_clock(clock, now), cycles, 0);
	return draft;
}

static void check_phases(uint64_t clock, unsigned int seed)
{
	uint64_t truth[NR_MARKS], in_phases = 0, in_intervals = 0;
	struct mark items[NR_MARKS];

	struct draft draft = simulate(clock, seed, items, truth);
	struct run run = analyse(&draft, marks_of(items, NR_MARKS));
	const struct analysis *analysis = run.analysis;

	for (size_t i = 0; i < NR_MARKS; i++) {
		uint64_t count = analysis->phases.slices[i + 1].tally.counts[0];

		assert_in_range(count + PERIOD, truth[i], truth[i] + 2 * PERIOD);
		in_phases += count;
	}
	for (size_t i = 0; i < arrlenu(analysis->intervals); i++)
		in_intervals += analysis->intervals[i].tally.counts[0];
	assert_int_equal(in_phases, analysis->total.counts[0]);
	assert_int_equal(in_intervals, analysis->total.counts[0]);
	assert_int_equal(arrlenu(analysis->warnings), 0);
	assert_string_equal(analysis->columns.ratios[0].name, "IPC");
	assert_true(ratio_of(&analysis->columns.ratios[0], analysis->total.counts) == 2);
	run_free(&run);
}

static void counts_between_marks_are_right_within_a_period(void **state)
{
	(void)state;
	for (unsigned int seed = 0; seed < 30; seed++) {
		check_phases(PERFDATA_CLOCK_RAW, seed);
		check_phases(PERFDATA_CLOCK_CHEAP, seed);
	}
}

static void a_cut_too_near_the_end_for_a_double_counts_a_sample_once(void **state)
{
	struct slice slice = { 0, INT64_MAX, { .counts = { 7 }, .samples = 1 } };
	struct tally sum = { 0 };

	(void)state;
	tally_add_part(&sum, &slice, 0, INT64_MAX - 1);
	tally_add_part(&sum, &slice, INT64_MAX - 1, UINT64_MAX);
	assert_int_equal(sum.counts[0], 7);
	assert_int_equal(sum.samples, 1);
}

static void a_sample_without_a_time_lies_before_the_marks(void **state)
{
	struct draft draft = begin_pipe(false, PERFDATA_SAMPLE_TYPE, 0);
	const struct mark *marks = marks_of(&(struct mark){ .raw = ORIGIN + MS }, 1);
	struct run run;

	(void)state;
	put_sample(&draft, 1, 8, 0, 5);
	put_sample(&draft, 1, 8, ORIGIN, 7);
	run = analyse(&draft, marks);
	assert_int_equal(run.analysis->phases.slices[0].tally.counts[0], 12);
	run_free(&run);
}

static void a_reused_tid_is_another_thread(void **state)
{
	struct draft draft = begin_pmcount(false, PERFDATA_CLOCK_RAW, ORIGIN);
	struct run run;

	(void)state;
	put_thread(&draft, 8, (char[16]){ "first" }, ORIGIN + MS, 500);
	put_group(&draft, 8, ORIGIN + 2 * MS);
	run = analyse(&draft, NULL);
	assert_int_equal(arrlenu(run.analysis->threads.items), 2);
	assert_int_equal(run.analysis->threads.items[0].counts[0], 500);
	assert_false(run.analysis->threads.items[1].exact);
	assert_int_equal(run.analysis->total.counts[0], PERIOD + 500);
	assert_int_equal(run.analysis->accuracy, ACCURACY_PARTIAL);
	assert_non_null(strstr(run.analysis->warnings[0], "before its final totals"));
	run_free(&run);
}

/*
 * Threads take turns of random lengths on one CPU, which never rests and makes a cycle in each
 * nanosecond. The first runs only at the start, and ends with the others.
 */
static void threads_that_share_a_cpu_never_count_faster_than_it(void **state)
{
	(void)state;
	for (unsigned int seed = 1; seed <= 20; seed++) {
		struct draft draft = begin_pmcount(false, PERFDATA_CLOCK_RAW, ORIGIN);
		uint64_t cycles[4] = { 0 }, now = ORIGIN, tick = 1000;
		unsigned int random = seed;
		struct run run;

		for (int turn = 0; now < ORIGIN + 4 * MS; turn++) {
			uint32_t thread = turn ? 1 + rand_r(&random) % 3 : 0;

			for (int left = turn ? 1 + rand_r(&random) % 150 : 190; left; left--) {
				now += tick;
				cycles[thread] += tick;
				if (cycles[thread] % PERIOD == 0)
					put_group(&draft, 8 + thread, now);
			}
		}
		for (uint32_t thread = 0; thread < 4; thread++)
			put_thread(&draft, 8 + thread, (char[16]){ "turns" }, now, cycles[thread]);
		run = analyse(&draft, NULL);
		assert_int_equal(run.analysis->sampled.counts[0], now - ORIGIN);
		array_for_each(slice, run.analysis->intervals)
			assert_in_range(slice->tally.counts[0], 0,
					slice->end - slice->begin + PERIOD / 10);
		run_free(&run);
	}
}

/* The last group ends the file, so its other member may have been cut off. */
static void a_member_without_a_record_counted_nothing(void **state)
{
	struct draft draft = begin_pmcount(false, PERFDATA_CLOCK_RAW, ORIGIN);
	const struct aggregate *threads;
	struct run run;

	(void)state;
	put_sample(&draft, 1, 8, ORIGIN + MS, 1);
	put_sample(&draft, 2, 9, ORIGIN + 2 * MS, 10);
	put_sample(&draft, 1, 8, ORIGIN + 3 * MS, 100);
	put_sample(&draft, 1, 8, ORIGIN + 3 * MS, 1000);
	put_sample(&draft, 2, 8, ORIGIN + 3 * MS, 10000);
	put_sample(&draft, 1, 8, ORIGIN + 4 * MS, 100000);
	run = analyse(&draft, NULL);
	threads = run.analysis->threads.items;
	assert_int_equal(run.analysis->total.samples, 4);
	assert_int_equal(threads[0].counts[0], 1101);
	assert_int_equal(threads[0].counts[1], 10000);
	assert_int_equal(threads[1].counts[0], 0);
	assert_int_equal(threads[1].counts[1], 10);
	run_free(&run);
}

static void members_that_counted_apart_have_no_ratios(void **state)
{
	struct draft draft = begin_pmcount(false, PERFDATA_CLOCK_RAW, ORIGIN);
	struct run run;

	(void)state;
	put_group(&draft, 8, ORIGIN + MS);
	put_totals(&draft, ORIGIN + MS, PERIOD, PMCOUNT_TOTALS_F_INVALID);
	run = analyse(&draft, NULL);
	assert_int_equal(run.analysis->columns.nr_ratios, 0);
	assert_int_equal(run.analysis->accuracy, ACCURACY_PARTIAL);
	run_free(&run);
}

/* Four threads side by side, each on a CPU of its own. The last works @more, and all sleep @asleep. */
static struct run run_in_parallel(uint64_t more, uint64_t asleep)
{
	struct draft draft = begin_pmcount(false, PERFDATA_CLOCK_RAW, ORIGIN);

	for (uint32_t tid = 1; tid <= 4; tid++) {
		uint64_t cycles = 100 * MS + (tid == 4 ? more : 0);

		put_group(&draft, tid, ORIGIN + MS);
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
		       "same instructions; no clear difference");
}

#define ATOM (10ULL << 32)
#define CORE (4ULL << 32)

struct perf_event {
	const char *name;
	uint64_t config;
	uint64_t counts[2]; /* of the threads "a" and "b" */
};

static void put_sample_id(struct draft *draft, uint32_t tid, uint64_t time)
{
	put32(draft, 7, tid);
	put64(draft, time, 0, 1);
}

/* Stock perf's recording of two threads, which have one sample of each event. */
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
		for (size_t i = 0; i < count; i++)
			put_sample(&draft, i + 1, 8 + thread, ORIGIN, events[i].counts[thread]);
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
		"75% more instructions, mostly in thread 'b'");
}

static void types_of_core_are_summed_for_a_cause_and_apart_in_ratios(void **state)
{
	struct run run = PERF_RUN({ "cpu_atom/cycles/", ATOM, { 10 } },
				  { "cpu_atom/instructions/", ATOM | 1, { 10 } },
				  { "cpu_core/cycles/", CORE, { 100 } },
				  { "cpu_core/instructions/", CORE | 1, { 300 } });

	(void)state;
	assert_int_equal(run.analysis->columns.nr_ratios, 2);
	assert_string_equal(run.analysis->columns.ratios[0].name, "cpu_atom/IPC");
	assert_string_equal(run.analysis->columns.ratios[1].name, "cpu_core/IPC");
	run_free(&run);

	run = PERF_RUN({ "cpu_atom/cycles/", ATOM, { 100 } },
		       { "cpu_core/cycles/", CORE, { 0, 900 } });
	assert_int_equal(run.analysis->columns.nr_ratios, 0);
	expect_summary(run,
		       PERF_RUN({ "cpu_atom/cycles/", ATOM, { 50 } },
				{ "cpu_core/cycles/", CORE, { 0, 1450 } }),
		       "50% more cycles, mostly in thread 'b'");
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

static void inherited_values_begin_again_with_each_life_of_a_tid(void **state)
{
	struct draft draft = begin_pipe(false, PERFDATA_SAMPLE_TYPE | PERF_SAMPLE_READ,
					PERF_FORMAT_GROUP | PERF_FORMAT_ID);
	struct run run;

	(void)state;
	/* The first attr's flags, of which this is "inherit". */
	draft.bytes[PERFDATA_PIPE_HEADER_SIZE + 8 + offsetof(struct perf_event_attr, read_format) +
		    8] |= 2;
	for (uint64_t life = 0; life < 3; life++) {
		uint64_t time = ORIGIN + 2 * life * MS;

		begin_record(&draft, PERF_RECORD_FORK, 0);
		put32(&draft, 7, 7, 8, 7);
		put64(&draft, time);
		put_sample_id(&draft, 8, time);
		end_record(&draft);
		put_sample(&draft, 1, 8, time + MS, PERIOD);
		put64(&draft, 2, PERIOD + life, 1, 2 * PERIOD, 2);
		end_record(&draft);
	}
	run = analyse(&draft, NULL);
	assert_int_equal(run.analysis->total.counts[0], 3 * PERIOD + 3);
	assert_int_equal(run.analysis->total.counts[1], 6 * PERIOD);
	run_free(&run);
}

static void write_long_recording(int fd, uint64_t rounds)
{
	struct draft draft = begin_pmcount(false, PERFDATA_CLOCK_CHEAP,
					   on_clock(PERFDATA_CLOCK_CHEAP, ORIGIN));

	for (uint64_t now = ORIGIN; rounds--; draft.size = 0) {
		put_pair(&draft, PERFDATA_CLOCK_CHEAP, now);
		for (int i = 0; i < 100; i++, now += PERIOD)
			put_group(&draft, 8 + i % 4, on_clock(PERFDATA_CLOCK_CHEAP, now));
		put_round(&draft);
		assert_int_equal(write(fd, draft.bytes, draft.size), draft.size);
	}
	free(draft.bytes);
}

/* The peak memory, in KiB, of a process that analyses so many rounds as they are made. */
static long peak_memory(uint64_t rounds)
{
	struct rusage usage;
	int fds[2], status;

	malloc_trim(0);
	assert_return_code(pipe(fds), 0);
	if (!fork()) {
		const struct mark *marks = marks_of(&(struct mark){ .raw = 1000 * ORIGIN }, 1);
		struct analysis_options options = { marks, 0 };

		close(fds[1]);
		_exit(analysis_run(must_open(fds[0]), "-", &options)->total.samples !=
		      100 * rounds);
	}
	close(fds[0]);
	write_long_recording(fds[1], rounds);
	close(fds[1]);
	assert_return_code(wait3(&status, 0, &usage), 0);
	assert_int_equal(status, 0);
	return usage.ru_maxrss;
}

static void ten_times_the_records_take_the_same_memory(void **state)
{
	long small;

	(void)state;
#ifdef __SANITIZE_ADDRESS__
	print_message("AddressSanitizer holds on to freed memory\n");
	skip();
#endif
	small = peak_memory(390);
	assert_in_range(peak_memory(3900), 0, small + 1024);
}

static void old_mappings_do_not_begin_the_run(void **state)
{
	struct draft draft = begin_pipe(false, PERFDATA_SAMPLE_TYPE, 0);
	struct run run;

	(void)state;
	begin_record(&draft, PERF_RECORD_MMAP, 0);
	put64(&draft, 0, 0, 0, 0, 0);
	put_sample_id(&draft, 8, 1000);
	end_record(&draft);
	put_sample(&draft, 1, 8, ORIGIN, 5);
	put_sample(&draft, 1, 8, ORIGIN + MS, 5);
	run = analyse(&draft, NULL);
	assert_int_equal(run.analysis->origin, ORIGIN);
	assert_int_equal(run.analysis->length, MS);
	run_free(&run);
}

/* Whether instructions are divided by mode, in pmcount's recording with the trigger @config. */
static bool member_has_modes(uint64_t config)
{
	struct draft draft = begin_pmcount(false, PERFDATA_CLOCK_RAW, ORIGIN);
	size_t attr = PERFDATA_PIPE_HEADER_SIZE + sizeof(struct perf_event_header);
	struct run run;
	bool by_mode;

	set_number(&draft, attr + offsetof(struct perf_event_attr, config), config, 8);
	put_group(&draft, 8, ORIGIN + MS);
	run = analyse(&draft, NULL);
	assert_true(run.analysis->columns.items[0].by_mode);
	by_mode = run.analysis->columns.items[1].by_mode;
	run_free(&run);
	return by_mode;
}

static void a_bursty_trigger_does_not_divide_members_by_mode(void **state)
{
	(void)state;
	assert_true(member_has_modes(PERF_COUNT_HW_CPU_CYCLES));
	assert_false(member_has_modes(PERF_COUNT_HW_CACHE_MISSES));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ten_times_the_records_take_the_same_memory),
		cmocka_unit_test(counts_between_marks_are_right_within_a_period),
		cmocka_unit_test(a_cut_too_near_the_end_for_a_double_counts_a_sample_once),
		cmocka_unit_test(a_sample_without_a_time_lies_before_the_marks),
		cmocka_unit_test(a_reused_tid_is_another_thread),
		cmocka_unit_test(threads_that_share_a_cpu_never_count_faster_than_it),
		cmocka_unit_test(a_member_without_a_record_counted_nothing),
		cmocka_unit_test(old_mappings_do_not_begin_the_run),
		cmocka_unit_test(a_bursty_trigger_does_not_divide_members_by_mode),
		cmocka_unit_test(members_that_counted_apart_have_no_ratios),
		cmocka_unit_test(threads_that_wait_for_a_slow_one_are_not_the_cause),
		cmocka_unit_test(the_top_thread_is_the_one_whose_event_changed),
		cmocka_unit_test(types_of_core_are_summed_for_a_cause_and_apart_in_ratios),
		cmocka_unit_test(many_events_in_several_groups_get_a_warning),
		cmocka_unit_test(inherited_values_begin_again_with_each_life_of_a_tid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
