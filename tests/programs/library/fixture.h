/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_TESTS_FIXTURE_H
#define PMCOUNT_TESTS_FIXTURE_H

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <pmcount.h>

#include "programs/workloads/loop.h"

#define MILLION 1000000UL
#define MAX_THREADS 64

/* Defines a case that "library-test NAME" runs. */
#define TEST(name)                                                     \
	static void name(void);                                        \
	__attribute__((constructor)) static void register_##name(void) \
	{                                                              \
		add_case(#name, name);                                 \
	}                                                              \
	static void name(void)

void add_case(const char *name, void (*run)(void));

#define ok(call)                                         \
	do {                                             \
		if ((call) < 0)                          \
			fail_msg("%s", pmcount_error()); \
	} while (0)

#define assert_near(value, truth, margin) \
	assert_in_range(value, (truth) - (margin), (truth) + (margin))

struct thread_sum {
	uint64_t id;
	uint32_t tid;
	uint64_t samples;
	uint64_t deltas;
	uint64_t count;
	bool ended;
};

/* What a reader has given so far. Sums are of the first member. */
struct harvest {
	uint64_t records[PMCOUNT_RECORD_CLOCKS + 1];
	uint64_t lost;
	uint64_t deltas;
	uint64_t largest_delta;
	uint64_t run_time;
	uint64_t span_time;
	uint64_t last_time;
	uint32_t flags;
	uint64_t cpus;
	size_t nr_threads;
	struct thread_sum threads[MAX_THREADS];
	/* If set, sees each item as well. */
	void (*visit)(const struct pmcount_item *item);
};

extern struct pmcount_session *session;
extern struct harvest harvest;

/* Opens the session. It samples if @period is not 0. */
void describe(const char *events, uint64_t period);
void set(enum pmcount_option option, uint64_t value);
/* These attach to this thread or to a CPU, and make a reader if there can be one. */
void attach(void);
void attach_cpu(int cpu);
void start(void);
/* Reads a round. Times must never fall. */
void gather(void);
/* Pauses, reads the rest, and returns the totals. */
struct pmcount_totals finish(void);
struct pmcount_totals totals(void);
struct thread_sum *thread_of(pid_t tid);

pthread_t spawn(void *(*function)(void *), void *argument);
void fault_pages(size_t count);
void pin_to(int cpu);
void set_rate_limit(unsigned int rate);

#endif
