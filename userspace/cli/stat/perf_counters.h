/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting with plain perf_event_open(), for the events that are not in the session. */
#ifndef PMCOUNT_STAT_PERF_COUNTERS_H
#define PMCOUNT_STAT_PERF_COUNTERS_H

#include "plan.h"
#include "target/target.h"

/* The plan's SOURCE_PERF events on one thread or CPU. */
struct perf_counters {
	struct perf_counter *list;
	const struct plan *plan;
	pid_t tid;	/* -1 for a CPU */
	int cpu;	/* -1 for a thread */
	bool has_clock; /* the last of @list is there only for its time */
	bool enabled;
};

/* Open them, disabled. Returns 0 or a negative errno. Close @set either way. */
int perf_counters_open(struct perf_counters *set, const struct plan *plan,
		       const struct target *target, pid_t tid, int cpu);
void perf_counters_enable(struct perf_counters *set, bool enable);
/* Add the values so far to @counts, which has one entry for each event of the plan. */
void perf_counters_read(const struct perf_counters *set, struct count *counts);
void perf_counters_close(struct perf_counters *set);

#endif
