/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of the pass over the records, and adding a sample's counts to the analysis. */
#ifndef PMCOUNT_ANALYSIS_SCAN_H
#define PMCOUNT_ANALYSIS_SCAN_H

#include "analysis.h"

struct scan {
	struct analysis *analysis;
	const struct mark *marks;     /* or NULL */
	bool begun;		      /* the origin is known */
	uint64_t now;		      /* the present record's time */
	struct timeline chosen;	      /* intervals of the width that was asked for, if one was */
	double rate[MAX_COLUMNS];     /* the most that each column has counted in a nanosecond */
	struct idmap throttled_since; /* by CPU, or for perf by event: the time, plus 1 */
	struct idmap sampled_at;      /* by CPU */
	struct lane *lanes;	      /* the time that each CPU still has free */
	struct idmap lanes_by_key;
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
/* The same for a sample, which also adds to its thread and its mode. Sets @tally's variances. */
uint64_t scan_add_sample(struct scan *scan, const struct perfdata_record *record, int leader,
			 struct tally *tally);
/* A LOST record, which covers the time since its CPU's last sample. */
void scan_add_lost(struct scan *scan, const struct perfdata_record *record);
/* COMM and FORK. */
void scan_name_thread(struct scan *scan, const struct perfdata_record *record);
void scan_name_cgroup(struct scan *scan, const struct perfdata_record *record);

#endif
