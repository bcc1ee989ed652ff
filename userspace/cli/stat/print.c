// SPDX-License-Identifier: GPL-2.0-only
/* Counts as text, CSV or JSON. pmcount-stat(1) specifies each. */
#include <locale.h>

#include "print.h"
#include "util/csv.h"
#include "util/jsonout.h"
#include "util/numbers.h"

#define MOST_OUTLIERS_SHOWN 5

/* By their bits in count.flags. */
static char *const flag_names[] = { "estimate", "partial", "invalid", "evicted", "stuck" };

/* One count, ready to print. */
struct line {
	const struct pmcount_event *event;
	const struct count *count;
	const struct count_row *row;
	char label[40];	   /* "CPU0", "S0", "comm-tid" or "" */
	const char *value; /* or what stands in for it */
	char *flags[ARRAY_SIZE(flag_names)];
	size_t nr_flags;
	const char *cgroup;	 /* NULL if there are none */
	const char *metric_unit; /* NULL if there is no ratio */
	double metric;
	const struct series *series; /* NULL without -r, or without a value */
	struct spread spread;
	struct formatted min, max; /* "" without @series */
};

/* @value in @event's unit. Digits are grouped only while the user's locale is in force. */
static struct formatted format_value(const struct pmcount_event *event, uint64_t value,
				     int decimals)
{
	double scale = pmcount_event_scale(event);
	struct formatted number;

	if (scale == 1)
		snprintf(number.text, sizeof(number.text), "%'" PRIu64, value);
	else
		snprintf(number.text, sizeof(number.text), "%'.*f", decimals,
			 (double)value * scale);
	return number;
}

static struct formatted format_seconds(uint64_t time)
{
	struct formatted number;

	snprintf(number.text, sizeof(number.text), "%.9f", seconds(time));
	return number;
}

static int label_width(const struct printer *printer)
{
	static const int widths[] = {
		[BY_CPU] = 7, [BY_CORE] = 14, [BY_SOCKET] = 7, [BY_THREAD] = 24
	};

	return widths[printer->breakdown];
}

static bool is_by_place(const struct printer *printer)
{
	return printer->breakdown == BY_CORE || printer->breakdown == BY_SOCKET;
}

static void print_text_head(struct printer *printer)
{
	if (printer->intervals) {
		if (!printer->nr_printed)
			fprintf(printer->out, "#%15s %*s%s%18s unit event\n", "time",
				label_width(printer), "", is_by_place(printer) ? "cpus" : "",
				"count");
		return;
	}
	fprintf(printer->out, "\n Performance counter stats for %s", printer->title);
	if (printer->runs)
		fprintf(printer->out, " (%zu run%s)", printer->runs->count,
			printer->runs->count == 1 ? "" : "s");
	fputs(":\n\n", printer->out);
}

/* @event is NULL for the elapsed time. */
static void print_outliers(FILE *out, const struct series *series, const struct spread *spread,
			   const struct pmcount_event *event)
{
	size_t found = 0;

	for (size_t i = 0; i < arrlenu(series->values); i++) {
		uint64_t value = series->values[i];

		if (!spread_is_outlier(spread, value) || found++ >= MOST_OUTLIERS_SHOWN)
			continue;
		fprintf(out, "%s %s (run %zu)",
			found > 1 ? "," : "                        outliers:",
			event ? format_value(event, value, 2).text : format_seconds(value).text,
			series->runs[i]);
	}
	if (found > MOST_OUTLIERS_SHOWN)
		fprintf(out, " and %zu more", found - MOST_OUTLIERS_SHOWN);
	if (found)
		fputc('\n', out);
}

static void print_text_line(struct printer *printer, const struct line *line)
{
	char *name = make_printable(xstrdup(pmcount_event_name(line->event)));
	char *cgroup = line->cgroup ? make_printable(xstrdup(line->cgroup)) : NULL;
	bool more = line->metric_unit || line->series || printer->breakdown == BY_THREAD;
	FILE *out = printer->out;

	if (printer->intervals)
		fprintf(out, "%16s ", format_seconds(printer->time).text);
	fprintf(out, "%-*s", label_width(printer), line->label);
	if (is_by_place(printer))
		fprintf(out, " %3u", line->row->nr_cpus);
	fprintf(out, "%18s %-4s %-*s", line->value, pmcount_event_unit(line->event),
		more || cgroup ? 25 : 0, name);
	if (cgroup)
		fprintf(out, " %-*s", more ? 16 : 0, cgroup);
	if (line->metric_unit)
		fprintf(out, " # %8.3f %s", line->metric, line->metric_unit);
	else if (printer->breakdown == BY_THREAD)
		fprintf(out, " # %8.3f msec run time", (double)line->count->enabled / 1e6);
	if (line->series)
		fprintf(out, "  ( +- %.2f%%, %s to %s )", line->spread.error, line->min.text,
			line->max.text);
	if (count_share(line->count) < 99.995 && !(line->count->flags & COUNT_INVALID))
		fprintf(out, "  (%.2f%%)", count_share(line->count));
	for (size_t i = 0; i < line->nr_flags; i++)
		fprintf(out, " [%s]", line->flags[i]);
	fputc('\n', out);
	if (line->series)
		print_outliers(out, line->series, &line->spread, line->event);
	free(name);
	free(cgroup);
}

static void print_times(const struct printer *printer)
{
	FILE *out = printer->out;

	fprintf(out, "\n%18s seconds time elapsed", format_seconds(printer->elapsed).text);
	if (printer->runs) {
		const struct series *series = &printer->runs->elapsed;
		struct spread spread = spread_of(series->values, arrlenu(series->values));

		fprintf(out, "  ( +- %.2f%%, %s to %s )\n", spread.error,
			format_seconds(spread.min).text, format_seconds(spread.max).text);
		print_outliers(out, series, &spread, NULL);
	} else if (printer->usage) {
		fprintf(out, "\n\n%18s seconds user\n%18s seconds sys\n",
			format_seconds(timeval_ns(printer->usage->ru_utime)).text,
			format_seconds(timeval_ns(printer->usage->ru_stime)).text);
	} else {
		fputc('\n', out);
	}
	fputc('\n', out);
}

static void print_csv_spread(struct csv_writer *csv, const struct line *line)
{
	const char *gap = "";

	csv_number(csv, "%s", line->min.text);
	csv_number(csv, "%s", line->max.text);
	csv_text(csv, "");
	for (size_t i = 0; line->series && i < arrlenu(line->series->values); i++) {
		if (spread_is_outlier(&line->spread, line->series->values[i])) {
			fprintf(csv->out, "%s%zu", gap, line->series->runs[i]);
			gap = "+";
		}
	}
}

static void print_csv_line(struct printer *printer, const struct line *line)
{
	struct csv_writer csv = { .out = printer->out, .separator = printer->separator };

	if (printer->intervals)
		csv_text(&csv, format_seconds(printer->time).text);
	if (printer->breakdown != BY_NOTHING)
		csv_text(&csv, line->label);
	if (is_by_place(printer))
		csv_number(&csv, "%u", line->row->nr_cpus);
	csv_text(&csv, line->value);
	csv_text(&csv, pmcount_event_unit(line->event));
	csv_text(&csv, pmcount_event_name(line->event));
	if (line->cgroup)
		csv_text(&csv, line->cgroup);
	if (printer->runs)
		csv_number(&csv, "%.2f%%", line->spread.error);
	csv_number(&csv, "%" PRIu64, line->count->running);
	csv_number(&csv, "%.2f", count_share(line->count));
	if (line->metric_unit)
		csv_number(&csv, "%.3f", line->metric);
	else
		csv_text(&csv, "");
	csv_text(&csv, line->metric_unit ?: "");
	/* A field that lists several things has a '+' between them. */
	csv_text(&csv, "");
	for (size_t i = 0; i < line->nr_flags; i++)
		fprintf(csv.out, "%s%s", i ? "+" : "", line->flags[i]);
	if (printer->runs)
		print_csv_spread(&csv, line);
	csv_end_row(&csv);
}

static void add_spread(json_object *object, const struct line *line)
{
	const struct series *series = line->series;
	json_object *outliers;

	jsonout_real(object, "variance", line->spread.error, 2);
	jsonout_count(object, "runs", arrlenu(series->values));
	jsonout_real(object, "stddev", line->spread.deviation, 2);
	jsonout_count(object, "min", line->spread.min);
	jsonout_count(object, "max", line->spread.max);
	outliers = jsonout_array(object, "outliers");
	for (size_t i = 0; i < arrlenu(series->values); i++) {
		json_object *outlier;

		if (!spread_is_outlier(&line->spread, series->values[i]))
			continue;
		outlier = jsonout_object(outliers, NULL);
		jsonout_count(outlier, "run", series->runs[i]);
		jsonout_count(outlier, "count", series->values[i]);
	}
}

static void print_json_line(struct printer *printer, const struct line *line)
{
	json_object *object = jsonout_object(NULL, NULL);

	if (printer->intervals)
		jsonout_real(object, "interval", (double)printer->time / 1e9, 9);
	if (printer->breakdown == BY_CPU)
		jsonout_text(object, "cpu", line->label + sizeof("CPU") - 1);
	if (is_by_place(printer)) {
		jsonout_text(object, printer->breakdown == BY_CORE ? "core" : "socket",
			     line->label);
		jsonout_count(object, "aggregate-number", line->row->nr_cpus);
		jsonout_count(object, "counters", line->row->nr_cpus);
	}
	if (printer->breakdown == BY_THREAD) {
		jsonout_text(object, "thread", line->label);
		jsonout_text(object, "comm", line->row->comm);
		jsonout_count(object, "tid", line->row->id);
	}
	jsonout_text(object, "counter-value", line->value);
	jsonout_text(object, "unit", pmcount_event_unit(line->event));
	jsonout_text(object, "event", pmcount_event_name(line->event));
	if (line->cgroup)
		jsonout_text(object, "cgroup", line->cgroup);
	jsonout_count(object, "event-runtime", line->count->running);
	jsonout_real(object, "pcnt-running", count_share(line->count), 2);
	if (line->metric_unit) {
		jsonout_real(object, "metric-value", line->metric, 6);
		jsonout_text(object, "metric-unit", line->metric_unit);
	}
	jsonout_count_if(object, "count", line->count->value, !count_placeholder(line->count));
	jsonout_count(object, "elapsed", printer->elapsed);
	jsonout_texts(object, "flags", line->flags, line->nr_flags);
	if (line->series)
		add_spread(object, line);
	jsonout_print(printer->out, object, false);
}

static void print_line(struct printer *printer, const struct count_row *row, size_t index)
{
	const struct planned *planned = &printer->plan->events[index];
	struct line line = { .event = planned->event, .count = &row->counts[index], .row = row };
	int decimals = printer->json || printer->separator ? 6 : 2;
	struct formatted value = format_value(line.event, line.count->value, decimals);

	if ((printer->breakdown == BY_CPU || is_by_place(printer)) &&
	    !(line.count->flags & COUNT_PRESENT))
		return;
	if (printer->cgroups && !cgroups_pair(printer->cgroups, row->cgroup, index))
		return;
	line.cgroup = printer->cgroups ? printer->cgroups->list[row->cgroup].name : NULL;
	if (is_by_place(printer))
		memcpy(line.label, row->place, sizeof(line.label));
	else if (printer->breakdown == BY_CPU)
		snprintf(line.label, sizeof(line.label), "CPU%d", row->id);
	else if (printer->breakdown == BY_THREAD)
		snprintf(line.label, sizeof(line.label), "%s-%d", row->comm, row->id);
	make_printable(line.label);
	line.value = count_placeholder(line.count) ?: value.text;
	for (size_t bit = 0; bit < ARRAY_SIZE(flag_names); bit++) {
		if (line.count->flags & 1U << bit)
			line.flags[line.nr_flags++] = flag_names[bit];
	}
	line.metric = plan_ratio(printer->plan, index, row->counts, printer->elapsed);
	if (!isnan(line.metric))
		line.metric_unit = planned->ratio->unit;
	if (printer->runs && !count_placeholder(line.count)) {
		line.series = &row->series[index];
		line.spread = spread_of(line.series->values, arrlenu(line.series->values));
		line.min = format_value(line.event, line.spread.min, decimals);
		line.max = format_value(line.event, line.spread.max, decimals);
	}
	if (printer->json)
		print_json_line(printer, &line);
	else if (printer->separator)
		print_csv_line(printer, &line);
	else
		print_text_line(printer, &line);
}

static int by_id(const void *left, const void *right)
{
	const struct count_row *const *a = left, *const *b = right;
	int order = COMPARE((*a)->cgroup, (*b)->cgroup) ?: strverscmp((*a)->place, (*b)->place);

	order = order ?: COMPARE((*a)->id, (*b)->id);
	return order ?: COMPARE(*a, *b);
}

/* Print by event, and return how many rows that took: as in perf, those of one cgroup of several. */
static size_t print_rows(struct printer *printer, const struct count_row **rows, size_t count,
			 size_t nr_events)
{
	bool for_each = printer->cgroups && printer->cgroups->for_each;
	size_t end = 0;

	while (end < count && (!for_each || rows[end]->cgroup == rows[0]->cgroup))
		end++;
	for (size_t event = 0; event < nr_events; event++) {
		for (size_t i = 0; i < end; i++)
			print_line(printer, rows[i], event);
	}
	return end;
}

void print_counts(struct printer *printer, const struct count_table *table)
{
	bool text = !printer->json && !printer->separator;
	locale_t locale = text ? newlocale(LC_NUMERIC_MASK, "", (locale_t)0) : (locale_t)0;
	locale_t plain = uselocale(locale);
	const struct count_row **rows = xcalloc(arrlenu(table->rows), sizeof(void *));

	for (size_t i = 0; i < arrlenu(table->rows); i++)
		rows[i] = &table->rows[i];
	qsort(rows, arrlenu(table->rows), sizeof(void *), by_id);
	if (text)
		print_text_head(printer);
	for (size_t done = 0; done < arrlenu(table->rows);)
		done += print_rows(printer, rows + done, arrlenu(table->rows) - done,
				   table->nr_events);
	if (text && !printer->intervals)
		print_times(printer);
	uselocale(plain);
	if (locale)
		freelocale(locale);
	printer->nr_printed++;
	free(rows);
	if (fflush(printer->out) || ferror(printer->out))
		die("cannot write the counts: %m");
}
