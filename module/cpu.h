/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_CPU_H
#define PMCOUNT_CPU_H

#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/seqlock.h>
#include <linux/smp.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

#include "neighbour.h"

/**
 * struct pmcount_cpu - what all sessions have on one CPU
 * @groups: those that are on the PMU, or should be; the oldest session's first
 * @only: the one group, if there is no other and a switch need only read its counters
 * @watch: one of them must see the next context switch, whoever comes
 * @by_cgroup: one of them counts for cgroups
 * @counts_switches: one of them has an event that switch.c counts
 * @kept: one of them is in the state PMCOUNT_KEPT
 * @asked_for_room: some group has done that here
 * @online: between the hotplug callbacks
 * @halted: the machine is going down, and no event may be left for the next kernel
 * @seq: odd while the groups, or their accounts, are being changed
 * @neighbours: the perf core's events here
 * @sync: gets from the scheduler or an NMI to pmcount_sched_sync()
 * @woken: gets from the scheduler into the thread that it has switched to
 * @call: gets there from another CPU that may not wait
 * @timer: ends a freeze, and takes kept groups off the PMU
 *
 * Only that CPU writes here, with interrupts off.
 */
struct pmcount_cpu {
	struct pmcount_cpu_group *groups;
	struct pmcount_cpu_group *only;
	bool watch;
	bool by_cgroup;
	bool counts_switches;
	bool kept;
	bool asked_for_room;
	bool online;
	bool halted;
	seqcount_t seq;
	struct pmcount_neighbours neighbours;
	struct irq_work sync;
	struct irq_work woken;
	call_single_data_t call;
	struct timer_list timer;
};

DECLARE_PER_CPU(struct pmcount_cpu, pmcount_cpus);

/* Its work may run on any CPU, so that none that is hogged can hold it up. */
extern struct workqueue_struct *pmcount_queue;

/* Whether an NMI has landed in a change to this CPU's groups. */
static __always_inline bool pmcount_cpu_busy(void)
{
	return this_cpu_read(pmcount_cpus.seq.sequence) & 1;
}

/* Have pmcount_sched_sync() called on this CPU once interrupts are on. May run in NMI. */
static inline void pmcount_cpu_sync_soon(void)
{
	irq_work_queue(this_cpu_ptr(&pmcount_cpus.sync));
}

#endif
