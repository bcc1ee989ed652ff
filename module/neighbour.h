/* SPDX-License-Identifier: GPL-2.0-only */
/* What the perf core's own events want of the counters. */
#ifndef PMCOUNT_NEIGHBOUR_H
#define PMCOUNT_NEIGHBOUR_H

#include "event.h"

/* In place of a perf event's id. It is younger than any. */
#define PMCOUNT_NO_EVENT U64_MAX

/**
 * struct pmcount_neighbours - the hardware events that the perf core has on one CPU
 * @context: that CPU's, once a group with hardware events has been there
 * @pmu: that group's
 * @generation: the context's when the rest was filled in; it changes with its list of events
 * @may_want: some of them could use a counter that is free
 * @first_for_cgroup: the lowest id among those that are for cgroups
 * @nr_counters: see struct pmcount_driver
 */
struct pmcount_neighbours {
	struct perf_event_context *context;
	const struct pmu *pmu;
	u64 generation;
	bool may_want;
	u64 first_for_cgroup;
	unsigned int nr_counters;
};

/**
 * struct pmcount_demand - the hardware events that want counters after a context switch
 * @count: how many there are
 * @pinned: the lowest id among the pinned ones that come with the task or its cgroup
 * @flexible: the same for the flexible ones
 * @exact: some flexible one, new or not, has an exact count to lose
 */
struct pmcount_demand {
	unsigned int count;
	u64 pinned;
	u64 flexible;
	bool exact;
};

/* Which counters a session may take. */
enum pmcount_share {
	PMCOUNT_SHARE_NONE,
	PMCOUNT_SHARE_FREE,
	PMCOUNT_SHARE_FLEXIBLE, /* those of flexible events too */
};

/* Process context. */
bool pmcount_tasks_have_hardware_events(void);

/* The rest needs interrupts off. */
void pmcount_neighbours_scan(struct pmcount_neighbours *neighbours);
bool pmcount_neighbours_may_leave(const struct pmcount_neighbours *neighbours);
void pmcount_neighbours_demand(const struct pmcount_neighbours *neighbours,
			       struct task_struct *next, u64 rank, struct pmcount_demand *demand);
enum pmcount_share pmcount_neighbours_share(const struct pmcount_neighbours *neighbours, u64 rank);

static __always_inline bool pmcount_neighbours_changed(const struct pmcount_neighbours *neighbours)
{
	return neighbours->context &&
	       READ_ONCE(neighbours->context->generation) != neighbours->generation;
}

/* Whether the perf core may want counters for @task when it runs. */
static __always_inline bool pmcount_task_has_events(const struct task_struct *task)
{
	const struct perf_event_context *context = pmcount_hw_context(task);

	return context && READ_ONCE(context->nr_events);
}

#endif
