/* SPDX-License-Identifier: GPL-2.0-only */
/* What each record means in pmcount's recordings. */
#ifndef PMCOUNT_ANALYSIS_PMCOUNT_RECORDS_H
#define PMCOUNT_ANALYSIS_PMCOUNT_RECORDS_H

#include "scan.h"

/* Before @next is handled: unless it is another member's sample, the group's sample is complete. */
void scan_pmcount_before(struct scan *scan, const struct perfdata_record *next);
void scan_pmcount_record(struct scan *scan, const struct perfdata_record *record);
void scan_pmcount_end(struct scan *scan);

#endif
