/* SPDX-License-Identifier: GPL-2.0-only */
/* A report as a picture. */
#ifndef PMCOUNT_REPORT_SVG_H
#define PMCOUNT_REPORT_SVG_H

#include "analysis/analysis.h"

void report_svg(struct analysis *analysis, FILE *out);

#endif
