/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording, summed up in one pass for report and diff. Memory grows with threads and marks, not
 * with records. Times are in nanoseconds since the recording began, unless they say otherwise.
 */
#ifndef PMCOUNT_ANALYSIS_ANALYSIS_H
#define PMCOUNT_ANALYSIS_ANALYSIS_H

#include "aggregates.h"
#include "cgroups.h"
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

struct analysis_options {
	const struct mark *marks; /* or NULL */
	uint64_t interval;	  /* 0 for a round width that gives a screenful */
};

struct analysis {
	char *name; /* printable */
	const struct perfdata_info *info;
	bool by_pmcount; /* otherwise by perf, and the two notes are zeros */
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
	uint64_t throttles, lost_records;
	struct aggregates threads, cpus;
	struct cgroup_tally *cgroups; /* those with samples, the highest first count first */
	struct timeline timeline;     /* as fine as constant memory allows */
	struct slice *intervals;
	struct phases phases;
	char **warnings;
};

/* Read all of @reader, which must outlive the result, as must the marks. */
struct analysis *analysis_run(struct perfdata_reader *reader, const char *name,
			      const struct analysis_options *options);
void analysis_free(struct analysis *analysis);
void analysis_print_warnings(const struct analysis *analysis);

/* The name of the clock that marks must be stamped with; NULL if no program can read it. */
const char *analysis_marks_clock(const struct perfdata_info *info);
/* Whether it holds the run to its end. */
bool analysis_is_complete(const struct analysis *analysis);
/* Whether CPUs were counted, so that threads have only what their samples caught. */
bool analysis_is_of_cpus(const struct analysis *analysis);
/* Whether all events counted over the same time, so that their ratios hold. */
bool analysis_counted_together(const struct analysis *analysis);
/* Whether pmcount sampled each event by itself, so that sums of samples are only estimates. */
bool analysis_is_independent(const struct analysis *analysis);
/* Whether a leader's samples hold the deltas of its group, in pmcount's recording or perf's. */
bool analysis_has_deltas(const struct analysis *analysis);
/* The standard error of a @count that some of the samples of @column add up to. */
double analysis_error(const struct analysis *analysis, size_t column, uint64_t count);
/* The same for the column's total; 0 if that is exact. */
double analysis_total_error(const struct analysis *analysis, size_t column);
/* Names for the output. The last two are NULL if the recording does not say. */
const char *analysis_accuracy(const struct analysis *analysis);
const char *analysis_clock(const struct analysis *analysis);
const char *analysis_policy(const struct analysis *analysis);

#endif
