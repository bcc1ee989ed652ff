/* SPDX-License-Identifier: GPL-2.0-only */
/* How often a session may sample one CPU. All but pmcount_budget_init() may run in NMI. */
#ifndef PMCOUNT_THROTTLE_H
#define PMCOUNT_THROTTLE_H

#include <linux/types.h>

#include "pmcount_uapi.h"

#include "period.h"

/**
 * struct pmcount_budget - a session's limit, of which each event that samples has an equal share
 * @interval: the mean time between samples that a share allows; 0 for no limit
 * @synchronous_interval: the same for software events other than clocks, which the kernel's
 *	limit does not cover
 * @wanted: the time between samples that was asked for; 0 if a period was
 * @rate: the budget as it is reported, in samples per second
 * @nr_limited: the events that share the kernel's limit
 * @trigger: the session samples by one, and a sample holds deltas
 * @freeze: the policy
 * @enforce: overflows beyond the budget make no sample; the next one's deltas cover them
 *
 * Once an event that samples has been attached, only @interval and @rate change.
 */
struct pmcount_budget {
	u64 interval;
	u64 synchronous_interval;
	u32 wanted;
	u32 rate;
	u32 nr_limited;
	bool trigger;
	bool freeze;
	bool enforce;
};

/**
 * struct pmcount_throttle_state - one event's, on one CPU
 * @paid_until: when the samples taken so far will have been paid for
 * @synchronous: it is a software event other than a clock
 * @watched: every overflow must go through pmcount_throttle(), however late it comes
 * @slowed: samples are rarer than was asked
 * @refilling: the budget is spent, and a freeze lasts until @paid_until
 * @overran: the latest overflow was handled more than a period late
 */
struct pmcount_throttle_state {
	u64 paid_until;
	bool synchronous;
	bool watched;
	bool slowed;
	bool refilling;
	bool overran;
};

/**
 * struct pmcount_overflow - what pmcount_throttle() needs to know of one
 * @now: when it was
 * @progress: by then
 * @mean: of the period that it ended
 * @missed: events that the driver passed over, since the interrupt came more than a period late
 * @stopped: the kernel has stopped the event for it
 */
struct pmcount_overflow {
	u64 now;
	struct pmcount_progress progress;
	u64 mean;
	u64 missed;
	bool stopped;
};

int pmcount_budget_init(struct pmcount_budget *budget, const struct pmcount_config *config,
			u32 nr_limited, u32 nr_synchronous);
void pmcount_budget_lower(struct pmcount_budget *budget, u64 per_tick);
bool pmcount_throttle(struct pmcount_throttle_state *state, struct pmcount_period *period,
		      const struct pmcount_budget *budget, const struct pmcount_overflow *overflow);

static __always_inline u64 pmcount_budget_share(const struct pmcount_budget *budget,
						const struct pmcount_throttle_state *state)
{
	return state->synchronous ? budget->synchronous_interval : READ_ONCE(budget->interval);
}

/* Pay for a timely overflow at @now, if that is all that pmcount_throttle() would do. */
static __always_inline bool pmcount_throttle_pass(struct pmcount_throttle_state *state,
						  struct pmcount_period *period,
						  const struct pmcount_budget *budget, u64 now)
{
	if (unlikely(state->watched || now < state->paid_until || period->until_adjust == 1 ||
		     now >= period->adjust_by))
		return false;
	period->until_adjust--;
	state->paid_until = now + pmcount_budget_share(budget, state);
	return true;
}

#endif
