/* SPDX-License-Identifier: GPL-2.0-only */
/* Perf events that pmcount schedules itself. */
#ifndef PMCOUNT_EVENT_H
#define PMCOUNT_EVENT_H

#include <linux/perf_event.h>

#include "pmcount_uapi.h"

#include "compat.h"
#include "counter.h"
#include "pmu.h"

/* MAX_INTERRUPTS, which the perf core puts in a public field and defines in private. */
#define PMCOUNT_THROTTLED_INTERRUPTS (~0ULL)
/* The shortest time for which the perf core starts a clock. */
#define PMCOUNT_MIN_CLOCK_PERIOD 10000

enum pmcount_kind {
	PMCOUNT_KIND_OTHER,
	PMCOUNT_KIND_HARDWARE,
	PMCOUNT_KIND_CLOCK,
	PMCOUNT_KIND_SYNCHRONOUS, /* a software event that overflows in the code that it counts */
	PMCOUNT_KIND_OFF_CPU,	  /* offcpu-time, which has no perf event */
};

/**
 * struct pmcount_event_type - all that is kept of a descriptor; may be compared with memcmp()
 * @attr: the descriptor's event, excluded modes and, if it samples, its period and what
 *	its samples hold
 * @pmu: only compared, to tell the types of core apart
 * @driver: a hardware event's
 * @kind: of the event
 * @role: the member's index. A trigger that is no member comes after the last.
 */
struct pmcount_event_type {
	struct perf_event_attr attr;
	const struct pmu *pmu;
	const struct pmcount_driver *driver;
	enum pmcount_kind kind;
	u32 role;
};

/**
 * struct pmcount_event - one event on one CPU
 * @core: NULL if this type of core lacks the event
 * @mask: the counter's valid bits if it can be read directly, or 0
 * @type: what it was made from
 * @checked: the counter for which @mask was decided, or -1
 */
struct pmcount_event {
	struct perf_event *core;
	u64 mask;
	const struct pmcount_event_type *type;
	int checked;
};

/**
 * struct pmcount_interrupts - an event's latest overflow, as the kernel's limit counted it
 * @count: how many there had been in that tick
 * @seq: the perf core's number for that tick
 */
struct pmcount_interrupts {
	u64 count;
	u64 seq;
};

/* Of a sample from an event with @attr, without its call chain's entries. */
static inline u32 pmcount_sample_size(const struct pmcount_config *config,
				      const struct perf_event_attr *attr)
{
	u32 words = hweight64(config->fields) + hweight64(attr->sample_regs_user);
	u32 size = words * sizeof(u64) + attr->sample_stack_user;

	if (config->flags & PMCOUNT_CONFIG_INDEPENDENT)
		return sizeof(struct pmcount_member_sample) + size;
	return sizeof(struct pmcount_sample) + config->nr_members * sizeof(u64) + size;
}

/* A sample's size must fit in its header, and a ring must hold two samples. */
static inline u32 pmcount_sample_room(const struct pmcount_config *config)
{
	return min_t(u32, config->ring_size / 2, round_down(U16_MAX, sizeof(u64)));
}

#ifdef CONFIG_CGROUP_PERF
/* These give the state of the controller perf_event, whichever hierarchy it is in. */
static inline struct cgroup_subsys_state *pmcount_task_cgroup(struct task_struct *task)
{
	return &perf_cgroup_from_task(task, NULL)->css;
}

static inline struct cgroup_subsys_state *pmcount_core_cgroup(const struct perf_event *core)
{
	return core->cgrp ? &core->cgrp->css : NULL;
}

/* Whether @task is in the cgroup that @core is for, if it is for one. */
static inline bool pmcount_core_covers(const struct perf_event *core, struct task_struct *task)
{
	return !core->cgrp ||
	       cgroup_is_descendant(pmcount_task_cgroup(task)->cgroup, core->cgrp->css.cgroup);
}
#else
static inline struct cgroup_subsys_state *pmcount_task_cgroup(struct task_struct *task)
{
	return NULL;
}

static inline struct cgroup_subsys_state *pmcount_core_cgroup(const struct perf_event *core)
{
	return NULL;
}

static inline bool pmcount_core_covers(const struct perf_event *core, struct task_struct *task)
{
	return true;
}
#endif

/* In a context switch to @next. */
static inline bool pmcount_changes_cgroup(struct task_struct *next)
{
	return pmcount_task_cgroup(current) != pmcount_task_cgroup(next);
}

/* Process context. */
int pmcount_events_init(void);
void pmcount_events_exit(void);
bool pmcount_event_counts_switches(const struct pmcount_event_type *type);
struct perf_event *pmcount_core_create(struct perf_event_attr *attr, int cpu,
				       perf_overflow_handler_t handler, void *context);
int pmcount_event_create(struct pmcount_event *event, const struct pmcount_event_type *type,
			 int cpu, perf_overflow_handler_t handler, void *context);
void pmcount_event_release(struct pmcount_event *event);
int pmcount_event_guard_pmu(struct pmcount_event *guard, const struct pmcount_event *event);
int pmcount_event_create_sideband(struct pmcount_event *event, const struct pmcount_config *config,
				  int cpu, u64 (*clock)(void), void *context);

/*
 * The rest runs on the event's CPU with interrupts off. To add, delete, start or stop a
 * hardware event, its PMU must be disabled. An event that was added must be left alone
 * until the PMU has been enabled again, since x86 only then gives it a counter.
 */
bool pmcount_event_add(struct pmcount_event *event);
void pmcount_event_del(struct pmcount_event *event);
void pmcount_event_check_counter(struct pmcount_event *event);
void pmcount_event_set_left(struct pmcount_event *event, u64 left);
s64 pmcount_event_stop(struct pmcount_event *event);
void pmcount_event_count_switch(struct pmcount_event *event, struct task_struct *next,
				struct pt_regs *regs);

static inline void pmcount_event_start(struct pmcount_event *event)
{
	event->core->pmu->start(event->core, PERF_EF_RELOAD);
}

/* For a hardware event that has been added, once the PMU is enabled again. */
static inline void pmcount_event_settle(struct pmcount_event *event)
{
	if (unlikely(event->core->hw.idx != event->checked))
		pmcount_event_check_counter(event);
}

/* The core writes side-band records to the events that are not off, even outside a context. */
static __always_inline void pmcount_event_listen(struct pmcount_event *event, bool on)
{
	WRITE_ONCE(event->core->state, on ? PERF_EVENT_STATE_INACTIVE : PERF_EVENT_STATE_OFF);
}

/* Unlike perf_pmu_disable(), which is not exported, this does not nest. */
static inline void pmcount_pmu_disable(struct pmu *pmu)
{
	pmu->pmu_disable(pmu);
}

static inline void pmcount_pmu_enable(struct pmu *pmu)
{
	pmu->pmu_enable(pmu);
}

/*
 * These may also run in NMI.
 */

u64 pmcount_event_read_by_driver(const struct pmcount_event *event);

static __always_inline void *pmcount_event_context(const struct perf_event *core)
{
	return core->overflow_handler_context;
}

/* The period that the driver loads at the next overflow. */
static __always_inline u64 pmcount_event_period(const struct pmcount_event *event)
{
	return event->core->hw.sample_period;
}

static __always_inline void pmcount_event_set_period(struct pmcount_event *event, u64 period)
{
	WRITE_ONCE(event->core->hw.sample_period, period);
}

/* The count when the driver last read it, which in its own handler is just now. */
static __always_inline u64 pmcount_event_count(const struct pmcount_event *event)
{
	return local64_read(&event->core->count);
}

/* How far a hardware event was from its overflow then. */
static __always_inline s64 pmcount_event_left(const struct pmcount_event *event)
{
	return local64_read(&event->core->hw.period_left);
}

/* The count at which a hardware event overflows next. */
static __always_inline u64 pmcount_event_due(const struct pmcount_event *event)
{
	return pmcount_event_count(event) + pmcount_event_left(event);
}

static __always_inline bool pmcount_event_throttled(const struct pmcount_event *event)
{
	return event->core->hw.interrupts == PMCOUNT_THROTTLED_INTERRUPTS;
}

/* An NMI on x86 can find an event half-way through a move to another counter. */
static __always_inline bool pmcount_event_moving(const struct pmcount_event *event)
{
	return event->core && event->core->hw.state == PERF_HES_STOPPED &&
	       event->type->kind == PMCOUNT_KIND_HARDWARE;
}

static __always_inline bool pmcount_event_direct(const struct pmcount_event *event)
{
	return likely(event->mask) && likely(!event->core->hw.state);
}

/* The driver's count, plus what the counter has gained since the driver last read it. */
static __always_inline u64 pmcount_event_read_direct(const struct pmcount_event *event)
{
	struct perf_event *core = event->core;
	u64 count, before, now;

	/* An NMI may bring the count up to date, or reload the counter, in between. */
	do {
		count = local64_read(&core->count);
		before = local64_read(&core->hw.prev_count);
		now = pmcount_counter_read(&core->hw);
	} while (unlikely(count != local64_read(&core->count) ||
			  before != local64_read(&core->hw.prev_count)));
	return count + ((now - before) & event->mask);
}

static __always_inline u64 pmcount_event_read(const struct pmcount_event *event)
{
	if (pmcount_event_direct(event))
		return pmcount_event_read_direct(event);
	return event->core ? pmcount_event_read_by_driver(event) : 0;
}

/*
 * For every overflow. Returns 0 or, if the kernel has just throttled @event for
 * overflowing too often, the number of overflows in a tick at which it does that.
 */
static __always_inline u64 pmcount_event_note_overflow(const struct pmcount_event *event,
						       struct pmcount_interrupts *latest)
{
	const struct hw_perf_event *hw = &event->core->hw;
	u64 before = latest->count;

	if (likely(!pmcount_event_throttled(event))) {
		latest->count = hw->interrupts;
		latest->seq = hw->interrupts_seq;
		return 0;
	}
	latest->count = 0;
	return hw->interrupts_seq == latest->seq ? before + 1 : 1;
}

#endif
