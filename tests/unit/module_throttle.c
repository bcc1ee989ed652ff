// SPDX-License-Identifier: GPL-2.0-only
/* Properties of the module's budget and periods, with a simulated event. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "kernel_shim.h"
#include "seeded.h"

#include "module/period.c"   /* NOLINT(bugprone-suspicious-include) */
#include "module/throttle.c" /* NOLINT(bugprone-suspicious-include) */

#define NR_SEEDS 500

static struct run {
	struct pmcount_budget budget;
	struct pmcount_throttle_state state;
	struct pmcount_period period;
	uint64_t seed;
	u64 now, count;
} run;

static u32 below(u32 bound)
{
	return seeded_below(&run.seed, bound);
}

/* From 1 to 2^@bits, each magnitude as likely as another. */
static u64 spread(u32 bits)
{
	u32 magnitude = 1 + below(bits);

	return 1 + (seeded_next(&run.seed) >> (64 - magnitude));
}

static void begin(struct pmcount_config config, bool synchronous, u64 period)
{
	enum pmcount_distribution distribution = config.frequency ? PMCOUNT_PERIOD_NARROW :
								    PMCOUNT_PERIOD_FIXED;

	run = (struct run){ .seed = run.seed, .state.synchronous = synchronous };
	assert_int_equal(pmcount_budget_init(&run.budget, &config, !synchronous, synchronous), 0);
	if (config.flags & PMCOUNT_CONFIG_INDEPENDENT)
		distribution = PMCOUNT_PERIOD_WIDE;
	pmcount_period_init(&run.period, period, synchronous ? 1 : PMCOUNT_MIN_HW_PERIOD,
			    run.budget.wanted, distribution, seeded_next(&run.seed));
}

/* An overflow now, which ends a period with that @mean. Returns whether it makes a sample. */
static bool overflow(u64 mean, u64 missed)
{
	struct pmcount_overflow facts = { run.now, { run.count, run.now }, mean, missed, false };

	return (!missed && pmcount_throttle_pass(&run.state, &run.period, &run.budget, run.now)) ||
	       pmcount_throttle(&run.state, &run.period, &run.budget, &facts);
}

/* Up to the next overflow, when each event takes @event_time. */
static bool count_period(double event_time)
{
	u64 mean = run.period.mean, events = pmcount_period_next(&run.period);

	run.count += events;
	run.now += (u64)((double)events * event_time + 0.5);
	return overflow(mean, 0);
}

static u64 stretch_steadily(double event_time, u32 overflows)
{
	u64 samples = 0;

	while (overflows--) {
		samples += count_period(event_time);
		assert_in_range(run.period.mean, run.period.least, INT64_MAX);
	}
	return samples;
}

/* Too fast for @rate, and then slow enough. */
static void check_stretch(u32 rate, u32 least_percent)
{
	u64 interval = NSEC_PER_SEC / rate, fast = 1 + interval / (2 + spread(8));
	u64 asked = run.period.least, start, samples;

	stretch_steadily((double)fast / (double)asked, 100);
	start = run.now;
	samples = stretch_steadily((double)fast / (double)asked, 1000);
	assert_in_range(samples * interval * 100 / (run.now - start), least_percent, 100);

	stretch_steadily((double)(interval * (2 + spread(4))) / (double)asked, 3);
	assert_int_equal(run.period.mean, asked);
}

static void stretch_settles_within_a_given_budget_and_returns(void **state)
{
	for (int i = 0; i < NR_SEEDS; i++) {
		u32 rate = spread(16);

		begin((struct pmcount_config){ .max_rate = rate }, false,
		      PMCOUNT_MIN_HW_PERIOD + spread(36));
		check_stretch(rate, 95);
	}
}

/* The module is told the limit, or a higher one, or none. At two a tick it can use only one. */
static void stretch_settles_below_the_kernels_limit_and_returns(void **state)
{
	for (int i = 0; i < NR_SEEDS; i++) {
		u32 rate = HZ * (1 + spread(8));

		begin((struct pmcount_config){ .kernel_rate = rate * below(3) }, false,
		      PMCOUNT_MIN_HW_PERIOD + spread(36));
		pmcount_budget_lower(&run.budget, rate / HZ);
		check_stretch(rate, 45);
	}
}

static void a_stretched_period_never_overflows(void **state)
{
	for (int i = 0; i < 1000 * NR_SEEDS; i++) {
		struct pmcount_progress start = {};
		u64 count = spread(63), elapsed = spread(62) - 1;
		u64 interval = NSEC_PER_SEC / spread(29) * (1 + below(PMCOUNT_MAX_MEMBERS));
		double period = (double)measure(
			&start, &(struct pmcount_progress){ count, elapsed }, interval);
		double exact = fmin((double)count * (double)interval / (double)elapsed,
				    PMCOUNT_MAX_PERIOD);

		assert_true(period <= PMCOUNT_MAX_PERIOD);
		if (elapsed > count >> 16)
			assert_true(period <= exact * 1.001 + 1 && period + 1 >= exact * 0.999);
	}
}

/* A leaky bucket, which bounds the samples in every window at once. */
static void an_enforced_budget_is_exceeded_by_no_more_than_its_burst(void **state)
{
	u64 refused = 0;

	for (int i = 0; i < NR_SEEDS; i++) {
		u32 rate = spread(16), bits = 1;
		u64 interval = NSEC_PER_SEC / rate, paid_at = 0;

		begin((struct pmcount_config){ .max_rate = rate, .throttle = below(2) }, below(2),
		      PMCOUNT_MIN_HW_PERIOD);
		for (int step = 0; step < 2000; step++) {
			bits = below(40) ? bits : 1 + below(32);
			run.now += spread(bits);
			if (!overflow(run.period.mean, 0)) {
				refused++;
				continue;
			}
			assert_in_range(paid_at, 0, run.now + BURST * interval);
			paid_at = max(paid_at, run.now) + interval;
		}
	}
	assert_true(refused > 0);
}

/* Returns the samples in a second. */
static double sample_at_frequency(double event_time, u32 overflows)
{
	u64 start = run.now;

	for (u32 i = 0; i < overflows; i++)
		count_period(event_time);
	return overflows * 1e9 / (double)(run.now - start);
}

static void a_frequency_is_met_again_after_a_leap_in_the_rate(void **state)
{
	for (int i = 0; i < NR_SEEDS; i++) {
		u32 frequency = 10 + spread(13);

		begin((struct pmcount_config){ .frequency = frequency }, false, 4096);
		run.period.distribution = PMCOUNT_PERIOD_NARROW + below(3);
		run.budget.trigger = run.period.distribution != PMCOUNT_PERIOD_WIDE;
		for (int leap = 0; leap < 3; leap++) {
			double event_time = 0.1 * (double)spread(11);

			sample_at_frequency(event_time, 3 * MAX_ADJUST_EVERY);
			assert_float_equal(sample_at_frequency(event_time, 4000) / frequency, 1,
					   pmcount_period_per_thread(&run.period) ? 0.005 : 0.08);
		}
	}
}

static void the_logarithm_is_the_c_librarys(void **state)
{
	for (int i = 0; i < 1000 * NR_SEEDS; i++) {
		u32 x = (u32)(spread(32) - 1) | 1;

		assert_float_equal(pmcount_minus_log(x) / 65536.0, -log(x / 0x1p32), 0.001);
	}
}

/* Whatever part of a random period has passed, what is left has the same mean. */
static void random_periods_have_no_memory(void **state)
{
	begin((struct pmcount_config){ .frequency = 4000 }, false, 1000000);
	run.period.distribution = PMCOUNT_PERIOD_EXPONENTIAL;
	for (u64 passed = 0; passed <= 3000000; passed += 250000) {
		u64 left = 0, found = 0;

		while (found < 100000) {
			u64 period = pmcount_period_next(&run.period);

			found += period > passed;
			left += period > passed ? period - passed : 0;
		}
		assert_in_range(left / found, 985000, 1015000);
	}
}

static const struct pmcount_config independent = { .flags = PMCOUNT_CONFIG_INDEPENDENT };

/* @hits of @trials, where each had the chance @p: within five standard errors. */
static void assert_chance(u64 hits, u64 trials, double p)
{
	assert_true(fabs((double)hits - p * (double)trials) <=
		    5 * sqrt(p * (1 - p) * (double)trials));
}

static void every_event_has_the_same_chance_from_the_first_on(void **state)
{
	for (u64 mean = 1; mean <= 12; mean++) {
		u64 hits[40] = {};

		begin(independent, true, mean);
		for (int i = 0; i < 20000; i++) {
			for (u64 at = pmcount_period_rest(&run.period); at < 40;
			     at += pmcount_period_next(&run.period))
				hits[at]++;
		}
		for (int at = 1; at < 40; at++)
			assert_chance(hits[at], 20000, 1.0 / (double)mean);
	}
}

/* The event is parked at its second overflow in another task's turn, whenever that has two. */
static void parking_for_unmeasured_tasks_favours_no_part_of_a_turn(void **state)
{
	for (u64 away = 500; away <= 9000; away += 500) {
		u64 hits[4] = {}, left;

		begin(independent, false, 1000);
		left = pmcount_period_rest(&run.period);
		for (int i = 0; i < 20000; i++) {
			for (; left <= 1000; left += pmcount_period_next(&run.period))
				hits[(left - 1) / 250]++;
			left -= 1000;
			if (left <= away)
				left += pmcount_period_next(&run.period);
			left = left > away ? left - away :
					     pmcount_period_pass(&run.period, 0, away - left);
		}
		for (int quarter = 0; quarter < 4; quarter++)
			assert_chance(hits[quarter], 20000, 0.25);
	}
}

/*
 * Two phases count as many events each, and one takes up to 64 times as long. Like hardware, the
 * simulation has loaded the next period before an overflow is handled.
 */
static void weights_follow_the_counts_of_phases_under_any_budget(void **state)
{
	for (int i = 0; i < 100; i++) {
		struct pmcount_config config = independent;
		u64 phase = 1000 + spread(24), slower = spread(6) - 1, weights[2] = {}, means[2],
		    lengths[2];

		config.frequency = below(2) ? 4000 : 0;
		config.max_rate = below(2) ? 500 + spread(14) : 0;
		begin(config, false, 20000);
		for (int k = 0; k < 2; k++) {
			means[k] = run.period.mean;
			lengths[k] = pmcount_period_next(&run.period);
		}
		for (int n = 0; n < 40000 || run.count < 200 * phase; n++) {
			u64 rest, slow;

			run.count += lengths[n % 2];
			rest = run.count % (2 * phase);
			slow = run.count / (2 * phase) * phase + (rest > phase ? rest - phase : 0);
			run.now = run.count + slower * slow;
			weights[rest > phase] += means[n % 2];
			overflow(means[n % 2], 0);
			means[n % 2] = run.period.mean;
			lengths[n % 2] = pmcount_period_next(&run.period);
		}
		for (int k = 0; k < 2; k++)
			assert_float_equal((double)weights[k] / (double)run.count, 0.5, 0.015);
	}
}

static void members_together_stay_within_the_budget(void **state)
{
	for (int i = 0; i < NR_SEEDS; i++) {
		struct pmcount_config config = independent;
		u32 members = 1 + below(PMCOUNT_MAX_MEMBERS);
		double rate;

		config.max_rate = spread(14);
		begin(config, false, PMCOUNT_MIN_HW_PERIOD);
		pmcount_budget_init(&run.budget, &config, members, 0);
		sample_at_frequency(1, 100);
		rate = members * sample_at_frequency(1, 4000);
		assert_true(rate <= config.max_rate && rate >= 0.7 * config.max_rate);
		assert_true(run.state.slowed);
	}
}

/* Each interrupt counts @cost events, and takes too long for any budget to notice. */
static void an_event_that_counts_its_own_interrupts_leaves_time_for_others(void **state)
{
	for (int i = 0; i < NR_SEEDS; i++) {
		struct pmcount_config config = { .flags = below(2) ? independent.flags : 0,
						 .kernel_rate = 100000 };
		u64 cost = 1000 + spread(16), useful = 0;

		begin(config, false, PMCOUNT_MIN_HW_PERIOD);
		for (int n = 0; n < 5000; n++) {
			u64 mean = run.period.mean, length = pmcount_period_next(&run.period);

			useful += length > cost ? length - cost : 0;
			run.count += max(length, cost);
			run.now += 20 * max(length, cost);
			overflow(mean, length < cost ? cost - length : 0);
		}
		assert_true(useful > run.count / 4);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stretch_settles_within_a_given_budget_and_returns),
		cmocka_unit_test(stretch_settles_below_the_kernels_limit_and_returns),
		cmocka_unit_test(a_stretched_period_never_overflows),
		cmocka_unit_test(an_enforced_budget_is_exceeded_by_no_more_than_its_burst),
		cmocka_unit_test(a_frequency_is_met_again_after_a_leap_in_the_rate),
		cmocka_unit_test(the_logarithm_is_the_c_librarys),
		cmocka_unit_test(random_periods_have_no_memory),
		cmocka_unit_test(every_event_has_the_same_chance_from_the_first_on),
		cmocka_unit_test(parking_for_unmeasured_tasks_favours_no_part_of_a_turn),
		cmocka_unit_test(weights_follow_the_counts_of_phases_under_any_budget),
		cmocka_unit_test(members_together_stay_within_the_budget),
		cmocka_unit_test(an_event_that_counts_its_own_interrupts_leaves_time_for_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
