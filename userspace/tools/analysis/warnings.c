// SPDX-License-Identifier: GPL-2.0-only
/* Warnings about everything that makes a recording's numbers incomplete or wrong. */
#include "warnings.h"

/* Warn if the samples hold less than this share of the totals. */
#define GOOD_COVERAGE 0.99
/* Nearly every PMU has this many free counters. */
#define SURE_COUNTERS 3

#define warn(analysis, ...) arrput((analysis)->warnings, make_printable(xasprintf(__VA_ARGS__)))

static void warn_of_file(const struct scan *scan)
{
	struct analysis *analysis = scan->analysis;
	const struct perfdata_info *info = analysis->info;

	if (info->damage[0])
		warn(analysis, "the recording is %s; %.3f s of it can be read", info->damage,
		     seconds(analysis->length));
	else if (analysis->by_pmcount && !analysis->totals.final)
		warn(analysis,
		     "the recording is cut short at byte %" PRIu64
		     ", before its final totals; %.3f s of it can be read",
		     info->bytes, seconds(analysis->length));
	if (info->malformed || scan->stray_samples)
		warn(analysis, "%" PRIu64 " records made no sense, and are left out",
		     info->malformed + scan->stray_samples);
	if (!analysis->origin && analysis->total.samples)
		warn(analysis, "the samples have no times, so there are no intervals");
	if (analysis->columns.overflowed)
		warn(analysis, "only the first %d events to be sampled are shown", MAX_COLUMNS);
	if (analysis->threads.overflowed)
		warn(analysis, "threads after the first %u are not told apart", MAX_AGGREGATES);
}

/* A recording does not say whether groups had to take turns on the counters. */
static bool may_be_multiplexed(const struct analysis *analysis)
{
	const struct columns *columns = &analysis->columns;
	size_t count = 0, first_leader = 0;
	bool several_groups = false;

	for (size_t i = 0; i < columns->count; i++) {
		const struct column *column = &columns->items[i];
		size_t leader = analysis->info->events[column->event].leader;

		if (column->attr->type == PERF_TYPE_SOFTWARE ||
		    column->attr->type == PERF_TYPE_TRACEPOINT)
			continue;
		if (!count++)
			first_leader = leader;
		several_groups |= leader != first_leader;
	}
	return several_groups && count > SURE_COUNTERS;
}

static void warn_of_perf(struct analysis *analysis)
{
	warn(analysis,
	     "this is not pmcount's recording: its counts are sums of samples, without what each thread counted after its last one");
	if (may_be_multiplexed(analysis))
		warn(analysis,
		     "if its hardware events did not all fit on the counters, each sum covers only that event's turns, and ratios hold only within braces");
	if (analysis->throttles)
		warn(analysis,
		     "the kernel throttled it %" PRIu64
		     " times, so counts are off by an unknown amount and no ratios are given: 'pmcount record' keeps them exact",
		     analysis->throttles);
}

static void warn_of_counters(struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->columns.count; i++) {
		if (analysis->columns.items[i].evicted) {
			warn(analysis, "%s lost its counter to another user",
			     analysis->columns.items[i].name);
			break;
		}
	}
	for (size_t i = 0; i < analysis->columns.count; i++) {
		const struct column *column = &analysis->columns.items[i];

		if (column->absence >= SHARE_TOLERANCE)
			warn(analysis,
			     "%s counted for only %.1f%% of the time, since some types of core lack it",
			     column->name, 100 * (1 - column->absence));
	}
	for (const struct totals_problem *problem = totals_problems; problem->flag; problem++) {
		if (totals_have(analysis->totals.flags, problem))
			warn(analysis, "%s", problem->effect);
	}
}

static void warn_of_samples(struct analysis *analysis)
{
	double total = (double)analysis->total.counts[0];
	double sampled = (double)analysis->sampled.counts[0];
	bool frozen = analysis->start.throttle == PMCOUNT_THROTTLE_FREEZE && analysis->throttles;

	if (analysis->has_deltas && sampled < GOOD_COVERAGE * total)
		warn(analysis, "intervals and marks hold only %.1f%% of the count%s",
		     100 * sampled / total,
		     frozen ? ", since --throttle freeze leaves out the throttled time" : "");
	else if (frozen && !analysis->totals.final)
		warn(analysis, "under --throttle freeze, counts leave out the throttled time");
	if (analysis->of_cpus && analysis->has_deltas)
		warn(analysis,
		     "CPUs were counted, so a thread gets all that its CPU counted between two samples");
	if (!analysis->of_cpus && (analysis->start.flags & PERFDATA_START_F_NO_THREAD_ENDS))
		warn(analysis,
		     "threads' ends were not recorded, so those that ended have only their samples");
	if (analysis->start.flags & PERFDATA_START_F_WINDOWS)
		warn(analysis,
		     "it was recorded with -D or --control, so its length and threads' time off CPU include any time with the events disabled");
	if (analysis->start.flags & PERFDATA_START_F_NO_SIDEBAND)
		warn(analysis,
		     "threads' births were not recorded, so their time off CPU is too high");
}

static void warn_of_losses(struct analysis *analysis)
{
	bool covered = analysis->by_pmcount && analysis->has_deltas &&
		       analysis->start.throttle == PMCOUNT_THROTTLE_STRETCH;

	if (analysis->total.lost)
		warn(analysis, "%" PRIu64 " samples were lost%s: record with a larger -m",
		     analysis->total.lost,
		     covered ? ", and their counts went to later ones" : ", with their counts");
	if (analysis->lost_records)
		warn(analysis,
		     "%" PRIu64
		     " other records were lost, so threads or their names may be missing",
		     analysis->lost_records);
}

void scan_collect_warnings(const struct scan *scan)
{
	struct analysis *analysis = scan->analysis;
	const struct phases *phases = &analysis->phases;

	warn_of_file(scan);
	if (analysis->by_pmcount) {
		warn_of_counters(analysis);
		warn_of_samples(analysis);
	} else {
		warn_of_perf(analysis);
	}
	warn_of_losses(analysis);
	if (phases->early || phases->late)
		warn(analysis, "of %zu marks, %zu lie before the recording and %zu after it",
		     arrlenu(phases->marks), phases->early, phases->late);
}
