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

/* A failure that became a skip, or inconclusive, has not been shown to be fixed. */
static const struct {
	const char *name, *before, *after;
} changes[NR_CHANGES] = {
	[FIXED] = { "fixed", "fail", "pass" },
	[BROKEN] = { "broken", "pass", "fail" },
	[STILL_FAILS] = { "still failing", "fail", "fail" },
	[STILL_PASSES] = { "still passing", "pass", "pass" },
	[NOT_COMPARED] = { .name = "not compared" },
};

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
	json_object *value = json_object_object_get(object, key);

	return json_object_is_type(value, type) ? value : NULL;
}

/* The text is made printable where it is. "" if there is none. */
static const char *text_of(json_object *object, const char *key)
{
	json_object *value = member(object, key, json_type_string);

	return value ? make_printable((char *)json_object_get_string(value)) : "";
}

/* What comes before the document is skipped: a console's log has standard error there. */
static json_object *load(const char *path)
{
	const char *problem;
	struct buffer file = text_read(strcmp(path, "-") ? path : NULL, MAX_RESULT_SIZE);
	char *text = text_decode(file.data, file.size, &problem);
	json_object *document = text && strchr(text, '{') ? json_tokener_parse(strchr(text, '{')) :
							    NULL;

	free(text);
	free(file.data);
	if (!member(document, "checks", json_type_array))
		die("%s is not a whole result of 'pmcount check --json': compare two of those, or two recordings",
		    path);
	return document;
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

static bool went(const struct verdict_row *row, const char *before, const char *after)
{
	return !strcmp(row->verdicts[A] ?: "", before) && !strcmp(row->verdicts[B] ?: "", after);
}

static enum change classify(const struct verdict_row *row)
{
	enum change change = FIXED;

	while (change < NOT_COMPARED && !went(row, changes[change].before, changes[change].after))
		change++;
	return change;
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
	struct table table = { .alignment = "lllll" };

	array_for_each(row, rows) {
		enum change change = classify(row);

		if (change == STILL_PASSES || went(row, "skip", "skip"))
			continue;
		if (!table.text)
			table_add(&table, "\n\ncheck\tevent\tA\tB");
		table_add(&table, "\n%s\t%s\t%s\t%s\t%s", row->check, row->event,
			  row->verdicts[A] ?: "-", row->verdicts[B] ?: "-",
			  change <= BROKEN ? changes[change].name : "");
	}
	if (table.text)
		table_print(&table);
}

static void print_text(json_object *const results[2], const struct verdict_row *rows)
{
	size_t counts[NR_CHANGES] = { 0 };

	array_for_each(row, rows)
		counts[classify(row)]++;
	printf("B against A: %zu %s", counts[FIXED], changes[FIXED].name);
	for (int change = BROKEN; change < NR_CHANGES; change++) {
		if (counts[change] || change == BROKEN)
			printf(", %zu %s", counts[change], changes[change].name);
	}
	printf("\n\n");
	for (int run = A; run <= B; run++) {
		const char *kernel = text_of(results[run], "kernel");

		printf("  %c: %s %s\n", "AB"[run], *kernel ? kernel : "unknown",
		       text_of(results[run], "arch"));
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

static void print_json(const char *const paths[2], json_object *const results[2],
		       const struct verdict_row *rows)
{
	static const char *const keys[] = { "a", "b" };
	json_object *document = jsonout_object(NULL, NULL), *array;

	for (int run = A; run <= B; run++) {
		json_object *object = jsonout_object(document, keys[run]);
		const char *kernel = text_of(results[run], "kernel");

		jsonout_text(object, "name", paths[run]);
		jsonout_text(object, "kernel", *kernel ? kernel : NULL);
	}
	array = jsonout_array(document, "checks");
	array_for_each(row, rows) {
		json_object *object = jsonout_object(array, NULL);

		jsonout_text(object, "name", row->check);
		jsonout_text(object, "event", *row->event ? row->event : NULL);
		for (int run = A; run <= B; run++)
			jsonout_text(object, keys[run], row->verdicts[run]);
		jsonout_text(object, "change", changes[classify(row)].name);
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
	json_object *results[2], *machines[2];

	for (int run = A; run <= B; run++) {
		results[run] = load(paths[run]);
		machines[run] = member(results[run], "machine", json_type_object);
		add_rows(&rows, run, results[run]);
	}
	if (json)
		print_json(paths, results, rows);
	else
		print_text(results, rows);
	warn_if_differs(results[A], results[B], "arch");
	warn_if_differs(machines[A], machines[B], "cpu");
	arrfree(rows);
	for (int run = A; run <= B; run++)
		json_object_put(results[run]);
}
