// SPDX-License-Identifier: GPL-2.0-only
/*
 * The handler of overflows. It runs in NMI or with interrupts off, takes no lock and allocates
 * nothing. It may interrupt a context switch or another writer of the same ring, and may run
 * until a grace period after the session's release.
 */
#include "callchain.h"
#include "cgroup.h"
#include "clock.h"
#include "cpu.h"
#include "ledger.h"
#include "record.h"
#include "sample.h"

/* Samples over which context switches are counted, to choose a trigger's distribution. */
#define SWITCH_WINDOW 64

/*
 * Under a frequency, a trigger's periods are exponential while switches outnumber samples. They
 * then come in bursts, so the frequency must be well below the budget.
 */
static noinline void choose_distribution(struct pmcount_sampler *sampler)
{
	struct pmcount_cpu_group *cpu_group = sampler->cpu_group;
	struct pmcount_period *period = &sampler->period;
	enum pmcount_distribution chosen = PMCOUNT_PERIOD_NARROW;
	u32 enough = pmcount_period_per_thread(period) ? 2 * SWITCH_WINDOW : SWITCH_WINDOW;

	if (cpu_group->switches <= 2 * SWITCH_WINDOW && ++sampler->samples < SWITCH_WINDOW)
		return;
	if (cpu_group->switches > enough && period->mean == period->least &&
	    sampler->kind == PMCOUNT_KIND_HARDWARE &&
	    READ_ONCE(cpu_group->session->budget.interval) <= period->wanted / 4)
		chosen = PMCOUNT_PERIOD_EXPONENTIAL;
	cpu_group->switches = 0;
	sampler->samples = 0;
	if (chosen != period->distribution) {
		period->distribution = chosen;
		pmcount_cpu_sync_soon();
	}
}

/* Returns whether the overflow is to make a sample. @writes: this handler holds the ring. */
static noinline bool throttle(struct pmcount_sampler *sampler, u64 missed, bool stopped,
			      bool writes, u64 now)
{
	struct pmcount_cpu_group *cpu_group = sampler->cpu_group;
	const struct pmcount_member *member = sampler->member;
	struct pmcount_overflow overflow = {
		.now = now,
		.progress.count = member->total + pmcount_event_count(&member->event) -
				  member->base,
		.progress.time = cpu_group->time + pmcount_uncredited_time(cpu_group),
		.mean = sampler->weight,
		.missed = missed,
		.stopped = stopped,
	};
	bool allowed;

	if (sampler->kind == PMCOUNT_KIND_CLOCK)
		overflow.progress.count = overflow.progress.time;
	allowed = pmcount_throttle(&sampler->throttle, &sampler->period,
				   &cpu_group->session->budget, &overflow);
	if (writes)
		pmcount_record_throttle(sampler, &overflow);
	else
		sampler->throttle.watched = true;
	return allowed;
}

/*
 * Whether a sample of the running task is the account's to take. An NMI can come between
 * the probe and the switch itself.
 */
static __always_inline bool may_sample(const struct pmcount_cpu_group *cpu_group,
				       const struct pmcount_account *account)
{
	if (!account->task)
		return pmcount_account_on_cpu(cpu_group, current) == account;
	return likely(account->task == current) && pmcount_account_may_observe(account);
}

/* The overflow makes no sample. */
static noinline void skip(struct pmcount_cpu_group *cpu_group)
{
	struct pmcount_account *account = READ_ONCE(cpu_group->account);

	if (!account)
		return;
	account->gap = true;
	if (!(current->flags & PF_EXITING))
		local64_inc(&cpu_group->out->skipped);
}

/* The kernel has throttled the event, at its @limit'th overflow in a tick. */
static noinline void note_stop(struct pmcount_sampler *sampler, u64 limit)
{
	/* The kernel may lower its limit at any time, and does not export it. */
	pmcount_budget_lower(&sampler->cpu_group->session->budget, limit);
	sampler->stopped_at = local_clock();
	WRITE_ONCE(sampler->cpu_group->reload, true);
	pmcount_cpu_sync_soon();
}

/* The caller holds the ring. Returns the sample's time. */
static __always_inline u64 begin_sample(struct pmcount_session_cpu *out,
					struct pmcount_account *account, u64 now)
{
	if (unlikely(account->pid != current->pid))
		pmcount_account_identify(account, current);
	return pmcount_clock_stamp(out, now);
}

static __always_inline void handle(struct pmcount_sampler *sampler, struct pt_regs *regs)
{
	struct pmcount_cpu_group *cpu_group = sampler->cpu_group;
	struct pmcount_session *session = cpu_group->session;
	struct pmcount_account *account = cpu_group->account;
	struct pmcount_session_cpu *out = cpu_group->out;
	u64 limit, missed, weight, now;
	bool writes, allowed = true;

	limit = pmcount_event_note_overflow(&sampler->member->event, &sampler->interrupts);
	if (unlikely(limit))
		note_stop(sampler, limit);
	if (unlikely(pmcount_cpu_busy())) {
		sampler->due = 0;
		skip(cpu_group);
		return;
	}
	missed = pmcount_sampler_missed(sampler);
	if (unlikely(!account)) {
		pmcount_sampler_stray(sampler);
		return;
	}

	writes = may_sample(cpu_group, account) && pmcount_ring_enter(&out->ring);
	now = pmcount_clock_now(session);
	if (likely(writes))
		now = begin_sample(out, account, now);
	if (unlikely(missed || limit ||
		     !pmcount_throttle_pass(&sampler->throttle, &sampler->period, &session->budget,
					    now)))
		allowed = throttle(sampler, missed, limit, writes, now);
	if (unlikely(session->budget.trigger) && sampler->period.wanted)
		choose_distribution(sampler);
	weight = sampler->weight + missed;
	pmcount_sampler_set_next(sampler, pmcount_period_next(&sampler->period));

	if (unlikely(!writes)) {
		skip(cpu_group);
		return;
	}
	if (unlikely(!allowed || !pmcount_record_sample(sampler, regs, weight, now)))
		account->gap = true;
	account->throttled = cpu_group->throttled;
	pmcount_ring_leave(&out->ring);
}

void notrace pmcount_overflow(struct perf_event *core, struct perf_sample_data *data,
			      struct pt_regs *regs)
{
	struct pmcount_sampler *sampler = pmcount_event_context(core);
	bool synchronous = sampler->kind == PMCOUNT_KIND_SYNCHRONOUS;
	unsigned long flags = 0;

	/* Events such as page faults overflow in process context, on some kernels with interrupts on. */
	if (unlikely(synchronous))
		local_irq_save(flags);
	if (likely(!synchronous) || (sampler->cpu_group->added & BIT(sampler->index)))
		handle(sampler, regs);
	if (unlikely(synchronous))
		local_irq_restore(flags);
}

/* Take the samples of offcpu-time that the latest context switch has asked for. */
void pmcount_sample_woken(struct irq_work *work)
{
	struct pmcount_cpu_group *cpu_group = this_cpu_read(pmcount_cpus.groups);

	for (; cpu_group; cpu_group = cpu_group->next) {
		struct pmcount_session *session = cpu_group->session;
		struct pmcount_account *account = cpu_group->account;
		struct pmcount_session_cpu *out = cpu_group->out;
		u64 weight = cpu_group->wait_weight;
		struct pmcount_member *member;
		struct pt_regs *regs;

		cpu_group->wait_weight = 0;
		if (!weight)
			continue;
		member = &cpu_group->members[session->off_cpu.member];
		regs = pmcount_irq_work_regs(!member->event.type->attr.exclude_kernel);
		if (!regs || !account || !may_sample(cpu_group, account) ||
		    !pmcount_ring_enter(&out->ring)) {
			skip(cpu_group);
			continue;
		}
		pmcount_record_sample(member->sampler, regs, weight,
				      begin_sample(out, account, pmcount_clock_now(session)));
		pmcount_ring_leave(&out->ring);
	}
}
