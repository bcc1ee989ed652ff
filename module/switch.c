// SPDX-License-Identifier: GPL-2.0-only
/*
 * The probe on sched_switch. Every context switch on the machine comes here, under the run
 * queue's lock, so the usual ones are dealt with at once and the others left to sched.c.
 */
#include "ledger.h"
#include "offcpu.h"
#include "sched.h"
#include "switch.h"

/* Where the scheduler is, for samples of switches. On the stack, it would slow every switch. */
static DEFINE_PER_CPU(struct pt_regs, switch_regs);

static noinline void count_switch(struct pmcount_cpu *cpu, struct task_struct *next,
				  struct pt_regs *regs)
{
	struct pmcount_cpu_group *cpu_group;
	struct pmcount_member *member;

	for (cpu_group = cpu->groups; cpu_group; cpu_group = cpu_group->next) {
		u32 events = cpu_group->account ? cpu_group->counts_switches & cpu_group->added : 0;

		/* A software trigger comes last, so its sample includes the switch that caused it. */
		pmcount_for_each_member(member, cpu_group, events)
			pmcount_event_count_switch(&member->event, next, regs);
	}
}

/* Whether all that sched.c would do is to hand the CPU's only group over to @account. */
static __always_inline bool is_hand_over(struct pmcount_cpu *cpu, struct task_struct *next,
					 struct pmcount_account *account)
{
	if (!cpu->only || pmcount_neighbours_changed(&cpu->neighbours) ||
	    pmcount_task_has_events(next))
		return false;
	if (!account)
		return READ_ONCE(cpu->only->session->keep_counters) && timer_pending(&cpu->timer);
	return this_cpu_ptr(account->cpus) == cpu->only && !pmcount_account_next(account) &&
	       account->enabled;
}

/*
 * The usual switch. An NMI can ask for a reload, so that is read once the sequence count is odd.
 * Returns false if one has, and then does nothing.
 */
static __always_inline bool switch_only_group(struct pmcount_cpu *cpu,
					      struct pmcount_account *account)
{
	struct pmcount_cpu_group *cpu_group = cpu->only;
	bool reload;

	raw_write_seqcount_begin(&cpu->seq);
	reload = READ_ONCE(cpu_group->reload);
	if (likely(!reload)) {
		if (!account || !cpu_group->account) {
			cpu_group->state = account ? PMCOUNT_COUNTING : PMCOUNT_KEPT;
			cpu->watch = account;
			cpu->kept = !account;
		}
		pmcount_hand_over(cpu_group, account, local_clock());
		if (unlikely(cpu_group->off_cpu) && account)
			pmcount_off_cpu_end_wait(cpu_group, account, cpu_group->since);
		pmcount_hand_over_sideband(cpu_group, account);
		cpu_group->switches += !!account;
	}
	raw_write_seqcount_end(&cpu->seq);
	return !reload;
}

/* Kept counters must go as soon as the perf core could use them. */
static __always_inline bool must_give_up(struct pmcount_cpu *cpu, struct task_struct *next)
{
	return cpu->kept &&
	       (pmcount_task_has_events(next) || pmcount_neighbours_changed(&cpu->neighbours));
}

void pmcount_probe_switch(PMCOUNT_SWITCH_ARGS(void *data, bool preempt, struct task_struct *prev,
					      struct task_struct *next))
{
	struct pmcount_account *account = pmcount_account_first(next);
	struct pmcount_cpu *cpu = this_cpu_ptr(&pmcount_cpus);

	if (!account && !cpu->watch && !must_give_up(cpu, next))
		return;
	if (is_hand_over(cpu, next, account) && switch_only_group(cpu, account))
		return;
	if (unlikely(cpu->counts_switches)) {
		struct pt_regs *regs = this_cpu_ptr(&switch_regs);

		perf_fetch_caller_regs(regs);
		count_switch(cpu, next, regs);
	}
	pmcount_sched_switch(cpu, next, account);
}
