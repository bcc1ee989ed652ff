// SPDX-License-Identifier: GPL-2.0-only
/* What each record means in pmcount's recordings; see pmcount-data(5). */
#include "place.h"
#include "pmcount_records.h"

/*
 * A throttled span includes time in which its targets sleep. So throttled time is placed before
 * each sample, where they were running. handle_span() places the rest when the span ends.
 */
static void place_throttled(struct scan *scan, uint32_t cpu, uint64_t busy)
{
	uint64_t since = idmap_value(&scan->throttled_since, cpu);

	if (!since-- || since >= scan->now)
		return;
	busy = MIN(busy, scan->now - since);
	scan_add_throttled(scan, cpu, since, busy);
	idmap_set(&scan->throttled_so_far, cpu, idmap_value(&scan->throttled_so_far, cpu) + busy);
}

static void add_group(struct scan *scan)
{
	place_throttled(scan, scan->member.cpu,
			scan_add_sample(scan, &scan->member, 0, &scan->group));
	scan->group = (struct tally){ 0 };
}

/*
 * Members that counted nothing have no record, so only the next record shows that a group is
 * complete. One that ends the file may have been cut, and is left out.
 */
void scan_pmcount_before(struct scan *scan, const struct perfdata_record *next)
{
	const struct perfdata_record *last = &scan->member;

	if (scan->group.samples &&
	    (next->type != PERF_RECORD_SAMPLE || next->event <= last->event ||
	     next->time != last->time || next->cpu != last->cpu))
		add_group(scan);
}

/* While the group is throttled, a sample stands for at most the budget's time between two. */
static void add_independent(struct scan *scan, const struct perfdata_record *record, int column)
{
	struct analysis *analysis = scan->analysis;
	uint64_t budget = analysis->totals.max_rate ?: analysis->start.max_rate;
	uint64_t previous = MIN(idmap_value(&scan->sampled_at, record->cpu), scan->now);
	struct tally tally = { .samples = 1 };

	tally.counts[column] = record->period;
	scan_add_sample(scan, record, column, &tally);
	if (budget)
		place_throttled(scan, record->cpu,
				MIN(scan->now - previous, NSEC_PER_SEC / budget));
}

static void handle_sample(struct scan *scan, const struct perfdata_record *record)
{
	struct columns *columns = &scan->analysis->columns;
	int column = columns_of_event(columns, record->event);

	if (column < 0) {
		scan->stray_samples++;
		return;
	}
	if (analysis_is_independent(scan->analysis)) {
		add_independent(scan, record, column);
		return;
	}
	scan->group.counts[column] = record->period;
	scan->group.samples = 1;
	scan->member = *record;
	if ((size_t)column + 1 == columns->count)
		add_group(scan);
}

static void handle_start(struct scan *scan, const struct perfdata_record *record)
{
	struct perfdata_start start;

	if (scan->begun || !note_read(record, &start.note, sizeof(start)))
		return;
	scan->analysis->start = start;
	scan_begin(scan, start.note.time);
}

static void handle_clocks(struct scan *scan, const struct perfdata_record *record)
{
	struct perfdata_clocks note;

	if (note_read(record, &note.note, sizeof(note)))
		phases_pair(&scan->analysis->phases,
			    &(struct pmcount_clocks){ note.raw, note.cheap });
}

static void handle_span(struct scan *scan, const struct perfdata_record *record)
{
	struct perfdata_span span;
	uint64_t placed, rest;

	if (!note_read(record, &span.note, sizeof(span)))
		return;
	idmap_set(&scan->throttled_since, span.cpu, 0);
	placed = idmap_set(&scan->throttled_so_far, span.cpu, 0);
	rest = span.duration - MIN(span.duration, placed);
	scan_add_throttled(scan, span.cpu, span.begin - MIN(span.begin, scan->analysis->origin),
			   rest);
}

static void handle_thread(struct scan *scan, const struct perfdata_record *record)
{
	struct analysis *analysis = scan->analysis;
	struct tally rest = { 0 };
	struct perfdata_thread note;
	struct perfdata_thread_value values[MAX_COLUMNS];
	struct aggregate *aggr;

	if (!note_read(record, &note.note, sizeof(note)) ||
	    !note_read_values(record, values, analysis->columns.count))
		return;
	aggregates_join_after_exec(&analysis->threads, note.tid, note.pid);
	aggr = analysis_is_of_cpus(analysis) ? aggregates_get(&analysis->cpus, note.cpu) :
					       aggregates_get(&analysis->threads, note.tid);
	for (size_t i = 0; i < analysis->columns.count; i++) {
		aggr->counts[i] = values[i].count;
		rest.counts[i] = values[i].delta;
	}
	aggregate_set_name(aggr, note.comm);
	aggr->pid = note.pid;
	aggr->exact = true;
	aggr->partial = note.flags & (PMCOUNT_RECORD_F_INVALID | PMCOUNT_RECORD_F_DETACHED);
	aggr->ended = note.ended;
	aggr->end = scan->now;
	aggr->run_time = note.run_time;
	aggr->wait_time = note.wait_time;
	aggr->sleep_time = note.sleep_time;
	scan_add_deltas(scan, aggr, note.cpu, 0, &rest);
}

static void handle_totals(struct scan *scan, const struct perfdata_record *record)
{
	struct analysis *analysis = scan->analysis;
	struct perfdata_totals totals;
	struct perfdata_total values[MAX_COLUMNS];

	if (!note_read(record, &totals.note, sizeof(totals)) ||
	    !note_read_values(record, values, analysis->columns.count))
		return;
	analysis->totals = totals;
	for (size_t i = 0; i < analysis->columns.count; i++) {
		struct column *column = &analysis->columns.items[i];
		uint64_t enabled = values[i].time_enabled, running = values[i].time_running;

		scan->counted[i] = values[i].value;
		column->evicted = values[i].flags & PMCOUNT_COUNT_F_EVICTED;
		column->absence = running < enabled && !column->evicted ?
					  1 - (double)running / (double)enabled :
					  0;
	}
}

static void handle_note(struct scan *scan, const struct perfdata_record *record)
{
	switch (note_kind(record)) {
	case PERFDATA_NOTE_START:
		handle_start(scan, record);
		break;
	case PERFDATA_NOTE_CLOCKS:
		handle_clocks(scan, record);
		break;
	case PERFDATA_NOTE_SPAN:
		handle_span(scan, record);
		break;
	case PERFDATA_NOTE_THREAD:
		handle_thread(scan, record);
		break;
	case PERFDATA_NOTE_TOTALS:
		handle_totals(scan, record);
		break;
	}
}

void scan_pmcount_record(struct scan *scan, const struct perfdata_record *record)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		handle_sample(scan, record);
		break;
	case PERF_RECORD_THROTTLE:
		scan->analysis->throttles++;
		idmap_set(&scan->throttled_since, record->cpu, scan->now + 1);
		idmap_set(&scan->throttled_so_far, record->cpu, 0);
		break;
	case PERF_RECORD_LOST:
		if (record->id)
			scan_add_lost(scan, record);
		else
			scan->analysis->lost_records += record->lost;
		break;
	case PERFDATA_RECORD_EVENT_UPDATE:
		handle_note(scan, record);
		break;
	}
}

void scan_pmcount_end(struct scan *scan)
{
	const uint64_t too_low = PMCOUNT_TOTALS_F_INVALID | PMCOUNT_TOTALS_F_PARTIAL;
	struct analysis *analysis = scan->analysis;
	const struct perfdata_totals *totals = &analysis->totals;

	analysis->accuracy = totals->final && !(totals->flags & too_low) ? ACCURACY_EXACT :
									   ACCURACY_PARTIAL;
	analysis->total = analysis->sampled;
	/* Without the final totals, take whichever got further: the last ones or the samples. */
	if (totals->final || scan->counted[0] > analysis->sampled.counts[0]) {
		memcpy(analysis->total.counts, scan->counted, sizeof(scan->counted));
		analysis->total.throttled = totals->time_throttled;
	}
	analysis->total.lost = MAX(analysis->total.lost, totals->lost_samples);
	analysis->throttles = MAX(analysis->throttles, totals->throttles);
	analysis->lost_records = MAX(analysis->lost_records, totals->lost_sideband) +
				 totals->lost_records;
	if (!totals->final || analysis_is_of_cpus(analysis))
		return;
	analysis->run_time = totals->time_enabled;
	if (!totals->lost_records && !(analysis->start.flags & PERFDATA_START_F_NO_THREAD_ENDS))
		aggregates_join_leaders_without_counts(&analysis->threads);
}
