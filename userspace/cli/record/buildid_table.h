/* SPDX-License-Identifier: GPL-2.0-only */
/* The files that a recording's mappings name: listing their build ids, and keeping their symbols. */
#ifndef PMCOUNT_RECORD_BUILDID_TABLE_H
#define PMCOUNT_RECORD_BUILDID_TABLE_H

#include "buildid.h"

#define PID_LIMIT (1U << 22) /* the kernel's PID_MAX_LIMIT */

struct build_id_table {
	void *tree;
	size_t count;
	struct table_entry *recent[256]; /* by the first byte of their id */
	uint8_t *sampled;		 /* a bit for each process that has a sample */
	bool on_cpus; /* most processes that were running already will have none */
};

void build_id_table_init(struct build_id_table *table, bool on_cpus);
/* Learn from any record of the recording. A sample may be told of with the next call instead. */
void build_id_table_update(struct build_id_table *table, const struct perf_event_header *record);

static inline void build_id_table_note_sample(struct build_id_table *table, uint32_t pid)
{
	table->sampled[pid % PID_LIMIT / 8] |= 1U << pid % 8;
}

/* The section of PERFDATA_FEATURE_BUILD_ID. */
struct buffer build_id_table_section(const struct build_id_table *table);
/* Put the files that may have samples in the build-id cache, and free the table. */
void build_id_table_finish(struct build_id_table *table);

#endif
