/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Side-band records that the kernel has not written, most of them made from /proc. */
#ifndef PMCOUNT_LIB_SYNTHESIZE_H
#define PMCOUNT_LIB_SYNTHESIZE_H

#include "sideband.h"

/**
 * struct pmc_synthesized - records that wait to be given out; all zero is empty
 * @records: one after the other
 * @position: of the next record
 * @time: what new records are stamped with
 * @failed: there was no memory for some record
 */
struct pmc_synthesized {
	struct pmc_buffer records;
	size_t position;
	uint64_t time;
	bool failed;
};

/* The next record, which holds until the next call of any of these; NULL if there is none. */
struct perf_event_header *pmc_synthesized_take(struct pmc_synthesized *out);

void pmc_synthesize_comm(struct pmc_synthesized *out, pid_t pid, pid_t tid);
void pmc_synthesize_exit(struct pmc_synthesized *out, pid_t pid, pid_t tid);
/*
 * The mappings of process @pid, as its thread @tid has them: the executable ones and, with @data,
 * the others of files. Returns how many, or a negative errno. Sets no message.
 */
int pmc_synthesize_mappings(struct pmc_synthesized *out, pid_t pid, pid_t tid, bool data);

#endif
