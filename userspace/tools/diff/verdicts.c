// SPDX-License-Identifier: GPL-2.0-only
/* Comparing two results of "pmcount check --json", in text that fits a commit message. */
#include <sys/stat.h>

#include "compare.h"
#include "text/decode.h"
#include "text/table.h"
#include "util/jsonout.h"
#include "util/proc.h"
#include "verdicts.h"

#define MAX_RESULT_SIZE (16 << 20)
#define WIDTH 72
#define INDENT 5

struct result {
	const char *path;
	json_object *document;
};

/* One check on one event. */
struct verdict_row {
	const char *check, *event;
	const char *verdicts[2], *reasons[2]; /* NULL for a result that lacks the row */
};

enum change {
	FIXED,
	BROKEN,
	STILL_FAILS,
	STILL_PASSES,
	NOT_COMPARED,
	NR_CHANGES
};

static const char *const change_names[] = { "fixed", "broken", "still failing", "still passing",
					    "not compared" };

/* Only a regular file is looked at, since what is read from a pipe is gone. */
bool is_check_result(const char *path)
{
	char start[8192], *text;
	const char *problem;
	struct stat file;
	size_t size;
	bool found;

	if (!strcmp(path, "-") || stat(path, &file) || !S_ISREG(file.st_mode))
		return false;
	size = read_file(start, sizeof(start) - 1, "%s", path);
	text = text_decode(start, size, &problem);
	found = text && strstr(text, "\"sets_status\"");
	free(text);
	return found;
}

static json_object *member(json_object *object, const char *key, enum json_type type)
{
	json_object *value = NULL;

	json_object_object_get_ex(object, key, &value);
	return json_object_is_type(value, type) ? value : NULL;
}

/* The text is made printable where it is. "" if there is none. */
static const char *text_of(json_object *object, const char *key)
{
	json_object *value = member(object, key, json_type_string);
	char *text;

	if (!value)
		return "";
	text = make_printable(xstrdup(json_object_get_string(value)));
	if (strcmp(text, json_object_get_string(value)) != 0)
		json_object_set_string(value, text);
	free(text);
	return json_object_get_string(value);
}

/* What comes before the document is skipped: a console's log has standard error there. */
static struct result load(const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	char *bytes = xreallocarray(NULL, MAX_RESULT_SIZE, 1), *text;
	struct result result = { path, NULL };
	const char *problem;
	size_t size;

	if (!file)
		die("cannot open %s: %m", path);
	size = fread(bytes, 1, MAX_RESULT_SIZE, file);
	if (ferror(file))
		die("cannot read %s: %m", path);
	fclose(file);
	text = text_decode(bytes, size, &problem);
	if (text && strchr(text, '{'))
		result.document = json_tokener_parse(strchr(text, '{'));
	free(text);
	free(bytes);
	if (!member(result.document, "checks", json_type_array))
		die("%s is not a whole result of 'pmcount check --json': compare two of those, or two recordings",
		    path);
	return result;
}

static void add_row(struct verdict_row **rows, int run, const char *check, json_object *finding)
{
	struct verdict_row fresh = { .check = check, .event = text_of(finding, "event") };
	struct verdict_row *found = NULL;

	array_for_each(row, *rows) {
		if (!found && !row->verdicts[run] && !strcmp(row->check, check) &&
		    !strcmp(row->event, fresh.event))
			found = row;
	}
	if (!found) {
		arrput(*rows, fresh);
		found = &arrlast(*rows);
	}
	found->verdicts[run] = text_of(finding, "verdict");
	found->reasons[run] = text_of(finding, "reason");
}

/* A check that had no event to run on has a verdict of its own. */
static void add_rows(struct verdict_row **rows, int run, json_object *document)
{
	json_object *checks = member(document, "checks", json_type_array);

	for (size_t i = 0; i < json_object_array_length(checks); i++) {
		json_object *check = json_object_array_get_idx(checks, i);
		json_object *events = member(check, "events", json_type_array);
		size_t count = events ? json_object_array_length(events) : 0;
		const char *name = text_of(check, "name");

		if (!count)
			add_row(rows, run, name, check);
		for (size_t k = 0; k < count; k++)
			add_row(rows, run, name, json_object_array_get_idx(events, k));
	}
}

static bool has_verdict(const struct verdict_row *row, int run, const char *verdict)
{
	return row->verdicts[run] && !strcmp(row->verdicts[run], verdict);
}

/* A failure that became a skip, or inconclusive, has not been shown to be fixed. */
static enum change classify(const struct verdict_row *row)
{
	if (has_verdict(row, A, "fail") && has_verdict(row, B, "pass"))
		return FIXED;
	if (has_verdict(row, A, "pass") && has_verdict(row, B, "fail"))
		return BROKEN;
	if (has_verdict(row, A, "fail") && has_verdict(row, B, "fail"))
		return STILL_FAILS;
	if (has_verdict(row, A, "pass") && has_verdict(row, B, "pass"))
		return STILL_PASSES;
	return NOT_COMPARED;
}

static void print_reason(int run, const char *reason)
{
	int column = printf("  %c:", "AB"[run]);

	while (*reason) {
		int length = (int)strcspn(reason, " ");

		if (column > INDENT && column + 1 + length > WIDTH)
			column = printf("\n%*s", INDENT - 1, "") - 1;
		column += printf(" %.*s", length, reason);
		reason += length + strspn(reason + length, " ");
	}
	putchar('\n');
}

/* Rows that passed both times, or were skipped both times, are only counted. */
static void print_table(const struct verdict_row *rows)
{
	struct table table = { 0 };

	array_for_each(row, rows) {
		enum change change = classify(row);

		if (change == STILL_PASSES ||
		    (has_verdict(row, A, "skip") && has_verdict(row, B, "skip")))
			continue;
		if (!table.cells) {
			table_left(&table, "check");
			table_left(&table, "event");
			table_left(&table, "A");
			table_left(&table, "B");
			table_end_row(&table);
			putchar('\n');
		}
		table_left(&table, "%s", row->check);
		table_left(&table, "%s", row->event);
		table_left(&table, "%s", row->verdicts[A] ?: "-");
		table_left(&table, "%s", row->verdicts[B] ?: "-");
		table_left(&table, "%s", change <= BROKEN ? change_names[change] : "");
		table_end_row(&table);
	}
	if (table.cells)
		table_print(&table);
}

static void print_text(const struct result results[2], const struct verdict_row *rows)
{
	size_t counts[NR_CHANGES] = { 0 };

	array_for_each(row, rows)
		counts[classify(row)]++;
	printf("B against A: %zu %s", counts[FIXED], change_names[FIXED]);
	for (int change = BROKEN; change < NR_CHANGES; change++) {
		if (counts[change] || change == BROKEN)
			printf(", %zu %s", counts[change], change_names[change]);
	}
	printf("\n\n");
	for (int run = A; run <= B; run++) {
		const char *kernel = text_of(results[run].document, "kernel");

		printf("  %c: %s %s\n", "AB"[run], *kernel ? kernel : "unknown",
		       text_of(results[run].document, "arch"));
	}
	print_table(rows);
	array_for_each(row, rows) {
		if (classify(row) > BROKEN)
			continue;
		printf("\n%s, %s:\n", row->check, row->event);
		for (int run = A; run <= B; run++)
			print_reason(run, row->reasons[run]);
	}
}

static void print_json(const struct result results[2], const struct verdict_row *rows)
{
	static const char *const keys[] = { "a", "b" };
	json_object *document = jsonout_object(NULL, NULL), *array;

	for (int run = A; run <= B; run++) {
		json_object *object = jsonout_object(document, keys[run]);
		const char *kernel = text_of(results[run].document, "kernel");

		jsonout_text(object, "name", results[run].path);
		jsonout_text(object, "kernel", *kernel ? kernel : NULL);
	}
	array = jsonout_array(document, "checks");
	array_for_each(row, rows) {
		json_object *object = jsonout_object(array, NULL);

		jsonout_text(object, "name", row->check);
		jsonout_text(object, "event", *row->event ? row->event : NULL);
		for (int run = A; run <= B; run++)
			jsonout_text(object, keys[run], row->verdicts[run]);
		jsonout_text(object, "change", change_names[classify(row)]);
	}
	jsonout_print(stdout, document, true);
}

static void warn_if_differs(json_object *a, json_object *b, const char *key)
{
	const char *first = text_of(a, key), *second = text_of(b, key);

	if (*first && *second && strcmp(first, second) != 0)
		notice("the %s differs too, %s against %s, so a change may not be the kernel's",
		       key, second, first);
}

void diff_check_results(const char *const paths[2], bool json)
{
	struct verdict_row *rows = NULL;
	struct result results[2];
	json_object *machines[2];

	for (int run = A; run <= B; run++) {
		results[run] = load(paths[run]);
		machines[run] = member(results[run].document, "machine", json_type_object);
		add_rows(&rows, run, results[run].document);
	}
	if (json)
		print_json(results, rows);
	else
		print_text(results, rows);
	warn_if_differs(results[A].document, results[B].document, "arch");
	warn_if_differs(machines[A], machines[B], "cpu");
	arrfree(rows);
	for (int run = A; run <= B; run++)
		json_object_put(results[run].document);
}
