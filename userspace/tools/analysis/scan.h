/* SPDX-License-Identifier: GPL-2.0-only */
/* The pass over the records that fills in an analysis. */
#ifndef PMCOUNT_ANALYSIS_SCAN_H
#define PMCOUNT_ANALYSIS_SCAN_H

#include "analysis.h"

/* Shares of the time that are closer than this are the same. */
#define SHARE_TOLERANCE 0.01
/* Threads beyond this many share one entry. */
#define MAX_AGGREGATES (1U << 21)

struct scan {
	struct analysis *analysis;
	struct perfdata_reader *reader;
	const struct analysis_options *options;
	bool begun;		      /* the origin is known */
	uint64_t now;		      /* the present record's time */
	struct timeline chosen;	      /* intervals of the width in @options, if it has one */
	double rate[MAX_COLUMNS];     /* the most that each column has counted in a nanosecond */
	struct idmap throttled_since; /* by CPU, or for perf by event: the time, plus 1 */
	struct idmap sampled_at;      /* by CPU */
	struct lane *lanes;	      /* the time that each CPU still has free */
	struct idmap lanes_by_key;
	struct idmap cgroups;	/* from their ids to their indexes */
	uint64_t stray_samples; /* those that belong to no event */

	/* For pmcount's recordings. */
	struct tally group;	       /* the members' samples of one overflow, so far */
	struct perfdata_record member; /* the latest of those */
	uint64_t counted[MAX_COLUMNS]; /* by the latest TOTALS note */
	struct idmap throttled_so_far; /* by CPU: how much of its present span samples covered */

	/* For perf's. */
	struct idmap readings;	  /* the cumulative values of groups' members */
	int throttled_event;	  /* the one whose throttles stand for all, or -1 */
	uint64_t dropped_samples; /* by LOST_SAMPLES records */
};

void scan_begin(struct scan *scan, uint64_t origin);
/* Add what @aggr counted since the column @leader last sampled it. Returns the time that took. */
uint64_t scan_add_deltas(struct scan *scan, struct aggregate *aggr, uint32_t cpu, int leader,
			 const struct tally *tally);
/* The same for a sample, which also adds to its thread and its mode. */
uint64_t scan_add_sample(struct scan *scan, const struct perfdata_record *record, int leader,
			 const struct tally *tally);
/* A LOST record, which covers the time since its CPU's last sample. */
void scan_add_lost(struct scan *scan, const struct perfdata_record *record);
/* @cpu was throttled for @duration, at some time from @since until now. */
void scan_add_throttled(struct scan *scan, uint32_t cpu, uint64_t since, uint64_t duration);
/* Put @slice on the timelines and between the marks. */
void scan_add_slice(struct scan *scan, const struct slice *slice);
/*
 * The same for a @tally that took @busy on @cpu, at some time from @since until now. It is kept from
 * overlapping others of the same @use: a sampling event's column, or MAX_COLUMNS for throttling.
 */
void scan_place(struct scan *scan, uint32_t cpu, int use, uint64_t since, uint64_t busy,
		const struct tally *tally);
void scan_free_lanes(struct scan *scan);
/* COMM and FORK. */
void scan_name_thread(struct scan *scan, const struct perfdata_record *record);
/* Before @next is handled: unless it is another member's sample, the group's sample is complete. */
void scan_pmcount_before(struct scan *scan, const struct perfdata_record *next);
/* CGROUP, and samples that name one. */
void scan_name_cgroup(struct scan *scan, const struct perfdata_record *record);
void scan_add_to_cgroup(struct scan *scan, uint64_t id, const struct tally *tally);
void scan_finish_cgroups(struct scan *scan);
/* Any other record, and the end, of pmcount's recordings and of perf's. */
void scan_pmcount_record(struct scan *scan, const struct perfdata_record *record);
void scan_pmcount_end(struct scan *scan);
void scan_perf_record(struct scan *scan, const struct perfdata_record *record);
void scan_perf_end(struct scan *scan);
void scan_collect_warnings(const struct scan *scan);

void columns_init(struct columns *columns, const struct perfdata_info *info);
/* The column of @event, which gets one if there is room; otherwise -1. */
int columns_of_event(struct columns *columns, int event);
/* Fill in names and attrs, once @info is final. */
void columns_finish(struct columns *columns, const struct perfdata_info *info);
void columns_find_ratios(struct columns *columns);
/* Cycles in each mode. False unless two of cycles, cycles:u and cycles:k are columns. */
bool columns_divide_cycles(const struct columns *columns, const uint64_t counts[MAX_COLUMNS],
			   uint64_t *user, uint64_t *kernel);

/* The latest thread or CPU with @id, or NULL. */
struct aggregate *aggregates_find(const struct aggregates *list, uint32_t id);
/* The one with @id that has not ended. It is added if need be, which may move the others. */
struct aggregate *aggregates_get(struct aggregates *list, uint32_t id);
/* Drop those that were never counted. None can be found by id afterwards. */
void aggregates_finish(struct aggregates *list);
void aggregate_set_name(struct aggregate *aggr, const char *name);

/* A @width of 0 adapts, in constant memory. */
void timeline_init(struct timeline *timeline, uint64_t width);
void timeline_add(struct timeline *timeline, const struct slice *slice);

void phases_init(struct phases *phases, const struct mark *marks, uint64_t origin, bool cheap);
void phases_pair(struct phases *phases, const struct pmcount_clocks *pair);
void phases_add(struct phases *phases, const struct slice *slice);
void phases_finish(struct phases *phases, uint64_t length);

#endif
