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

/* An inherited event is as old as its parent. */
static u64 id_of(const struct perf_event *event)
{
	return (event->parent ?: event)->id;
}

/* Whether a flexible event has always had a counter. The times cannot tell for a task on one CPU. */
static bool is_exact(const struct perf_event *event)
{
	return event->total_time_running == event->total_time_enabled ||
	       (event->cpu >= 0 && (event->attach_state & PERF_ATTACH_TASK));
}

void pmcount_neighbours_scan(struct pmcount_neighbours *neighbours)
{
	struct perf_event_context *context = neighbours->context;
	struct perf_event *event;

	neighbours->may_want = false;
	neighbours->for_cgroups = false;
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
	}
	raw_spin_unlock(&context->lock);
}

/* In a context switch: whether the perf core may be about to free some counters. */
bool pmcount_neighbours_may_leave(const struct pmcount_neighbours *neighbours)
{
	return neighbours->for_cgroups || pmcount_task_has_events(current);
}

static void add_demand(struct pmcount_demand *demand, struct perf_event_context *context,
		       struct task_struct *task)
{
	bool new_cgroup = pmcount_changes_cgroup(task);
	struct perf_event *event;

	if (!context)
		return;
	raw_spin_lock(&context->lock);
	list_for_each_entry(event, &context->event_list, event_entry) {
		bool pinned = is_pinned(event), for_cgroup = pmcount_core_cgroup(event);
		bool arrives = for_cgroup ? new_cgroup : event->attach_state & PERF_ATTACH_TASK;

		/* A pinned event may be enabled at an exec, and would then find no counter. */
		if (!needs_counter(event) || (event->state == PERF_EVENT_STATE_OFF && !pinned) ||
		    (event->cpu >= 0 && event->cpu != smp_processor_id()) ||
		    !pmcount_core_covers(event, task))
			continue;
		demand->count++;
		demand->exact |= !pinned && is_exact(event);
		if (arrives && pinned && for_cgroup && PMCOUNT_CGROUP_PINS_MUST_FIT)
			demand->pinned = 0;
		else if (arrives && pinned)
			demand->pinned = min(demand->pinned, id_of(event));
		else if (arrives)
			demand->flexible = min(demand->flexible, id_of(event));
	}
	raw_spin_unlock(&context->lock);
}

/* In a context switch: add to @demand what the perf core will want for @next. */
void pmcount_neighbours_demand(const struct pmcount_neighbours *neighbours,
			       struct task_struct *next, struct pmcount_demand *demand)
{
	add_demand(demand, pmcount_hw_context(next), next);
	add_demand(demand, neighbours->context, next);
}

/* What some of the flexible events on this CPU are. All but the first have a counter now. */
#define SOME_MULTIPLEXED BIT(0)
#define SOME_YOUNGER BIT(1)
#define SOME_EXACT BIT(2)
#define SOME_SCALED BIT(3)

static unsigned int survey(struct perf_event_context *context, u64 rank)
{
	struct perf_event *event;
	unsigned int found = 0;

	if (!context)
		return 0;
	raw_spin_lock(&context->lock);
	list_for_each_entry(event, &context->event_list, event_entry) {
		if (!needs_counter(event) || is_pinned(event))
			continue;
		found |= pmcount_is_multiplexed(event) ? SOME_MULTIPLEXED : 0;
		if (event->state != PERF_EVENT_STATE_ACTIVE)
			continue;
		found |= id_of(event) > rank ? SOME_YOUNGER : 0;
		found |= is_exact(event) && !pmcount_is_multiplexed(event) ? SOME_EXACT :
									     SOME_SCALED;
	}
	raw_spin_unlock(&context->lock);
	return found;
}

/* What a session of @rank may take. It spoils no exact count unless a newcomer is in its way. */
enum pmcount_share pmcount_neighbours_share(const struct pmcount_neighbours *neighbours, u64 rank)
{
	unsigned int found = survey(neighbours->context, rank) |
			     survey(pmcount_hw_context(current), rank);

	if ((found & SOME_YOUNGER) || (found & (SOME_EXACT | SOME_SCALED)) == SOME_SCALED)
		return PMCOUNT_SHARE_FLEXIBLE;
	/* At the next rotation, the CPU's events that wait would take the counters of the task's. */
	if ((found & SOME_EXACT) && (found & SOME_MULTIPLEXED))
		return PMCOUNT_SHARE_NONE;
	return PMCOUNT_SHARE_FREE;
}

bool pmcount_tasks_have_events(void)
{
	struct task_struct *process, *task;
	bool found = false;

	rcu_read_lock();
	for_each_process_thread(process, task)
		found |= pmcount_task_has_events(task);
	rcu_read_unlock();
	return found;
}
