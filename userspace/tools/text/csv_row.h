/* SPDX-License-Identifier: GPL-2.0-only */
/* Splitting a row of CSV into its fields. */
#ifndef PMCOUNT_TEXT_CSV_ROW_H
#define PMCOUNT_TEXT_CSV_ROW_H

#include "util/util.h"

#define CSV_MAX_FIELDS 32
#define CSV_MAX_ROW 4096

/* One line of a file, or several where a quoted field spans them. */
struct csv_row {
	const char *fields[CSV_MAX_FIELDS]; /* without quotes and outer blanks */
	const char *starts[CSV_MAX_FIELDS]; /* where each begins in the file's text */
	size_t count;			    /* at least 1; the last field has all that is left */
	const char *end;		    /* the row's newline, or the final NUL */
	char text[CSV_MAX_ROW + CSV_MAX_FIELDS]; /* holds @fields */
};

/* Split the row at @start. False if it is longer than CSV_MAX_ROW. */
bool csv_split(struct csv_row *row, const char *start, char separator);

#endif
