/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PMCOUNT_LIB_READER_H
#define PMCOUNT_LIB_READER_H

#include "deltas.h"

void pmc_reader_free(struct pmcount_reader *reader);
int pmc_reader_add_ring(struct pmcount_reader *reader, int cpu);
/* Add a sample of offcpu-time for each thread that is off the CPU now to the next round. */
int pmc_reader_sample_waiters(struct pmcount_reader *reader);
int pmc_reader_snapshot(struct pmcount_reader *reader, enum pmc_snapshot why);

#endif
