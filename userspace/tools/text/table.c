// SPDX-License-Identifier: GPL-2.0-only
/* Tables for people to read. */
#include "table.h"

#define GAP 2

struct table_cell {
	char *text;
	size_t column;
	bool flush_left;
};

void table_add(struct table *table, bool flush_left, char *text)
{
	arrput(table->cells, ((struct table_cell){ text, table->column++, flush_left }));
}

void table_end_row(struct table *table)
{
	table->column = 0;
}

static int characters(const char *utf8)
{
	int count = 0;

	for (; *utf8; utf8++)
		count += (*utf8 & 0xc0) != 0x80;
	return count;
}

void table_print(struct table *table)
{
	int *widths = xcalloc(arrlenu(table->cells), sizeof(*widths)), blanks = 0;

	array_for_each(cell, table->cells)
		widths[cell->column] = MAX(widths[cell->column], characters(cell->text));
	/* Blanks are printed only before some text, so that no line ends in them. */
	array_for_each(cell, table->cells) {
		int slack = widths[cell->column] - characters(cell->text);

		blanks += GAP + (cell->flush_left ? 0 : slack);
		if (*cell->text) {
			printf("%*s%s", blanks, "", cell->text);
			blanks = 0;
		}
		blanks += cell->flush_left ? slack : 0;
		if (cell == &arrlast(table->cells) || !cell[1].column) {
			putchar('\n');
			blanks = 0;
		}
		free(cell->text);
	}
	free(widths);
	arrfree(table->cells);
	table->column = 0;
}
