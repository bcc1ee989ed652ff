/* SPDX-License-Identifier: GPL-2.0-only */
/* What each record means in perf's recordings. */
#ifndef PMCOUNT_ANALYSIS_PERF_RECORDS_H
#define PMCOUNT_ANALYSIS_PERF_RECORDS_H

#include "scan.h"

void scan_perf_record(struct scan *scan, const struct perfdata_record *record);
void scan_perf_end(struct scan *scan);

#endif
