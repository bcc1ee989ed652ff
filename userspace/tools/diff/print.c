// SPDX-License-Identifier: GPL-2.0-only
/* A comparison as text or JSON. pmcount-diff(1) specifies the keys. */
#include <sys/stat.h>

#include "print.h"
#include "text/table.h"
#include "util/jsonout.h"

#define MAX_THREADS_SHOWN 10
#define HEADINGS "\tA\tB\tB - A"

/* With @precise, a change of less than 1% gets the digits that it needs. */
static void add_values(struct table *table, const uint64_t values[2],
		       struct formatted (*format)(uint64_t), bool precise)
{
	char sign = values[B] > values[A] ? '+' : '-';
	uint64_t distance = MAX(values[A], values[B]) - MIN(values[A], values[B]);

	table_add(table, "\t%s\t%s", format(values[A]).text, format(values[B]).text);
	if (!distance) {
		table_add(table, "\t0");
		return;
	}
	table_add(table, "\t%c%s", sign, format(distance).text);
	if (precise && distance < values[A] / 100)
		table_add(table, "\t%c%s", sign, format_change(values).text);
	else if (values[A])
		table_add(table, "\t%+.1f%%", 100 * change_of(values) / (double)values[A]);
}

static void add_row(struct table *table, const char *name, const uint64_t values[2],
		    struct formatted (*format)(uint64_t))
{
	table_add(table, "\n%s", name);
	add_values(table, values, format, false);
}

static void add_times(struct table *table, const struct comparison *comparison)
{
	static const char *const names[NR_TIME_KINDS] = {
		"elapsed", "on CPU", "  user", "  kernel", "off CPU, all threads",
	};

	table_add(table, "\n\nTIME" HEADINGS);
	for (int kind = 0; kind < NR_TIME_KINDS; kind++) {
		if (comparison->times[kind].known)
			add_row(table, names[kind], comparison->times[kind].values, format_time);
	}
}

static void add_ratios(struct table *table, const struct comparison *comparison)
{
	const struct analysis *a = comparison->runs[A], *b = comparison->runs[B];

	array_for_each(x, a->columns.ratios) {
		array_for_each(y, b->columns.ratios) {
			double before = ratio_of(x, a->total.counts);
			double after = ratio_of(y, b->total.counts);

			if (!x->common || strcmp(x->name, y->name) != 0 || isnan(before + after))
				continue;
			table_add(table, "\n%s\t%.3f\t%.3f\t%+.3f", x->name, before, after,
				  after - before);
			break;
		}
	}
}

static void add_events(struct table *table, const struct comparison *comparison)
{
	table_add(table, "\n\nEVENT" HEADINGS);
	for (size_t i = 0; i < comparison->nr_events; i++) {
		const struct event_pair *event = &comparison->events[i];

		table_add(table, "\n%s", event->name);
		if (event->columns[A] < 0)
			table_add(table, "\t-\t%s", format_count(event->totals[B]).text);
		else if (event->columns[B] < 0)
			table_add(table, "\t%s\t-", format_count(event->totals[A]).text);
		else
			add_values(table, event->totals, format_count, comparison->exact);
		if (event->by_mode) {
			add_row(table, "  in user samples", event->user, format_count);
			add_row(table, "  in kernel samples", event->kernel, format_count);
		}
	}
	add_ratios(table, comparison);
}

static void add_threads(struct table *table, const struct comparison *comparison)
{
	size_t count = arrlenu(comparison->threads), shown = MIN(count, MAX_THREADS_SHOWN);
	bool timed = comparison->by_run_time;

	if (!shown || (!timed && !comparison->nr_shared))
		return;
	table_add(table, "\n\nTHREAD, %s" HEADINGS, timed ? "on CPU" : comparison->events[0].name);
	for (size_t i = 0; i < shown; i++) {
		const struct thread_pair *pair = &comparison->threads[i];

		if (pair->ordinal)
			table_add(table, "\n%s #%zu", pair->name, pair->ordinal);
		else
			table_add(table, "\n%s", *pair->name ? pair->name : "(no name)");
		if (!pair->threads[A] || !pair->threads[B])
			table_add(table, " (only in %c)", pair->threads[A] ? 'A' : 'B');
		add_values(table, pair->values, timed ? format_time : format_count, false);
		if (timed)
			add_row(table, "  off CPU", pair->off_cpu, format_time);
	}
	if (shown < count)
		table_add(table, "\nand %s more", format_count(count - shown).text);
}

/* So that the line can be pasted into a shell. */
static void print_argument(const char *text)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./";
	const char *quote = text[strspn(text, plain)] ? "'" : "";

	printf(" %s%s", *text == '-' ? "./" : "", quote);
	for (; *text; text++) {
		if (*text == '\'')
			fputs("'\\'", stdout);
		putchar(*text);
	}
	fputs(quote, stdout);
}

void diff_text(const struct comparison *comparison)
{
	struct table table = { .alignment = "l" };

	printf("B against A: %s\n\n", comparison->summary);
	for (int run = A; run <= B; run++)
		printf("  %c is %s (%s totals)\n", 'A' + run, comparison->runs[run]->name,
		       accuracy_names[comparison->runs[run]->accuracy]);
	add_times(&table, comparison);
	add_events(&table, comparison);
	add_threads(&table, comparison);
	table_add(&table, "\n\nRECORD TYPE, bytes" HEADINGS);
	array_for_each(size, comparison->sizes)
		add_row(&table, size->name, size->bytes, format_count);
	table_print(&table);
}

/* perf diff needs an event in common, and cannot read a pipe again. */
void diff_suggest_perf(const struct comparison *comparison, const char *const paths[2])
{
	for (int run = A; run <= B; run++) {
		struct stat file;

		/* A name differs from its path if that is "-" or cannot be printed. */
		if (!comparison->nr_shared ||
		    strcmp(comparison->runs[run]->name, paths[run]) != 0 ||
		    stat(paths[run], &file) || !S_ISREG(file.st_mode))
			return;
	}
	fputs("\nFor the functions that differ: perf diff", stdout);
	for (int run = A; run <= B; run++)
		print_argument(paths[run]);
	putchar('\n');
}

static const char *const sides[] = { "a", "b" };

static void put_runs(json_object *root, const struct comparison *comparison)
{
	static const char *const time_keys[NR_TIME_KINDS] = {
		"elapsed_ns", "on_cpu_ns", "user_ns", "kernel_ns", "off_cpu_ns",
	};

	for (int run = A; run <= B; run++) {
		const struct analysis *analysis = comparison->runs[run];
		json_object *side = jsonout_object(root, sides[run]);

		jsonout_text(side, "name", analysis->name);
		jsonout_text(side, "accuracy", accuracy_names[analysis->accuracy]);
		for (int kind = 0; kind < NR_TIME_KINDS; kind++)
			jsonout_count_if(side, time_keys[kind], comparison->times[kind].values[run],
					 comparison->times[kind].known);
		jsonout_texts(side, "warnings", analysis->warnings, arrlenu(analysis->warnings));
	}
}

static void put_event(json_object *row, const struct event_pair *event)
{
	jsonout_text(row, "name", event->name);
	for (int run = A; run <= B; run++) {
		json_object *side;

		if (event->columns[run] < 0) {
			jsonout_null(row, sides[run]);
			continue;
		}
		side = jsonout_object(row, sides[run]);
		jsonout_count(side, "count", event->totals[run]);
		jsonout_count_if(side, "user", event->user[run], event->by_mode);
		jsonout_count_if(side, "kernel", event->kernel[run], event->by_mode);
	}
}

static void put_thread(json_object *row, const struct comparison *comparison,
		       const struct thread_pair *pair)
{
	jsonout_text(row, "name", pair->name);
	jsonout_count(row, "ordinal", pair->ordinal ?: 1);
	for (int run = A; run <= B; run++) {
		const struct aggregate *thread = pair->threads[run];
		json_object *side, *counts;

		if (!thread) {
			jsonout_null(row, sides[run]);
			continue;
		}
		side = jsonout_object(row, sides[run]);
		jsonout_count_if(side, "tid", thread->id, thread->id != PERFDATA_NONE);
		jsonout_count_if(side, "on_cpu_ns", thread->run_time, thread->exact);
		jsonout_count_if(side, "off_cpu_ns", aggregate_off_cpu(thread), thread->exact);
		counts = jsonout_array(side, "counts");
		for (size_t i = 0; i < comparison->nr_events; i++) {
			int column = comparison->events[i].columns[run];

			jsonout_count_if(counts, NULL, thread->tally.counts[MAX(column, 0)],
					 column >= 0);
		}
	}
}

static void put_size(json_object *row, const struct size_pair *pair)
{
	jsonout_text(row, "type", pair->name);
	for (int run = A; run <= B; run++) {
		json_object *side = jsonout_object(row, sides[run]);

		jsonout_count(side, "records", pair->records[run]);
		jsonout_count(side, "bytes", pair->bytes[run]);
	}
}

void diff_json(const struct comparison *comparison)
{
	static const char *const causes[] = {
		"none", "user", "kernel", "on-cpu", "off-cpu", "count", "elapsed",
	};
	json_object *root = jsonout_object(NULL, NULL), *array;

	jsonout_text(root, "summary", comparison->summary);
	jsonout_text(root, "cause", causes[comparison->cause]);
	if (comparison->top_thread)
		put_thread(jsonout_object(root, "thread"), comparison, comparison->top_thread);
	else
		jsonout_null(root, "thread");
	put_runs(root, comparison);
	array = jsonout_array(root, "events");
	for (size_t i = 0; i < comparison->nr_events; i++)
		put_event(jsonout_object(array, NULL), &comparison->events[i]);
	array = jsonout_array(root, "threads");
	array_for_each(thread, comparison->threads)
		put_thread(jsonout_object(array, NULL), comparison, thread);
	array = jsonout_array(root, "sizes");
	array_for_each(size, comparison->sizes)
		put_size(jsonout_object(array, NULL), size);
	jsonout_print(stdout, root, true);
}
