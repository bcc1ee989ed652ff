// SPDX-License-Identifier: GPL-2.0-only
/* Summing up a recording. */
#include "analysis.h"
#include "modes.h"
#include "perf_records.h"
#include "pmcount_records.h"
#include "warnings.h"

#define DEFAULT_INTERVALS 20

const char *const accuracy_names[] = { "exact", "partial", "sampled" };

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

static int by_id(const void *left, const void *right)
{
	const struct aggregate *a = left, *b = right;

	return COMPARE(a->id, b->id);
}

static int by_first_count(const void *left, const void *right)
{
	const struct aggregate *a = left, *b = right;

	return COMPARE(b->tally.counts[0], a->tally.counts[0]) ?: by_id(a, b);
}

static int by_size(const void *left, const void *right)
{
	const struct type_size *a = left, *b = right;

	return COMPARE(b->bytes, a->bytes) ?: strcmp(a->name, b->name);
}

static void list_sizes(struct analysis *analysis)
{
	const struct perfdata_info *info = analysis->info;
	uint64_t rest = info->bytes - MIN(info->bytes, info->record_bytes);

	arrput(analysis->sizes, ((struct type_size){ "header", 0, rest }));
	for (size_t type = 0; type < ARRAY_SIZE(info->types); type++) {
		if (info->types[type].records)
			arrput(analysis->sizes, info->types[type]);
	}
	array_sort(analysis->sizes, by_size);
}

static void finish(struct scan *scan)
{
	struct analysis *analysis = scan->analysis;

	if (!scan->begun)
		scan_begin(scan, 0);
	columns_finish(&analysis->columns, analysis->info,
		       analysis->by_pmcount && !analysis->independent);
	analysis->total = analysis->sampled;
	if (analysis->by_pmcount)
		scan_pmcount_end(scan);
	else
		scan_perf_end(scan);
	if (analysis->counted_together)
		columns_find_ratios(&analysis->columns);
	analysis_divide_modes(analysis);
	aggregates_finish(&analysis->threads);
	aggregates_finish(&analysis->cpus);
	aggregates_finish(&analysis->cgroups);
	array_sort(analysis->cpus.items, by_id);
	array_sort(analysis->cgroups.items, by_first_count);
	analysis->intervals = timeline_slices(scan->chosen.fixed ? &scan->chosen :
								   &analysis->timeline,
					      analysis->length, DEFAULT_INTERVALS);
	if (scan->marks)
		phases_finish(&analysis->phases, analysis->length);
	list_sizes(analysis);
	scan_collect_warnings(scan);
}

struct analysis *analysis_run(struct perfdata_reader *reader, const char *name,
			      const struct mark *marks, uint64_t interval)
{
	struct analysis *analysis = xcalloc(1, sizeof(*analysis));
	struct scan scan = { analysis, marks, .chosen = { .width = interval, .fixed = interval },
			     .throttled_event = -1 };
	const struct perfdata_record *record;

	analysis->name = make_printable(xstrdup(strcmp(name, "-") ? name : "standard input"));
	analysis->reader = reader;
	analysis->info = perfdata_info(reader);
	analysis->by_pmcount = analysis->info->format_version;
	columns_init(&analysis->columns, analysis->info);
	analysis->timeline.width = TIMELINE_FIRST_WIDTH;
	while ((record = perfdata_next(reader)))
		handle_record(&scan, record);
	finish(&scan);
	arrfree(scan.chosen.buckets);
	arrfree(scan.lanes);
	idmap_free(&scan.lanes_by_key);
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
	arrfree(analysis->sizes);
	arrfree(analysis->columns.ratios);
	arrfree(analysis->phases.slices);
	arrfree(analysis->intervals);
	arrfree(analysis->timeline.buckets);
	array_for_each(cgroup, analysis->cgroups.items)
		free(cgroup->path);
	arrfree(analysis->cgroups.items);
	arrfree(analysis->cpus.items);
	arrfree(analysis->threads.items);
	perfdata_close(analysis->reader);
	free(analysis->name);
	free(analysis);
}

const char *analysis_marks_clock(const struct perfdata_info *info)
{
	if (info->clock == CLOCK_MONOTONIC)
		return "CLOCK_MONOTONIC";
	/* pmcount's notes relate the cheap clock to the raw one. */
	return info->clock == CLOCK_MONOTONIC_RAW || info->format_version ? "CLOCK_MONOTONIC_RAW" :
									    NULL;
}

void analysis_print_warnings(const struct analysis *analysis)
{
	fflush(stdout);
	array_for_each(warning, analysis->warnings)
		notice("%s: %s", analysis->name, *warning);
}
