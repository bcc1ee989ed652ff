// SPDX-License-Identifier: GPL-2.0-only
/* Totals and per-thread counts, against loops of known length. */
#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"

/* The instructions that it takes to get into and out of a loop, a thread or a library call. */
#define SLACK 3000

TEST(region)
{
	struct pmcount_totals result;

	describe("instructions:u,cycles:u,page-faults", 0);
	attach();
	for (int i = 0; i < 3; i++) {
		loop(5 * MILLION);
		fault_pages(10);
		start();
		loop(MILLION);
		fault_pages(100);
		result = finish();
	}
	loop(MILLION);
	assert_in_range(result.members[0].value, 3 * MILLION, 3 * MILLION + SLACK);
	assert_int_equal(result.members[1].value, result.members[0].value);
	assert_in_range(result.members[2].value, 300, 303);
	assert_int_equal(result.flags, PMCOUNT_TOTALS_F_PAUSED);
	assert_int_equal(totals().members[0].value, result.members[0].value);
}

struct worker {
	pthread_t thread;
	pid_t tid;
	sem_t go, done;
	uint64_t work;
};

static void *work_on_demand(void *argument)
{
	struct worker *worker = argument;

	worker->tid = gettid();
	while (!sem_wait(&worker->go) && worker->work) {
		loop(worker->work);
		sem_post(&worker->done);
	}
	return NULL;
}

static void hire(struct worker *worker)
{
	sem_init(&worker->go, 0, 0);
	sem_init(&worker->done, 0, 0);
	worker->thread = spawn(work_on_demand, worker);
}

/* No work ends the thread. */
static void give(struct worker *worker, uint64_t work)
{
	worker->work = work;
	sem_post(&worker->go);
	if (work)
		sem_wait(&worker->done);
	else
		pthread_join(worker->thread, NULL);
}

static struct worker before, during, ends_in_pause, only_in_pause;

/* Not the attached thread, so that its children's contexts are clones. */
static void *manage_pause(void *unused)
{
	hire(&before);
	hire(&ends_in_pause);
	give(&before, 1 * MILLION);
	give(&ends_in_pause, 2 * MILLION);
	ok(pmcount_session_pause(session));

	hire(&during);
	hire(&only_in_pause);
	give(&before, 10 * MILLION);
	give(&during, 10 * MILLION);
	give(&ends_in_pause, 10 * MILLION);
	give(&only_in_pause, 10 * MILLION);
	give(&ends_in_pause, 0);
	give(&only_in_pause, 0);

	start();
	give(&before, 3 * MILLION);
	give(&during, 5 * MILLION);
	give(&during, 0);
	return unused;
}

static void check_pause(void)
{
	struct pmcount_totals result;

	set(PMCOUNT_OPT_INHERIT, 1);
	attach();
	start();
	pthread_join(spawn(manage_pause, NULL), NULL);
	/* A join can return before the thread has quite ended. */
	usleep(10000);
	result = finish();

	assert_in_range(result.members[0].value, 11 * MILLION, 11 * MILLION + 10 * SLACK);
	assert_near(harvest.deltas, result.members[0].value, SLACK);
	assert_in_range(thread_of(before.tid)->count, 4 * MILLION, 4 * MILLION + SLACK);
	assert_in_range(thread_of(during.tid)->count, 5 * MILLION, 5 * MILLION + SLACK);
	assert_in_range(thread_of(ends_in_pause.tid)->count, 2 * MILLION, 2 * MILLION + SLACK);
	assert_int_equal(thread_of(only_in_pause.tid)->count, 0);
	assert_false(thread_of(before.tid)->ended);
	assert_true(thread_of(during.tid)->ended);
	for (size_t i = 0; i < harvest.nr_threads; i++)
		assert_int_equal(harvest.threads[i].deltas, harvest.threads[i].count);
}

TEST(pause_counting)
{
	describe("instructions:u,page-faults", 0);
	set(PMCOUNT_OPT_PER_THREAD, 1);
	check_pause();
}

TEST(pause_sampling)
{
	describe("cycles:u,page-faults", 50000);
	check_pause();
	assert_near(harvest.records[PMCOUNT_RECORD_SAMPLE], 11 * MILLION / 50000, 4);
	assert_int_equal(thread_of(only_in_pause.tid)->samples, 0);
}

static void *exec_true(void *unused)
{
	loop(5 * MILLION);
	execlp("true", "true", NULL);
	return unused;
}

/* The thread takes the leader's tid and start time, and must not be counted again from 0. */
TEST(exec_by_second_thread)
{
	struct pmcount_totals result;
	pid_t child;

	describe("cycles:u", 50000);
	set(PMCOUNT_OPT_INHERIT, 1);
	attach();
	start();
	child = fork();
	if (!child)
		pthread_join(spawn(exec_true, NULL), NULL);
	waitpid(child, NULL, 0);
	result = finish();
	assert_int_equal(harvest.nr_threads, 3);
	assert_in_range(result.members[0].value, 5 * MILLION, 6 * MILLION);
	assert_near(harvest.deltas, result.members[0].value, SLACK);
}

static int to_rival[2], from_rival[2];

/*
 * A process outside the session, which takes every counter of CPU 0 at the first byte
 * and ends at the second. It waits for those that are kept there to be given back.
 */
static void fork_rival(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .pinned = 1 };
	char byte = 0;

	assert_int_equal(pipe(to_rival) | pipe(from_rival), 0);
	if (fork()) {
		close(from_rival[1]);
		return;
	}
	close(to_rival[1]);
	if (read(to_rival[0], &byte, 1) == 1 && !usleep(250000)) {
		/* Intel has a counter that only instructions can take. */
		for (int i = 0; i < 16; i++) {
			attr.config = i % 2 ? PERF_COUNT_HW_INSTRUCTIONS : PERF_COUNT_HW_CPU_CYCLES;
			syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
		}
	}
	_exit(write(from_rival[1], &byte, 1) != 1 || read(to_rival[0], &byte, 1) != 1);
}

static void *lose_counters(void *unused)
{
	char byte = 0;

	loop(MILLION);
	assert_int_equal(write(to_rival[1], &byte, 1), 1);
	assert_int_equal(read(from_rival[0], &byte, 1), 1);
	loop(MILLION);
	assert_int_equal(write(to_rival[1], &byte, 1), 1);
	assert_int_equal(read(from_rival[0], &byte, 1), 0);
	loop(MILLION);
	return unused;
}

/* The thread that lost its counter has gone by the time of the read. */
TEST(eviction)
{
	struct pmcount_totals result;

	fork_rival();
	describe("task-clock,instructions:u", 100000);
	set(PMCOUNT_OPT_INHERIT, 1);
	attach();
	start();
	assert_int_equal(totals().flags, 0);
	pthread_join(spawn(lose_counters, NULL), NULL);
	result = finish();
	assert_true(result.flags & PMCOUNT_TOTALS_F_INVALID);
	assert_int_equal(result.members[0].flags, 0);
	assert_int_equal(result.members[1].flags, PMCOUNT_COUNT_F_EVICTED);
	assert_true(harvest.flags & PMCOUNT_RECORD_F_INVALID);
}

TEST(eviction_without_samples)
{
	fork_rival();
	describe("instructions:u", 0);
	set(PMCOUNT_OPT_INHERIT, 1);
	attach();
	start();
	pthread_join(spawn(lose_counters, NULL), NULL);
	assert_true(finish().flags & PMCOUNT_TOTALS_F_INVALID);
}

static void *yield_and_fault(void *pages)
{
	for (size_t i = 0; i < (size_t)pages; i++) {
		fault_pages(1);
		sched_yield();
	}
	return NULL;
}

/* Four faults for each of @turns. */
static void *run_yielders(void *turns)
{
	pthread_t other = spawn(yield_and_fault, turns);

	fault_pages(2 * (size_t)turns);
	yield_and_fault(turns);
	pthread_join(other, NULL);
	return NULL;
}

/* Two threads with very different counts take turns while another CPU adds them up. */
TEST(live_totals)
{
	uint64_t last = 0, reads = 0;
	pthread_t thread;

	describe("page-faults", 0);
	set(PMCOUNT_OPT_INHERIT, 1);
	set(PMCOUNT_OPT_PER_THREAD, 1);
	pin_to(1);
	attach();
	start();
	thread = spawn(run_yielders, (void *)2000);
	pin_to(0);
	for (; pthread_tryjoin_np(thread, NULL); reads++) {
		uint64_t value = totals().members[0].value;

		assert_in_range(value, last, 8100);
		last = value;
	}
	assert_true(reads > 0);
	assert_in_range(finish().members[0].value, 8000, 8100);
}

static void *count_in_second_session(void *event)
{
	struct pmcount_session *inner = pmcount_session_open();

	ok(pmcount_session_add_events(inner, event, false));
	ok(pmcount_session_set(inner, PMCOUNT_OPT_INHERIT, 1));
	ok(pmcount_session_attach_thread(inner, 0));
	run_yielders((void *)101);
	pmcount_session_close(inner);
	return NULL;
}

TEST(nested_sessions)
{
	static char events[][16] = { "page-faults", "task-clock", "instructions:u" };

	describe("page-faults,task-clock,instructions:u", 0);
	set(PMCOUNT_OPT_INHERIT, 1);
	set(PMCOUNT_OPT_PER_THREAD, 1);
	attach();
	start();
	for (int i = 0; i < 3; i++)
		pthread_join(spawn(count_in_second_session, events[i]), NULL);
	assert_in_range(finish().members[0].value, 3 * 404, 3 * 404 + 100);
}

#define NR_TRADERS 8

static bool trading = true;
static uint64_t traders_faults;

static void *trade(void *unused)
{
	while (__atomic_load_n(&trading, __ATOMIC_RELAXED)) {
		yield_and_fault((void *)1);
		__atomic_add_fetch(&traders_faults, 1, __ATOMIC_RELAXED);
	}
	return unused;
}

static void *run_traders(void *unused)
{
	pthread_t threads[NR_TRADERS];

	pin_to(1);
	for (int i = 0; i < NR_TRADERS; i++)
		threads[i] = spawn(trade, NULL);
	for (int i = 0; i < NR_TRADERS; i++)
		pthread_join(threads[i], NULL);
	return unused;
}

/*
 * The other session closes while the threads that both measure
 * take turns. Its members are clocks, so a count that strays is a large one.
 */
TEST(session_closes_beside)
{
	struct pmcount_session *other = pmcount_session_open();
	pthread_t thread;

	describe("page-faults", 0);
	set(PMCOUNT_OPT_INHERIT, 1);
	set(PMCOUNT_OPT_PER_THREAD, 1);
	pin_to(0);
	attach();
	start();
	for (int i = 0; i < PMCOUNT_MAX_MEMBERS; i++)
		ok(pmcount_session_add_events(other, "cpu-clock", false));
	ok(pmcount_session_set(other, PMCOUNT_OPT_INHERIT, 1));
	ok(pmcount_session_attach_thread(other, 0));

	thread = spawn(run_traders, NULL);
	while (__atomic_load_n(&traders_faults, __ATOMIC_RELAXED) < 500)
		usleep(1000);
	pmcount_session_close(other);
	__atomic_store_n(&trading, false, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
	assert_in_range(finish().members[0].value, traders_faults, traders_faults + 200);
}

TEST(misuse)
{
	struct pmcount_totals result;

	describe("cycles:u", 0);
	assert_int_equal(pmcount_session_start(session), -EBADFD);
	assert_non_null(strstr(pmcount_error(), "attach"));
	assert_int_equal(pmcount_session_set(session, PMCOUNT_OPT_PERIOD, 0), -EINVAL);
	assert_int_equal(pmcount_session_set(session, PMCOUNT_OPT_RING_PAGES, 3), -EINVAL);
	assert_int_equal(pmcount_session_set(session, (enum pmcount_option)99, 1), -EINVAL);
	attach();
	assert_null(pmcount_session_reader(session));
	assert_null(pmcount_session_ring(session, 0));
	assert_int_equal(pmcount_session_attach_thread(session, gettid()), -EEXIST);
	assert_int_equal(pmcount_session_attach_thread(session, 4000000), -ESRCH);
	assert_int_equal(pmcount_session_attach_cpu(session, 0), -EXDEV);
	assert_int_equal(pmcount_session_add_events(session, "cycles", false), -EBUSY);
	assert_int_equal(pmcount_session_read_cpu(session, 0, &result), -ENXIO);
}
