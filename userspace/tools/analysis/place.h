/* SPDX-License-Identifier: GPL-2.0-only */
/* Placing counts in time. */
#ifndef PMCOUNT_ANALYSIS_PLACE_H
#define PMCOUNT_ANALYSIS_PLACE_H

#include "scan.h"

/* Put a @tally that grew evenly from @begin to @end on the timelines and between the marks. */
void scan_add_slice(struct scan *scan, uint64_t begin, uint64_t end, const struct tally *tally);
/*
 * The same for a @tally that took @busy on @cpu, at some time from @since until now. It is kept from
 * overlapping others of the same @use: a sampling event's column, or MAX_COLUMNS for throttling.
 */
void scan_place(struct scan *scan, uint32_t cpu, int use, uint64_t since, uint64_t busy,
		const struct tally *tally);

#endif
