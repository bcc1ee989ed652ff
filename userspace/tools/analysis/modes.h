/* SPDX-License-Identifier: GPL-2.0-only */
/* Dividing the time on CPU between user and kernel mode. */
#ifndef PMCOUNT_ANALYSIS_MODES_H
#define PMCOUNT_ANALYSIS_MODES_H

#include "analysis.h"

struct mode_times {
	uint64_t user, kernel; /* they add up to the exact time on CPU */
	double margin;	       /* how far either may be from the truth */
};

/* False, with @times all zero, if the recording does not tell. */
bool analysis_mode_times(const struct analysis *analysis, struct mode_times *times);

#endif
