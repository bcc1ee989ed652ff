// SPDX-License-Identifier: GPL-2.0-only
/*
 * frames DEPTH [thread]: main() calls outer(), which calls itself DEPTH times and then caller(), which calls
 * leaf(). All the work is in leaf(), which has no frame. Prints CLOCK_MONOTONIC before and after.
 * With "thread", start() takes main()'s place, in a second thread.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile long turns;

__attribute__((noinline)) static void leaf(void)
{
	while (turns < 10000000)
		turns++;
}

/* The statement after each call keeps it from becoming a jump. */
__attribute__((noinline)) static void caller(void)
{
	leaf();
	turns++;
}

__attribute__((noinline)) static void outer(long depth)
{
	if (depth)
		outer(depth - 1);
	else
		caller();
	turns++;
}

static void *start(void *depth)
{
	outer((long)depth);
	return NULL;
}

static void print_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	printf("time %lld.%09ld\n", (long long)now.tv_sec, now.tv_nsec);
}

int main(int argc, char **argv)
{
	long depth = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	pthread_t thread;

	print_time();
	if (argc < 3)
		outer(depth);
	else if (pthread_create(&thread, NULL, start, (void *)depth) || pthread_join(thread, NULL))
		return 1;
	print_time();
	return 0;
}
