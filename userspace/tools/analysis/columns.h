/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of a recording that get a column, and the ratios between them. */
#ifndef PMCOUNT_ANALYSIS_COLUMNS_H
#define PMCOUNT_ANALYSIS_COLUMNS_H

#include "events/events.h"
#include "reader/reader.h"
#include "tally.h"

/* Shares of the time that are closer than this are the same. */
#define SHARE_TOLERANCE 0.01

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
	struct ratio *ratios;
};

struct named_attr column_event(const struct column *column);
/* Whether @a and @b are one generic event on two types of core. */
bool columns_are_parts(const struct column *a, const struct column *b);
/* NAN where the denominator is 0. */
double ratio_of(const struct ratio *ratio, const uint64_t counts[MAX_COLUMNS]);

void columns_init(struct columns *columns, const struct perfdata_info *info);
/* The column of @event, which gets one if there is room; otherwise -1. */
int columns_of_event(struct columns *columns, int event);
/* Fill in names and attrs, once @info is final. With @one_leader, the first event samples for all. */
void columns_finish(struct columns *columns, const struct perfdata_info *info, bool one_leader);
void columns_find_ratios(struct columns *columns);

#endif
