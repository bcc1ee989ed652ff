/* SPDX-License-Identifier: GPL-2.0-only */
/* One check's verdict on one event, and the evidence for it. */
#ifndef PMCOUNT_CHECK_FINDING_H
#define PMCOUNT_CHECK_FINDING_H

#include "trace.h"

/* Of several verdicts, the greatest stands for all. */
enum verdict {
	VERDICT_SKIP,
	VERDICT_PASS,
	VERDICT_INCONCLUSIVE,
	VERDICT_FAIL
};

#define MAX_EXCERPT 8

/* A few neighbouring records of one stream, without ticks. */
struct excerpt {
	struct entry entries[MAX_EXCERPT];
	size_t count, marked;
};

/* One check's verdict on one event, with what it rests on. */
struct finding {
	char event[256];
	enum verdict verdict;
	char reason[512];
	bool paired;
	struct run run;
	struct perf_event_attr attr;
	const struct trial *trial; /* a live run's, or NULL */
	size_t samples, throttles;
	size_t skew_samples;	/* how many unthrottled samples @skew was measured on */
	uint64_t skew;		/* in nine of ten, the members differed by no more than this */
	size_t outliers;	/* samples whose members differed, with no throttle near */
	struct excerpt outlier; /* around the first of those */
	const char *quantity;	/* for a failure: what the next two are */
	int64_t expected, seen;
	struct excerpt evidence;
};

__printf(3, 4) void conclude(struct finding *finding, enum verdict verdict, const char *format,
			     ...);
void finding_compare(struct finding *finding, const char *quantity, int64_t expected, int64_t seen);
/* Copy the records around the one at index @marked. */
void excerpt_copy(struct excerpt *excerpt, const struct trace *trace, size_t marked);

#endif
