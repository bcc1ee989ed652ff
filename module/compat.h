/* SPDX-License-Identifier: GPL-2.0-only */
/* All that differs between kernels. Kbuild defines HAVE_* from the kernel's headers. */
#ifndef PMCOUNT_COMPAT_H
#define PMCOUNT_COMPAT_H

#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/sched/coredump.h>
#include <linux/timer.h>
#ifdef HAVE_EXEC_STATE
#include <linux/sched/exec_state.h>
#endif

/* Before 6.2 a task has one context for hardware events and one for software events. */
#ifdef HAVE_SPLIT_CONTEXTS
#define pmcount_hw_context(task) READ_ONCE((task)->perf_event_ctxp[perf_hw_context])
#else
#define pmcount_hw_context(task) READ_ONCE((task)->perf_event_ctxp)
#endif

/*
 * With one context for all PMUs, perf_cgroup_switch() may enable only those that still have events
 * for a cgroup. If the last are pinned and have just found no counter, the PMU stays disabled.
 */
#define PMCOUNT_CGROUP_PINS_MUST_FIT (!__is_defined(HAVE_SPLIT_CONTEXTS))

/* The number of an Arm counter, 31 for the cycle counter. Before 6.12 that one had index 0. */
#ifdef HAVE_CYCLE_COUNTER_31
#define pmcount_arm_counter(idx) (idx)
#else
#define pmcount_arm_counter(idx) (((idx)-1) & 31)
#endif

/* PERF_COUNT_SW_CGROUP_SWITCHES came with 5.13. */
#define PMCOUNT_SW_CGROUP_SWITCHES 11

/* What PERF_FORMAT_LOST reads, which came with 6.0. */
static inline u64 pmcount_lost_records(const struct perf_event *event)
{
#ifdef HAVE_FORMAT_LOST
	return atomic64_read(&event->lost_samples);
#else
	return 0;
#endif
}

/* The arguments that tracepoints have gained. */
#ifdef HAVE_SWITCH_PREV_STATE
#define PMCOUNT_SWITCH_ARGS(args...) args, unsigned int prev_state
#else
#define PMCOUNT_SWITCH_ARGS(args...) args
#endif
#ifdef HAVE_EXIT_GROUP_DEAD
#define PMCOUNT_EXIT_ARGS(args...) args, bool group_dead
#else
#define PMCOUNT_EXIT_ARGS(args...) args
#endif
#ifdef HAVE_U64_CLONE_FLAGS
#define pmcount_clone_flags_t u64
#else
#define pmcount_clone_flags_t unsigned long
#endif

/* The test by which begin_new_exec() takes perf's events from a task. May run in NMI. */
static inline bool pmcount_exec_is_privileged(const struct task_struct *task)
{
#ifdef HAVE_EXEC_STATE
	return READ_ONCE(rcu_dereference_raw(task->exec_state)->dumpable) != TASK_DUMPABLE_OWNER;
#else
	return get_dumpable(task->mm) != SUID_DUMP_USER;
#endif
}

/* Whether a tracer may have replaced return addresses on the running task's kernel stack. */
static inline bool pmcount_returns_are_traced(void)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	if (current->ret_stack)
		return true;
#endif
#if defined(CONFIG_KRETPROBES) && defined(HAVE_KRETPROBE_INSTANCES)
	if (current->kretprobe_instances.first)
		return true;
#endif
	return false;
}

#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(function) \
	((struct irq_work){ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = (function) })
#endif

#ifndef HAVE_TIMER_DELETE_SYNC
#define timer_delete_sync del_timer_sync
#endif

#ifndef PERF_PMU_CAP_EXTENDED_HW_TYPE
#define PERF_PMU_CAP_EXTENDED_HW_TYPE 0
#endif
#ifndef PERF_PMU_CAP_MEDIATED_VPMU
#define PERF_PMU_CAP_MEDIATED_VPMU 0
#endif
#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#endif

#ifndef HAVE_VM_FLAGS_MOD
static inline void vm_flags_mod(struct vm_area_struct *vma, unsigned long set, unsigned long clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

/* Before 5.11 a page that is charged to a cgroup has a type, and vm_insert_page() refuses it. */
#ifdef PG_kmemcg
#define PMCOUNT_GFP_MAPPABLE GFP_KERNEL
#else
#define PMCOUNT_GFP_MAPPABLE GFP_KERNEL_ACCOUNT
#endif

/* The words that select an event: config3 came with 6.3, and config4 with 6.19. */
static inline void pmcount_copy_config(struct perf_event_attr *to,
				       const struct perf_event_attr *from)
{
	to->config = from->config;
	to->config1 = from->config1;
	to->config2 = from->config2;
#ifdef PERF_ATTR_SIZE_VER8
	to->config3 = from->config3;
#endif
#ifdef PERF_ATTR_SIZE_VER9
	to->config4 = from->config4;
#endif
}

#endif
