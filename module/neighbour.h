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
 * @generation: the context's when the rest was filled in; it changes with its list of events
 * @may_want: some of them could use a counter that is free
 * @for_cgroups: some of them are for cgroups
 * @oldest_pinned: the lowest id among those that are pinned for a cgroup
 */
struct pmcount_neighbours {
	struct perf_event_context *context;
	u64 generation;
	bool may_want;
	bool for_cgroups;
	u64 oldest_pinned;
};

/* Process context. */
bool pmcount_tasks_have_pinned_events(void);

/* The rest needs interrupts off. */
void pmcount_neighbours_scan(struct pmcount_neighbours *neighbours);
bool pmcount_neighbours_may_leave(const struct pmcount_neighbours *neighbours);
u64 pmcount_task_oldest_pinned(const struct task_struct *task);

static __always_inline bool pmcount_neighbours_changed(const struct pmcount_neighbours *neighbours)
{
	return neighbours->context &&
	       READ_ONCE(neighbours->context->generation) != neighbours->generation;
}

/* Whether the perf core may want counters for @task when it runs. */
static __always_inline bool pmcount_task_has_events(const struct task_struct *task)
{
	return pmcount_hw_context(task);
}

static __always_inline bool pmcount_task_has_pinned_events(const struct task_struct *task)
{
	const struct perf_event_context *context = pmcount_hw_context(task);

	return context && !RB_EMPTY_ROOT(&context->pinned_groups.tree);
}

#endif
