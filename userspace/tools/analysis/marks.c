// SPDX-License-Identifier: GPL-2.0-only
/* Parsing a file of "time,label" lines, as programs print them and spreadsheets save them. */
#include "marks.h"
#include "text/csv_row.h"
#include "text/decode.h"

#define SECONDS 9
#define NO_UNIT (-1)
#define BAD_UNIT (-2)
/* The last digit before an exponent must be worth a microsecond or less. */
#define COARSEST 3
/* A bare number below this is in seconds. No uptime is 9.5 years or more, or under 0.3 s. */
#define LEAST_NANOSECONDS 300000000
#define MAX_FILE_SIZE (64U << 20)

enum time_form {
	TIME_IS_ABSENT,
	TIME_IS_ROUNDED,       /* as in 5.12346E+09: the digits that matter are gone */
	TIME_IS_WHOLE_SECONDS, /* valid, but digits after a comma might belong to it */
	TIME_IS_VALID,
};

/* The value is @digits times ten to the @exponent. */
struct decimal {
	char digits[64];
	int length, exponent;
	bool has_point, scientific;
};

/* The length of a mark between thousands at @s, or 0. */
static size_t grouping_length(const char *s)
{
	static const char *const marks[] = {
		",", ".", " ", "'", "_", "\u00a0", "\u202f", "\u2019"
	};

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		size_t length = strlen(marks[i]);

		if (!strncmp(s, marks[i], length) && strspn(s + length, "0123456789") == 3)
			return length;
	}
	return 0;
}

/* The last '.' or ',' is the decimal point, unless it comes more than once. */
static const char *find_point(const char *text)
{
	const char *point = NULL;

	for (const char *s = text; *s; s++) {
		if (*s == '.' || *s == ',')
			point = s;
	}
	return point && strchr(text, *point) == point ? point : NULL;
}

/* Returns what follows the digits, or NULL. */
static const char *parse_digits(const char *text, struct decimal *number)
{
	const char *point = find_point(text), *s = text;
	bool grouped = false;

	while (number->length < (int)sizeof(number->digits)) {
		if (isdigit((unsigned char)*s)) {
			number->digits[number->length++] = *s++;
			number->exponent -= number->has_point;
		} else if (s == point) {
			number->has_point = true;
			s++;
		} else if (!number->has_point && number->length &&
			   (grouped || number->length <= 3) && grouping_length(s)) {
			grouped = true;
			s += grouping_length(s);
		} else {
			return number->length ? s : NULL;
		}
	}
	return NULL;
}

static const char *parse_exponent(const char *s, struct decimal *number)
{
	long exponent;
	char *end;

	if (*s != 'e' && *s != 'E')
		return s;
	exponent = strtol(s + 1, &end, 10);
	if (end == s + 1 || exponent < -99 || exponent > 99)
		return NULL;
	number->exponent += (int)exponent;
	number->scientific = true;
	return end;
}

/* As the power of ten that turns it into nanoseconds. */
static int parse_unit(const char *s)
{
	static const struct {
		const char *name;
		int power;
	} units[] = {
		{ "", NO_UNIT }, { "s", SECONDS }, { "ms", 6 },
		{ "us", 3 },	 { "\u00b5s", 3 }, { "ns", 0 },
	};

	s += strspn(s, " ");
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!strcmp(s, units[i].name))
			return units[i].power;
	}
	return BAD_UNIT;
}

/* The whole part of @number times ten to the @power; false if that is too large for a clock. */
static bool scale(const struct decimal *number, int power, uint64_t *value)
{
	*value = 0;
	for (int i = 0; i < number->length + number->exponent + power; i++) {
		if (*value >= INT64_MAX / 10)
			return false;
		*value = *value * 10 + (i < number->length ? number->digits[i] - '0' : 0);
	}
	return true;
}

static bool has_fraction(const struct decimal *number)
{
	for (int i = MAX(number->length + number->exponent, 0); i < number->length; i++) {
		if (number->digits[i] != '0')
			return true;
	}
	return false;
}

static enum time_form parse_time(const char *text, uint64_t *nanoseconds)
{
	struct decimal number = { 0 };
	const char *rest = parse_digits(text + (*text == '+'), &number);
	int unit;

	rest = rest ? parse_exponent(rest, &number) : NULL;
	unit = rest ? parse_unit(rest) : BAD_UNIT;
	if (unit == BAD_UNIT || !scale(&number, 0, nanoseconds))
		return TIME_IS_ABSENT;
	if (unit == NO_UNIT)
		unit = *nanoseconds < LEAST_NANOSECONDS || has_fraction(&number) ? SECONDS : 0;
	if (!scale(&number, unit, nanoseconds))
		return TIME_IS_ABSENT;
	if (number.scientific && number.exponent + unit > COARSEST)
		return TIME_IS_ROUNDED;
	return unit == SECONDS && !number.has_point && !*rest ? TIME_IS_WHOLE_SECONDS :
								TIME_IS_VALID;
}

/* In the order in which they are tried. A comma or a blank may also be part of a number. */
#define SEPARATORS "\t;|, "

struct parser {
	struct mark *marks;
	struct csv_row row;
	size_t line;	/* where @row begins */
	char separator; /* the one that worked last, or 0 */
	size_t time_field, label_field;
	bool label_is_last; /* so it may hold separators without being quoted */
	const char *header; /* where the header begins, or NULL */
	bool doubtful; /* a line since then had the fields of a mark but no time, and @error says so */
	char *error;
	size_t error_size;
};

__printf(2, 3) static bool refuse(struct parser *parser, const char *format, ...)
{
	int used = snprintf(parser->error, parser->error_size, "line %zu: ", parser->line);
	va_list args;

	va_start(args, format);
	vsnprintf(parser->error + used, parser->error_size - used, format, args);
	va_end(args);
	return false;
}

static const char *field(const struct csv_row *row, size_t index)
{
	return index < row->count ? row->fields[index] : "";
}

static enum time_form try_separator(struct parser *parser, const char *start, char separator,
				    uint64_t *time)
{
	enum time_form form;

	if (!separator || !csv_split(&parser->row, start, separator) || parser->row.count < 2)
		return TIME_IS_ABSENT;
	form = parse_time(field(&parser->row, parser->time_field), time);
	if (form != TIME_IS_ABSENT)
		parser->separator = separator;
	return form;
}

/* Split the row in the first way that gives it a time. */
static enum time_form find_time(struct parser *parser, const char *start, uint64_t *time)
{
	enum time_form form = try_separator(parser, start, parser->separator, time);

	for (const char *s = SEPARATORS; *s && form == TIME_IS_ABSENT; s++)
		form = try_separator(parser, start, *s, time);
	if (form != TIME_IS_ABSENT)
		return form;
	csv_split(&parser->row, start, '\n');
	return parse_time(field(&parser->row, parser->time_field), time);
}

/* Whether "12,5" might be 12.5 s, and not 12 s and the label "5". */
static bool is_ambiguous(const struct parser *parser)
{
	const struct csv_row *row = &parser->row;
	size_t next = parser->time_field + 1;

	return next < row->count && row->starts[next][-1] == ',' &&
	       isdigit((unsigned char)*row->starts[next]);
}

static char *parse_label(const struct parser *parser)
{
	const struct csv_row *row = &parser->row;
	size_t first = parser->label_field, last = row->count - 1;
	char *label;

	while (last > first && !*row->fields[last])
		last--;
	if (parser->label_is_last && last > first && *row->starts[first] != '"') {
		const char *end = last + 1 < row->count ? row->starts[last + 1] - 1 : row->end;

		while (end[-1] == ' ' || end[-1] == '\t' || end[-1] == parser->separator)
			end--;
		label = xasprintf("%.*s", (int)(end - row->starts[first]), row->starts[first]);
	} else {
		label = xstrdup(field(row, first));
	}
	for (char *s = label; (s = strpbrk(s, "\t\n")); s++)
		*s = ' ';
	return make_printable(label);
}

static bool add_mark(struct parser *parser, enum time_form form, uint64_t time)
{
	const char *text = field(&parser->row, parser->time_field);

	if (parser->doubtful)
		return false;
	if (form == TIME_IS_ROUNDED)
		return refuse(parser,
			      "the time '%.40s' has been rounded: save it with all its digits",
			      text);
	if (form == TIME_IS_WHOLE_SECONDS && is_ambiguous(parser))
		return refuse(
			parser,
			"the comma after '%.40s' may be part of the time or may end it: write the time with a point, or separate the fields with ';'",
			text);
	if (arrlenu(parser->marks) == MARKS_MAX)
		return refuse(parser, "there are more than %d marks", MARKS_MAX);
	arrput(parser->marks, ((struct mark){ time, parser->line, parse_label(parser) }));
	return true;
}

/*
 * The field, other than @except, that is @word, or else the first that begins with it, as in
 * "Time (s)". The row's length if there is none.
 */
static size_t find_heading(const struct csv_row *row, const char *word, size_t except)
{
	size_t found = row->count;

	for (size_t i = 0; i < row->count; i++) {
		if (i == except)
			continue;
		if (!strcasecmp(row->fields[i], word))
			return i;
		if (found == row->count && !strncasecmp(row->fields[i], word, strlen(word)))
			found = i;
	}
	return found;
}

/* Learn the columns from the row at @start, if it is a header. That ends any doubt. */
static bool parse_header(struct parser *parser, const char *start)
{
	struct csv_row *row = &parser->row;

	for (const char *s = SEPARATORS; *s != ' '; s++) {
		size_t time, label;

		if (!csv_split(row, start, *s) || row->count < 2)
			continue;
		if (!parser->doubtful && *row->fields[1]) {
			parser->doubtful = true;
			refuse(parser,
			       "it is neither a time and a label, nor a header with columns named 'time' and 'label'");
		}
		while (row->count && !*row->fields[row->count - 1])
			row->count--;
		time = find_heading(row, "time", row->count);
		label = find_heading(row, "label", time);
		if (time == row->count || (label == row->count && row->count != 2) ||
		    isdigit((unsigned char)*row->fields[!time]))
			continue;
		parser->time_field = time;
		parser->label_field = label < row->count ? label : !time;
		parser->label_is_last = parser->label_field == row->count - 1;
		parser->separator = *s;
		parser->header = start;
		parser->doubtful = false;
		return true;
	}
	return false;
}

static bool same_line(const char *a, const char *b)
{
	size_t length = strcspn(a, "\n");

	return length == strcspn(b, "\n") && !memcmp(a, b, length);
}

/* Titles and a header may precede the marks, and joined files repeat the header. */
static bool parse_other(struct parser *parser, const char *start)
{
	bool numeric = isdigit((unsigned char)start[strspn(start, " \t\"+-.")]);
	bool repeated = parser->header && same_line(parser->header, start);

	if (!numeric && !parser->marks && parse_header(parser, start))
		return true;
	csv_split(&parser->row, start, '\n');
	if (numeric || (parser->marks && !repeated))
		return refuse(parser, "'%.60s' is not a time in seconds or nanoseconds and a label",
			      parser->row.fields[0]);
	return true;
}

/* A spreadsheet's errors, such as #N/A and #DIV/0!, are not comments. */
static bool is_comment(const char *s)
{
	size_t length;

	s += strspn(s, " \t");
	if (*s++ != '#')
		return false;
	length = strspn(s, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
	return strncmp(s, "N/A", 3) != 0 && !(length && (s[length] == '!' || s[length] == '?'));
}

/* Leaves the row's end in parser->row. */
static bool parse_row(struct parser *parser, const char *start)
{
	const char *first = start + strspn(start, SEPARATORS "\"");
	enum time_form form;
	uint64_t time;

	parser->row.end = strchrnul(start, '\n');
	if (parser->row.end - start > CSV_MAX_ROW)
		return refuse(parser, "it is longer than %d bytes", CSV_MAX_ROW);
	if (first == parser->row.end || is_comment(start))
		return true;
	form = find_time(parser, start, &time);
	return form == TIME_IS_ABSENT ? parse_other(parser, start) : add_mark(parser, form, time);
}

static bool parse_rows(struct parser *parser, const char *text)
{
	for (const char *s = text; *s;) {
		if (!parse_row(parser, s))
			return false;
		for (; *s && s <= parser->row.end; s++)
			parser->line += *s == '\n';
	}
	if (!parser->marks && !parser->doubtful)
		snprintf(parser->error, parser->error_size,
			 "it has no marks: write lines such as '12.000345,load'");
	return parser->marks;
}

static int by_time(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

	return COMPARE(a->raw, b->raw) ?: COMPARE(a->line, b->line);
}

struct mark *marks_parse(const void *bytes, size_t size, char *error, size_t error_size)
{
	struct parser parser = {
		.line = 1,
		.label_field = 1,
		.label_is_last = true,
		.error = error,
		.error_size = error_size,
	};
	const char *problem;
	char *text = text_decode(bytes, size, &problem);
	bool parsed = text && parse_rows(&parser, text);

	if (!text)
		snprintf(error, error_size, "%s", problem);
	free(text);
	if (!parsed) {
		marks_free(parser.marks);
		return NULL;
	}
	array_sort(parser.marks, by_time);
	return parser.marks;
}

struct mark *marks_load(const char *path)
{
	struct buffer file = text_read(path, MAX_FILE_SIZE + 1);
	struct mark *marks;
	char error[256];

	if (file.size > MAX_FILE_SIZE)
		die("%s: a file of marks may be at most %u MiB long", path, MAX_FILE_SIZE >> 20);
	marks = marks_parse(file.data, file.size, error, sizeof(error));
	if (!marks)
		die("%s: %s", path, error);
	free(file.data);
	return marks;
}

void marks_free(struct mark *marks)
{
	array_for_each(mark, marks)
		free(mark->label);
	arrfree(marks);
}
