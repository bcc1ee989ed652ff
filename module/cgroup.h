/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A session on CPUs may measure only the tasks of some cgroups. Each of those then has an
 * account on each CPU. A task is counted in the nearest one that contains it.
 */
#ifndef PMCOUNT_CGROUP_H
#define PMCOUNT_CGROUP_H

#include "account.h"

#ifdef CONFIG_CGROUP_PERF
/* Process context, under the session's lock. */
int pmcount_cgroup_add(struct pmcount_session *session, struct file *descriptor);
int pmcount_cgroups_open_accounts(struct pmcount_cpu_group *cpu_group);
u32 pmcount_cgroup_next(const struct pmcount_session *session, u32 root, u32 number);
void pmcount_cgroups_free(struct pmcount_session *session);

/* In NMI, or with interrupts off. */
struct pmcount_account *pmcount_cgroup_account(const struct pmcount_cpu_group *cpu_group,
					       struct task_struct *task);

static inline u64 pmcount_cgroup_id(struct task_struct *task)
{
	u64 id;

	/* Turning preemption off is an RCU read lock that NMIs may take too. */
	preempt_disable_notrace();
	id = cgroup_id(pmcount_task_cgroup(task)->cgroup);
	preempt_enable_notrace();
	return id;
}
#else
static inline int pmcount_cgroup_add(struct pmcount_session *session, struct file *descriptor)
{
	return -EOPNOTSUPP;
}

static inline int pmcount_cgroups_open_accounts(struct pmcount_cpu_group *cpu_group)
{
	return 0;
}

static inline u32 pmcount_cgroup_next(const struct pmcount_session *session, u32 root, u32 number)
{
	return 0;
}

static inline void pmcount_cgroups_free(struct pmcount_session *session)
{
}

static inline struct pmcount_account *pmcount_cgroup_account(
	const struct pmcount_cpu_group *cpu_group, struct task_struct *task)
{
	return NULL;
}

static inline u64 pmcount_cgroup_id(struct task_struct *task)
{
	return 0;
}
#endif

/* What a group on a CPU counts for while @task runs; NULL if for nobody. */
static inline struct pmcount_account *pmcount_account_on_cpu(
	const struct pmcount_cpu_group *cpu_group, struct task_struct *task)
{
	return cpu_group->cgroup_accounts ? pmcount_cgroup_account(cpu_group, task) :
					    cpu_group->cpu_account;
}

#endif
