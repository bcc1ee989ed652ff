/* SPDX-License-Identifier: GPL-2.0-only */
/* Crediting a CPU's counters to accounts. This runs on that CPU, under its sequence count. */
#ifndef PMCOUNT_LEDGER_H
#define PMCOUNT_LEDGER_H

#include <linux/sched/clock.h>

#include "account.h"

/* Add what the counters have gained to the account and to the totals. */
static __always_inline void pmcount_credit(struct pmcount_cpu_group *cpu_group, u64 now)
{
	struct pmcount_member *member = cpu_group->members, *end = member + cpu_group->nr_members;
	struct pmcount_account *account = cpu_group->account;
	u64 *value = account->values, elapsed = now - cpu_group->since;

	do {
		u64 gain = pmcount_event_read(&member->event) - member->base;

		member->base += gain;
		member->total += gain;
		*value++ += gain;
	} while (++member != end);
	account->time += elapsed;
	cpu_group->time += elapsed;
	WRITE_ONCE(account->left_at, now);
}

/* Pass over what the counters have gained while they counted for nobody. */
static __always_inline void pmcount_discard(struct pmcount_cpu_group *cpu_group)
{
	struct pmcount_member *member = cpu_group->members, *end = member + cpu_group->nr_members;

	do {
		member->base = pmcount_event_read(&member->event);
	} while (++member != end);
}

/* Count for @next from now on, or for nobody. */
static __always_inline void pmcount_hand_over(struct pmcount_cpu_group *cpu_group,
					      struct pmcount_account *next, u64 now)
{
	if (cpu_group->account)
		pmcount_credit(cpu_group, now);
	else if (next)
		pmcount_discard(cpu_group);
	if (next)
		WRITE_ONCE(next->cpu, cpu_group->cpu);
	WRITE_ONCE(cpu_group->account, next);
	cpu_group->since = now;
}

/*
 * The side-band hears of @next's thread from now on, or of none. One switch may take a CPU
 * from one of a session's groups to another, and they hand over in either order.
 */
static __always_inline void pmcount_hand_over_sideband(struct pmcount_cpu_group *cpu_group,
						       const struct pmcount_account *next)
{
	struct pmcount_session_cpu *out = cpu_group->out;

	if (likely(!out || !out->sideband.core) || (!next && out->sideband_group != cpu_group))
		return;
	out->sideband_group = cpu_group;
	pmcount_event_listen(&out->sideband, next && pmcount_account_may_observe(next));
}

/* How long the group's account has run since it was last credited. May run in NMI. */
static inline u64 pmcount_uncredited_time(const struct pmcount_cpu_group *cpu_group)
{
	return max_t(s64, local_clock() - cpu_group->since, 0);
}

#endif
