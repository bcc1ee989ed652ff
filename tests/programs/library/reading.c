// SPDX-License-Identifier: GPL-2.0-only
/* Rings, wake-ups, fields, clocks and the merge. */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/timex.h>
#include <unistd.h>

#include "fixture.h"

#define SAMPLES harvest.records[PMCOUNT_RECORD_SAMPLE]
#define SAMPLE_SIZE (sizeof(struct pmcount_sample) + sizeof(uint64_t))

static void *work(void *instructions)
{
	loop((uintptr_t)instructions);
	return NULL;
}

/* A ring of one page is emptied many times by a reader that sleeps until it is woken. */
TEST(epoll_loop)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	int epoll = epoll_create1(0), wakeups = 0;
	struct pmcount_totals result;
	pthread_t thread;

	describe("cycles:u", 200000);
	set(PMCOUNT_OPT_INHERIT, 1);
	set(PMCOUNT_OPT_RING_PAGES, 1);
	set(PMCOUNT_OPT_WATERMARK, 10 * SAMPLE_SIZE);
	attach();
	assert_int_equal(epoll_ctl(epoll, EPOLL_CTL_ADD, pmcount_session_fd(session), &event), 0);
	start();
	thread = spawn(work, (void *)(200 * MILLION));
	for (; epoll_wait(epoll, &event, 1, 100) == 1; wakeups++)
		gather();
	pthread_join(thread, NULL);
	result = finish();
	assert_int_equal(result.lost_samples, 0);
	assert_int_equal(SAMPLES, result.samples);
	assert_near(SAMPLES, 1000, 3);
	assert_in_range(wakeups, 15, 101);
}

TEST(one_ring)
{
	const struct pmcount_record *record;
	struct pollfd fd = { .events = POLLIN };
	struct pmcount_ring *ring;
	uint64_t count = 0, last = 0;

	describe("cycles:u", 100000);
	set(PMCOUNT_OPT_WATERMARK, 10 * SAMPLE_SIZE);
	ok(pmcount_session_attach_thread(session, 0));
	ring = pmcount_session_ring(session, 0);
	fd.fd = pmcount_session_ring_fd(session, 0);
	start();
	loop(920000);
	assert_int_equal(poll(&fd, 1, 0), 0);
	loop(100000);
	assert_int_equal(poll(&fd, 1, 0), 1);

	for (; (record = pmcount_ring_next(ring)); count++) {
		const struct pmcount_sample *sample = (const void *)record;

		assert_int_equal(record->size, SAMPLE_SIZE);
		assert_int_equal(record->mode, PMCOUNT_MODE_USER);
		assert_int_equal(sample->who.pid, getpid());
		assert_in_range(sample->ip, (uintptr_t)one_ring, (uintptr_t)one_ring + 2048);
		assert_near(sample->values[0] - last, 100000, 10);
		last = sample->values[0];
	}
	assert_int_equal(count, 10);
	assert_int_equal(poll(&fd, 1, 0), 1);
	pmcount_ring_release(ring);
	assert_int_equal(poll(&fd, 1, 0), 0);
}

/* The loss is told once: at the pause, and not again when the ring has room to report it. */
TEST(full_ring)
{
	struct pmcount_totals result;

	describe("cycles:u", 50000);
	set(PMCOUNT_OPT_RING_PAGES, 1);
	attach();
	for (uint64_t round = 1; round <= 2; round++) {
		start();
		loop(100 * MILLION);
		result = finish();
		assert_near(result.samples, round * 2000, 3);
		assert_true(harvest.lost > round * 500);
		assert_int_equal(harvest.lost, result.lost_samples);
		assert_int_equal(SAMPLES + harvest.lost, result.samples);
		assert_near(harvest.deltas, round * 100 * MILLION, 10000);
	}
}

static uint64_t weights[2];

static void add_weight(const struct pmcount_item *item)
{
	assert_int_equal(!!item->deltas[0] + !!item->deltas[1],
			 item->record->type == PMCOUNT_RECORD_SAMPLE);
	weights[0] += item->deltas[0];
	weights[1] += item->deltas[1];
}

/* Each member has an interval in which the other hardly counts. */
TEST(independent_members)
{
	struct pmcount_totals result;

	describe("cycles:u,page-faults:u", 0);
	set(PMCOUNT_OPT_INDEPENDENT, 1);
	set(PMCOUNT_OPT_FREQUENCY, 4000);
	harvest.visit = add_weight;
	attach();
	start();
	fault_pages(20000);
	gather();
	assert_near(weights[1], 20000, 2000);
	assert_in_range(weights[0], 0, 5 * MILLION);
	loop(200 * MILLION);
	result = finish();
	assert_near(weights[0], 200 * MILLION, 10 * MILLION);
	assert_near(weights[1], 20000, 2000);
	assert_near(result.members[1].value, 20000, 100);
	assert_int_equal(thread_of(gettid())->count, result.members[0].value);
}

static const __u64 *field(const struct pmcount_sample *sample, uint64_t which)
{
	return pmcount_sample_field(session, sample, which);
}

static struct pmcount_clockmap *map;

static void check_fields(const struct pmcount_item *item)
{
	const struct pmcount_sample *sample = (const void *)item->record;
	uint64_t raw;

	if (item->record->type != PMCOUNT_RECORD_SAMPLE)
		return;
	assert_int_equal(*field(sample, PMCOUNT_FIELD_PERIOD), 100000);
	assert_near(*field(sample, PMCOUNT_FIELD_RUN_TIME), sample->values[1], 50000);
	ok(pmcount_clockmap_to_raw(map, *field(sample, PMCOUNT_FIELD_CHEAP_TIME), &raw));
	assert_near(raw, item->record->time, 1000);
	assert_in_range(field(sample, PMCOUNT_FIELD_CALLCHAIN)[0], 2, PMCOUNT_MAX_CALLCHAIN);
	assert_int_equal(field(sample, PMCOUNT_FIELD_CALLCHAIN)[1], PERF_CONTEXT_USER);
	assert_int_equal(field(sample, PMCOUNT_FIELD_CALLCHAIN)[2], sample->ip);
}

static void pair_clocks(void)
{
	struct pmcount_clocks clocks;

	ok(pmcount_session_clocks(session, &clocks));
	ok(pmcount_clockmap_add(map, &clocks));
}

TEST(fields)
{
	uint64_t begin;

	map = pmcount_clockmap_new();
	describe("cycles:u,task-clock", 100000);
	set(PMCOUNT_OPT_FIELDS, PMCOUNT_FIELD_RUN_TIME | PMCOUNT_FIELD_CHEAP_TIME |
					PMCOUNT_FIELD_PERIOD | PMCOUNT_FIELD_CALLCHAIN);
	harvest.visit = check_fields;
	attach();
	pair_clocks();
	begin = now(CLOCK_THREAD_CPUTIME_ID);
	start();
	loop(50 * MILLION);
	usleep(100000);
	loop(50 * MILLION);
	begin = now(CLOCK_THREAD_CPUTIME_ID) - begin;
	pair_clocks();
	finish();
	assert_near(SAMPLES, 1000, 1);
	assert_near(harvest.run_time, begin, begin / 100);
}

static uint64_t window[2];

static void check_cheap(const struct pmcount_item *item)
{
	uint64_t raw;

	if (item->record->type == PMCOUNT_RECORD_CLOCKS)
		ok(pmcount_clockmap_add(
			map, &((const struct pmcount_clocks_record *)item->record)->clocks));
	if (item->record->type == PMCOUNT_RECORD_SAMPLE) {
		ok(pmcount_clockmap_to_raw(map, item->record->time, &raw));
		assert_in_range(raw, window[0], window[1]);
	}
}

TEST(cheap_clock)
{
	map = pmcount_clockmap_new();
	describe("cycles:u", 100000);
	set(PMCOUNT_OPT_CLOCK, PMCOUNT_CLOCK_CHEAP);
	harvest.visit = check_cheap;
	attach();
	window[0] = now(CLOCK_MONOTONIC_RAW);
	start();
	loop(100 * MILLION);
	ok(pmcount_session_pause(session));
	window[1] = now(CLOCK_MONOTONIC_RAW);
	finish();
	assert_near(SAMPLES, 1000, 1);
	assert_in_range(harvest.records[PMCOUNT_RECORD_CLOCKS], 10, 11);
}

static void check_window(const struct pmcount_item *item)
{
	if (item->record->type == PMCOUNT_RECORD_SAMPLE)
		assert_in_range(item->record->time, window[0], window[1]);
}

TEST(monotonic_clock)
{
	struct timex fast = { .modes = ADJ_TICK, .tick = 11000 };
	struct timex normal = { .modes = ADJ_TICK, .tick = 10000 };

	/* Set the two clocks 100 ms apart. */
	assert_true(adjtimex(&fast) >= 0);
	sleep(1);
	assert_true(adjtimex(&normal) >= 0);

	describe("cycles:u", 100000);
	set(PMCOUNT_OPT_CLOCK, PMCOUNT_CLOCK_MONOTONIC);
	harvest.visit = check_window;
	attach();
	window[0] = now(CLOCK_MONOTONIC);
	start();
	loop(10 * MILLION);
	window[1] = now(CLOCK_MONOTONIC);
	assert_true(window[0] > now(CLOCK_MONOTONIC_RAW));
	gather();
	assert_near(SAMPLES, 100, 1);
}

static void check_one_fault(const struct pmcount_item *item)
{
	/* Only if a thread's records come in order is each one fault after the last. */
	if (item->record->type == PMCOUNT_RECORD_SAMPLE)
		assert_int_equal(item->deltas[0], 1);
}

static void *wander(void *first)
{
	for (int i = 0; i < 100; i++) {
		pin_to((int)(((intptr_t)first + i) % sysconf(_SC_NPROCESSORS_ONLN)));
		fault_pages(10);
	}
	return NULL;
}

TEST(merge)
{
	struct pmcount_totals result;
	pthread_t threads[4];

	describe("page-faults", 1);
	set(PMCOUNT_OPT_INHERIT, 1);
	harvest.visit = check_one_fault;
	attach();
	fault_pages(1);
	start();
	for (intptr_t i = 0; i < 4; i++)
		threads[i] = spawn(wander, (void *)i);
	for (int i = 0; i < 4; i++) {
		while (pthread_tryjoin_np(threads[i], NULL))
			gather();
	}
	/* A join can return before the thread has quite ended. */
	for (int i = 0; i < 3000 && harvest.records[PMCOUNT_RECORD_THREAD_END] < 4; i++) {
		usleep(10000);
		gather();
	}
	result = finish();
	assert_int_equal(harvest.cpus, (1 << sysconf(_SC_NPROCESSORS_ONLN)) - 1);
	assert_int_equal(harvest.records[PMCOUNT_RECORD_THREAD_END], 4);
	assert_in_range(SAMPLES, 4000, 4200);
	assert_int_equal(SAMPLES, result.samples);
}

static void check_equal(const struct pmcount_item *item)
{
	if (item->who)
		assert_int_equal(item->deltas[0], item->deltas[1]);
}

TEST(both_core_types)
{
	struct pmcount_totals result;
	uint64_t cpu_time;

	describe("cycles:u,cycles:u", 100000);
	set(PMCOUNT_OPT_FIELDS, PMCOUNT_FIELD_RUN_TIME);
	harvest.visit = check_equal;
	attach();
	cpu_time = now(CLOCK_THREAD_CPUTIME_ID);
	start();
	for (int i = 0; i < 4; i++) {
		pin_to(i % 2);
		loop(25 * MILLION);
	}
	cpu_time = now(CLOCK_THREAD_CPUTIME_ID) - cpu_time;
	result = finish();
	assert_int_equal(harvest.cpus, 3);
	assert_near(SAMPLES, 1000, 20);
	assert_near(harvest.deltas, 100 * MILLION, 2 * MILLION);
	assert_near(harvest.run_time, cpu_time, cpu_time / 50);
	assert_near(result.members[0].time_running, result.time_enabled, result.time_enabled / 100);
}
