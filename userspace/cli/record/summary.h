/* SPDX-License-Identifier: GPL-2.0-only */
/* What the recorder tells its user at the end. */
#ifndef PMCOUNT_RECORD_SUMMARY_H
#define PMCOUNT_RECORD_SUMMARY_H

#include "drain.h"

/* The closing lines: the totals, what became of the samples, and what cannot be trusted. */
void summary_print(const struct perfdata_config *config, const struct pmcount_totals *totals,
		   const struct drain_tally *tally, uint64_t lost_sideband);
void summary_print_file(const char *name, uint64_t size);

#endif
