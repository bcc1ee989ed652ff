/* SPDX-License-Identifier: GPL-2.0-only */
/* Warnings about everything that makes a recording's numbers incomplete or wrong. */
#ifndef PMCOUNT_ANALYSIS_WARNINGS_H
#define PMCOUNT_ANALYSIS_WARNINGS_H

#include "scan.h"

void scan_collect_warnings(const struct scan *scan);

#endif
