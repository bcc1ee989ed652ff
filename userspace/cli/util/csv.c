// SPDX-License-Identifier: GPL-2.0-only
/* Writing CSV. */
#include "csv.h"

static void begin_field(struct csv_writer *csv)
{
	if (csv->in_row)
		fputs(csv->separator, csv->out);
	csv->in_row = true;
}

void csv_text(struct csv_writer *csv, const char *text)
{
	char *copy = make_printable(xstrdup(text)), first = copy[strspn(copy, " ")];
	const char *quote = strchr(copy, '"') || strstr(copy, csv->separator) ? "\"" : "";

	begin_field(csv);
	fputs(quote, csv->out);
	/* An apostrophe keeps a spreadsheet from running the field as a formula. */
	if (first && strchr("=+-@", first))
		fputc('\'', csv->out);
	for (const char *s = copy; *s; s++) {
		if (*s == '"')
			fputc('"', csv->out);
		fputc(*s, csv->out);
	}
	fputs(quote, csv->out);
	free(copy);
}

void csv_number(struct csv_writer *csv, const char *format, ...)
{
	va_list args;

	begin_field(csv);
	va_start(args, format);
	vfprintf(csv->out, format, args);
	va_end(args);
}

void csv_end_row(struct csv_writer *csv)
{
	fputc('\n', csv->out);
	csv->in_row = false;
}
