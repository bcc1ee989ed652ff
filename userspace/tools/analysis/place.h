/* SPDX-License-Identifier: GPL-2.0-only */
/* Placing counts in time. */
#ifndef PMCOUNT_ANALYSIS_PLACE_H
#define PMCOUNT_ANALYSIS_PLACE_H

#include "scan.h"

/* Put @slice on the timelines and between the marks. */
void scan_add_slice(struct scan *scan, const struct slice *slice);
/*
 * The same for a @tally that took @busy on @cpu, at some time from @since until now. It is kept from
 * overlapping others of the same @use: a sampling event's column, or MAX_COLUMNS for throttling.
 */
void scan_place(struct scan *scan, uint32_t cpu, int use, uint64_t since, uint64_t busy,
		const struct tally *tally);
void scan_free_lanes(struct scan *scan);

#endif
