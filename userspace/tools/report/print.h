/* SPDX-License-Identifier: GPL-2.0-only */
/* The forms of a report. All but the picture go to standard output. */
#ifndef PMCOUNT_CMD_REPORT_PRINT_H
#define PMCOUNT_CMD_REPORT_PRINT_H

#include "analysis/analysis.h"

void report_text(const struct analysis *analysis);
void report_json(const struct analysis *analysis);
void report_csv(const struct analysis *analysis, const char *separator);
void report_svg(struct analysis *analysis, FILE *out);

#endif
