/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of a report, whatever its format. */
#ifndef PMCOUNT_ANALYSIS_ROWS_H
#define PMCOUNT_ANALYSIS_ROWS_H

#include "analysis.h"

enum row_kind {
	ROW_TOTAL,
	ROW_CPU,
	ROW_THREAD,
	ROW_INTERVAL,
	ROW_MARK,
	ROW_CGROUP
};

/* One row of a report, in any format. */
struct row {
	const char *kind, *accuracy;
	const char *name; /* a thread's name, a mark's label or a cgroup's path; or NULL */
	const struct aggregate *aggr; /* for a thread or a CPU; otherwise NULL */
	struct slice slice;
};

/* Fill in the row of @kind at @index. False past the last. */
bool analysis_row(const struct analysis *analysis, enum row_kind kind, size_t index,
		  struct row *row);

/* The size of one record type, unpacked; or, as "header", of all that is not a record. */
struct size_row {
	char name[24];
	uint64_t records, bytes;
};

#define MAX_SIZE_ROWS (PERFDATA_OTHER_TYPES + 2)

/* Largest first. Returns how many. */
size_t analysis_sizes(const struct analysis *analysis, struct size_row rows[MAX_SIZE_ROWS]);

#endif
