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

/* This takes two of cycles, cycles:u and cycles:k. */
static bool from_counters(const struct analysis *analysis, struct evidence *evidence)
{
	const uint64_t *all = NULL, *user = NULL, *kernel = NULL;

	for (size_t i = 0; i < analysis->columns.count; i++) {
		const struct column *column = &analysis->columns.items[i];

		if (!event_is(column_event(column), "cycles") || column->absence >= SHARE_TOLERANCE)
			continue;
		if (!column->attr->exclude_user && !column->attr->exclude_kernel)
			all = &analysis->total.counts[i];
		else if (!column->attr->exclude_user)
			user = &analysis->total.counts[i];
		else if (!column->attr->exclude_kernel)
			kernel = &analysis->total.counts[i];
	}
	if (!analysis->counted_together || (!user && !kernel) || (!all && (!user || !kernel)))
		return false;
	*evidence = (struct evidence){ .looks = INFINITY, .covered = 1 };
	evidence->user = user ? *user : *all - MIN(*kernel, *all);
	evidence->kernel = kernel ? *kernel : *all - MIN(*user, *all);
	return true;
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
		.covered = analysis->independent ? 1 : sum / (double)analysis->total.counts[0],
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

void analysis_divide_modes(struct analysis *analysis)
{
	struct evidence evidence;
	double share;

	if (!analysis->run_time)
		return;
	if (!from_counters(analysis, &evidence) && !from_samples(analysis, &evidence))
		evidence = from_ticks(analysis);
	if (!evidence.user && !evidence.kernel)
		return;
	share = (double)evidence.kernel / ((double)evidence.user + (double)evidence.kernel);
	analysis->kernel_time = tally_share(analysis->run_time, share);
	analysis->user_time = analysis->run_time - analysis->kernel_time;
	/* Time that the evidence does not cover may have been in either mode. */
	analysis->mode_margin = (double)analysis->run_time *
				(MARGIN_IN_ERRORS * error_of_share(share, evidence.looks) +
				 fmax(1 - evidence.covered, 0));
}
