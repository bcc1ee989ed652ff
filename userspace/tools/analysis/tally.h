/* SPDX-License-Identifier: GPL-2.0-only */
/* The counts and samples of some part of a recording. */
#ifndef PMCOUNT_ANALYSIS_TALLY_H
#define PMCOUNT_ANALYSIS_TALLY_H

#include "util/util.h"

#define MAX_COLUMNS PMCOUNT_MAX_MEMBERS

/* What happened in some part of a recording. */
struct tally {
	uint64_t counts[MAX_COLUMNS];
	uint64_t samples, lost;
	uint64_t throttled; /* time, summed over CPUs */
	/* The sum of the squared weights of each column's samples: the variance of an estimate. */
	double variances[MAX_COLUMNS];
};

/* A tally that grew evenly from @begin to @end. Its samples are at @end. */
struct slice {
	uint64_t begin, end;
	struct tally tally;
	const char *label; /* of the mark that a phase begins with; otherwise NULL */
};

/* @fraction of @whole, and never more than all. */
uint64_t tally_share(uint64_t whole, double fraction);
void tally_add(struct tally *sum, const struct tally *tally);
/* The standard error of a count that is the sum of independent samples; NAN if it has none. */
double tally_error(const struct tally *tally, size_t column);
/* Add the part of @slice in (@from, @to]; from 0, all up to @to. Adjacent parts add up exactly. */
void tally_add_part(struct tally *sum, const struct slice *slice, uint64_t from, uint64_t to);

#endif
