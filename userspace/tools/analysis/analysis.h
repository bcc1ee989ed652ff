/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording, summed up in one pass for report and diff. Memory grows with threads and marks, not
 * with records. Times are in nanoseconds since the recording began, unless they say otherwise.
 */
#ifndef PMCOUNT_ANALYSIS_ANALYSIS_H
#define PMCOUNT_ANALYSIS_ANALYSIS_H

#include "events/events.h"
#include "reader/reader.h"

#define MAX_COLUMNS PMCOUNT_MAX_MEMBERS

/* What happened in some part of a recording. */
struct tally {
	uint64_t counts[MAX_COLUMNS];
	uint64_t samples, lost;
	uint64_t throttled; /* time, summed over CPUs */
};

/* A tally that grew evenly from @begin to @end. Its samples are at @end. */
struct slice {
	uint64_t begin, end;
	struct tally tally;
};

/* @fraction of @whole, and never more than all. */
uint64_t tally_share(uint64_t whole, double fraction);
void tally_add(struct tally *sum, const struct tally *tally);
/* Add the part of @slice in (@from, @to]; from 0, all up to @to. Adjacent parts add up exactly. */
void tally_add_part(struct tally *sum, const struct slice *slice, uint64_t from, uint64_t to);

/* An event of the recording. */
struct column {
	size_t event; /* its index there */
	const char *name;
	const struct perf_event_attr *attr;
	bool evicted;	/* it lost its counter, so its counts are too low */
	double absence; /* the share of the time that was spent on types of core that lack it */
	bool is_clock;
	bool by_mode; /* its samples can divide it between user and kernel mode */
};

struct ratio {
	char name[2 * sizeof(((struct perfdata_event *)0)->name)]; /* "IPC", or else "A/B" */
	bool common;						   /* it has a well-known name */
	size_t numerator, denominator;				   /* columns */
};

struct columns {
	struct column items[MAX_COLUMNS]; /* in the recording's order if all fit, else as sampled */
	size_t count;
	bool overflowed; /* some event had samples and got no column */
	struct ratio ratios[MAX_COLUMNS];
	size_t nr_ratios;
};

struct named_attr column_event(const struct column *column);
/* Whether @a and @b are one generic event on two types of core. */
bool columns_are_parts(const struct column *a, const struct column *b);
/* NAN where the denominator is 0. */
double ratio_of(const struct ratio *ratio, const uint64_t counts[MAX_COLUMNS]);

/* The counts of one thread or one CPU. */
struct aggregate {
	uint32_t id, pid; /* the tid or the CPU, and a thread's process */
	char name[16];	  /* printable, or empty */
	bool exact;	  /* @counts, @run_time and @end come from the counters, not from samples */
	bool partial;	  /* but a counter was lost, or counting stopped early */
	bool ended;	  /* its id now means another thread */
	uint64_t begin, end, run_time, samples;
	uint64_t counts[MAX_COLUMNS];
	uint64_t sampled_at[MAX_COLUMNS];
};

struct aggregates {
	struct aggregate *items;
	struct idmap by_id;
	bool overflowed;
};

/* How long an exact thread lived without running. */
uint64_t aggregate_off_cpu(const struct aggregate *aggr);
bool aggregate_is_whole(const struct aggregate *aggr);

/* The samples of one cgroup's own threads, without those of the cgroups below it. */
struct cgroup_tally {
	uint64_t id;
	char *path; /* printable; NULL if the recording does not say */
	struct tally tally;
};

#define MARKS_MAX 1000000

/* A line of the marks file. An array of marks is in order of time, and then of lines. */
struct mark {
	uint64_t raw; /* on CLOCK_MONOTONIC_RAW */
	size_t line;
	char *label; /* printable; may be empty */
};

/* Dies, naming the line, unless @path holds at least one mark and nothing ambiguous. */
struct mark *marks_load(const char *path);
/* The same for bytes in memory, but returns NULL and the reason in @error. */
struct mark *marks_parse(const void *bytes, size_t size, char *error, size_t error_size);
void marks_free(struct mark *marks);

/* The parts that marks cut a recording into. */
struct phases {
	const struct mark *marks;
	struct slice *slices; /* mark n begins slice n + 1 */
	size_t count;	      /* of @slices; 0 without marks */
	size_t early, late;   /* how many marks are before and after the recording */
	uint64_t origin;      /* the recording's start, on its own clock */
	size_t placed;	      /* how many marks have their time on that clock */
	bool cheap; /* that is the cheap clock, so a mark can be placed only at the next pair */
	struct pmcount_clocks pair; /* the latest reading of both clocks, or zeros */
	struct slice *waiting;	    /* what came since @pair */
};

#define TIMELINE_MAX_FIXED 100000

/* Equal buckets of time, for a recording whose length is not known beforehand. */
struct timeline {
	uint64_t width; /* unless @fixed, it grows tenfold whenever the buckets run out */
	bool fixed;
	struct tally *buckets; /* the nth covers (n * @width, (n + 1) * @width] */
	size_t capacity;
	uint64_t latest; /* the buckets after this time are empty */
};

/* Cut the first @length into at most @limit slices of a round width, or of the fixed width. */
struct slice *timeline_slices(struct timeline *timeline, uint64_t length, size_t limit);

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
	const struct perfdata_summary *summary;
	bool by_pmcount; /* otherwise by perf, and the two notes are zeros */
	struct perfdata_start start;
	struct perfdata_totals totals; /* the latest */
	struct columns columns;
	uint64_t origin; /* the start, on the recording's clock; 0 if it has no times */
	uint64_t length;
	enum accuracy accuracy;	     /* of @total */
	struct tally total, sampled; /* intervals and phases add up to @sampled */
	uint64_t user[MAX_COLUMNS], kernel[MAX_COLUMNS]; /* counts, by their samples' mode */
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

/* Whether the samples' times can be compared with marks. */
bool analysis_takes_marks(const struct perfdata_info *info);
/* Whether it holds the run to its end. */
bool analysis_is_complete(const struct analysis *analysis);
/* Whether CPUs were counted, so that threads have only what their samples caught. */
bool analysis_is_of_cpus(const struct analysis *analysis);
/* Names for the output. The last two are NULL if the recording does not say. */
const char *analysis_accuracy(const struct analysis *analysis);
const char *analysis_clock(const struct analysis *analysis);
const char *analysis_policy(const struct analysis *analysis);
/* Divide the run time between user and kernel mode. False if the recording does not tell. */
bool analysis_mode_times(const struct analysis *analysis, uint64_t *user, uint64_t *kernel);

enum row_kind {
	ROW_TOTAL,
	ROW_CPU,
	ROW_THREAD,
	ROW_INTERVAL,
	ROW_MARK,
	ROW_CGROUP
};

/* One row of a report, in any format. */
struct row {
	const char *kind, *accuracy;
	const char *name; /* a thread's name, a mark's label or a cgroup's path; or NULL */
	const struct aggregate *aggr; /* for a thread or a CPU; otherwise NULL */
	struct slice slice;
};

/* Fill in the row of @kind at @index. False past the last. */
bool analysis_row(const struct analysis *analysis, enum row_kind kind, size_t index,
		  struct row *row);

/* The size of one record type, unpacked; or, as "header", of all that is not a record. */
struct size_row {
	char name[24];
	uint64_t records, bytes;
};

#define MAX_SIZE_ROWS (PERFDATA_OTHER_TYPES + 2)

/* Largest first. Returns how many. */
size_t analysis_sizes(const struct analysis *analysis, struct size_row rows[MAX_SIZE_ROWS]);

#endif
