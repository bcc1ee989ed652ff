/* SPDX-License-Identifier: GPL-2.0-only */
/* The names and mappings that a stream of records has told of, and that still hold. */
#ifndef PMCOUNT_RECORD_PROCESSES_H
#define PMCOUNT_RECORD_PROCESSES_H

#include "synthesize.h"

/* All zero is empty. */
struct processes {
	void *tree;
	void *symbols; /* the kernel's KSYMBOL records, by address */
	char *lasting; /* the kernel's mappings, and CGROUP records: no record tells of their end */
};

void processes_update(struct processes *processes, const struct perf_event_header *record);
/* Pass them on as COMM, MMAP2, KSYMBOL and CGROUP records with the time 0. */
void processes_replay(const struct processes *processes, sideband_fn *handle, void *context);
void processes_free(struct processes *processes);

#endif
