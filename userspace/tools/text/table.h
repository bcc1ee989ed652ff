/* SPDX-License-Identifier: GPL-2.0-only */
/* Tables for people to read. */
#ifndef PMCOUNT_TEXT_TABLE_H
#define PMCOUNT_TEXT_TABLE_H

#include "util/util.h"

struct table {
	const char
		*alignment; /* 'l' for each column that is flush left; any other is flush right */
	char *text;
};

/* Add printable text, in which a newline begins a row and a tab begins the row's next cell. */
__printf(2, 3) void table_add(struct table *table, const char *format, ...);
/* Write @table to standard output, indented, and empty it. It must begin with a row. */
void table_print(struct table *table);

#endif
