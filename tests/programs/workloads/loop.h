/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_TESTS_LOOP_H
#define PMCOUNT_TESTS_LOOP_H

#include <stdint.h>
#include <time.h>

/* For a function that must appear in profiles under its own name. */
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

/* Execute @instructions instructions, an even number above 0, and a few to get in and out. */
static inline __attribute__((always_inline)) void loop(uint64_t instructions)
{
	unsigned long turns = instructions / 2;

#if defined(__aarch64__) || defined(__arm__)
	__asm__ volatile("1: subs %0, %0, #1\n\tbne 1b" : "+r"(turns) : : "cc");
#elif defined(__x86_64__)
	__asm__ volatile("1: dec %0\n\tjnz 1b" : "+r"(turns) : : "cc");
#elif defined(__s390x__)
	__asm__ volatile("1: aghi %0, -1\n\tjne 1b" : "+d"(turns) : : "cc");
#else
#error "no loop of known length for this architecture"
#endif
}

static inline uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

#endif
