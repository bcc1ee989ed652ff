// SPDX-License-Identifier: GPL-2.0-only
/* Summing up a recording, and the questions that reports ask of the result. */
#include "analysis.h"
#include "perf_records.h"
#include "place.h"
#include "pmcount_records.h"
#include "warnings.h"

#define DEFAULT_INTERVALS 20

static void handle_record(struct scan *scan, const struct perfdata_record *record)
{
	struct analysis *analysis = scan->analysis;

	if (analysis->by_pmcount)
		scan_pmcount_before(scan, record);
	/* Some recorders stamp the mappings that existed already with a time long past. */
	if (!scan->begun && record->time && record->type != PERF_RECORD_MMAP &&
	    record->type != PERF_RECORD_MMAP2)
		scan_begin(scan, record->time);
	/* The cap leaves room to round a time up. */
	if (scan->begun)
		scan->now = MIN(record->time - MIN(record->time, analysis->origin),
				(uint64_t)INT64_MAX);
	analysis->length = MAX(analysis->length, scan->now);
	if (record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK)
		scan_name_thread(scan, record);
	else if (record->type == PERF_RECORD_CGROUP)
		scan_name_cgroup(scan, record);
	else if (analysis->by_pmcount)
		scan_pmcount_record(scan, record);
	else
		scan_perf_record(scan, record);
}

static bool counted_together(const struct analysis *analysis)
{
	if (analysis->by_pmcount)
		return !(analysis->totals.flags & PMCOUNT_TOTALS_F_INVALID);
	return !analysis->throttles;
}

static int by_id(const void *left, const void *right)
{
	const struct aggregate *a = left, *b = right;

	return COMPARE(a->id, b->id);
}

static void finish(struct scan *scan)
{
	struct analysis *analysis = scan->analysis;

	if (!scan->begun)
		scan_begin(scan, 0);
	columns_finish(&analysis->columns, analysis->info);
	if (analysis->by_pmcount)
		scan_pmcount_end(scan);
	else
		scan_perf_end(scan);
	if (counted_together(analysis))
		columns_find_ratios(&analysis->columns);
	aggregates_finish(&analysis->threads);
	aggregates_finish(&analysis->cpus);
	scan_finish_cgroups(scan);
	array_sort(analysis->cpus.items, by_id);
	analysis->intervals = timeline_slices(scan->chosen.fixed ? &scan->chosen :
								   &analysis->timeline,
					      analysis->length, DEFAULT_INTERVALS);
	if (analysis->phases.count)
		phases_finish(&analysis->phases, analysis->length);
	scan_collect_warnings(scan);
}

struct analysis *analysis_run(struct perfdata_reader *reader, const char *name,
			      const struct analysis_options *options)
{
	struct analysis *analysis = xcalloc(1, sizeof(*analysis));
	struct scan scan = { analysis, reader, options, .throttled_event = -1 };
	const struct perfdata_record *record;

	analysis->name = make_printable(xstrdup(strcmp(name, "-") ? name : "standard input"));
	analysis->info = perfdata_info(reader);
	analysis->summary = perfdata_summary(reader);
	analysis->by_pmcount = analysis->info->format_version;
	columns_init(&analysis->columns, analysis->info);
	timeline_init(&analysis->timeline, 0);
	if (options->interval)
		timeline_init(&scan.chosen, options->interval);
	while ((record = perfdata_next(reader)))
		handle_record(&scan, record);
	finish(&scan);
	free(scan.chosen.buckets);
	scan_free_lanes(&scan);
	idmap_free(&scan.readings);
	idmap_free(&scan.throttled_since);
	idmap_free(&scan.throttled_so_far);
	idmap_free(&scan.sampled_at);
	return analysis;
}

void analysis_free(struct analysis *analysis)
{
	array_for_each(warning, analysis->warnings)
		free(*warning);
	arrfree(analysis->warnings);
	free(analysis->phases.slices);
	arrfree(analysis->intervals);
	free(analysis->timeline.buckets);
	array_for_each(cgroup, analysis->cgroups)
		free(cgroup->path);
	arrfree(analysis->cgroups);
	arrfree(analysis->cpus.items);
	arrfree(analysis->threads.items);
	free(analysis->name);
	free(analysis);
}

static bool on_raw_clock(const struct perfdata_info *info)
{
	const struct perf_event_attr *attr = &info->events[0].attr;

	return attr->use_clockid && attr->clockid == CLOCK_MONOTONIC_RAW;
}

bool analysis_takes_marks(const struct perfdata_info *info)
{
	return (info->format_version && !info->events[0].attr.use_clockid) ||
	       (on_raw_clock(info) && info->events[0].attr.sample_type & PERF_SAMPLE_TIME);
}

bool analysis_is_complete(const struct analysis *analysis)
{
	return !analysis->summary->damage[0] && (!analysis->by_pmcount || analysis->totals.final);
}

bool analysis_is_of_cpus(const struct analysis *analysis)
{
	return analysis->start.target == PERFDATA_TARGET_CPUS;
}

const char *analysis_accuracy(const struct analysis *analysis)
{
	static const char *const names[] = { "exact", "partial", "sampled" };

	return names[analysis->accuracy];
}

const char *analysis_clock(const struct analysis *analysis)
{
	static const char *const names[] = { "raw", "cheap", "both", "mono" };

	if (!analysis->by_pmcount)
		return on_raw_clock(analysis->info) ? "raw" : NULL;
	return analysis->start.clock < ARRAY_SIZE(names) ? names[analysis->start.clock] : NULL;
}

const char *analysis_policy(const struct analysis *analysis)
{
	static const char *const names[] = { "stretch", "freeze" };

	if (!analysis->by_pmcount || analysis->start.throttle >= ARRAY_SIZE(names))
		return NULL;
	return names[analysis->start.throttle];
}

/* Two numbers in the proportion of user to kernel time, from the best source there is. */
static void weigh_modes(const struct analysis *analysis, uint64_t *user, uint64_t *kernel)
{
	const struct column *trigger = &analysis->columns.items[0];

	if (counted_together(analysis) &&
	    columns_divide_cycles(&analysis->columns, analysis->total.counts, user, kernel))
		return;
	*user = analysis->user[0];
	*kernel = analysis->kernel[0];
	if (trigger->by_mode && (trigger->is_clock || event_is(column_event(trigger), "cycles")) &&
	    (*user || *kernel))
		return;
	*user = analysis->totals.user_time;
	*kernel = analysis->totals.system_time;
}

bool analysis_mode_times(const struct analysis *analysis, uint64_t *user, uint64_t *kernel)
{
	uint64_t in_user, in_kernel;

	weigh_modes(analysis, &in_user, &in_kernel);
	if (!analysis->run_time || (!in_user && !in_kernel))
		return false;
	*kernel = tally_share(analysis->run_time,
			      (double)in_kernel / ((double)in_user + (double)in_kernel));
	*user = analysis->run_time - *kernel;
	return true;
}

void analysis_print_warnings(const struct analysis *analysis)
{
	fflush(stdout);
	for (size_t i = 0; i < arrlenu(analysis->warnings); i++)
		notice("%s: %s", analysis->name, analysis->warnings[i]);
}
