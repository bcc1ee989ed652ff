// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which groups are on a CPU's PMU, and whose account they count for.
 *
 * Counters belong to the CPU. At a context switch, what they have gained is credited to
 * the outgoing thread's account. If the incoming thread is in the same session they stay
 * where they are. This file gathers the facts, state.h decides, and this file then calls
 * the driver: first for all that comes off the PMU, and then for all that goes on.
 *
 * Unless it says otherwise, all of this runs on that CPU with interrupts off, and may
 * run under the run queue's lock.
 */
#include <linux/tick.h>

#include "cgroup.h"
#include "ledger.h"
#include "offcpu.h"
#include "room.h"
#include "sample.h"
#include "sampler.h"
#include "sched.h"

/* Unused counters go back to the perf core after this many jiffies. */
#define KEEP_TIME DIV_ROUND_UP(HZ, 250)

/**
 * struct change - one change to a CPU's groups
 * @now: when it is
 * @disabled: the PMU, if it has been disabled. That is done once for all changes to it, so
 *	that members start and stop together.
 * @switching: it is a context switch
 * @unsettled: some group is left for sched_in() and settle()
 */
struct change {
	u64 now;
	struct pmu *disabled;
	bool switching;
	bool unsettled;
};

static void disable_pmu(struct pmcount_cpu_group *cpu_group, struct change *change)
{
	if (!change->disabled && cpu_group->pmu) {
		change->disabled = cpu_group->pmu;
		pmcount_pmu_disable(change->disabled);
	}
}

static void report_eviction(struct pmcount_cpu_group *cpu_group)
{
	struct pmcount_session *session = cpu_group->session;
	u32 missing = pmcount_missing_events(cpu_group);
	u32 reported = missing & (BIT(session->config.nr_members) - 1);

	if (missing & cpu_group->samplers)
		atomic_or(PMCOUNT_TOTALS_F_TRIGGER_EVICTED, &session->faults);
	if (reported) {
		atomic_or(reported, &session->evicted);
		WRITE_ONCE(session->record_flags, PMCOUNT_RECORD_F_INVALID);
	}
}

/* The account has run since it was last credited without some of its counters. */
static noinline void note_missed_time(struct pmcount_cpu_group *cpu_group, u64 now)
{
	u32 missing = pmcount_missing_events(cpu_group);
	u64 elapsed = now - cpu_group->since;
	bool brief = cpu_group->state == PMCOUNT_WAITING && elapsed <= TICK_NSEC, missed = false;
	/* Without the probe on sched_switch, a real-time task could have got in between unseen. */
	bool in_kernel = brief && cpu_group->session->follows_tasks;
	struct pmcount_member *member;

	if (!brief && (missing & cpu_group->samplers))
		cpu_group->account->gap = true;
	pmcount_for_each_member(member, cpu_group, missing) {
		if (in_kernel && member->event.type->attr.exclude_kernel)
			continue;
		member->time_missed += elapsed;
		missed = true;
	}
	/*
	 * A cgroup's totals record no missed time, so there even a brief wait is an eviction. But
	 * where older events go first, its count just begins at the end of the switch, as theirs do.
	 */
	if (!brief ||
	    (missed && cpu_group->cgroup_accounts && !(cpu_group->facts & PMCOUNT_FACT_OUTRANKED)))
		report_eviction(cpu_group);
}

static void add_events(struct pmcount_cpu_group *cpu_group, u32 events, struct change *change)
{
	struct pmcount_member *member;

	pmcount_for_each_member(member, cpu_group, events) {
		disable_pmu(cpu_group, change);
		if (member->sampler)
			pmcount_sampler_load(member->sampler);
		if (pmcount_event_add(&member->event))
			cpu_group->added |= events & -events;
	}
}

static void delete_events(struct pmcount_cpu_group *cpu_group, u32 events)
{
	struct pmcount_member *member;

	cpu_group->added &= ~events;
	pmcount_for_each_member(member, cpu_group, events)
		pmcount_event_del(&member->event);
}

/* The first half of a change: take off the events of @leaving, and hand the rest over to @next. */
static void sched_out(struct pmcount_cpu_group *cpu_group, struct pmcount_account *next,
		      u32 leaving, struct change *change)
{
	u32 samplers = cpu_group->samplers & cpu_group->added, stopped = 0, throttled = 0;
	struct pmcount_member *member;

	if (unlikely(cpu_group->account && pmcount_missing_events(cpu_group)))
		note_missed_time(cpu_group, change->now);
	leaving &= cpu_group->added;
	if (leaving)
		disable_pmu(cpu_group, change);
	if (next)
		cpu_group->reload = false;

	pmcount_for_each_member(member, cpu_group, samplers) {
		u32 bit = samplers & -samplers;

		if (!(leaving & bit) && !pmcount_sampler_must_reload(member->sampler, next))
			continue;
		disable_pmu(cpu_group, change);
		pmcount_sampler_stop(member->sampler, change->now);
		/*
		 * Some of x86's drivers cannot start an event that they moved while it was
		 * stopped, so one that the kernel has throttled is deleted and added again.
		 */
		if (unlikely(pmcount_event_throttled(&member->event)))
			throttled |= bit & ~leaving;
		else
			stopped |= bit & ~leaving;
	}
	delete_events(cpu_group, leaving | throttled);
	pmcount_hand_over(cpu_group, next, change->now);

	pmcount_for_each_member(member, cpu_group, stopped) {
		pmcount_sampler_load(member->sampler);
		pmcount_event_start(&member->event);
	}
	if (unlikely(throttled)) {
		add_events(cpu_group, throttled, change);
		change->unsettled = true;
	}
}

/* The members that @steps apply to, given the step for hardware events and that for the others. */
static u32 members_for(const struct pmcount_cpu_group *cpu_group, unsigned int steps,
		       unsigned int hardware, unsigned int software)
{
	return (steps & hardware ? cpu_group->hardware : 0) |
	       (steps & software ? ~cpu_group->hardware : 0);
}

/* Take the counters of later sessions, which then get what is left. Returns whether any had one. */
static noinline bool displace_later(struct pmcount_cpu_group *cpu_group, struct change *change)
{
	struct pmcount_cpu_group *later;
	bool found = false;

	if (change->switching &&
	    pmcount_neighbours_may_leave(this_cpu_ptr(&pmcount_cpus.neighbours)))
		return false;
	for (later = cpu_group->next; later; later = later->next) {
		if (later->session == cpu_group->session || !(later->added & later->hardware))
			continue;
		sched_out(later, later->account, later->hardware, change);
		if (later->facts & PMCOUNT_FACT_TARGET)
			later->steps |= PMCOUNT_STEP_ADD;
		found = true;
	}
	return found;
}

/*
 * The second half. Members that sample go first, since some PMUs have one better counter and
 * give it to the first taker.
 */
static void sched_in(struct pmcount_cpu *cpu, struct pmcount_cpu_group *cpu_group,
		     struct change *change)
{
	u32 wanted = members_for(cpu_group, cpu_group->steps, PMCOUNT_STEP_ADD_HARDWARE,
				 PMCOUNT_STEP_ADD_SOFTWARE);

	if (!change->switching && (wanted & cpu_group->hardware) &&
	    pmcount_neighbours_share(&cpu->neighbours, cpu_group->session->rank) ==
		    PMCOUNT_SHARE_NONE)
		wanted &= ~cpu_group->hardware;
	do {
		u32 missing = pmcount_missing_events(cpu_group) & wanted;

		add_events(cpu_group, missing & cpu_group->samplers, change);
		add_events(cpu_group, missing & ~cpu_group->samplers, change);
	} while (unlikely(pmcount_missing_events(cpu_group) & wanted) &&
		 displace_later(cpu_group, change));
}

/* With the PMU enabled again: see what the group has got, and what is to be done if not all. */
static void settle(struct pmcount_cpu *cpu, struct pmcount_cpu_group *cpu_group, bool switching)
{
	unsigned int facts = (cpu_group->facts & ~PMCOUNT_FACT_COMPLETE) | PMCOUNT_FACT_TRIED;
	u32 hardware = cpu_group->added & cpu_group->hardware;
	struct pmcount_decision decision;
	struct pmcount_member *member;

	pmcount_for_each_member(member, cpu_group, hardware)
		pmcount_event_settle(&member->event);
	if (!(facts & PMCOUNT_FACT_TARGET))
		return;

	if (likely(!pmcount_missing_events(cpu_group))) {
		facts |= PMCOUNT_FACT_COMPLETE;
	} else if (switching) {
		/* The perf core switches the two tasks' own events only after the probe. */
		irq_work_queue(&cpu->sync);
		facts |= PMCOUNT_FACT_RETRY;
	} else if (pmcount_room_ask(cpu, cpu_group)) {
		facts |= PMCOUNT_FACT_RETRY;
	}
	decision = pmcount_decide(cpu_group->state, facts);
	cpu_group->state = decision.state;
	if (decision.steps & PMCOUNT_STEP_REPORT)
		report_eviction(cpu_group);
}

/* Returns false if the group's session is ending, and has not seen it here. */
static bool list_group(struct pmcount_cpu *cpu, struct pmcount_cpu_group *cpu_group)
{
	struct pmcount_cpu_group **link = &cpu->groups;

	WRITE_ONCE(cpu_group->listed, true);
	/* Whoever pauses, starts or ends the session interrupts this CPU, or is seen from here on. */
	smp_mb();
	if (unlikely(READ_ONCE(cpu_group->group->closed))) {
		WRITE_ONCE(cpu_group->listed, false);
		return false;
	}
	while (*link && (*link)->session->rank < cpu_group->session->rank)
		link = &(*link)->next;
	cpu_group->next = *link;
	*link = cpu_group;
	if (unlikely(!cpu->neighbours.context) && cpu_group->hardware) {
		const struct pmcount_event *event = pmcount_first_hardware(cpu_group);

		cpu->neighbours.context = event->core->ctx;
		cpu->neighbours.pmu = cpu_group->pmu;
		cpu->neighbours.nr_counters = event->type->driver->nr_counters;
	}
	return true;
}

/* Whether a switch between the group's threads need only read its counters. */
static bool is_steady(const struct pmcount_cpu_group *cpu_group)
{
	const struct pmcount_session *session = cpu_group->session;

	if (pmcount_missing_events(cpu_group) || READ_ONCE(session->paused))
		return false;
	return !cpu_group->samplers || !session->budget.trigger ||
	       !pmcount_period_per_thread(
		       &cpu_group->members[__ffs(cpu_group->samplers)].sampler->period);
}

/* Unlist the groups that are off, and sum the others up for the probe on sched_switch. */
static __always_inline void summarize(struct pmcount_cpu *cpu)
{
	bool watch = false, by_cgroup = false, counts_switches = false, kept = false;
	struct pmcount_cpu_group *cpu_group, **link = &cpu->groups;

	while ((cpu_group = *link)) {
		if (cpu_group->cpu_account) {
			by_cgroup |= !!cpu_group->cgroup_accounts;
			watch |= READ_ONCE(cpu_group->group->watches_switches) ||
				 pmcount_missing_events(cpu_group);
		} else if (cpu_group->state == PMCOUNT_OFF) {
			*link = cpu_group->next;
			/* Pairs with the acquire in pause.c. */
			smp_store_release(&cpu_group->listed, false);
			continue;
		} else if (cpu_group->state == PMCOUNT_KEPT) {
			kept = true;
		} else {
			watch = true;
		}
		counts_switches |= !!cpu_group->counts_switches;
		link = &cpu_group->next;
	}
	cpu_group = cpu->groups;
	if (!cpu_group || cpu_group->next || cpu_group->cpu_account || counts_switches ||
	    !cpu->online || cpu->neighbours.may_want || !is_steady(cpu_group) ||
	    cpu_group->state == PMCOUNT_RESERVED)
		cpu_group = NULL;
	cpu->only = cpu_group;
	cpu->watch = watch || by_cgroup;
	WRITE_ONCE(cpu->by_cgroup, by_cgroup);
	cpu->counts_switches = counts_switches;
	cpu->kept = kept;
}

/* Whether counters may stay on the PMU for nobody while @task runs. */
static __always_inline bool may_keep(struct pmcount_cpu *cpu, struct task_struct *task)
{
	struct pmcount_cpu_group *cpu_group;

	/* The timer that ends the keeping would disturb a CPU that is to have no ticks. */
	if (!cpu->online || cpu->neighbours.may_want || pmcount_task_has_events(task) ||
	    tick_nohz_full_cpu(smp_processor_id()))
		return false;
	for (cpu_group = cpu->groups; cpu_group; cpu_group = cpu_group->next) {
		if ((cpu_group->incoming || cpu_group->cpu_account) &&
		    pmcount_missing_events(cpu_group))
			return false;
	}
	return true;
}

/* Find out which of the perf core's events must get their counters first, in a switch to @next. */
static noinline void find_demand(struct pmcount_cpu *cpu, struct task_struct *next,
				 struct pmcount_demand *demand)
{
	struct pmcount_cpu_group *cpu_group;
	u64 youngest = 0;

	for (cpu_group = cpu->groups; cpu_group; cpu_group = cpu_group->next) {
		demand->count += hweight32(cpu_group->hardware);
		youngest = cpu_group->session->rank;
	}
	pmcount_neighbours_demand(&cpu->neighbours, next, youngest, demand);
	/* Letting them go first costs a little of our count, so it is only for when it can matter. */
	if (!demand->exact || demand->count <= cpu->neighbours.nr_counters)
		demand->flexible = PMCOUNT_NO_EVENT;
}

static __always_inline bool is_outranked(const struct pmcount_cpu_group *cpu_group,
					 const struct pmcount_demand *demand)
{
	const struct pmcount_session *session = cpu_group->session;

	if (likely(min(demand->pinned, demand->flexible) >= session->rank))
		return false;
	return cpu_group->hardware && session->follows_tasks &&
	       (demand->pinned < session->rank || !cpu_group->has_way);
}

/* Decide on @cpu_group's state while @task runs, and do the first half of the change. */
static __always_inline void update_group(struct pmcount_cpu *cpu,
					 struct pmcount_cpu_group *cpu_group,
					 struct task_struct *task, bool keep,
					 const struct pmcount_demand *demand, struct change *change)
{
	const struct pmcount_session *session = cpu_group->session;
	struct pmcount_account *next = cpu_group->incoming, *thread = NULL;
	struct pmcount_decision decision;
	unsigned int facts = 0;

	cpu_group->incoming = NULL;
	if (cpu_group->cpu_account) {
		facts = cpu->online && !cpu->halted ? PMCOUNT_FACT_TARGET : 0;
		if (facts)
			next = pmcount_account_on_cpu(cpu_group, task);
	} else {
		/* A thread has its counters before its exec, or perf's flexible events would. */
		if (next)
			facts = PMCOUNT_FACT_TARGET;
		else if (keep && READ_ONCE(session->keep_counters))
			facts = PMCOUNT_FACT_MAY_KEEP;
		next = next && next->enabled ? next : NULL;
		thread = next;
		pmcount_hand_over_sideband(cpu_group, next);
	}
	if (unlikely(READ_ONCE(session->paused)) && next) {
		WRITE_ONCE(next->ran_paused, next->task);
		next = NULL;
	}
	if (next)
		facts |= PMCOUNT_FACT_ACCOUNT;
	if (!pmcount_missing_events(cpu_group))
		facts |= PMCOUNT_FACT_COMPLETE;
	if (is_outranked(cpu_group, demand))
		facts |= PMCOUNT_FACT_OUTRANKED;

	decision = pmcount_decide(cpu_group->state, facts);
	if (decision.steps || !change->switching || next != cpu_group->account)
		sched_out(cpu_group, next,
			  members_for(cpu_group, decision.steps, PMCOUNT_STEP_DEL_HARDWARE,
				      PMCOUNT_STEP_DEL_SOFTWARE),
			  change);
	if (unlikely(cpu_group->off_cpu) && thread && change->switching)
		pmcount_off_cpu_end_wait(cpu_group, thread, change->now);
	cpu_group->switches += change->switching && next;
	cpu_group->facts = facts;
	cpu_group->state = decision.state;
	cpu_group->steps = decision.steps;
	change->unsettled |= !!(decision.steps & PMCOUNT_STEP_ADD);
}

/*
 * Count for @task from now on. @account is its first. With @switching this is a context
 * switch. Unless @keep, take the groups that count for nobody's thread off the PMU.
 */
static void update(struct pmcount_cpu *cpu, struct task_struct *task,
		   struct pmcount_account *account, bool switching, bool keep)
{
	struct change change = { .now = local_clock(), .switching = switching };
	struct pmcount_demand demand = { .pinned = PMCOUNT_NO_EVENT, .flexible = PMCOUNT_NO_EVENT };
	struct pmcount_cpu_group *cpu_group;

	/* The scheduler's tracepoint falls silent just before a CPU dies, in a kernel thread. */
	if (unlikely(cpu->halted || (!cpu->online && (task->flags & PF_KTHREAD)))) {
		account = NULL;
		keep = false;
	}

	raw_write_seqcount_begin(&cpu->seq);
	for (; account; account = pmcount_account_next(account)) {
		cpu_group = this_cpu_ptr(account->cpus);
		if (cpu_group->listed || list_group(cpu, cpu_group))
			cpu_group->incoming = account;
	}
	if (unlikely(pmcount_neighbours_changed(&cpu->neighbours)))
		pmcount_neighbours_scan(&cpu->neighbours);
	keep = keep && may_keep(cpu, task);
	if (switching && unlikely(pmcount_task_has_events(task) ||
				  cpu->neighbours.first_for_cgroup != PMCOUNT_NO_EVENT))
		find_demand(cpu, task, &demand);

	for (cpu_group = cpu->groups; cpu_group; cpu_group = cpu_group->next)
		update_group(cpu, cpu_group, task, keep, &demand, &change);
	for (cpu_group = cpu->groups; cpu_group && change.unsettled; cpu_group = cpu_group->next)
		sched_in(cpu, cpu_group, &change);
	if (change.disabled)
		pmcount_pmu_enable(change.disabled);
	for (cpu_group = cpu->groups; cpu_group && change.unsettled; cpu_group = cpu_group->next)
		settle(cpu, cpu_group, switching);
	if (unlikely(cpu->asked_for_room))
		pmcount_room_review(cpu, task);
	summarize(cpu);
	raw_write_seqcount_end(&cpu->seq);

	if (cpu->kept && !timer_pending(&cpu->timer))
		mod_timer(&cpu->timer, jiffies + KEEP_TIME);
}

/* A context switch to @next, whose first account is @account. */
void pmcount_sched_switch(struct pmcount_cpu *cpu, struct task_struct *next,
			  struct pmcount_account *account)
{
	update(cpu, next, account, true, true);
}

/* Not under the run queue's lock. */
static void sync(bool keep)
{
	unsigned long flags;

	local_irq_save(flags);
	update(this_cpu_ptr(&pmcount_cpus), current, pmcount_account_first(current), false, keep);
	local_irq_restore(flags);
}

/*
 * Credit this CPU's accounts, and act on whatever has changed for the running task or its
 * sessions. Any context but NMI and the scheduler; fit for smp_call_function().
 */
void pmcount_sched_sync(void *unused)
{
	sync(true);
}

/* The same on each CPU that counts for cgroups, without waiting for them. */
void pmcount_sched_sync_cgroups(void)
{
	unsigned int i;

	/* A call that is still pending will see what the caller has changed. */
	smp_mb();
	for_each_online_cpu(i) {
		struct pmcount_cpu *cpu = per_cpu_ptr(&pmcount_cpus, i);

		if (READ_ONCE(cpu->by_cgroup))
			smp_call_function_single_async(i, &cpu->call);
	}
}

static void sync_from_irq_work(struct irq_work *work)
{
	sync(true);
}

static void sync_from_timer(struct timer_list *timer)
{
	sync(false);
}

/*
 * These two run on @cpu, or anywhere while it is offline and so has nothing on its PMU. The first
 * leaves it to the next change to add the events.
 */
void pmcount_sched_list(struct pmcount_cpu *cpu, struct pmcount_account *account)
{
	struct pmcount_cpu_group *cpu_group = per_cpu_ptr(account->cpus, account->cpu);

	cpu_group->cpu_account = account;
	if (cpu_group->out)
		cpu_group->out->group = cpu_group;
	list_group(cpu, cpu_group);
}

void pmcount_sched_unlist(struct pmcount_cpu *cpu, struct pmcount_cpu_group *cpu_group)
{
	struct change change = { .now = local_clock() };
	struct pmcount_cpu_group **link = &cpu->groups;

	if (!cpu_group->listed)
		return;
	raw_write_seqcount_begin(&cpu->seq);
	sched_out(cpu_group, NULL, cpu_group->added, &change);
	pmcount_hand_over_sideband(cpu_group, NULL);
	if (change.disabled)
		pmcount_pmu_enable(change.disabled);
	while (*link != cpu_group)
		link = &(*link)->next;
	*link = cpu_group->next;
	WRITE_ONCE(cpu_group->listed, false);
	summarize(cpu);
	raw_write_seqcount_end(&cpu->seq);
}

void __init pmcount_sched_init(void)
{
	unsigned int i;

	for_each_possible_cpu(i) {
		struct pmcount_cpu *cpu = per_cpu_ptr(&pmcount_cpus, i);

		seqcount_init(&cpu->seq);
		cpu->neighbours.generation = U64_MAX;
		cpu->neighbours.first_for_cgroup = PMCOUNT_NO_EVENT;
		cpu->sync = IRQ_WORK_INIT_HARD(sync_from_irq_work);
		cpu->woken = IRQ_WORK_INIT_HARD(pmcount_sample_woken);
		cpu->call.func = pmcount_sched_sync;
		timer_setup(&cpu->timer, sync_from_timer, TIMER_PINNED);
	}
}

/* No session is left. */
void pmcount_sched_exit(void)
{
	unsigned int i;

	/* Each CPU takes any call that is still pending, and then finishes it. */
	kick_all_cpus_sync();
	synchronize_rcu();
	for_each_possible_cpu(i) {
		irq_work_sync(per_cpu_ptr(&pmcount_cpus.sync, i));
		irq_work_sync(per_cpu_ptr(&pmcount_cpus.woken, i));
		timer_delete_sync(per_cpu_ptr(&pmcount_cpus.timer, i));
	}
}
