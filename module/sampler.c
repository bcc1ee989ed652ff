// SPDX-License-Identifier: GPL-2.0-only
/*
 * A member that samples also keeps the exact total, so pmcount never leaves its counter
 * stopped. Where it is to make no samples, it is parked instead. It is stopped only to be
 * loaded anew, while the PMU is disabled, as the perf core does when a period changes. If the
 * kernel throttles it, it is started again as soon as interrupts are on.
 */
#include <linux/moduleparam.h>
#include <linux/random.h>
#include <linux/siphash.h>
#include <linux/slab.h>

#include "callchain.h"
#include "cpu.h"
#include "sampler.h"

static unsigned long seed;
module_param(seed, ulong, 0600);
MODULE_PARM_DESC(seed, "Seed of the next periods, for tests; each use adds one (0: at random)");

static void init_period(struct pmcount_sampler *sampler, u64 first)
{
	const struct pmcount_budget *budget = &sampler->cpu_group->session->budget;
	enum pmcount_distribution distribution = PMCOUNT_PERIOD_WIDE;
	u64 shortest = PMCOUNT_MIN_HW_PERIOD, start = READ_ONCE(seed);
	u32 wanted = budget->wanted;

	if (sampler->kind != PMCOUNT_KIND_HARDWARE)
		shortest = sampler->throttle.synchronous ? 1 : PMCOUNT_MIN_CLOCK_PERIOD;
	if (budget->trigger) {
		wanted = sampler->throttle.synchronous ? 0 : wanted;
		distribution = wanted ? PMCOUNT_PERIOD_NARROW : PMCOUNT_PERIOD_FIXED;
	}
	if (start)
		WRITE_ONCE(seed, start + 1);
	pmcount_period_init(&sampler->period, first, shortest, wanted, distribution,
			    start ? siphash_1u64(start, &(siphash_key_t){}) : get_random_u64());
	sampler->weight = sampler->period.mean;
	sampler->left = pmcount_period_rest(&sampler->period);
}

struct pmcount_sampler *pmcount_sampler_alloc(struct pmcount_cpu_group *cpu_group,
					      const struct pmcount_event_type *type)
{
	const struct pmcount_config *config = &cpu_group->session->config;
	struct pmcount_sampler *sampler;

	sampler = kzalloc_node(sizeof(*sampler), GFP_KERNEL_ACCOUNT, cpu_to_node(cpu_group->cpu));
	if (!sampler)
		return NULL;
	sampler->cpu_group = cpu_group;
	sampler->member = &cpu_group->members[type->role];
	sampler->index = type->role;
	sampler->sample_size = pmcount_sample_size(config, &type->attr);
	sampler->kind = type->kind;
	sampler->throttle.synchronous = type->kind == PMCOUNT_KIND_SYNCHRONOUS;
	init_period(sampler, type->attr.sample_period);

	if (!(config->fields & PMCOUNT_FIELD_CALLCHAIN))
		return sampler;
	sampler->callchain = pmcount_callchain_alloc(config, &type->attr, cpu_group->cpu);
	if (sampler->callchain)
		return sampler;
	kfree(sampler);
	return NULL;
}

void pmcount_sampler_free(struct pmcount_sampler *sampler)
{
	if (sampler)
		kvfree(sampler->callchain);
	kfree(sampler);
}

static bool is_parked(const struct pmcount_sampler *sampler)
{
	const struct pmcount_event *event = &sampler->member->event;

	if (sampler->kind != PMCOUNT_KIND_HARDWARE)
		return pmcount_event_period(event) == PMCOUNT_PARKED_PERIOD;
	return pmcount_event_left(event) > (s64)PMCOUNT_PARKED_PERIOD / 2;
}

/*
 * The event has overflowed while it counted for nobody. It is parked from the second such
 * overflow on, so that it interrupts unmeasured tasks no more. Parking it at the first would
 * cost a reload after many a short sleep. Hardware loads a period one overflow after it is set.
 */
void pmcount_sampler_stray(struct pmcount_sampler *sampler)
{
	bool park = sampler->strays || sampler->kind == PMCOUNT_KIND_HARDWARE;

	WRITE_ONCE(sampler->cpu_group->reload, true);
	sampler->strays = 1;
	sampler->left = 0;
	pmcount_sampler_set_next(sampler, park ? PMCOUNT_PARKED_PERIOD :
						 pmcount_period_next(&sampler->period));
}

/* Whether the event, which is on the PMU, must be stopped and loaded anew to count for @next. */
bool pmcount_sampler_must_reload(struct pmcount_sampler *sampler,
				 const struct pmcount_account *next)
{
	struct pmcount_event *event = &sampler->member->event;

	if (pmcount_event_throttled(event) ||
	    (next != sampler->cpu_group->account && pmcount_period_per_thread(&sampler->period)))
		return true;
	if (!next)
		return READ_ONCE(sampler->cpu_group->session->paused) && !is_parked(sampler);
	/* Hardware may not have loaded the parked period yet. From here on, no NMI makes it. */
	if (sampler->strays && sampler->kind == PMCOUNT_KIND_HARDWARE) {
		pmcount_event_set_period(event, pmcount_period_next(&sampler->period));
		barrier();
	}
	sampler->strays = 0;
	return is_parked(sampler);
}

/* The kernel stopped the event in its handler, and only kernel code has run since. */
static void note_throttle(struct pmcount_sampler *sampler, u64 now)
{
	struct pmcount_cpu_group *cpu_group = sampler->cpu_group;
	struct pmcount_member *member = sampler->member;
	struct pmcount_period *period = &sampler->period;

	if (cpu_group->account && sampler->kind == PMCOUNT_KIND_HARDWARE &&
	    !member->event.type->attr.exclude_kernel)
		member->time_missed += max_t(s64, now - max(sampler->stopped_at, cpu_group->since),
					     0);
	sampler->frozen = cpu_group->session->budget.freeze;
	sampler->frozen_at = jiffies;
	/* The overflows landed in a change to the groups, where the handler may change no period. */
	if (!sampler->due && !sampler->frozen) {
		period->backoff = min(2 * period->mean, PMCOUNT_MAX_PERIOD);
		period->mean = period->backoff;
	}
}

/* Stop the event, and save what is left of its period. */
void pmcount_sampler_stop(struct pmcount_sampler *sampler, u64 now)
{
	struct pmcount_account *account = sampler->cpu_group->account;
	struct pmcount_event *event = &sampler->member->event;
	struct pmcount_period *period = &sampler->period;
	s64 left = pmcount_event_stop(event);
	bool throttled = pmcount_event_throttled(event);
	bool parked = left > (s64)PMCOUNT_PARKED_PERIOD / 2;

	if (throttled)
		note_throttle(sampler, now);
	if (parked) {
		left = pmcount_period_pass(period, sampler->left, PMCOUNT_PARKED_PERIOD - left);
		sampler->weight = period->mean;
	} else if (throttled) {
		/* The period has only just begun, and its mean may have grown since it was drawn. */
		left = pmcount_period_next(period);
		sampler->weight = period->mean;
	} else if (left <= 0 && (!account || (sampler->kind == PMCOUNT_KIND_CLOCK &&
					      event->type->attr.exclude_kernel))) {
		/* It has overflowed in this kernel code, where that would have made no sample. */
		left = pmcount_period_pass(period, 0, -left);
	} else if (left <= 0) {
		/* It overflowed with interrupts off. The driver would forget that, so repeat it. */
		sampler->weight -= left;
		left = sampler->kind == PMCOUNT_KIND_CLOCK ? PMCOUNT_MIN_CLOCK_PERIOD : 2;
	}
	sampler->left = left;
	if (account && !parked)
		account->period_left = left;
}

/* Under freeze, a period that the kernel has throttled comes back at the next tick. */
static bool stays_frozen(struct pmcount_sampler *sampler)
{
	sampler->frozen = sampler->frozen && !time_after(jiffies, sampler->frozen_at);
	/* A timer that is due runs at the next tick. */
	if (sampler->frozen)
		timer_reduce(this_cpu_ptr(&pmcount_cpus.timer), jiffies);
	return sampler->frozen;
}

/* Prepare the event, which is stopped or not added, to count for the group's account. */
void pmcount_sampler_load(struct pmcount_sampler *sampler)
{
	struct pmcount_cpu_group *cpu_group = sampler->cpu_group;
	struct pmcount_account *account = cpu_group->account;
	struct pmcount_event *event = &sampler->member->event;
	struct pmcount_period *period = &sampler->period;
	u64 left = PMCOUNT_PARKED_PERIOD, next = PMCOUNT_PARKED_PERIOD;

	if (!account) {
		cpu_group->reload = true;
	} else if (stays_frozen(sampler)) {
		account->gap = true;
		account->throttled = true;
	} else {
		left = sampler->left;
		if (pmcount_period_per_thread(period)) {
			left = pmcount_period_resume(period, account->period_left);
			sampler->weight = period->mean;
			if (cpu_group->throttled && !cpu_group->session->budget.freeze)
				account->throttled = true;
		}
		/* With a period of 1, a synchronous event overflows whatever is left. */
		next = sampler->throttle.synchronous ? left : pmcount_period_next(period);
	}
	pmcount_event_set_left(event, left);
	pmcount_event_set_period(event, next);
	sampler->next_weight = period->mean;
	sampler->due = pmcount_event_count(event) + left;
	sampler->strays = 0;
}
