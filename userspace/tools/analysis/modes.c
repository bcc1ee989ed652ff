// SPDX-License-Identifier: GPL-2.0-only
/* Dividing the time on CPU between user and kernel mode. */
#include "modes.h"

/* A recording does not give the kernel's HZ, so assume the lowest: 100. */
#define LONGEST_TICK 1e7

/* What the division rests on. */
struct evidence {
	uint64_t user, kernel; /* in any one unit */
	double looks;	/* how many times the mode was looked at; infinite if it was counted */
	double covered; /* the share of the time that the two numbers stand for */
};

static bool from_counters(const struct analysis *analysis, struct evidence *evidence)
{
	*evidence = (struct evidence){ .looks = INFINITY, .covered = 1 };
	return analysis_counted_together(analysis) &&
	       columns_divide_cycles(&analysis->columns, analysis->total.counts, &evidence->user,
				     &evidence->kernel);
}

static bool from_samples(const struct analysis *analysis, struct evidence *evidence)
{
	const struct column *first = &analysis->columns.items[0];
	double sum = (double)analysis->user[0] + (double)analysis->kernel[0];

	if (!first->by_mode || !(first->is_clock || event_is(column_event(first), "cycles")) ||
	    sum == 0)
		return false;
	*evidence = (struct evidence){
		.user = analysis->user[0],
		.kernel = analysis->kernel[0],
		/* Samples of unequal weights are worth fewer of equal weight. */
		.looks = sum * sum / analysis->sampled.variances[0],
		.covered = analysis_is_independent(analysis) ?
				   1 :
				   sum / (double)analysis->total.counts[0],
	};
	return true;
}

/* The kernel divides a command's rusage by the mode that each of its ticks found. */
static struct evidence from_ticks(const struct analysis *analysis)
{
	const struct perfdata_totals *totals = &analysis->totals;
	double sum = (double)totals->user_time + (double)totals->system_time;

	return (struct evidence){ totals->user_time, totals->system_time, sum / LONGEST_TICK,
				  sum / (double)analysis->run_time };
}

/*
 * The standard error of a @share of so many @looks. Adding two looks in each mode (Agresti and
 * Coull's method) keeps it from being 0 when a few looks all found the same mode.
 */
static double error_of_share(double share, double looks)
{
	if (isinf(looks))
		return 0;
	share = (share * looks + 2) / (looks + 4);
	return sqrt(share * (1 - share) / (looks + 4));
}

bool analysis_mode_times(const struct analysis *analysis, struct mode_times *times)
{
	struct evidence evidence;
	double share;

	*times = (struct mode_times){ 0 };
	if (!analysis->run_time)
		return false;
	if (!from_counters(analysis, &evidence) && !from_samples(analysis, &evidence))
		evidence = from_ticks(analysis);
	if (!evidence.user && !evidence.kernel)
		return false;
	share = (double)evidence.kernel / ((double)evidence.user + (double)evidence.kernel);
	times->kernel = tally_share(analysis->run_time, share);
	times->user = analysis->run_time - times->kernel;
	/* Time that the evidence does not cover may have been in either mode. */
	times->margin = (double)analysis->run_time *
			(MARGIN_IN_ERRORS * error_of_share(share, evidence.looks) +
			 fmax(1 - evidence.covered, 0));
	return true;
}
