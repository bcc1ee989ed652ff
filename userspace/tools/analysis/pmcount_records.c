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
	scan_place(scan, cpu, MAX_COLUMNS, since, busy, &(struct tally){ .throttled = busy });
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
	if (scan->analysis->independent) {
		add_independent(scan, record, column);
		return;
	}
	scan->group.counts[column] = record->period;
	scan->group.samples = 1;
	scan->member = *record;
	if ((size_t)column + 1 == columns->count)
		add_group(scan);
}

static void handle_start(struct scan *scan, const struct perfdata_start *start)
{
	if (scan->begun)
		return;
	scan->analysis->start = *start;
	scan->analysis->of_cpus = start->target == PERFDATA_TARGET_CPUS;
	scan->analysis->independent = start->flags & PERFDATA_START_F_INDEPENDENT;
	scan_begin(scan, start->note.time);
}

static void handle_span(struct scan *scan, const struct perfdata_span *span)
{
	uint64_t placed = idmap_set(&scan->throttled_so_far, span->cpu, 0);
	uint64_t since = span->begin - MIN(span->begin, scan->analysis->origin);
	uint64_t rest = span->duration - MIN(span->duration, placed);

	idmap_set(&scan->throttled_since, span->cpu, 0);
	scan_place(scan, span->cpu, MAX_COLUMNS, since, rest, &(struct tally){ .throttled = rest });
}

static void handle_thread(struct scan *scan, const struct perfdata_thread *note,
			  const struct perfdata_thread_value *values)
{
	struct analysis *analysis = scan->analysis;
	struct tally rest = { 0 };
	struct aggregate *aggr;

	aggregates_join_after_exec(&analysis->threads, note->tid, note->pid);
	aggr = analysis->of_cpus ? aggregates_get(&analysis->cpus, note->cpu) :
				   aggregates_get(&analysis->threads, note->tid);
	for (size_t i = 0; i < analysis->columns.count; i++) {
		aggr->tally.counts[i] = values[i].count;
		rest.counts[i] = values[i].delta;
	}
	aggregate_set_name(aggr, note->comm);
	aggr->pid = note->pid;
	aggr->exact = true;
	aggr->partial = note->flags & (PMCOUNT_RECORD_F_INVALID | PMCOUNT_RECORD_F_DETACHED);
	aggr->ended = note->ended;
	aggr->end = scan->now;
	aggr->run_time = note->run_time;
	aggr->wait_time = note->wait_time;
	aggr->sleep_time = note->sleep_time;
	scan_add_deltas(scan, aggr, note->cpu, 0, &rest);
}

static void handle_totals(struct scan *scan, const struct perfdata_totals *totals,
			  const struct perfdata_total *values)
{
	struct analysis *analysis = scan->analysis;

	analysis->totals = *totals;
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
	union {
		struct perfdata_note note;
		struct perfdata_start start;
		struct perfdata_clocks clocks;
		struct perfdata_span span;
		struct perfdata_thread thread;
		struct perfdata_totals totals;
	} any;
	union {
		struct perfdata_thread_value thread[MAX_COLUMNS];
		struct perfdata_total totals[MAX_COLUMNS];
	} values;

	if (!note_read(record, &any.note, sizeof(any)) ||
	    !note_read_values(record, &values, scan->analysis->columns.count))
		return;
	switch (note_kind(record)) {
	case PERFDATA_NOTE_START:
		handle_start(scan, &any.start);
		break;
	case PERFDATA_NOTE_CLOCKS:
		phases_pair(&scan->analysis->phases,
			    &(struct pmcount_clocks){ any.clocks.raw, any.clocks.cheap });
		break;
	case PERFDATA_NOTE_SPAN:
		handle_span(scan, &any.span);
		break;
	case PERFDATA_NOTE_THREAD:
		handle_thread(scan, &any.thread, values.thread);
		break;
	case PERFDATA_NOTE_TOTALS:
		handle_totals(scan, &any.totals, values.totals);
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
	static const char *const clocks[] = { "raw", "cheap", "both", "mono" };
	static const char *const policies[] = { "stretch", "freeze" };
	const uint64_t too_low = PMCOUNT_TOTALS_F_INVALID | PMCOUNT_TOTALS_F_PARTIAL;
	struct analysis *analysis = scan->analysis;
	const struct perfdata_totals *totals = &analysis->totals;
	const struct perfdata_start *start = &analysis->start;

	analysis->complete = !analysis->info->damage[0] && totals->final;
	analysis->has_deltas = !analysis->independent;
	analysis->counted_together = !(totals->flags & PMCOUNT_TOTALS_F_INVALID);
	analysis->clock = start->clock < ARRAY_SIZE(clocks) ? clocks[start->clock] : NULL;
	analysis->policy = start->throttle < ARRAY_SIZE(policies) ? policies[start->throttle] :
								    NULL;
	analysis->accuracy = totals->final && !(totals->flags & too_low) ? ACCURACY_EXACT :
									   ACCURACY_PARTIAL;
	/* Without the final totals, take whichever got further: the last ones or the samples. */
	if (totals->final || scan->counted[0] > analysis->sampled.counts[0]) {
		memcpy(analysis->total.counts, scan->counted, sizeof(scan->counted));
		analysis->total.throttled = totals->time_throttled;
	}
	analysis->total.lost = MAX(analysis->total.lost, totals->lost_samples);
	analysis->throttles = MAX(analysis->throttles, totals->throttles);
	analysis->lost_records = MAX(analysis->lost_records, totals->lost_sideband) +
				 totals->lost_records;
	if (!totals->final || analysis->of_cpus)
		return;
	analysis->run_time = totals->time_enabled;
	if (!totals->lost_records && !(start->flags & PERFDATA_START_F_NO_THREAD_ENDS))
		aggregates_join_leaders_without_counts(&analysis->threads);
}
