// SPDX-License-Identifier: GPL-2.0-only
/*
 * A member that samples by itself has wide periods, and a sample weighs their mean. The
 * periods belong to the CPU and run on through context switches. As long as they begin at a
 * random point, every event has the same chance of being sampled, however short its thread's
 * life. A spread of half the mean either way keeps them from falling in step with any loop.
 *
 * A trigger's sample weighs what its thread has counted since its previous one. For that to
 * give a true profile, where a sample falls must not depend on when threads switch. So either
 * each thread keeps what is left of a fixed or narrow period, which is loaded at every switch.
 * Or periods are exponential: what is left of one is then as good as a new one, so the trigger
 * runs on through a switch. That is cheaper and noisier, so a frequency uses it only while
 * switches outnumber samples.
 */
#include <linux/kernel.h>

#include "period.h"

/*
 * A period that follows the rate closely is long in some phases of a program and short in
 * others, which shifts weight from one to the next. So the rate is measured over up to
 * this many samples.
 */
#define MAX_ADJUST_EVERY 256
/* After so many periods, where the next one ends no longer depends on where the first began. */
#define MEMORY 4

void pmcount_period_init(struct pmcount_period *period, u64 first, u64 shortest, u32 wanted,
			 enum pmcount_distribution distribution, u64 seed)
{
	*period = (struct pmcount_period){
		.mean = clamp_t(u64, first, shortest, PMCOUNT_MAX_PERIOD),
		.shortest = shortest,
		.seed = seed,
		.distribution = distribution,
		.wanted = wanted,
		.until_adjust = 1,
		.adjust_every = 1,
	};
	period->least = period->mean;
}

/* How far a random event is from the next overflow. Long periods hold more of the events. */
u64 pmcount_period_rest(struct pmcount_period *period)
{
	u64 longest = period->mean + period->mean / 2, rest;

	if (period->distribution != PMCOUNT_PERIOD_WIDE)
		return pmcount_period_draw(period);
	do
		rest = 1 + mul_u64_u32_shr(longest, pmcount_period_random(period), 32);
	while (rest > pmcount_period_draw(period));
	return rest;
}

/*
 * An overflow was @left events away, and then @passed were counted without overflows. Returns
 * how far the next would be now if they had gone on. A new period would not do: whether the
 * overflows ceased depends on where they fell.
 */
u64 pmcount_period_pass(struct pmcount_period *period, u64 left, u64 passed)
{
	if (passed > left + MEMORY * period->mean)
		return pmcount_period_rest(period);
	while (left <= passed)
		left += pmcount_period_draw(period);
	return left - passed;
}

/* How far a thread is from its next sample. @saved is what it had left, or 0 if nothing. */
u64 pmcount_period_resume(struct pmcount_period *period, u64 saved)
{
	/* A remainder of a much longer period would keep the thread waiting for nothing. */
	if (saved && saved / 2 <= period->mean)
		return saved;
	if (period->distribution == PMCOUNT_PERIOD_FIXED)
		return period->mean;
	/* This gives a thread that runs for less than a period its fair chance. */
	return max_t(u64, mul_u64_u32_shr(period->mean, pmcount_period_random(period), 32), 2);
}

/* The period that takes @interval ns at the rate between @from and @to; 0 if no time has passed. */
static u64 measure(const struct pmcount_progress *from, const struct pmcount_progress *to,
		   u64 interval)
{
	u64 events = to->count - from->count, elapsed = to->time - from->time;
	unsigned int shift = max(fls64(events) + fls64(interval), 64) - 64;

	if ((s64)elapsed <= 0)
		return 0;
	return clamp_t(u64, div64_u64((events >> shift) * interval, (elapsed >> shift) ?: 1), 1,
		       PMCOUNT_MAX_PERIOD);
}

/* Wide periods aim a fifth below the budget, since their overflows come unevenly. */
static u64 fit_budget(const struct pmcount_period *period, u64 needed)
{
	if (needed <= period->least)
		return period->least;
	return min_t(u64, needed + needed / 4, PMCOUNT_MAX_PERIOD);
}

static bool is_leap(u64 before, u64 after)
{
	return after / 4 > before || after < before / 4;
}

/*
 * Meet the frequency and, for wide periods, a budget of one sample in @interval ns. To be
 * called when @period->until_adjust has run out or @now has passed @period->adjust_by.
 * Rates are by running time, so threads that share a CPU share its samples.
 */
void pmcount_period_adjust(struct pmcount_period *period, u64 interval,
			   const struct pmcount_progress *progress, u64 now)
{
	u64 pace = max_t(u64, period->wanted, interval), least = period->least, mean = period->mean;
	u64 longest = 2 * pace * period->adjust_every;
	u64 elapsed = progress->time - period->adjusted.time;
	bool leap;

	if (period->until_adjust && elapsed < longest) {
		period->adjust_by = now + longest - elapsed;
		return;
	}
	if (period->wanted)
		period->least = max(measure(&period->adjusted, progress, period->wanted) ?: least,
				    period->shortest);
	if (period->distribution == PMCOUNT_PERIOD_WIDE) {
		period->mean = fit_budget(period, measure(&period->adjusted, progress, interval));
		leap = is_leap(mean, period->mean);
		period->leapt = leap && period->mean > mean && !period->adjusted.time;
	} else {
		period->mean = mean > least ? max(mean, period->least) : period->least;
		leap = is_leap(least, period->least);
	}
	period->backoff /= 2;
	period->mean = max(period->mean, period->backoff);

	/*
	 * After a leap in the rate, part of what was measured is out of date, so look again soon.
	 * Over a short stretch, a leap may be just a program's next burst.
	 */
	if (period->adjust_every < MAX_ADJUST_EVERY)
		period->adjust_every *= 2;
	else if (leap)
		period->adjust_every = 2;
	period->until_adjust = period->adjust_every;
	period->adjusted = *progress;
	if (period->wanted || period->mean > period->least)
		period->adjust_by = now + 2 * pace * period->adjust_every;
	else
		period->adjust_by = U64_MAX;
}

/* Make a trigger's period as long as the budget needs at the latest rate, and no longer. */
void pmcount_period_stretch(struct pmcount_period *period, u64 interval,
			    const struct pmcount_progress *progress)
{
	u64 needed;

	/* Two threads can overflow one just after the other, which says nothing of the rate. */
	if (progress->count - period->stretched.count < period->least / 2)
		return;
	needed = measure(&period->stretched, progress, interval);
	period->stretched = *progress;
	if (needed)
		period->mean = max3(period->least, period->backoff, needed);
}

/* A period with the mean @ended was too short. Later ones may have been lengthened already. */
void pmcount_period_double(struct pmcount_period *period, u64 ended,
			   const struct pmcount_progress *progress)
{
	period->mean = clamp_t(u64, 2 * ended, period->mean, PMCOUNT_MAX_PERIOD);
	if (period->distribution != PMCOUNT_PERIOD_WIDE)
		return;
	/* The rate from before this burst would only undo that. */
	period->adjusted = *progress;
	period->until_adjust = period->adjust_every;
	period->adjust_by = 0;
}
