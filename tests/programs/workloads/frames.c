// SPDX-License-Identifier: GPL-2.0-only
/*
 * frames DEPTH: main() calls outer(), which calls itself DEPTH times and then caller(), which calls
 * leaf(). All the work is in leaf(), which has no frame. Prints CLOCK_MONOTONIC before and after.
 */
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

static void print_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	printf("time %lld.%09ld\n", (long long)now.tv_sec, now.tv_nsec);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	print_time();
	outer(strtol(argv[1], NULL, 10));
	print_time();
	return 0;
}
