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

bool analysis_counted_together(const struct analysis *analysis)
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
	columns_finish(&analysis->columns, analysis->info,
		       analysis->by_pmcount && !analysis_is_independent(analysis));
	if (analysis->by_pmcount)
		scan_pmcount_end(scan);
	else
		scan_perf_end(scan);
	if (analysis_counted_together(analysis))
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

/* The clock of the samples' times, or -1 if that is the kernel's own. */
static clockid_t clock_of(const struct perfdata_info *info)
{
	const struct perf_event_attr *attr = &info->events[0].attr;

	return attr->use_clockid && (attr->sample_type & PERF_SAMPLE_TIME) ? attr->clockid : -1;
}

const char *analysis_marks_clock(const struct perfdata_info *info)
{
	switch (clock_of(info)) {
	case CLOCK_MONOTONIC_RAW:
		return "CLOCK_MONOTONIC_RAW";
	case CLOCK_MONOTONIC:
		return "CLOCK_MONOTONIC";
	}
	/* pmcount's notes relate the cheap clock to the raw one. */
	return info->format_version ? "CLOCK_MONOTONIC_RAW" : NULL;
}

bool analysis_is_complete(const struct analysis *analysis)
{
	return !analysis->info->damage[0] && (!analysis->by_pmcount || analysis->totals.final);
}

bool analysis_is_of_cpus(const struct analysis *analysis)
{
	return analysis->start.target == PERFDATA_TARGET_CPUS;
}

bool analysis_is_independent(const struct analysis *analysis)
{
	return analysis->start.flags & PERFDATA_START_F_INDEPENDENT;
}

bool analysis_has_deltas(const struct analysis *analysis)
{
	if (analysis->by_pmcount)
		return !analysis_is_independent(analysis);
	return analysis->columns.items[0].attr->sample_type & PERF_SAMPLE_READ;
}

/* Such a count has that share of the variance of all the samples. */
double analysis_error(const struct analysis *analysis, size_t column, uint64_t count)
{
	double all = (double)MAX(analysis->sampled.counts[column], 1);

	return sqrt(analysis->sampled.variances[column] * (double)count / all);
}

/* All of a thread's samples together miss only its last period, wherever each of them fell. */
double analysis_total_error(const struct analysis *analysis, size_t column)
{
	uint64_t total = analysis->total.counts[column];
	double period = analysis->sampled.variances[column] / (double)MAX(total, 1);

	if (analysis->accuracy == ACCURACY_EXACT)
		return 0;
	return fmin(analysis_error(analysis, column, total),
		    period * (double)arrlenu(analysis->threads.items));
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
		return clock_of(analysis->info) == CLOCK_MONOTONIC_RAW ? "raw" : NULL;
	return analysis->start.clock < ARRAY_SIZE(names) ? names[analysis->start.clock] : NULL;
}

const char *analysis_policy(const struct analysis *analysis)
{
	static const char *const names[] = { "stretch", "freeze" };

	if (!analysis->by_pmcount || analysis->start.throttle >= ARRAY_SIZE(names))
		return NULL;
	return names[analysis->start.throttle];
}

void analysis_print_warnings(const struct analysis *analysis)
{
	fflush(stdout);
	for (size_t i = 0; i < arrlenu(analysis->warnings); i++)
		notice("%s: %s", analysis->name, analysis->warnings[i]);
}
