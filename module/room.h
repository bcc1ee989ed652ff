/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_ROOM_H
#define PMCOUNT_ROOM_H

#include "cpu.h"
#include "group.h"

/* On the group's CPU, with interrupts off. */
bool pmcount_room_ask(struct pmcount_cpu *cpu, struct pmcount_cpu_group *cpu_group);
void pmcount_room_review(struct pmcount_cpu *cpu, const struct task_struct *task);

/* Process context. */
int pmcount_room_start(unsigned int cpu);
void pmcount_rooms_stop(void);

#endif
