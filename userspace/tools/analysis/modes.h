/* SPDX-License-Identifier: GPL-2.0-only */
/* Dividing the time on CPU between user and kernel mode. */
#ifndef PMCOUNT_ANALYSIS_MODES_H
#define PMCOUNT_ANALYSIS_MODES_H

#include "analysis.h"

/* Fill in the two times and their margin, if the recording tells. */
void analysis_divide_modes(struct analysis *analysis);

#endif
