/* SPDX-License-Identifier: GPL-2.0-only */
/* Dividing counts among the phases between marks. */
#ifndef PMCOUNT_ANALYSIS_PHASES_H
#define PMCOUNT_ANALYSIS_PHASES_H

#include "marks.h"
#include "tally.h"

/* The parts that marks cut a recording into. */
struct phases {
	const struct mark *marks;
	struct slice
		*slices; /* in the end, only those that lie in the recording; NULL without marks */
	size_t early, late; /* how many marks are before and after the recording */
	uint64_t origin;    /* the recording's start, on its own clock */
	size_t placed;	    /* how many marks have their time on that clock */
	bool cheap; /* that is the cheap clock, so a mark can be placed only at the next pair */
	struct pmcount_clocks pair; /* the latest reading of both clocks, or zeros */
	struct slice *waiting;	    /* what came since @pair */
};

void phases_init(struct phases *phases, const struct mark *marks, uint64_t origin, bool cheap);
void phases_pair(struct phases *phases, const struct pmcount_clocks *pair);
void phases_add(struct phases *phases, const struct slice *slice);
void phases_finish(struct phases *phases, uint64_t length);

#endif
