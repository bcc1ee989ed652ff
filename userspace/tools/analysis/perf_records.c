// SPDX-License-Identifier: GPL-2.0-only
/* What each record means in perf's recordings. */
#include "perf_records.h"
#include "place.h"

/* The kernel unthrottles at its next tick, so a longer span is one in which the thread slept. */
#define LONGEST_TICK 10000000
#define THREAD_BITS 22
#define MAX_READINGS (1U << 23)

/* A group's values are cumulative for each counter and, if it is inherited, for each thread. */
static void add_group_deltas(struct scan *scan, const struct perfdata_record *record,
			     struct tally *tally)
{
	const struct perfdata_info *info = scan->analysis->info;
	struct aggregates *threads = &scan->analysis->threads;
	uint64_t thread = 0;

	if (info->events[record->event].attr.inherit) {
		const struct aggregate *aggr = aggregates_get(threads, record->tid);

		thread = aggr - threads->items;
	}
	for (size_t i = 0; i < record->nr_values; i++) {
		struct perfdata_value value = perfdata_record_value(record, i);
		size_t event = value.id ?
				       (size_t)perfdata_event_of(scan->analysis->reader, value.id) :
				       record->event + i;
		uint64_t id = value.id ?: record->id * MAX_COLUMNS + i, before;
		int column;

		if (event >= info->nr_events)
			continue;
		column = columns_of_event(&scan->analysis->columns, (int)event);
		if (column < 0)
			continue;
		if (scan->readings.count > MAX_READINGS)
			die("the recording has more than %u pairs of a counter and a thread",
			    MAX_READINGS);
		before = idmap_set(&scan->readings, id << THREAD_BITS ^ thread, value.value);
		/* A value falls when a new thread has taken an old one's tid, and its FORK was lost. */
		tally->counts[column] += value.value - (before <= value.value ? before : 0);
	}
}

static void handle_perf_sample(struct scan *scan, const struct perfdata_record *record)
{
	int column = columns_of_event(&scan->analysis->columns, record->event);
	struct tally tally = { .samples = 1 };

	scan->stray_samples += record->event < 0;
	if (column < 0)
		return;
	if (record->nr_values)
		add_group_deltas(scan, record, &tally);
	else
		tally.counts[column] = record->period;
	scan_add_sample(scan, record, column, &tally);
}

/* Events are throttled side by side, so adding up all their spans would count time twice. */
static void handle_perf_throttle(struct scan *scan, const struct perfdata_record *record)
{
	bool begins = record->type == PERF_RECORD_THROTTLE;
	uint64_t since;

	if (scan->throttled_event < 0)
		scan->throttled_event = record->event;
	if (record->event != scan->throttled_event)
		return;
	scan->analysis->throttles += begins;
	since = idmap_set(&scan->throttled_since, record->stream_id, begins ? scan->now + 1 : 0);
	if (since-- && !begins && since < scan->now) {
		uint64_t duration = MIN(scan->now - since, LONGEST_TICK);

		scan_add_slice(scan, since, since + duration,
			       &(struct tally){ .throttled = duration });
	}
}

void scan_perf_record(struct scan *scan, const struct perfdata_record *record)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		handle_perf_sample(scan, record);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		handle_perf_throttle(scan, record);
		break;
	case PERF_RECORD_LOST:
		scan_add_lost(scan, record);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		scan->dropped_samples += record->lost;
		break;
	}
}

void scan_perf_end(struct scan *scan)
{
	struct analysis *analysis = scan->analysis;
	const struct columns *columns = &analysis->columns;

	analysis->accuracy = ACCURACY_SAMPLED;
	analysis->complete = !analysis->info->damage[0];
	analysis->has_deltas = columns->items[0].attr->sample_type & PERF_SAMPLE_READ;
	analysis->counted_together = !analysis->throttles;
	analysis->clock = analysis->info->clock == CLOCK_MONOTONIC_RAW ? "raw" : NULL;
	/* From 6.1, perf ends with LOST_SAMPLES records that repeat the LOST ones. */
	analysis->total.lost = MAX(analysis->total.lost, scan->dropped_samples);
	/* A clock gives the time on CPU, unless it also ran in the idle thread. */
	for (size_t i = 0; i < columns->count && !analysis->throttles; i++) {
		const struct column *column = &columns->items[i];

		if (column->is_clock && column->by_mode && !aggregates_find(&analysis->threads, 0))
			analysis->run_time = analysis->total.counts[i];
	}
}
