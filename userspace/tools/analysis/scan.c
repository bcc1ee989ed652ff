// SPDX-License-Identifier: GPL-2.0-only
/* Adding a sample's counts to its thread, its CPU, its cgroup and its place in time. */
#include <limits.h>

#include "place.h"
#include "scan.h"

/* Over a shorter time than this, the jitter of timestamps would distort the rate. */
#define LEAST_TIME_FOR_RATE 10000
/* Cgroups beyond this many share one entry, which has the id 0 and no path. */
#define MAX_CGROUPS (1U << 18)

void scan_begin(struct scan *scan, uint64_t origin)
{
	struct analysis *analysis = scan->analysis;

	scan->begun = true;
	analysis->origin = origin;
	if (!scan->marks)
		return;
	phases_init(&analysis->phases, scan->marks, origin,
		    analysis->start.clock == PERFDATA_CLOCK_CHEAP);
	/* Records without a time may have come already. They lie at the start. */
	phases_add(&analysis->phases, &(struct slice){ .tally = analysis->sampled });
}

/*
 * How much of @elapsed it takes to count @tally at the highest rate seen so far.
 *
 * A recording does not say when its threads slept. If a delta were spread over all of @elapsed,
 * part of it would be put in a sleep. Putting it as late as the rate allows errs in one direction
 * only, so the errors at the two ends of a phase cancel to less than a period.
 */
static uint64_t busy_time(struct scan *scan, const struct tally *tally, uint64_t elapsed)
{
	double busy = 0;

	for (size_t i = 0; i < scan->analysis->columns.count; i++) {
		double count = (double)tally->counts[i];

		if (!tally->counts[i])
			continue;
		if (elapsed >= LEAST_TIME_FOR_RATE && count >= scan->rate[i] * (double)elapsed) {
			scan->rate[i] = count / (double)elapsed;
			busy = (double)elapsed;
		} else if (scan->rate[i] > 0) {
			busy = MAX(busy, count / scan->rate[i]);
		}
	}
	return busy < (double)elapsed ? (uint64_t)busy : elapsed;
}

uint64_t scan_add_deltas(struct scan *scan, struct aggregate *aggr, uint32_t cpu, int leader,
			 const struct tally *tally)
{
	uint64_t since = MAX(aggr->sampled_at[leader], aggr->begin);
	uint64_t busy;

	/* A weight is no count since the sample before. It is unbiased only at its own instant. */
	if (scan->analysis->independent) {
		scan_add_slice(scan, scan->now, scan->now, tally);
		return 0;
	}
	busy = busy_time(scan, tally, scan->now - MIN(since, scan->now));
	aggr->sampled_at[leader] = scan->now;
	scan_place(scan, cpu, leader, since, busy, tally);
	return busy;
}

static struct aggregate *get_cgroup(struct aggregates *cgroups, uint64_t id)
{
	bool fits = arrlenu(cgroups->items) < MAX_CGROUPS || aggregates_find(cgroups, id);

	return aggregates_get(cgroups, fits ? id : 0);
}

static void credit(struct aggregate *aggr, const struct tally *tally)
{
	tally_add(&aggr->tally, tally);
	aggr->exact = false; /* until its next note, if it had one at a pause */
}

uint64_t scan_add_sample(struct scan *scan, const struct perfdata_record *record, int leader,
			 struct tally *tally)
{
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct analysis *analysis = scan->analysis;
	bool in_user = mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_GUEST_USER;
	uint64_t *by_mode = in_user ? analysis->user : analysis->kernel;
	struct aggregate *aggr = aggregates_get(&analysis->threads, record->tid);

	for (size_t i = 0; i < analysis->columns.count; i++) {
		by_mode[i] += tally->counts[i];
		analysis->samples[i] += tally->counts[i] != 0;
		tally->variances[i] = (double)tally->counts[i] * (double)tally->counts[i];
	}
	aggr->pid = record->pid;
	if (!record->tid && !aggr->name[0])
		aggregate_set_name(aggr, "(idle)");
	credit(aggr, tally);
	if (record->cgroup)
		credit(get_cgroup(&analysis->cgroups, record->cgroup), tally);
	if (analysis->of_cpus) {
		aggr = aggregates_get(&analysis->cpus, record->cpu);
		credit(aggr, tally);
	}
	idmap_set(&scan->sampled_at, record->cpu, scan->now);
	return scan_add_deltas(scan, aggr, record->cpu, leader, tally);
}

void scan_add_lost(struct scan *scan, const struct perfdata_record *record)
{
	uint64_t since = MIN(idmap_value(&scan->sampled_at, record->cpu), scan->now);

	scan_add_slice(scan, since, scan->now, &(struct tally){ .lost = record->lost });
}

void scan_name_thread(struct scan *scan, const struct perfdata_record *record)
{
	struct aggregates *threads = &scan->analysis->threads;
	struct aggregate *thread, *parent;

	if (record->type == PERF_RECORD_COMM) {
		aggregate_set_name(aggregates_get(threads, record->tid), record->comm);
		return;
	}
	/* A FORK without a time describes a thread that was there already. */
	thread = record->time ? aggregates_add(threads, record->tid) :
				aggregates_get(threads, record->tid);
	thread->begin = scan->now;
	parent = aggregates_find(threads, record->parent_tid);
	if (parent && parent != thread && !thread->name[0])
		aggregate_set_name(thread, parent->name);
}

void scan_name_cgroup(struct scan *scan, const struct perfdata_record *record)
{
	struct cursor body = record->body;
	struct aggregate *cgroup = get_cgroup(&scan->analysis->cgroups, cursor_u64(&body));
	char path[PATH_MAX];

	cursor_text(body, path, sizeof(path));
	if (cgroup->id && !cgroup->path)
		cgroup->path = make_printable(xstrdup(path));
}
