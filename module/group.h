/* SPDX-License-Identifier: GPL-2.0-only */
/* A group is a session's events, with a copy of each on every CPU. */
#ifndef PMCOUNT_GROUP_H
#define PMCOUNT_GROUP_H

#include <linux/list.h>

#include "event.h"
#include "session.h"
#include "state.h"

/* A trigger may be one more than the members. */
#define PMCOUNT_MAX_EVENTS (PMCOUNT_MAX_MEMBERS + 1)
#define PMCOUNT_MAX_EVENT_TYPES (PMCOUNT_MAX_EVENTS * PMCOUNT_MAX_CORE_TYPES)

struct pmcount_account;
struct pmcount_sampler;

/**
 * struct pmcount_member - one member on one CPU
 * @event: its counter
 * @base: the event's count when it was last credited
 * @total: all that has been credited
 * @time_missed: how long measured threads ran here while it stood still
 * @sampler: NULL unless it has a period
 */
struct pmcount_member {
	struct pmcount_event event;
	u64 base;
	u64 total;
	u64 time_missed;
	struct pmcount_sampler *sampler;
};

/**
 * struct pmcount_cpu_group - a group on one CPU
 * @next: in the CPU's list of groups that are on its PMU, or should be
 * @account: the one that is being counted for, or NULL
 * @incoming: the task's account, during a change
 * @cpu_account: the CPU's own, in a session on CPUs
 * @cgroup_accounts: by cgroup, if the session has some; they are counted for instead
 * @session: the owner of @group
 * @out: the session's output on this CPU; NULL without rings
 * @since: when @account was last credited
 * @time: how long accounts had run here by then
 * @nr_members: the group's
 * @present: a bit for each member that this type of core has
 * @added: those of @present that are on the PMU
 * @hardware: those of @present that need a counter
 * @samplers: those of @present that have a period
 * @throttled: those of @samplers whose samples are rarer than was asked
 * @counts_switches: those of @present for which pmcount_event_counts_switches() holds
 * @state: on the PMU
 * @facts: what decided it
 * @steps: what is left to do for it, during a change
 * @switches: to measured threads, since a trigger last looked
 * @wait_weight: of the sample that is due for the wait which has just ended, or 0
 * @claimed: the sum of its accounts'
 * @off_cpu: a member is offcpu-time
 * @listed: it is in the CPU's list
 * @reload: a sampler may be parked or stopped, so a switch must go through sched.c; set in NMI
 * @has_way: flexible events are making way for it, so it does not let them go first again
 * @pmu: the hardware events'; NULL if there are none
 * @throttled_since: @time up to which throttling has been accounted for
 * @tries: to make room on the PMU, since all events were last added
 * @retry_at: when to try again, in jiffies, after too many tries
 * @cpu: which CPU it is
 * @group: the owner
 * @members: in the session's order
 *
 * Only that CPU writes here once the events exist, with interrupts off or in an
 * overflow's handler. Others read the sums under the CPU's sequence count.
 */
struct pmcount_cpu_group {
	struct pmcount_cpu_group *next;
	struct pmcount_account *account;
	struct pmcount_account *incoming;
	struct pmcount_account *cpu_account;
	struct pmcount_account **cgroup_accounts;
	struct pmcount_session *session;
	struct pmcount_session_cpu *out;
	u64 since;
	u64 time;
	u32 nr_members;
	u32 present;
	u32 added;
	u32 hardware;
	u32 samplers;
	u32 throttled;
	u32 counts_switches;
	enum pmcount_state state;
	unsigned int facts;
	unsigned int steps;
	u32 switches;
	u64 wait_weight;
	u64 claimed;
	bool off_cpu;
	bool listed;
	bool reload;
	bool has_way;
	struct pmu *pmu;
	u64 throttled_since;
	unsigned int tries;
	unsigned long retry_at;
	int cpu;
	struct pmcount_group *group;
	struct pmcount_member members[];
};

/**
 * struct pmcount_group - the events of all targets that were attached with like descriptors
 * @cpus: the copies
 * @session: the owner
 * @node: in the session's list
 * @hotplug_node: in the list of groups that need events on every CPU that comes online
 * @accounts: those that use it; written under the accounts' lock, and read under RCU
 * @closed: no account may be added, and no CPU may list it; set under the same lock
 * @samples: one of @types has a period
 * @watches_switches: it needs the probe on sched_switch even if its targets are CPUs
 * @handler: of overflows
 * @guard: see pmcount_event_guard_pmu()
 * @nr_members: the session's, and one more for a trigger that is none of them
 * @nr_types: of @types
 * @types: one for each member and type of core
 */
struct pmcount_group {
	struct pmcount_cpu_group __percpu *cpus;
	struct pmcount_session *session;
	struct list_head node;
	struct list_head hotplug_node;
	struct list_head accounts;
	bool closed;
	bool samples;
	bool watches_switches;
	perf_overflow_handler_t handler;
	struct pmcount_event guard;
	unsigned int nr_members;
	unsigned int nr_types;
	struct pmcount_event_type types[];
};

/* Visit the members of @cpu_group that have a bit in @mask, which is used up. */
#define pmcount_for_each_member(member, cpu_group, mask) \
	for (; (mask) && ((member) = &(cpu_group)->members[__ffs(mask)]); (mask) &= (mask)-1)

static inline u32 pmcount_missing_events(const struct pmcount_cpu_group *cpu_group)
{
	return cpu_group->present & ~cpu_group->added;
}

/* The group must have one. Its context is the one for all of the CPU's own hardware events. */
static inline const struct pmcount_event *pmcount_first_hardware(
	const struct pmcount_cpu_group *cpu_group)
{
	return &cpu_group->members[__ffs(cpu_group->hardware)].event;
}

/* Process context. */
struct pmcount_group *pmcount_group_alloc(struct pmcount_session *session,
					  const struct pmcount_event_type *types,
					  unsigned int nr_types, perf_overflow_handler_t handler);
int pmcount_group_create_events(struct pmcount_group *group, int cpu);
void pmcount_group_free(struct pmcount_group *group);
void pmcount_groups_cpu_online(unsigned int cpu);

#endif
