// SPDX-License-Identifier: GPL-2.0-only
/* Sharing a full PMU with perf's events. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fixture.h"

#define MORE_THAN_FIT 16
#define TURNS 10

static int open_instructions(pid_t tid, int cpu, bool pinned)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.pinned = pinned,
		.exclude_kernel = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, tid, cpu, -1, 0);

	assert_true(fd >= 0);
	return fd;
}

/* Each sleep is long enough for kept counters to be given back. */
static void take_turns(void)
{
	for (int i = 0; i < TURNS; i++) {
		usleep(250000);
		loop(MILLION);
	}
}

static void assert_whole(struct pmcount_totals result, uint64_t margin)
{
	assert_int_equal(result.flags, PMCOUNT_TOTALS_F_PAUSED);
	for (int i = 0; i < 2; i++) {
		assert_near(result.members[i].value, TURNS * MILLION, margin);
		assert_int_equal(result.members[i].time_running, result.members[i].time_enabled);
	}
}

TEST(flexible_neighbour)
{
	struct pmcount_session *first;

	for (int i = 0; i < MORE_THAN_FIT; i++)
		open_instructions(-1, 0, false);
	for (int i = 0; i < 2; i++) {
		first = session;
		describe("instructions:u,instructions:u", 0);
		attach();
	}
	ok(pmcount_session_start(first));
	start();
	take_turns();
	ok(pmcount_session_pause(first));
	assert_whole(finish(), 20000);
	pmcount_session_close(session);
	session = first;
	assert_whole(totals(), 20000);
}

/* Starts a process whose sessions, with other events than ours, come and go without a break. */
static void start_newcomers(void)
{
	if (fork())
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (unsigned int i = 0;; i++) {
		describe(i % 2 ? "cycles:u" : "instructions", 0);
		attach();
		start();
		usleep(i % 1000);
		pmcount_session_close(session);
	}
}

TEST(newcomers_on_a_full_pmu)
{
	for (int i = 0; i < MORE_THAN_FIT; i++)
		open_instructions(-1, 0, false);
	describe("instructions:u,instructions:u", 0);
	attach();
	start_newcomers();
	start();
	for (int i = 0; i < 50 * TURNS; i++) {
		usleep(5000);
		loop(MILLION / 50);
	}
	assert_whole(finish(), 50000);
}

static pthread_barrier_t barrier;
static pid_t pinner;

/* A pinned event that has gone without a counter reads as the end of a file. */
static void *pin_all(void *unused)
{
	int fds[MORE_THAN_FIT], count = 0;
	uint64_t value;

	do
		fds[count] = open_instructions(0, -1, true);
	while (read(fds[count], &value, sizeof(value)) && ++count < MORE_THAN_FIT);
	assert_in_range(count, 4, MORE_THAN_FIT - 1);
	pinner = gettid();
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	take_turns();
	while (count--) {
		assert_int_equal(read(fds[count], &value, sizeof(value)), sizeof(value));
		assert_near(value, TURNS * MILLION, 20000);
	}
	return unused;
}

TEST(own_pinned_events)
{
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	thread = spawn(pin_all, NULL);
	pthread_barrier_wait(&barrier);
	describe("instructions:u", 0);
	ok(pmcount_session_attach_thread(session, pinner));
	start();
	pthread_barrier_wait(&barrier);
	pthread_join(thread, NULL);
	assert_true(finish().flags & PMCOUNT_TOTALS_F_INVALID);
}
