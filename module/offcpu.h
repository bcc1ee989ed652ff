/* SPDX-License-Identifier: GPL-2.0-only */
/* The member offcpu-time: how long threads were off the CPU, and where they waited. */
#ifndef PMCOUNT_OFFCPU_H
#define PMCOUNT_OFFCPU_H

#include "account.h"

/* Process context, under the session's lock. */
int pmcount_off_cpu_init(struct pmcount_session *session);
void pmcount_off_cpu_set_paused(struct pmcount_session *session, bool paused);
u64 pmcount_off_cpu_lives(struct pmcount_session *session);

/* Any context but NMI. */
void pmcount_off_cpu_count_life(struct pmcount_account *account, bool begins);
u64 pmcount_off_cpu_read(const struct pmcount_account *account, u64 now, u64 *wait_time);

/* In a context switch. */
void pmcount_off_cpu_end_wait(struct pmcount_cpu_group *cpu_group, struct pmcount_account *account,
			      u64 now);
void pmcount_probe_off_cpu(PMCOUNT_SWITCH_ARGS(void *data, bool preempt, struct task_struct *prev,
					       struct task_struct *next));

/* Like perf, leave out the kernel's own threads. A new thread's first wait has no known start. */
static inline bool pmcount_off_cpu_covers(const struct task_struct *task)
{
	return !(task->flags & PF_KTHREAD) && (task->nvcsw || task->nivcsw);
}

#endif
