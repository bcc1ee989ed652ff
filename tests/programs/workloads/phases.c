// SPDX-License-Identifier: GPL-2.0-only
/*
 * phases STEP...
 *
 * Takes the steps in turn, and at the end prints the marks as "seconds,label".
 *
 *	mark=LABEL	note the time on CLOCK_MONOTONIC_RAW
 *	clock=ID	stamp the later marks with that clock instead
 *	loop=N		run N instructions in user mode
 *	calls=N		make N system calls
 *	faults=N	touch N fresh pages
 *	wait=MS		sleep in read() for so long
 *	exec=PROGRAM	become that program
 *	thread=NAME	a new thread of that name takes the steps up to the next "thread"
 */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "loop.h"

#define MAX_STEPS 256
#define PAGES_AT_ONCE 256

static char **steps;
static uint64_t stamps[MAX_STEPS];
static clockid_t mark_clock = CLOCK_MONOTONIC_RAW;

/* The value of @step if it is of the kind "NAME="; else NULL. */
static const char *value_of(const char *step, const char *kind)
{
	return strncmp(step, kind, strlen(kind)) ? NULL : step + strlen(kind);
}

static void make_calls(uint64_t count)
{
	while (count--)
		syscall(SYS_getppid);
}

static void make_faults(uint64_t count)
{
	size_t page = sysconf(_SC_PAGESIZE), size = PAGES_AT_ONCE * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		exit(2);
	for (uint64_t i = 0; i < count; i++) {
		if (i % PAGES_AT_ONCE == 0)
			madvise(memory, size, MADV_DONTNEED);
		memory[i % PAGES_AT_ONCE * page] = 1;
	}
	munmap(memory, size);
}

static void wait_in_read(uint64_t ms)
{
	struct itimerspec timer = { .it_value = { ms / 1000, ms % 1000 * 1000000 } };
	int fd = timerfd_create(CLOCK_MONOTONIC, 0);
	uint64_t expiries;

	if (timerfd_settime(fd, 0, &timer, NULL) || read(fd, &expiries, sizeof(expiries)) < 0)
		exit(2);
	close(fd);
}

static void choose_clock(uint64_t id)
{
	mark_clock = (clockid_t)id;
}

static void take_steps(char **step)
{
	static const struct {
		const char *kind;
		void (*take)(uint64_t amount);
	} kinds[] = {
		{ "loop=", loop },	   { "calls=", make_calls },   { "faults=", make_faults },
		{ "wait=", wait_in_read }, { "clock=", choose_clock }, { NULL, NULL },
	};

	for (; *step && !value_of(*step, "thread="); step++) {
		size_t i = 0;

		if (value_of(*step, "mark=")) {
			stamps[step - steps] = now(mark_clock);
			continue;
		}
		if (value_of(*step, "exec=")) {
			execlp(value_of(*step, "exec="), value_of(*step, "exec="), NULL);
			exit(2);
		}
		while (kinds[i].kind && !value_of(*step, kinds[i].kind))
			i++;
		if (!kinds[i].kind)
			exit(2);
		kinds[i].take(strtoull(value_of(*step, kinds[i].kind), NULL, 0));
	}
}

static void *run_thread(void *argument)
{
	char **step = argument;

	prctl(PR_SET_NAME, value_of(*step, "thread="));
	take_steps(step + 1);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_STEPS];
	int nr_threads = 0;

	if (argc > MAX_STEPS)
		return 2;
	steps = argv + 1;
	take_steps(steps);
	for (char **step = steps; *step; step++) {
		if (value_of(*step, "thread=") &&
		    pthread_create(&threads[nr_threads++], NULL, run_thread, step))
			return 2;
	}
	while (nr_threads)
		pthread_join(threads[--nr_threads], NULL);
	for (int i = 0; steps[i]; i++) {
		if (stamps[i])
			printf("%" PRIu64 ".%09" PRIu64 ",%s\n", stamps[i] / 1000000000,
			       stamps[i] % 1000000000, value_of(steps[i], "mark="));
	}
	return 0;
}
