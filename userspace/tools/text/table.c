// SPDX-License-Identifier: GPL-2.0-only
/* Tables for people to read. */
#include "table.h"

#define GAP 2

void table_add(struct table *table, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		die("out of memory");
	va_end(args);
	array_append(table->text, text, strlen(text));
	free(text);
}

/* Of the UTF-8 at @cell, up to the next cell. */
static int characters(const char *cell)
{
	int count = 0;

	for (; *cell && *cell != '\t' && *cell != '\n'; cell++)
		count += (*cell & 0xc0) != 0x80;
	return count;
}

void table_print(struct table *table)
{
	int *widths = NULL, blanks = 0;
	size_t column = 0;

	arrput(table->text, '\0');
	for (const char *s = table->text; s; s = strpbrk(s + 1, "\t\n")) {
		column = *s == '\t' ? column + 1 : 0;
		while (arrlenu(widths) <= column)
			arrput(widths, 0);
		widths[column] = MAX(widths[column], characters(s + 1));
	}
	/* Blanks are printed only before some text, so that no line ends in them. */
	for (const char *s = table->text; *s;) {
		int length = (int)strcspn(s + 1, "\t\n"), slack;
		bool left;

		column = *s++ == '\t' ? column + 1 : 0;
		left = column < strlen(table->alignment) && table->alignment[column] == 'l';
		slack = widths[column] - characters(s);
		blanks = (column ? blanks : 0) + GAP + (left ? 0 : slack);
		if (length) {
			printf("%*s%.*s", blanks, "", length, s);
			blanks = 0;
		}
		blanks += left ? slack : 0;
		s += length;
		if (*s != '\t')
			putchar('\n');
	}
	arrfree(widths);
	arrfree(table->text);
}
