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

/*
 * Whether a flexible event has always had a counter. The times cannot tell for a task's event that
 * is bound to one CPU.
 */
static bool is_exact(const struct perf_event *event)
{
	return event->total_time_running == event->total_time_enabled ||
	       (event->cpu >= 0 && (event->attach_state & PERF_ATTACH_TASK));
}

static bool is_enabled(const struct perf_event *event)
{
	return min(event->state, event->group_leader->state) >= PERF_EVENT_STATE_INACTIVE;
}

/* Whether @event is for this CPU's counters while @task runs. */
static bool applies(const struct pmcount_neighbours *neighbours, const struct perf_event *event,
		    struct task_struct *task)
{
	return event->pmu == neighbours->pmu && needs_counter(event) &&
	       (event->cpu < 0 || event->cpu == smp_processor_id()) &&
	       pmcount_core_covers(event, task);
}

/* See PMCOUNT_CGROUP_PINS_MUST_FIT: such events go before every session. */
static u64 rank_of(const struct perf_event *event)
{
	return PMCOUNT_CGROUP_PINS_MUST_FIT && pmcount_core_cgroup(event) && is_pinned(event) ?
		       0 :
		       id_of(event);
}

void pmcount_neighbours_scan(struct pmcount_neighbours *neighbours)
{
	struct perf_event_context *context = neighbours->context;
	struct perf_event *event;

	neighbours->may_want = false;
	neighbours->first_for_cgroup = PMCOUNT_NO_EVENT;
	raw_spin_lock(&context->lock);
	neighbours->generation = context->generation;
	list_for_each_entry(event, &context->event_list, event_entry) {
		bool for_cgroup = pmcount_core_cgroup(event);

		if (!needs_counter(event))
			continue;
		/* One such as the NMI watchdog's has its counter for good. */
		if (for_cgroup || !is_pinned(event) || event->state != PERF_EVENT_STATE_ACTIVE)
			neighbours->may_want = true;
		if (for_cgroup)
			neighbours->first_for_cgroup = min(neighbours->first_for_cgroup,
							   rank_of(event));
	}
	raw_spin_unlock(&context->lock);
}

/* In a context switch: whether the perf core may be about to free some counters. */
bool pmcount_neighbours_may_leave(const struct pmcount_neighbours *neighbours)
{
	return neighbours->first_for_cgroup != PMCOUNT_NO_EVENT || pmcount_task_has_events(current);
}

static void add_demand(const struct pmcount_neighbours *neighbours,
		       struct perf_event_context *context, struct task_struct *next,
		       struct pmcount_demand *demand)
{
	struct perf_event *event;

	raw_spin_lock(&context->lock);
	list_for_each_entry(event, &context->event_list, event_entry) {
		bool pinned = is_pinned(event), arrives;

		if (!applies(neighbours, event, next))
			continue;
		arrives = pmcount_core_cgroup(event) ? pmcount_changes_cgroup(next) :
						       event->attach_state & PERF_ATTACH_TASK;
		/* A pinned event that is off may be enabled at an exec, and would find no counter. */
		if (arrives && pinned)
			demand->pinned = min(demand->pinned, rank_of(event));
		if (!is_enabled(event))
			continue;
		demand->count++;
		demand->exact |= !pinned && is_exact(event);
		if (arrives && !pinned)
			demand->flexible = min(demand->flexible, rank_of(event));
	}
	raw_spin_unlock(&context->lock);
}

/*
 * In a context switch: add to @demand what the perf core will want for @next. The CPU's list can be
 * long, so it is left alone unless something comes that is older than a session of @rank.
 */
void pmcount_neighbours_demand(const struct pmcount_neighbours *neighbours,
			       struct task_struct *next, u64 rank, struct pmcount_demand *demand)
{
	struct perf_event_context *context = pmcount_hw_context(next);

	if (!neighbours->context)
		return;
	if (context)
		add_demand(neighbours, context, next, demand);
	if (demand->flexible < rank ||
	    (neighbours->first_for_cgroup < rank && pmcount_changes_cgroup(next)))
		add_demand(neighbours, neighbours->context, next, demand);
}

/* What the events that apply now are to a session. */
#define SOME_YOUNGER BIT(0) /* one that came later has a counter, and can be made to share */
#define SOME_WAITING BIT(1) /* an older flexible one has none */
#define SOME_EXACT BIT(2)   /* an older flexible one has a counter, and an exact count to lose */
#define SOME_SCALED BIT(3)  /* the same without an exact count */

static unsigned int survey(const struct pmcount_neighbours *neighbours,
			   struct perf_event_context *context, u64 rank)
{
	struct perf_event *event;
	unsigned int found = 0;

	if (!context)
		return 0;
	raw_spin_lock(&context->lock);
	list_for_each_entry(event, &context->event_list, event_entry) {
		bool active = event->state == PERF_EVENT_STATE_ACTIVE;

		if (!applies(neighbours, event, current) || !is_enabled(event))
			continue;
		if (id_of(event) > rank) {
			if (active &&
			    (!is_pinned(event) || (event->attach_state & PERF_ATTACH_TASK)))
				found |= SOME_YOUNGER;
		} else if (!is_pinned(event)) {
			found |= !active	 ? SOME_WAITING :
				 is_exact(event) ? SOME_EXACT :
						   SOME_SCALED;
		}
	}
	raw_spin_unlock(&context->lock);
	/* The events of one context take turns, so where one waits none stays exact. */
	if ((found & SOME_WAITING) && (found & SOME_EXACT))
		found = (found & ~SOME_EXACT) | SOME_SCALED;
	return found;
}

/* What a session of @rank may take. It spoils no exact count unless a newcomer is in its way. */
enum pmcount_share pmcount_neighbours_share(const struct pmcount_neighbours *neighbours, u64 rank)
{
	unsigned int found = survey(neighbours, neighbours->context, rank) |
			     survey(neighbours, pmcount_hw_context(current), rank);

	if ((found & SOME_YOUNGER) || (found & (SOME_EXACT | SOME_SCALED)) == SOME_SCALED)
		return PMCOUNT_SHARE_FLEXIBLE;
	/* At the next rotation, the CPU's events that wait would take the counters of the task's. */
	if ((found & SOME_EXACT) && (found & SOME_WAITING))
		return PMCOUNT_SHARE_NONE;
	return PMCOUNT_SHARE_FREE;
}

static bool has_hardware_events(struct perf_event_context *context)
{
	struct perf_event *event;
	bool found = false;

	raw_spin_lock_irq(&context->lock);
	list_for_each_entry(event, &context->event_list, event_entry)
		found |= needs_counter(event);
	raw_spin_unlock_irq(&context->lock);
	return found;
}

bool pmcount_tasks_have_hardware_events(void)
{
	struct task_struct *process, *task;
	struct perf_event_context *context;
	bool found = false;

	rcu_read_lock();
	for_each_process_thread(process, task) {
		context = pmcount_hw_context(task);
		found = found || (context && has_hardware_events(context));
	}
	rcu_read_unlock();
	return found;
}
