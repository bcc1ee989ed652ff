/* SPDX-License-Identifier: GPL-2.0-only */
/* A table of counts as text, CSV or JSON. pmcount-stat(1) specifies each. */
#ifndef PMCOUNT_STAT_PRINT_H
#define PMCOUNT_STAT_PRINT_H

#include "counters.h"

struct printer {
	FILE *out;
	bool json;
	const char *separator; /* for CSV; otherwise NULL */
	const struct plan *plan;
	enum breakdown breakdown;
	const struct cgroups *cgroups; /* NULL if there are none */
	char *title;
	bool intervals;

	/* These describe the table that is being printed. */
	size_t nr_printed; /* tables before it */
	uint64_t time;	   /* of an interval's end, since the start */
	uint64_t elapsed;
	const struct rusage *usage; /* may be NULL */
	const struct runs *runs;    /* NULL without -r */
};

void print_counts(struct printer *printer, const struct count_table *table);

#endif
