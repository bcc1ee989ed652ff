/* SPDX-License-Identifier: GPL-2.0-only */
/* Two recordings side by side. An array of two holds A's value, then B's. */
#ifndef PMCOUNT_DIFF_COMPARE_H
#define PMCOUNT_DIFF_COMPARE_H

#include "analysis/analysis.h"
#include "util/numbers.h"

enum {
	A,
	B
};

enum time_kind {
	TIME_ELAPSED,
	TIME_ON_CPU,
	TIME_USER,
	TIME_KERNEL,
	TIME_OFF_CPU, /* summed over threads */
	NR_TIME_KINDS
};

enum cause {
	CAUSE_NONE,
	CAUSE_USER,
	CAUSE_KERNEL,
	CAUSE_ON_CPU, /* in a mode that the recordings do not tell */
	CAUSE_OFF_CPU,
	CAUSE_COUNT,   /* an event's count, where times are alike or not known */
	CAUSE_ELAPSED, /* the same counts in another time, and no more is known */
};

struct time_pair {
	bool known;
	uint64_t values[2];
};

struct event_pair {
	const char *name;
	int columns[2]; /* -1 in a recording that lacks the event */
	bool by_mode;	/* in both */
	uint64_t totals[2], user[2], kernel[2];
};

/* The threads that have the same name, and the same place in the order of births. */
struct thread_pair {
	const char *name;
	size_t ordinal; /* that place, from 1; 0 if neither run has another of that name */
	const struct aggregate *threads[2]; /* NULL in a run that has none */
	uint64_t values[2]; /* its time on CPU, or else its count of the first shared event */
	uint64_t off_cpu[2];
};

struct size_pair {
	const char *name;
	uint64_t records[2], bytes[2];
};

struct comparison {
	const struct analysis *runs[2];
	bool exact; /* both runs' totals are the counters' own */
	struct time_pair times[NR_TIME_KINDS];
	double mode_margin; /* how far the change in user or kernel time may be from the truth */
	struct event_pair events[2 * MAX_COLUMNS]; /* the @nr_shared of both runs come first */
	size_t nr_events, nr_shared;
	struct thread_pair *threads; /* largest change first */
	bool by_run_time;	 /* every thread's time on CPU is known, and measures its change */
	struct size_pair *sizes; /* largest change first */
	enum cause cause;	 /* the largest */
	const struct thread_pair *top_thread; /* the one that has most of it, or NULL */
	char summary[1024];		      /* the cause in words */
};

/* This sorts each run's threads by name. */
struct comparison *comparison_new(struct analysis *a, struct analysis *b);
void comparison_free(struct comparison *comparison);

/* B less A. */
double change_of(const uint64_t values[2]);
/* The size of that change as a percentage of A, which is not 0: to 0.01, or to two digits. */
struct formatted format_change(const uint64_t values[2]);

#endif
