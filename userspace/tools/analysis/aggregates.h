/* SPDX-License-Identifier: GPL-2.0-only */
/* The counts of each thread, CPU and cgroup. */
#ifndef PMCOUNT_ANALYSIS_AGGREGATES_H
#define PMCOUNT_ANALYSIS_AGGREGATES_H

#include "tally.h"

/* Threads beyond this many share one entry. */
#define MAX_AGGREGATES (1U << 21)

/* The counts of one thread, one CPU, or a cgroup's own threads without those below it. */
struct aggregate {
	uint64_t id;   /* the tid, the CPU or the cgroup's id */
	uint32_t pid;  /* a thread's process */
	char name[16]; /* a thread's: printable, or empty */
	char *path;    /* a cgroup's: printable, or NULL if the recording does not say */
	bool exact;    /* the counts, @run_time and @end come from the counters, not from samples */
	bool partial;  /* but a counter was lost, or counting stopped early */
	bool ended;    /* its id now means another thread */
	bool inherited_id; /* it took the id of one that had ended, and no fork was seen */
	uint64_t begin, end, run_time;
	uint64_t wait_time, sleep_time; /* the parts of offcpu-time; both 0 if not known */
	struct tally tally;
	uint64_t sampled_at[MAX_COLUMNS];
};

struct aggregates {
	struct aggregate *items;
	struct idmap by_id;
	bool overflowed;
};

/* How long an exact thread lived without running. */
uint64_t aggregate_off_cpu(const struct aggregate *aggr);
bool aggregate_is_whole(const struct aggregate *aggr);

/* The latest one with @id, or NULL. */
struct aggregate *aggregates_find(const struct aggregates *list, uint64_t id);
/* Add one, which takes @id over from any other. This may move the others. */
struct aggregate *aggregates_add(struct aggregates *list, uint64_t id);
/* The one with @id that has not ended. It is added if need be, which may move the others. */
struct aggregate *aggregates_get(struct aggregates *list, uint64_t id);
/*
 * A second thread that execs takes its leader's id, @pid, so it appears twice. If the thread @tid
 * is such a one, join the two, and let both ids find the result.
 */
void aggregates_join_after_exec(struct aggregates *threads, uint32_t tid, uint32_t pid);
/*
 * The same where the exec came before the recording, as in the later files of --switch-output.
 * Call this at the end, and only if every thread's exact counts were recorded.
 */
void aggregates_join_leaders_without_counts(struct aggregates *threads);
/* Drop those that were never counted. None can be found by id afterwards. */
void aggregates_finish(struct aggregates *list);
void aggregate_set_name(struct aggregate *aggr, const char *name);

#endif
