// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counters go to whoever came first, by the ids that the perf core gives its events. The core
 * does not know of pmcount's events, so pmcount looks at the core's.
 */
#include <linux/rculist.h>
#include <linux/sched/signal.h>

#include "neighbour.h"

static bool needs_counter(const struct perf_event *event)
{
	return event->pmu->task_ctx_nr == perf_hw_context &&
	       READ_ONCE(event->state) >= PERF_EVENT_STATE_OFF;
}

static bool is_pinned(const struct perf_event *event)
{
	return READ_ONCE(event->group_leader)->attr.pinned;
}

void pmcount_neighbours_scan(struct pmcount_neighbours *neighbours)
{
	struct perf_event_context *context = neighbours->context;
	struct perf_event *event;

	neighbours->may_want = false;
	neighbours->for_cgroups = false;
	neighbours->oldest_pinned = PMCOUNT_NO_EVENT;
	raw_spin_lock(&context->lock);
	neighbours->generation = context->generation;
	list_for_each_entry(event, &context->event_list, event_entry) {
		bool for_cgroup = pmcount_core_cgroup(event);

		if (!needs_counter(event))
			continue;
		/* One such as the NMI watchdog's has its counter for good. */
		if (for_cgroup || !is_pinned(event) || event->state != PERF_EVENT_STATE_ACTIVE)
			neighbours->may_want = true;
		neighbours->for_cgroups |= for_cgroup;
		if (for_cgroup && is_pinned(event))
			neighbours->oldest_pinned = min(neighbours->oldest_pinned, event->id);
	}
	raw_spin_unlock(&context->lock);
}

/* In a context switch: whether the perf core may be about to free some counters. */
bool pmcount_neighbours_may_leave(const struct pmcount_neighbours *neighbours)
{
	const struct perf_event_context *context = pmcount_hw_context(current);

	return neighbours->for_cgroups || (context && READ_ONCE(context->nr_events));
}

/* The lowest id among @task's pinned hardware events. An inherited one is as old as its parent. */
u64 pmcount_task_oldest_pinned(const struct task_struct *task)
{
	struct perf_event_context *context = pmcount_hw_context(task);
	u64 oldest = PMCOUNT_NO_EVENT;
	struct perf_event *event;

	if (!context || RB_EMPTY_ROOT(&context->pinned_groups.tree))
		return oldest;
	raw_spin_lock(&context->lock);
	list_for_each_entry(event, &context->event_list, event_entry) {
		if (needs_counter(event) && is_pinned(event))
			oldest = min(oldest, (event->parent ?: event)->id);
	}
	raw_spin_unlock(&context->lock);
	return oldest;
}

bool pmcount_tasks_have_pinned_events(void)
{
	struct task_struct *process, *task;
	bool found = false;

	rcu_read_lock();
	for_each_process_thread(process, task)
		found |= pmcount_task_has_pinned_events(task);
	rcu_read_unlock();
	return found;
}
