/* SPDX-License-Identifier: GPL-2.0-only */
/* Tables for people to read. */
#ifndef PMCOUNT_TEXT_TABLE_H
#define PMCOUNT_TEXT_TABLE_H

#include "util/util.h"

/* All zero is empty. */
struct table {
	struct table_cell *cells;
	size_t column;
};

/* Add a cell to the present row, flush left or flush right. Its text must be printable. */
#define table_left(table, ...) table_add(table, true, xasprintf(__VA_ARGS__))
#define table_right(table, ...) table_add(table, false, xasprintf(__VA_ARGS__))
void table_add(struct table *table, bool flush_left, char *text);
void table_end_row(struct table *table);
/* Write @table to standard output, indented, and empty it. */
void table_print(struct table *table);

#endif
