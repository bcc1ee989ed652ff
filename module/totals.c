// SPDX-License-Identifier: GPL-2.0-only
/* What a session has counted. Process context, under the session's lock. */
#include "cgroup.h"
#include "cpu.h"
#include "offcpu.h"
#include "sched.h"
#include "totals.h"

/* A dummy stands in for an event that a CPU lacks. */
static bool counts_here(const struct pmcount_event *event)
{
	return event->type && !(event->type->attr.type == PERF_TYPE_SOFTWARE &&
				event->type->attr.config == PERF_COUNT_SW_DUMMY);
}

/* Add what @cpu_group has counted for @account, or if that is NULL for all of them. */
static void add_counts(struct pmcount_totals *totals, struct pmcount_cpu_group *cpu_group,
		       const struct pmcount_account *account)
{
	const struct pmcount_account *running = READ_ONCE(cpu_group->account);
	seqcount_t *seq = per_cpu_ptr(&pmcount_cpus.seq, cpu_group->cpu);
	u64 values[PMCOUNT_MAX_MEMBERS], missed[PMCOUNT_MAX_MEMBERS], time;
	unsigned int begin, i;

	if (running && (!account || running == account))
		smp_call_function_single(cpu_group->cpu, pmcount_sched_sync, NULL, true);
	do {
		begin = raw_read_seqcount_begin(seq);
		time = account ? account->time : cpu_group->time;
		for (i = 0; i < totals->nr_members; i++) {
			values[i] = account ? account->values[i] : cpu_group->members[i].total;
			missed[i] = account ? 0 : cpu_group->members[i].time_missed;
		}
	} while (read_seqcount_retry(seq, begin));

	if (cpu_group->off_cpu)
		values[cpu_group->session->off_cpu.member] += account ? account->claimed :
									cpu_group->claimed;
	for (i = 0; i < totals->nr_members; i++) {
		totals->members[i].value += values[i];
		totals->members[i].time_enabled += time;
		if (counts_here(&cpu_group->members[i].event))
			totals->members[i].time_running += time - missed[i];
	}
}

static void add_cgroup(struct pmcount_totals *totals, struct pmcount_cpu_group *cpu_group,
		       u32 cgroup)
{
	u32 i;

	for (i = cgroup; i; i = pmcount_cgroup_next(cpu_group->session, cgroup, i))
		add_counts(totals, cpu_group, cpu_group->cgroup_accounts[i]);
	cond_resched();
}

static void add_sampling(struct pmcount_totals *totals, const struct pmcount_session *session)
{
	u64 kept = 0;
	unsigned int i;

	for_each_possible_cpu(i) {
		struct pmcount_session_cpu *out = per_cpu_ptr(session->cpus, i);

		if (totals->cpu >= 0 && totals->cpu != i)
			continue;
		totals->lost_samples += READ_ONCE(out->ring.writer->lost_samples);
		totals->lost_records += READ_ONCE(out->ring.writer->lost_records);
		totals->samples += READ_ONCE(out->samples);
		totals->skipped += local64_read(&out->skipped);
		totals->throttles += READ_ONCE(out->throttle.throttles);
		totals->time_throttled += READ_ONCE(out->throttle.time_throttled);
		kept += READ_ONCE(out->throttle.time_kept);
	}
	if (totals->cpu < 0)
		totals->samples += session->off_cpu.samples;
	if (!session->sampler_kind)
		return;
	totals->max_rate = READ_ONCE(session->budget.rate);
	totals->time_throttled = min(totals->time_throttled, totals->time_enabled);
	if (session->budget.freeze) {
		totals->time_running = min(kept, totals->time_enabled);
		/* A gap reaches back to its thread's previous sample, before the throttling began. */
		if (totals->throttles)
			totals->time_throttled = totals->time_enabled - totals->time_running;
	}
}

/* Of one cgroup, or if @cgroup is 0 of everything. */
int pmcount_totals_read(struct pmcount_session *session, u32 cgroup, struct pmcount_totals *totals)
{
	int wanted = totals->cpu, cpu;
	struct pmcount_group *group;
	bool found = wanted == -1;
	/* If this were read after the running time, what ran in between would count as a wait. */
	u64 lives = pmcount_off_cpu_lives(session);
	unsigned int i, evicted;

	lockdep_assert_held(&session->lock);
	if (cgroup > session->nr_cgroups)
		return -EINVAL;
	*totals = (struct pmcount_totals){ .cpu = wanted,
					   .nr_members = session->config.nr_members };
	list_for_each_entry(group, &session->groups, node) {
		for_each_possible_cpu(cpu) {
			struct pmcount_cpu_group *cpu_group = per_cpu_ptr(group->cpus, cpu);

			if (wanted != -1 && (wanted != cpu || !cpu_group->cpu_account))
				continue;
			found = true;
			if (!cgroup)
				add_counts(totals, cpu_group, NULL);
			else if (cpu_group->cpu_account)
				add_cgroup(totals, cpu_group, cgroup);
		}
	}
	if (!found)
		return -ENXIO;

	evicted = atomic_read(&session->evicted);
	for (i = 0; i < totals->nr_members; i++)
		totals->members[i].flags = evicted & BIT(i) ? PMCOUNT_COUNT_F_EVICTED : 0;
	totals->time_enabled = totals->members[0].time_enabled;
	totals->time_running = totals->time_enabled;
	totals->flags = atomic_read(&session->faults) | (evicted ? PMCOUNT_TOTALS_F_INVALID : 0) |
			(session->paused ? PMCOUNT_TOTALS_F_PAUSED : 0);
	if (session->off_cpu.member >= 0 && !pmcount_session_on_cpus(session)) {
		if (lives > totals->time_enabled + session->off_cpu.total)
			session->off_cpu.total = lives - totals->time_enabled;
		totals->members[session->off_cpu.member].value = session->off_cpu.total;
	}
	if (session->cpus && !cgroup)
		add_sampling(totals, session);
	return 0;
}
