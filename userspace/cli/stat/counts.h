/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts: scaling them, tables of them, and their statistics over several runs. */
#ifndef PMCOUNT_STAT_COUNTS_H
#define PMCOUNT_STAT_COUNTS_H

#include "util/util.h"

/* count.flags. The output formats name the first five. */
#define COUNT_ESTIMATE (1U << 0) /* scaled up from a share of the time */
#define COUNT_PARTIAL (1U << 1)	 /* counting stopped early for some thread or CPU */
#define COUNT_INVALID (1U << 2)	 /* it, or an event that counts with it, lost its counter */
#define COUNT_EVICTED (1U << 3)	 /* it is the one that did */
#define COUNT_STUCK (1U << 4)	 /* the PMU's counters stay at 0 */
#define COUNT_UNSUPPORTED (1U << 5)
#define COUNT_PRESENT (1U << 6)	 /* the event exists on this row's CPU */
#define COUNT_SHARES (1U << 7)	 /* it is multiplexed, so it may be scaled */
#define COUNT_DISABLED (1U << 8) /* the events were disabled throughout */

struct count {
	uint64_t value, enabled, running;
	unsigned int flags;
};

void count_add(struct count *sum, const struct count *part);
/* What @now adds to @before, scaled up if the event was multiplexed. */
struct count count_since(const struct count *now, const struct count *before);
/* What to print in place of a value that must not be shown, or NULL. */
const char *count_placeholder(const struct count *count);
/* How much of the time it ran, in percent. An estimate never rounds to 100.00. */
double count_share(const struct count *count);

/* Under -r: one value for each run that had one. */
struct series {
	uint64_t *values;
	size_t *runs; /* which run each is from, counted from 1 */
};

struct spread {
	uint64_t mean, min, max;
	double median;
	double deviation; /* of one run */
	double error;	  /* of the mean, in percent of it */
	double tolerance; /* further than this from the median is an outlier */
};

/* @nr is at least 1. */
struct spread spread_of(const uint64_t *values, size_t nr);
bool spread_is_outlier(const struct spread *spread, uint64_t value);

struct count_row {
	int id;	       /* the CPU, the first of a core or a socket, or the tid; -1 for everything */
	size_t cgroup; /* its index among the target's, if that has any */
	char place[40];	      /* perf's name for that core or socket */
	unsigned int nr_cpus; /* that are measured there */
	bool ended;	      /* a thread's counts are final */
	char comm[16];
	uint64_t time;	       /* of a thread's latest record */
	struct count *counts;  /* one for each event */
	struct series *series; /* likewise, in struct runs */
};

/* Counts by thread or by CPU, or one row for everything. */
struct count_table {
	size_t nr_events;
	struct count_row *rows;
	struct idmap keys;
};

/* The row for @key, added if need be. It moves when another is added. */
struct count_row *count_table_row(struct count_table *table, uint64_t key, int id);
/* The same where @cgroup and @id are the key. */
struct count_row *count_table_row_in(struct count_table *table, size_t cgroup, int id);
void count_table_clear(struct count_table *table);

/* What -r keeps of each run. */
struct runs {
	size_t count;
	struct count_table table; /* sums; means after runs_finish() */
	struct series elapsed;
};

void runs_add(struct runs *runs, const struct count_table *table, uint64_t elapsed);
void runs_finish(struct runs *runs);
void runs_free(struct runs *runs);

#endif
