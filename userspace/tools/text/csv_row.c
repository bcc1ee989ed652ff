// SPDX-License-Identifier: GPL-2.0-only
/* Splitting a row of CSV into its fields. */
#include "csv_row.h"

static const char *skip_blanks(const char *s, char separator)
{
	while (*s == ' ' || (*s == '\t' && separator != '\t'))
		s++;
	return s;
}

static bool ends_field(char c, char separator)
{
	return !c || c == '\n' || c == separator;
}

/* The quote that closes the field at @s; NULL if the field is not wholly in quotes. */
static const char *closing_quote(const char *s, const char *limit, char separator)
{
	if (*s != '"')
		return NULL;
	for (s++; s < limit; s++) {
		if (*s != '"')
			continue;
		if (s[1] != '"')
			break;
		s++;
	}
	if (s >= limit ||
	    (s[1] != separator && !ends_field(*skip_blanks(s + 1, separator), separator)))
		return NULL;
	return s;
}

/* Copy the field at @s to *@out, and return where it ends; past @limit if it is too long. */
static const char *copy_field(const char *s, const char *limit, char separator, char **out)
{
	const char *quote = closing_quote(s, limit, separator);
	char *start = *out, *end = start;

	if (quote) {
		for (s++; s < quote; s += 1 + (*s == '"'))
			*end++ = *s;
		s = s[1] == separator ? s + 1 : skip_blanks(s + 1, separator);
	} else {
		for (; s < limit && !ends_field(*s, separator); s++)
			*end++ = *s;
	}
	while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
		end--;
	*end = '\0';
	*out = end + 1;
	return s;
}

bool csv_split(struct csv_row *row, const char *start, char separator)
{
	const char *limit = start + strnlen(start, CSV_MAX_ROW), *s = start;
	char *out = row->text;

	for (row->count = 0;; s++) {
		if (row->count == CSV_MAX_FIELDS - 1)
			separator = '\n';
		s = skip_blanks(s, separator);
		row->starts[row->count] = s;
		row->fields[row->count++] = out;
		s = copy_field(s, limit, separator, &out);
		if (s >= limit || *s == '\n')
			break;
	}
	row->end = s;
	return !*s || *s == '\n';
}
