// SPDX-License-Identifier: GPL-2.0-only
/*
 * waits [hang]
 *
 * Sleeps ten times for 20 ms in long_sleeps(), and 4,000 times for 50 us in short_sleeps(). Then
 * two threads compete for the CPU in compete(). Prints the time that it spent off the CPU in each,
 * and its life, by its own clocks. With "hang", it then sleeps for ever in hang().
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "loop.h"

static uint64_t off_cpu(void)
{
	return now(CLOCK_MONOTONIC_RAW) - now(CLOCK_THREAD_CPUTIME_ID);
}

/* The C library's function has no frame of its own, which would hide its caller. */
static APART void nap(long nanoseconds)
{
	nanosleep(&(struct timespec){ .tv_nsec = nanoseconds }, NULL);
}

static APART void long_sleeps(void)
{
	for (int i = 0; i < 10; i++)
		nap(20000000);
}

static APART void short_sleeps(void)
{
	for (int i = 0; i < 4000; i++)
		nap(50000);
}

static APART void work(void)
{
	loop(1000000);
	getppid();
}

static APART void compete(void)
{
	for (int i = 0; i < 50; i++)
		work();
}

static APART void hang(void)
{
	for (;;)
		nap(900000000);
}

static pthread_t thread;

static void join(void)
{
	pthread_join(thread, NULL);
}

static void measure(const char *name, void (*function)(void))
{
	uint64_t before = off_cpu();

	function();
	/* The two clocks are not read at once, so a function that never waits can get less than 0. */
	printf("%s %d %lld\n", name, gettid(), (long long)(off_cpu() - before));
}

static void *rival(void *unused)
{
	measure("compete", compete);
	return unused;
}

int main(int argc, char **argv __attribute__((unused)))
{
	uint64_t start = now(CLOCK_MONOTONIC_RAW);

	prctl(PR_SET_TIMERSLACK, 1);
	measure("long_sleeps", long_sleeps);
	measure("short_sleeps", short_sleeps);
	if (pthread_create(&thread, NULL, rival, NULL))
		return 1;
	rival(NULL);
	measure("join", join);
	printf("life %d %llu\n", gettid(), (unsigned long long)(now(CLOCK_MONOTONIC_RAW) - start));
	fflush(stdout);
	if (argc > 1)
		hang();
	return 0;
}
