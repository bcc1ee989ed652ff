// SPDX-License-Identifier: GPL-2.0-only
/* Simulated programs, whose true counts are known at every instant. */
#include <malloc.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "runs.h"

#define NR_MARKS 40

/* The result is valid until the next call. */
static const struct mark *marks_of(const struct mark *items, size_t count)
{
	static struct mark *marks;

	arrfree(marks);
	for (size_t i = 0; i < count; i++)
		arrput(marks, items[i]);
	return marks;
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
	struct slice slice = { 0, INT64_MAX, { .counts = { 7 }, .samples = 1 }, NULL };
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
	assert_int_equal(run.analysis->threads.items[0].tally.counts[0], 500);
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
	assert_int_equal(threads[0].tally.counts[0], 1101);
	assert_int_equal(threads[0].tally.counts[1], 10000);
	assert_int_equal(threads[1].tally.counts[0], 0);
	assert_int_equal(threads[1].tally.counts[1], 10);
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
	assert_int_equal(arrlenu(run.analysis->columns.ratios), 0);
	assert_int_equal(run.analysis->accuracy, ACCURACY_PARTIAL);
	run_free(&run);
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

		close(fds[1]);
		_exit(analysis_run(must_open(fds[0]), "-", marks, 0)->total.samples !=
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

/* Whether instructions are divided by mode, in pmcount's recording with the leader @config. */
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

static void a_bursty_leader_does_not_divide_members_by_mode(void **state)
{
	(void)state;
	assert_true(member_has_modes(PERF_COUNT_HW_CPU_CYCLES));
	assert_false(member_has_modes(PERF_COUNT_HW_CACHE_MISSES));
}

/*
 * Each event samples at random, with its own period. Cycles come at one rate throughout. Instructions
 * come at a rate of each phase's own, which is 0 in every third.
 */
static struct draft simulate_independent(unsigned int seed, struct mark *marks, double truth[][2])
{
	static const uint64_t periods[] = { PERIOD, 3 * PERIOD }, tick = 2000;
	struct draft draft = begin_independent();
	uint64_t now = ORIGIN;

	for (size_t i = 0; i < NR_MARKS; i++) {
		uint64_t length = (5 + rand_r(&seed) % 20) * MS, rates[] = { 1, i % 3 * 2 };

		marks[i] = (struct mark){ .raw = now };
		for (size_t k = 0; k < 2; k++)
			truth[i][k] = (double)(rates[k] * length);
		for (; length; length -= tick) {
			now += tick;
			for (size_t k = 0; k < 2; k++) {
				if (happens(&seed, (double)(rates[k] * tick) / (double)periods[k]))
					put_sample(&draft, k + 1, 8, now, periods[k]);
			}
		}
	}
	put_totals(&draft, now, now - ORIGIN, 0);
	return draft;
}

/* Honest standard errors are as large as the real errors, on average. */
static void independent_samples_estimate_each_phase_with_an_honest_error(void **state)
{
	double sum = 0, squares = 0, count = 0;

	(void)state;
	for (unsigned int seed = 1; seed <= 10; seed++) {
		struct mark items[NR_MARKS];
		double truth[NR_MARKS][2];
		struct draft draft = simulate_independent(seed, items, truth);
		struct run run = analyse(&draft, marks_of(items, NR_MARKS));

		for (size_t i = 0; i < 2 * NR_MARKS; i++) {
			const struct tally *tally = &run.analysis->phases.slices[i / 2 + 1].tally;
			double error = (double)tally->counts[i % 2] - truth[i / 2][i % 2];

			if (truth[i / 2][i % 2] == 0) {
				assert_int_equal(tally->counts[i % 2], 0);
				continue;
			}
			error /= tally_error(tally, i % 2);
			sum += error;
			squares += error * error;
			count++;
		}
		assert_int_equal(run.analysis->accuracy, ACCURACY_EXACT);
		assert_int_equal(run.analysis->total.counts[0], run.analysis->length);
		assert_string_equal(run.analysis->columns.ratios[0].name, "IPC");
		assert_null(run.analysis->warnings);
		run_free(&run);
	}
	assert_true(fabs(sum / count) < 0.2);
	assert_true(fabs(sqrt(squares / count) - 1) < 0.1);
}

static void independent_samples_of_one_instant_are_two_samples(void **state)
{
	struct draft draft = begin_independent();
	struct run run;

	(void)state;
	put_group(&draft, 8, ORIGIN + MS);
	put_sample(&draft, 1, 8, ORIGIN + 2 * MS, PERIOD);
	run = analyse(&draft, NULL);
	assert_int_equal(run.analysis->total.samples, 3);
	assert_int_equal(run.analysis->samples[0], 2);
	assert_int_equal(run.analysis->samples[1], 1);
	run_free(&run);
}

/* The process is 7. Its thread 8 execs, and the new program makes the thread 9. */
static void a_second_thread_that_execs_is_one_thread(void **state)
{
	struct draft draft = begin_pmcount(false, PERFDATA_CLOCK_RAW, ORIGIN);
	const struct aggregate *threads;
	struct run run;

	(void)state;
	put_group(&draft, 7, ORIGIN + MS);
	put_group(&draft, 8, ORIGIN + 2 * MS);
	put_thread(&draft, 7, (char[16]){ "old" }, ORIGIN + 3 * MS, PERIOD);
	put_group(&draft, 7, ORIGIN + 4 * MS);
	put_group(&draft, 9, ORIGIN + 5 * MS);
	put_thread(&draft, 9, (char[16]){ "new" }, ORIGIN + 6 * MS, PERIOD);
	put_group(&draft, 7, ORIGIN + 7 * MS);
	put_thread(&draft, 8, (char[16]){ "new" }, ORIGIN + 8 * MS, 3 * PERIOD);
	run = analyse(&draft, NULL);
	threads = run.analysis->threads.items;
	assert_int_equal(arrlenu(threads), 3);
	for (size_t i = 0; i < 3; i++) {
		assert_int_equal(threads[i].id, 7 + i);
		assert_int_equal(threads[i].tally.samples, i == 1 ? 3 : 1);
		assert_int_equal(threads[i].tally.counts[0], threads[i].tally.samples * PERIOD);
	}
	run_free(&run);
}

/* The thread 8 took the id 7 in an earlier file, and the thread 9 is nearly idle. */
static void a_thread_that_execed_before_the_recording_is_one_thread(void **state)
{
	struct draft draft = begin_pmcount(false, PERFDATA_CLOCK_RAW, ORIGIN);
	const struct aggregate *threads;
	struct run run;

	(void)state;
	put_group(&draft, 7, ORIGIN + MS);
	put_thread(&draft, 9, (char[16]){ "idle" }, ORIGIN + 2 * MS, 500);
	put_thread(&draft, 8, (char[16]){ "busy" }, ORIGIN + 2 * MS, PERIOD);
	put_totals(&draft, ORIGIN + 2 * MS, PERIOD + 500, 0);
	run = analyse(&draft, NULL);
	threads = run.analysis->threads.items;
	assert_int_equal(arrlenu(threads), 2);
	assert_int_equal(threads[0].tally.counts[0] + threads[1].tally.counts[0], PERIOD + 500);
	assert_int_equal(threads[1].id, 8);
	assert_int_equal(threads[1].tally.samples, 1);
	run_free(&run);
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
		cmocka_unit_test(a_bursty_leader_does_not_divide_members_by_mode),
		cmocka_unit_test(members_that_counted_apart_have_no_ratios),
		cmocka_unit_test(inherited_values_begin_again_with_each_life_of_a_tid),
		cmocka_unit_test(independent_samples_estimate_each_phase_with_an_honest_error),
		cmocka_unit_test(independent_samples_of_one_instant_are_two_samples),
		cmocka_unit_test(a_second_thread_that_execs_is_one_thread),
		cmocka_unit_test(a_thread_that_execed_before_the_recording_is_one_thread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
