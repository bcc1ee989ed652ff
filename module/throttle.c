// SPDX-License-Identifier: GPL-2.0-only
/* Throttling lengthens periods. It never leaves a counter stopped, so totals stay exact. */
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/time64.h>

#include "throttle.h"

/* How many samples an event may be ahead of its share of the budget. */
#define BURST 8
/* Entering and leaving an interrupt counts fewer events than this, even under emulation. */
#define MAX_INTERRUPT_COST BIT_ULL(18)

/*
 * The core throttles on the @per_tick'th overflow in a tick; stay a little below.
 * If that is the very first, no period can escape it, and it allows one a tick.
 */
void pmcount_budget_lower(struct pmcount_budget *budget, u64 per_tick)
{
	u32 rate = min_t(u64, div_u64((per_tick - 1) * HZ * 96, 100) ?: HZ, PMCOUNT_MAX_RATE);
	u64 interval = (u64)(NSEC_PER_SEC / rate) * max(budget->nr_limited, 1U);

	if (interval <= READ_ONCE(budget->interval))
		return;
	if (!budget->rate || rate < budget->rate)
		WRITE_ONCE(budget->rate, rate);
	WRITE_ONCE(budget->interval, interval);
}

/* For so many events that sample: those that the kernel's limit covers, and the others. */
int pmcount_budget_init(struct pmcount_budget *budget, const struct pmcount_config *config,
			u32 nr_limited, u32 nr_synchronous)
{
	u64 interval = config->max_rate ? NSEC_PER_SEC / config->max_rate : 0;
	u32 kernel_rate = nr_limited ? config->kernel_rate : 0;
	bool freeze = config->throttle == PMCOUNT_THROTTLE_FREEZE;

	if (freeze && kernel_rate && kernel_rate <= HZ)
		return -EDOM;

	*budget = (struct pmcount_budget){
		.interval = interval * (nr_limited + nr_synchronous),
		.synchronous_interval = interval * (nr_limited + nr_synchronous),
		.wanted = config->frequency ? NSEC_PER_SEC / config->frequency : 0,
		.rate = config->max_rate,
		.nr_limited = nr_limited,
		.trigger = !(config->flags & PMCOUNT_CONFIG_INDEPENDENT),
		.freeze = freeze,
	};
	if (kernel_rate)
		pmcount_budget_lower(budget, DIV_ROUND_UP_ULL(kernel_rate, HZ));
	budget->enforce = budget->trigger &&
			  ((config->max_rate && budget->rate == config->max_rate) ||
			   (config->frequency && nr_synchronous));
	return 0;
}

static bool is_spent(const struct pmcount_throttle_state *state, u64 spacing, u64 now)
{
	return state->paid_until > now + BURST * spacing;
}

/* Pay for one sample, if the budget allows. A freeze lasts until a whole burst is allowed again. */
static bool spend(struct pmcount_throttle_state *state, const struct pmcount_budget *budget,
		  u64 spacing, u64 now)
{
	if (state->refilling ? now < state->paid_until : is_spent(state, spacing, now)) {
		state->refilling = budget->freeze && budget->enforce;
		return false;
	}
	state->refilling = false;
	state->paid_until = max(state->paid_until, now) + spacing;
	return true;
}

/*
 * An event that counts its own interrupts can overflow again before one has returned. Nothing
 * else then runs, even if the rate is within the budget, so it backs off.
 */
static bool overruns_again(struct pmcount_throttle_state *state,
			   const struct pmcount_overflow *overflow)
{
	bool before = state->overran;

	state->overran = overflow->missed && overflow->mean + overflow->missed < MAX_INTERRUPT_COST;
	return before && state->overran;
}

/* Apply the policy to an overflow, which may change the period. Returns whether to sample. */
bool pmcount_throttle(struct pmcount_throttle_state *state, struct pmcount_period *period,
		      const struct pmcount_budget *budget, const struct pmcount_overflow *overflow)
{
	/* A synchronous trigger keeps its period, which a burst would stretch out of reach. */
	bool passes_over = budget->trigger && state->synchronous;
	u64 interval = pmcount_budget_share(budget, state), now = overflow->now;
	u64 spacing = passes_over ? max_t(u64, interval, budget->wanted) : interval;
	bool paid = spend(state, budget, spacing, now), storm = overruns_again(state, overflow);
	bool stretched;

	if (budget->freeze) {
		state->watched = true;
		state->slowed = overflow->stopped || (!paid && budget->enforce);
		return paid || !budget->enforce;
	}

	if (budget->trigger && !passes_over)
		pmcount_period_stretch(period, interval, &overflow->progress);
	if (!--period->until_adjust || now >= period->adjust_by)
		pmcount_period_adjust(period, interval, &overflow->progress, now);
	if (storm) {
		/* What was counted is about the cost of one interrupt. */
		period->backoff = 4 * (overflow->mean + overflow->missed);
		period->mean = max(period->mean, period->backoff);
	}
	if (!paid && !passes_over)
		pmcount_period_double(period, overflow->mean, &overflow->progress);

	stretched = period->mean > period->least;
	state->slowed = (!budget->wanted || interval > budget->wanted) &&
			(stretched || (budget->enforce && is_spent(state, spacing, now)));
	state->watched = state->slowed || state->overran || (budget->trigger && stretched) ||
			 (passes_over && budget->wanted);
	return paid || !budget->enforce;
}
