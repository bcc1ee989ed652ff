// SPDX-License-Identifier: GPL-2.0-only
/* A thread reads its own counters. */
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"

#define PAIR "instructions:u,cycles:u"
#define LENGTH 100000

static struct pmcount_self *self;

static void open_self(const char *events, bool direct)
{
	self = pmcount_self_open(events);
	ok(self ? 0 : -1);
	assert_int_equal(pmcount_self_is_direct(self), direct);
}

/* How many instructions the first event sees of a loop of @length, and of one read. */
__attribute__((noipa)) static uint64_t measure(uint64_t length)
{
	uint64_t before[2], after[2];
	int result = pmcount_self_read(self, before);

	loop(length);
	result |= pmcount_self_read(self, after);
	ok(result);
	return after[0] - before[0];
}

static void expect_exact(uint64_t slack)
{
	for (uint64_t length = LENGTH; length <= 100 * LENGTH; length *= 10)
		assert_in_range(measure(length), length, length + slack);
}

TEST(self_direct)
{
	uint64_t first[2], second[2], third[2];

	open_self(PAIR, true);
	expect_exact(200);
	/* From the first read's first register to the third one's are two whole reads. */
	pmcount_self_read(self, first);
	pmcount_self_read(self, second);
	pmcount_self_read(self, third);
	printf("two reads: %" PRIu64 " instructions\n", third[0] - first[0]);
	pmcount_self_close(self);
}

TEST(self_forbidden)
{
	open_self(PAIR, false);
	expect_exact(1000);
}

TEST(self_software)
{
	uint64_t before[2], after[2];

	open_self("instructions:u,page-faults", false);
	fault_pages(1);
	ok(pmcount_self_read(self, before));
	fault_pages(100);
	ok(pmcount_self_read(self, after));
	assert_int_equal(after[1] - before[1], 100);
}

static atomic_int turns;
static atomic_bool done;

static void *disturb(void *tid)
{
	for (long cpus = sysconf(_SC_NPROCESSORS_ONLN); !done; turns++) {
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET(turns % cpus, &set);
		sched_setaffinity((pid_t)(intptr_t)tid, sizeof(set), &set);
		loop(LENGTH);
		usleep(100);
	}
	return NULL;
}

/* Another thread preempts and moves this one, while a session samples it. */
TEST(self_disturbed)
{
	int moves = 0, cpu = sched_getcpu();
	pthread_t thread;

	open_self(PAIR, true);
	describe("instructions:u", 1000000);
	attach();
	start();
	thread = spawn(disturb, (void *)(intptr_t)gettid());
	while (turns < 100) {
		assert_in_range(measure(LENGTH), LENGTH, LENGTH + 300);
		moves += cpu != sched_getcpu();
		cpu = sched_getcpu();
	}
	done = true;
	pthread_join(thread, NULL);
	assert_true(moves >= 10 || sysconf(_SC_NPROCESSORS_ONLN) == 1);
	assert_int_equal(finish().flags, PMCOUNT_TOTALS_F_PAUSED);
	assert_true(harvest.records[PMCOUNT_RECORD_SAMPLE] > 0);
}

static void *read_elsewhere(void *values)
{
	loop(10 * MILLION);
	assert_false(pmcount_self_is_direct(self));
	ok(pmcount_self_read(self, values));
	return NULL;
}

TEST(self_misuse)
{
	uint64_t values[2];
	int status;

	assert_null(pmcount_self_open("no-such-event"));
	assert_null(pmcount_self_open(PAIR "," PAIR "," PAIR "," PAIR "," PAIR "," PAIR));
	assert_int_equal(errno, ENOSPC);

	open_self(PAIR, true);
	loop(MILLION);
	pthread_join(spawn(read_elsewhere, values), NULL);
	assert_in_range(values[0], MILLION, 2 * MILLION);

	if (!fork())
		_exit(pmcount_self_read(self, values) != -EBADF);
	wait(&status);
	assert_int_equal(status, 0);
}
