/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing CSV. */
#ifndef PMCOUNT_UTIL_CSV_H
#define PMCOUNT_UTIL_CSV_H

#include "util.h"

struct csv_writer {
	FILE *out;
	const char *separator;
	bool in_row;
};

/* Write a field. Text is made printable, quoted if need be, and kept from being a formula. */
void csv_text(struct csv_writer *csv, const char *text);
__printf(2, 3) void csv_number(struct csv_writer *csv, const char *format, ...);
void csv_end_row(struct csv_writer *csv);

#endif
