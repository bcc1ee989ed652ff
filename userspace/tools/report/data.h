/* SPDX-License-Identifier: GPL-2.0-only */
/* A report as CSV or JSON, on standard output. */
#ifndef PMCOUNT_REPORT_DATA_H
#define PMCOUNT_REPORT_DATA_H

#include "analysis/analysis.h"

void report_json(const struct analysis *analysis);
void report_csv(const struct analysis *analysis, const char *separator);

#endif
