/* SPDX-License-Identifier: GPL-2.0-only */
/* How many events lie between an event's samples on one CPU. All of this may run in NMI. */
#ifndef PMCOUNT_PERIOD_H
#define PMCOUNT_PERIOD_H

#include <linux/bitops.h>
#include <linux/math64.h>
#include <linux/types.h>

/* No mean is longer, so that none overflows when it is multiplied by a random factor. */
#define PMCOUNT_MAX_PERIOD BIT_ULL(54)

/* How a period's length is drawn from its mean; period.c has the reasons. */
enum pmcount_distribution {
	PMCOUNT_PERIOD_FIXED,
	PMCOUNT_PERIOD_NARROW, /* within a sixteenth of the mean */
	PMCOUNT_PERIOD_EXPONENTIAL,
	PMCOUNT_PERIOD_WIDE, /* within half of the mean */
};

/**
 * struct pmcount_progress - how far the measured threads have come on one CPU
 * @count: of the event
 * @time: how long they have run
 */
struct pmcount_progress {
	u64 count;
	u64 time;
};

/**
 * struct pmcount_period - one event's, on one CPU
 * @mean: the period in force
 * @least: what was asked for: the descriptor's period, or the one that meets the frequency
 * @shortest: the least that the driver takes
 * @backoff: a bound on @mean that keeps interrupts from following each other without a break
 * @seed: of the random numbers
 * @distribution: of the periods
 * @wanted: the time between samples that @least is to give; 0 if it is fixed
 * @leapt: @mean has just grown from its first guess by a great deal
 * @until_adjust: overflows before the rate is next measured
 * @adjust_every: where @until_adjust began
 * @adjust_by: when to measure it if overflows are rarer than they should be
 * @adjusted: where it was last measured
 * @stretched: where pmcount_period_stretch() last measured it
 */
struct pmcount_period {
	u64 mean;
	u64 least;
	u64 shortest;
	u64 backoff;
	u64 seed;
	enum pmcount_distribution distribution;
	u32 wanted;
	bool leapt;
	u32 until_adjust;
	u32 adjust_every;
	u64 adjust_by;
	struct pmcount_progress adjusted;
	struct pmcount_progress stretched;
};

void pmcount_period_init(struct pmcount_period *period, u64 first, u64 shortest, u32 wanted,
			 enum pmcount_distribution distribution, u64 seed);
u64 pmcount_period_rest(struct pmcount_period *period);
u64 pmcount_period_pass(struct pmcount_period *period, u64 left, u64 passed);
u64 pmcount_period_resume(struct pmcount_period *period, u64 saved);
void pmcount_period_adjust(struct pmcount_period *period, u64 interval,
			   const struct pmcount_progress *progress, u64 now);
void pmcount_period_stretch(struct pmcount_period *period, u64 interval,
			    const struct pmcount_progress *progress);
void pmcount_period_double(struct pmcount_period *period, u64 ended,
			   const struct pmcount_progress *progress);

/* Whether each thread keeps what is left of its period, which takes work at every switch. */
static inline bool pmcount_period_per_thread(const struct pmcount_period *period)
{
	return period->distribution < PMCOUNT_PERIOD_EXPONENTIAL;
}

/* The upper half of a linear congruential generator, with Knuth's multiplier. */
static __always_inline u32 pmcount_period_random(struct pmcount_period *period)
{
	period->seed = period->seed * 6364136223846793005ULL + 1;
	return period->seed >> 32;
}

/* -ln(@x / 2^32), in units of 2^-16. A cubic gives log2(1 + f) - f to within 0.001. */
static __always_inline u32 pmcount_minus_log(u32 x)
{
	unsigned int zeros = 32 - fls(x | 1);
	u64 f = (u16)(x << zeros >> 15);
	u64 log2 = f + (f * (65536 - f) * (27720 - (f * 10240 >> 16)) >> 32);

	return (((zeros + 1ULL) << 16) - log2) * 45426 >> 16;
}

/* The length of a whole period. */
static __always_inline u64 pmcount_period_draw(struct pmcount_period *period)
{
	u32 x = pmcount_period_random(period), factor;
	u64 mean = period->mean, half;

	if (likely(period->distribution == PMCOUNT_PERIOD_WIDE)) {
		half = min(mean / 2, mean - period->shortest);
		return mean - half + mul_u64_u32_shr(2 * half + 1, x, 32);
	}
	if (period->distribution == PMCOUNT_PERIOD_FIXED)
		return mean;
	factor = period->distribution == PMCOUNT_PERIOD_NARROW ? 61440 + (x >> 19) :
								 pmcount_minus_log(x);
	return max(mul_u64_u32_shr(mean, factor, 16), period->shortest);
}

/* How far the next overflow is to be from the one before it. */
static __always_inline u64 pmcount_period_next(struct pmcount_period *period)
{
	if (likely(!period->leapt))
		return pmcount_period_draw(period);
	/* A whole period would give the code that runs next less than its chance of a sample. */
	period->leapt = false;
	return max(pmcount_period_rest(period), period->shortest);
}

#endif
