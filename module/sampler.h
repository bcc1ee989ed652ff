/* SPDX-License-Identifier: GPL-2.0-only */
/* Loading a member's periods into its event. */
#ifndef PMCOUNT_SAMPLER_H
#define PMCOUNT_SAMPLER_H

#include "account.h"
#include "period.h"
#include "throttle.h"

/* A member that is to count and not to interrupt is parked: it gets a period that never ends. */
#define PMCOUNT_PARKED_PERIOD BIT_ULL(60)

/**
 * struct pmcount_sampler - what a member with a period has on one CPU
 * @cpu_group: the owner
 * @member: which one
 * @index: its place in the group
 * @sample_size: without the call chain's entries
 * @kind: the event's
 * @strays: overflows since the last account went
 * @frozen: it is parked until the tick after @frozen_at, since the kernel throttled it
 * @samples: since a trigger last looked at the number of switches, or offcpu-time at their rate
 * @weight: the mean of the period that is running
 * @next_weight: that of the period which hardware loads at the next overflow
 * @due: the hardware event's count at that overflow; 0 if it is not known
 * @left: of the period, when the event was last stopped or parked
 * @stopped_at: when the kernel last throttled it, on the scheduler's clock
 * @frozen_at: the same in jiffies, under freeze
 * @interrupts: the event's
 * @throttle: its share of the budget
 * @period: its periods
 * @callchain: room for one, if samples have them
 *
 * The event's handler writes here, and so does a change to the CPU's groups. A handler that
 * lands in such a change touches only @due, @stopped_at and @interrupts.
 */
struct pmcount_sampler {
	struct pmcount_cpu_group *cpu_group;
	struct pmcount_member *member;
	u32 index;
	u32 sample_size;
	enum pmcount_kind kind;
	u8 strays;
	bool frozen;
	u32 samples;
	u64 weight;
	u64 next_weight;
	u64 due;
	u64 left;
	u64 stopped_at;
	unsigned long frozen_at;
	struct pmcount_interrupts interrupts;
	struct pmcount_throttle_state throttle;
	struct pmcount_period period;
	struct pmcount_callchain *callchain;
};

/* Process context. */
struct pmcount_sampler *pmcount_sampler_alloc(struct pmcount_cpu_group *cpu_group,
					      const struct pmcount_event_type *type);
void pmcount_sampler_free(struct pmcount_sampler *sampler);

/* On its CPU, in a change to that CPU's groups. */
bool pmcount_sampler_must_reload(struct pmcount_sampler *sampler,
				 const struct pmcount_account *next);
void pmcount_sampler_stop(struct pmcount_sampler *sampler, u64 now);
void pmcount_sampler_load(struct pmcount_sampler *sampler);

/*
 * The rest runs in the event's handler.
 */

void pmcount_sampler_stray(struct pmcount_sampler *sampler);

/*
 * If an interrupt comes more than a period late, the driver begins the next period from there.
 * Returns how many events it has passed over in that way.
 */
static __always_inline u64 pmcount_sampler_missed(struct pmcount_sampler *sampler)
{
	const struct pmcount_event *event = &sampler->member->event;
	u64 before = sampler->due;

	if (sampler->kind != PMCOUNT_KIND_HARDWARE)
		return 0;
	sampler->due = pmcount_event_due(event);
	return before ? max_t(s64, sampler->due - before - pmcount_event_period(event), 0) : 0;
}

/* Hardware has loaded the next period before the handler runs, so there this is the one after. */
static __always_inline void pmcount_sampler_set_next(struct pmcount_sampler *sampler, u64 length)
{
	struct pmcount_event *event = &sampler->member->event;

	pmcount_event_set_period(event, length);
	if (likely(sampler->kind == PMCOUNT_KIND_HARDWARE)) {
		sampler->weight = sampler->next_weight;
		sampler->next_weight = sampler->period.mean;
		return;
	}
	sampler->weight = sampler->period.mean;
	if (sampler->kind == PMCOUNT_KIND_SYNCHRONOUS)
		pmcount_event_set_left(event, length);
}

#endif
