/* SPDX-License-Identifier: GPL-2.0-only */
/* A report for people to read. */
#ifndef PMCOUNT_REPORT_TEXT_H
#define PMCOUNT_REPORT_TEXT_H

#include "analysis/analysis.h"

void report_text(const struct analysis *analysis);

#endif
