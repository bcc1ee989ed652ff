/* SPDX-License-Identifier: GPL-2.0-only */
/* Dividing counts among intervals. */
#ifndef PMCOUNT_ANALYSIS_TIMELINE_H
#define PMCOUNT_ANALYSIS_TIMELINE_H

#include "tally.h"

#define TIMELINE_FIRST_WIDTH 1000

/* Equal buckets of time, for a recording whose length is not known beforehand. */
struct timeline {
	uint64_t width; /* unless @fixed, it grows tenfold as needed to keep memory constant */
	bool fixed;
	struct tally *buckets; /* the nth covers (n * @width, (n + 1) * @width] */
};

void timeline_add(struct timeline *timeline, const struct slice *slice);
/* Cut the first @length into at most @limit slices of a round width, or of the fixed width. */
struct slice *timeline_slices(struct timeline *timeline, uint64_t length, size_t limit);

#endif
