// SPDX-License-Identifier: GPL-2.0-only
/* A comparison as text or JSON. pmcount-diff(1) specifies the keys. */
#include <sys/stat.h>

#include "print.h"
#include "text/table.h"
#include "util/jsonout.h"
#include "util/numbers.h"

#define MAX_THREADS_SHOWN 10

typedef struct formatted (*format_fn)(uint64_t value);

static void begin_table(struct table *table, const char *heading)
{
	table_end_row(table);
	table_left(table, "%s", "");
	table_end_row(table);
	table_left(table, "%s", heading);
	table_right(table, "A");
	table_right(table, "B");
	table_right(table, "B - A");
}

/* With @precise, a change of less than 1% gets the digits that it needs. */
static void add_values(struct table *table, const uint64_t values[2], format_fn format,
		       bool precise)
{
	char sign = values[B] > values[A] ? '+' : '-';
	uint64_t distance = MAX(values[A], values[B]) - MIN(values[A], values[B]);

	table_right(table, "%s", format(values[A]).text);
	table_right(table, "%s", format(values[B]).text);
	if (!distance) {
		table_right(table, "0");
		return;
	}
	table_right(table, "%c%s", sign, format(distance).text);
	if (precise && distance < values[A] / 100)
		table_right(table, "%c%s", sign, format_change(values).text);
	else if (values[A])
		table_right(table, "%+.1f%%", 100 * change_of(values) / (double)values[A]);
}

static void add_row(struct table *table, const char *name, const uint64_t values[2],
		    format_fn format)
{
	table_end_row(table);
	table_left(table, "%s", name);
	add_values(table, values, format, false);
}

static void add_times(struct table *table, const struct comparison *comparison)
{
	static const char *const names[NR_TIME_KINDS] = {
		"elapsed", "on CPU", "  user", "  kernel", "off CPU, all threads",
	};

	begin_table(table, "TIME");
	for (int kind = 0; kind < NR_TIME_KINDS; kind++) {
		if (comparison->times[kind].known)
			add_row(table, names[kind], comparison->times[kind].values, format_time);
	}
}

static void add_modes(struct table *table, const struct comparison *comparison,
		      const struct event_pair *event)
{
	const struct analysis *a = comparison->runs[A], *b = comparison->runs[B];
	int in_a = event->columns[A], in_b = event->columns[B];

	if (!event->by_mode)
		return;
	add_row(table, "  in user samples", (uint64_t[]){ a->user[in_a], b->user[in_b] },
		format_count);
	add_row(table, "  in kernel samples", (uint64_t[]){ a->kernel[in_a], b->kernel[in_b] },
		format_count);
}

static void add_ratios(struct table *table, const struct comparison *comparison)
{
	const struct analysis *a = comparison->runs[A], *b = comparison->runs[B];

	for (size_t i = 0; i < a->columns.nr_ratios; i++) {
		for (size_t k = 0; k < b->columns.nr_ratios; k++) {
			const struct ratio *x = &a->columns.ratios[i], *y = &b->columns.ratios[k];
			double before = ratio_of(x, a->total.counts);
			double after = ratio_of(y, b->total.counts);

			if (!x->common || strcmp(x->name, y->name) != 0 || isnan(before + after))
				continue;
			table_end_row(table);
			table_left(table, "%s", x->name);
			table_right(table, "%.3f", before);
			table_right(table, "%.3f", after);
			table_right(table, "%+.3f", after - before);
			break;
		}
	}
}

static void add_events(struct table *table, const struct comparison *comparison)
{
	begin_table(table, "EVENT");
	for (size_t i = 0; i < comparison->nr_events; i++) {
		const struct event_pair *event = &comparison->events[i];
		uint64_t totals[2];

		event_totals(comparison, event, totals);
		table_end_row(table);
		table_left(table, "%s", event->name);
		if (i < comparison->nr_shared) {
			add_values(table, totals, format_count, comparison_is_exact(comparison));
			add_modes(table, comparison, event);
			continue;
		}
		for (int run = A; run <= B; run++)
			table_right(table, "%s",
				    event->columns[run] < 0 ? "-" : format_count(totals[run]).text);
	}
	add_ratios(table, comparison);
}

static void add_thread(struct table *table, const struct comparison *comparison,
		       const struct thread_pair *pair)
{
	const char *only = !pair->threads[A] ? " (only in B)" :
			   !pair->threads[B] ? " (only in A)" :
					       "";
	uint64_t on[2] = { 0 }, off[2] = { 0 }, counts[2] = { 0 };

	for (int run = A; run <= B; run++) {
		if (!pair->threads[run])
			continue;
		on[run] = pair->threads[run]->run_time;
		off[run] = aggregate_off_cpu(pair->threads[run]);
		counts[run] = thread_count(pair, &comparison->events[0], run);
	}
	table_end_row(table);
	if (pair->ordinal)
		table_left(table, "%s #%zu%s", pair->name, pair->ordinal, only);
	else
		table_left(table, "%s%s", *pair->name ? pair->name : "(no name)", only);
	if (!comparison->by_run_time) {
		add_values(table, counts, format_count, false);
		return;
	}
	add_values(table, on, format_time, false);
	add_row(table, "  off CPU", off, format_time);
}

static void add_threads(struct table *table, const struct comparison *comparison)
{
	size_t shown = MIN(comparison->nr_threads, MAX_THREADS_SHOWN);
	char heading[320];

	if (!shown || (!comparison->by_run_time && !comparison->nr_shared))
		return;
	snprintf(heading, sizeof(heading), "THREAD, %s",
		 comparison->by_run_time ? "on CPU" : comparison->events[0].name);
	begin_table(table, heading);
	for (size_t i = 0; i < shown; i++)
		add_thread(table, comparison, &comparison->threads[i]);
	table_end_row(table);
	if (shown < comparison->nr_threads)
		table_left(table, "and %s more", format_count(comparison->nr_threads - shown).text);
}

static void add_sizes(struct table *table, const struct comparison *comparison)
{
	begin_table(table, "RECORD TYPE, bytes");
	for (size_t i = 0; i < comparison->nr_sizes; i++) {
		const struct size_row *rows = comparison->sizes[i].rows;

		add_row(table, rows[A].name, (uint64_t[]){ rows[A].bytes, rows[B].bytes },
			format_count);
	}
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
	struct table table = { 0 };

	printf("B against A: %s\n\n", comparison->summary);
	for (int run = A; run <= B; run++)
		printf("  %c is %s (%s totals)\n", 'A' + run, comparison->runs[run]->name,
		       analysis_accuracy(comparison->runs[run]));
	add_times(&table, comparison);
	add_events(&table, comparison);
	add_threads(&table, comparison);
	add_sizes(&table, comparison);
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
		jsonout_text(side, "accuracy", analysis_accuracy(analysis));
		for (int kind = 0; kind < NR_TIME_KINDS; kind++)
			jsonout_count_if(side, time_keys[kind], comparison->times[kind].values[run],
					 comparison->times[kind].known);
		jsonout_texts(side, "warnings", analysis->warnings, arrlenu(analysis->warnings));
	}
}

static void put_event(json_object *row, const struct comparison *comparison,
		      const struct event_pair *event)
{
	jsonout_text(row, "name", event->name);
	for (int run = A; run <= B; run++) {
		const struct analysis *analysis = comparison->runs[run];
		int column = event->columns[run];
		json_object *side;

		if (column < 0) {
			jsonout_null(row, sides[run]);
			continue;
		}
		side = jsonout_object(row, sides[run]);
		jsonout_count(side, "count", analysis->total.counts[column]);
		jsonout_count_if(side, "user", analysis->user[column], event->by_mode);
		jsonout_count_if(side, "kernel", analysis->kernel[column], event->by_mode);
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
		for (size_t i = 0; i < comparison->nr_events; i++)
			jsonout_count_if(counts, NULL,
					 thread_count(pair, &comparison->events[i], run),
					 comparison->events[i].columns[run] >= 0);
	}
}

static void put_size(json_object *row, const struct size_pair *pair)
{
	jsonout_text(row, "type", pair->rows[A].name);
	for (int run = A; run <= B; run++) {
		json_object *side = jsonout_object(row, sides[run]);

		jsonout_count(side, "records", pair->rows[run].records);
		jsonout_count(side, "bytes", pair->rows[run].bytes);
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
		put_event(jsonout_object(array, NULL), comparison, &comparison->events[i]);
	array = jsonout_array(root, "threads");
	for (size_t i = 0; i < comparison->nr_threads; i++)
		put_thread(jsonout_object(array, NULL), comparison, &comparison->threads[i]);
	array = jsonout_array(root, "sizes");
	for (size_t i = 0; i < comparison->nr_sizes; i++)
		put_size(jsonout_object(array, NULL), &comparison->sizes[i]);
	jsonout_print(stdout, root, true);
}
