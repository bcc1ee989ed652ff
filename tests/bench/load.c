// SPDX-License-Identifier: GPL-2.0-only
/*
 * bench-load LOAD COUNT: one kind of work, for the tools to measure.
 *
 *	loop		COUNT instructions
 *	threads		COUNT threads, one after another
 *	switches	COUNT switches between two threads
 *	serve, ask	two processes pass a byte to and fro COUNT times, by the FIFOs of those names
 *	faults		COUNT page faults, which keep it deep in the kernel
 *	naps		prints the median of how late it is after each of COUNT sleeps, in nanoseconds
 *	self		prints the least that two reads of its own counters take, in COUNT tries
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <pmcount.h>

#include "programs/workloads/loop.h"

static uint64_t count;

static void *nothing(void *unused)
{
	return unused;
}

/* Two of these on one CPU make @count switches between them. */
static void *yield(void *unused)
{
	for (uint64_t i = 0; i < count / 2; i++)
		sched_yield();
	return unused;
}

static void run_threads(void *(*function)(void *), int together)
{
	pthread_t threads[2];

	for (int i = 0; i < together; i++) {
		if (pthread_create(&threads[i], NULL, function, NULL))
			errx(1, "cannot make a thread");
	}
	for (int i = 0; i < together; i++)
		pthread_join(threads[i], NULL);
}

static void converse(const char *own, const char *other, bool begins)
{
	int from = open(own, O_RDWR), to = open(other, O_RDWR);
	char byte = 0;

	for (uint64_t i = 0; i < count; i++) {
		if ((begins && write(to, &byte, 1) != 1) || read(from, &byte, 1) != 1 ||
		    (!begins && write(to, &byte, 1) != 1))
			err(1, "the FIFOs %s and %s", own, other);
	}
}

static void fault(void)
{
	volatile char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
				   0);

	if (page == MAP_FAILED)
		err(1, "mmap");
	for (uint64_t i = 0; i < count; i++) {
		*page = 1;
		madvise((void *)page, 1, MADV_DONTNEED);
	}
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void nap(void)
{
	int *late = calloc(count, sizeof(*late));

	if (!late || prctl(PR_SET_TIMERSLACK, 1))
		err(1, "naps");
	for (uint64_t i = 0; i < count; i++) {
		uint64_t due = now(CLOCK_MONOTONIC) + 10300000;

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ due / 1000000000, due % 1000000000 }, NULL);
		late[i] = (int)(now(CLOCK_MONOTONIC) - due);
	}
	qsort(late, count, sizeof(*late), compare);
	printf("%d\n", late[count / 2]);
	free(late);
}

/* From the first of three reads to the last, the counter sees two whole ones. */
static void read_self(void)
{
	struct pmcount_self *self = pmcount_self_open("instructions:u,cycles:u");
	uint64_t first[2], middle[2], last[2], least = UINT64_MAX;

	if (!self || !pmcount_self_is_direct(self))
		errx(1, "%s", self ? "reads take a system call here" : pmcount_error());
	for (uint64_t i = 0; i < count; i++) {
		if (pmcount_self_read(self, first) || pmcount_self_read(self, middle) ||
		    pmcount_self_read(self, last))
			errx(1, "%s", pmcount_error());
		if (last[0] - first[0] < least)
			least = last[0] - first[0];
	}
	printf("%" PRIu64 "\n", least);
}

int main(int argc, char **argv)
{
	count = argc == 3 ? strtoull(argv[2], NULL, 0) : 0;
	if (count < 2)
		errx(2, "usage: bench-load loop|threads|switches|serve|ask|faults|naps|self COUNT");
	if (!strcmp(argv[1], "loop")) {
		loop(count);
	} else if (!strcmp(argv[1], "threads")) {
		for (uint64_t i = 0; i < count; i++)
			run_threads(nothing, 1);
	} else if (!strcmp(argv[1], "switches")) {
		run_threads(yield, 2);
	} else if (!strcmp(argv[1], "serve")) {
		converse("serve", "ask", false);
	} else if (!strcmp(argv[1], "ask")) {
		converse("ask", "serve", true);
	} else if (!strcmp(argv[1], "faults")) {
		fault();
	} else if (!strcmp(argv[1], "naps")) {
		nap();
	} else if (!strcmp(argv[1], "self")) {
		read_self();
	} else {
		errx(2, "no such load: %s", argv[1]);
	}
	return 0;
}
