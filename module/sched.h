/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_SCHED_H
#define PMCOUNT_SCHED_H

#include "account.h"
#include "cpu.h"

void pmcount_sched_switch(struct pmcount_cpu *cpu, struct task_struct *next,
			  struct pmcount_account *account);
void pmcount_sched_sync(void *unused);
void pmcount_sched_sync_cgroups(void);
void pmcount_sched_list(struct pmcount_cpu *cpu, struct pmcount_account *account);
void pmcount_sched_unlist(struct pmcount_cpu *cpu, struct pmcount_cpu_group *cpu_group);

void pmcount_sched_init(void);
void pmcount_sched_exit(void);

#endif
