/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording, summed up in one pass for report and diff. Memory grows with threads and marks, not
 * with records. Times are in nanoseconds since the recording began, unless they say otherwise.
 */
#ifndef PMCOUNT_ANALYSIS_ANALYSIS_H
#define PMCOUNT_ANALYSIS_ANALYSIS_H

#include "aggregates.h"
#include "columns.h"
#include "phases.h"
#include "timeline.h"

/* An estimate is taken to be right within this many standard errors. */
#define MARGIN_IN_ERRORS 3

enum accuracy {
	ACCURACY_EXACT,	  /* the counters' own final values */
	ACCURACY_PARTIAL, /* too low: the recording or the counting stopped early */
	ACCURACY_SAMPLED, /* the sum of samples */
};

extern const char *const accuracy_names[];

struct analysis {
	char *name; /* printable */
	struct perfdata_reader *reader;
	const struct perfdata_info *info;
	bool by_pmcount; /* otherwise by perf, and the two notes are zeros */
	bool complete;	 /* it holds the run to its end */
	bool of_cpus;	 /* CPUs were counted, so threads have only what their samples caught */
	bool independent; /* pmcount sampled each event by itself, so sums of samples are estimates */
	bool has_deltas; /* a leader's samples hold its group's, in pmcount's recording or perf's */
	bool counted_together; /* all events counted over the same time, so their ratios hold */
	const char *clock, *policy; /* their names; NULL if the recording does not say */
	struct perfdata_start start;
	struct perfdata_totals totals; /* the latest */
	struct columns columns;
	uint64_t origin; /* the start, on the recording's clock; 0 if it has no times */
	uint64_t length;
	enum accuracy accuracy;	     /* of @total */
	struct tally total, sampled; /* intervals and phases add up to @sampled */
	uint64_t user[MAX_COLUMNS], kernel[MAX_COLUMNS]; /* counts, by their samples' mode */
	uint64_t samples[MAX_COLUMNS];			 /* how many samples added to each column */
	uint64_t run_time; /* its threads' time on a CPU; 0 if that is not known */
	uint64_t user_time,
		kernel_time; /* they add up to that, or are 0 if the recording does not tell */
	double mode_margin;  /* how far either may be from the truth */
	uint64_t throttles, lost_records;
	struct aggregates threads, cpus;
	struct aggregates cgroups; /* the highest first count first */
	struct timeline timeline;  /* as fine as constant memory allows */
	struct slice *intervals;
	struct phases phases;
	struct type_size *sizes; /* largest first; "header" is all that is not a record */
	char **warnings;
};

/*
 * Read all of @reader, which the result then owns. @marks must outlive it, or be NULL. An @interval
 * of 0 chooses a round width that gives a screenful.
 */
struct analysis *analysis_run(struct perfdata_reader *reader, const char *name,
			      const struct mark *marks, uint64_t interval);
void analysis_free(struct analysis *analysis);
void analysis_print_warnings(const struct analysis *analysis);
/* The name of the clock that marks must be stamped with; NULL if no program can read it. */
const char *analysis_marks_clock(const struct perfdata_info *info);

#endif
