// SPDX-License-Identifier: GPL-2.0-only
/* A report for people to read. */
#include "analysis/modes.h"
#include "text.h"
#include "text/table.h"
#include "util/numbers.h"

#define MAX_THREADS_SHOWN 40

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

static void print_origin(const struct analysis *analysis)
{
	const struct perfdata_info *info = analysis->info;

	printf("%s: %s", analysis->name, format_bytes(analysis->info->bytes).text);
	if (analysis->info->damage[0])
		printf(", %s", analysis->info->damage);
	if (info->os_release[0])
		printf(", from %s (Linux %s, %s)", info->hostname, info->os_release, info->arch);
	if (arrlenu(info->args))
		fputs("\n ", stdout);
	for (size_t i = 0; i < arrlenu(info->args); i++)
		printf(" %s", info->args[i]);
	fputs("\n\n", stdout);
}

static void print_summary(const struct analysis *analysis)
{
	const struct tally *total = &analysis->total;
	struct mode_times modes;

	printf("  elapsed    %s\n", format_time(analysis->length).text);
	if (analysis_mode_times(analysis, &modes))
		printf("  on CPU     %s: about %s user, %s kernel\n",
		       format_time(analysis->run_time).text, format_time(modes.user).text,
		       format_time(modes.kernel).text);
	else if (analysis->run_time)
		printf("  on CPU     %s\n", format_time(analysis->run_time).text);
	printf("  sampling   %s\n",
	       analysis_has_deltas(analysis) ?
		       "leader: a sample holds each member's delta" :
		       "independent: a sample is of one event, and weighs its period");
	printf("  samples    %s", format_count(total->samples).text);
	if (analysis_clock(analysis))
		printf(" (clock %s)", analysis_clock(analysis));
	printf("\n  lost       %s", format_count(total->lost).text);
	if (total->lost)
		printf(" (%.1f%%)", percent(total->lost, total->lost + total->samples));
	if (!analysis->throttles) {
		puts("\n  throttled  never");
		return;
	}
	printf("\n  throttled  %s in %s span%s", format_time(total->throttled).text,
	       format_count(analysis->throttles).text, analysis->throttles == 1 ? "" : "s");
	if (analysis_policy(analysis))
		printf(" (%s)", analysis_policy(analysis));
	putchar('\n');
}

static void add_ratio(struct table *table, const struct ratio *ratio, const uint64_t *counts)
{
	double value = ratio_of(ratio, counts);

	if (isnan(value))
		table_right(table, "-");
	else
		table_right(table, value >= 0.01 || value == 0 ? "%.3f" : "%.2e", value);
}

static void print_totals(const struct analysis *analysis)
{
	const struct columns *columns = &analysis->columns;
	bool independent = analysis_is_independent(analysis);
	struct table table = { 0 };

	printf("\nTotals (%s)\n", analysis_accuracy(analysis));
	table_left(&table, "event");
	table_right(&table, "count");
	table_right(&table, "%s", independent ? "samples" : "in samples");
	table_right(&table, "of those, kernel");
	for (size_t i = 0; i < columns->count; i++) {
		uint64_t count = analysis->total.counts[i];
		uint64_t sampled = analysis->user[i] + analysis->kernel[i];

		table_end_row(&table);
		table_left(&table, "%s", columns->items[i].name);
		table_right(&table, "%s", format_count(count).text);
		if (independent)
			table_right(&table, "%s", format_count(analysis->samples[i]).text);
		else
			table_right(&table, "%.1f%%", percent(sampled, count));
		if (columns->items[i].by_mode && (sampled || !independent))
			table_right(&table, "%.1f%%", percent(analysis->kernel[i], sampled));
		else
			table_right(&table, "-");
		table_left(&table, "%s", columns->items[i].evicted ? "lost its counter" : "");
	}
	for (size_t i = 0; i < columns->nr_ratios; i++) {
		table_end_row(&table);
		table_left(&table, "%s", columns->ratios[i].name);
		add_ratio(&table, &columns->ratios[i], analysis->total.counts);
	}
	table_print(&table);
}

static void add_count_headings(struct table *table, const struct columns *columns)
{
	for (size_t i = 0; i < columns->count; i++)
		table_right(table, "%s", columns->items[i].name);
	for (size_t i = 0; i < columns->nr_ratios; i++)
		table_right(table, "%s", columns->ratios[i].name);
}

static void add_counts(struct table *table, const struct columns *columns, const uint64_t *counts,
		       const char *prefix)
{
	for (size_t i = 0; i < columns->count; i++)
		table_right(table, "%s%s", prefix, format_count(counts[i]).text);
	for (size_t i = 0; i < columns->nr_ratios; i++)
		add_ratio(table, &columns->ratios[i], counts);
}

/* The headings for add_tally(). */
static void add_tally_headings(struct table *table, const struct analysis *analysis)
{
	const struct columns *columns = &analysis->columns;

	for (size_t i = 0; i < columns->count + columns->nr_ratios; i++) {
		table_right(table, "%s",
			    i < columns->count ? columns->items[i].name :
						 columns->ratios[i - columns->count].name);
		if (analysis_is_independent(analysis))
			table_right(table, "+-");
	}
}

static double relative_error(const struct tally *tally, size_t column)
{
	return tally_error(tally, column) / (double)tally->counts[column];
}

static void add_error(struct table *table, double error)
{
	if (isnan(error))
		table_right(table, "%s", "");
	else
		table_right(table, "%.*f%%", error < 0.01, 100 * error);
}

/* Sums of samples and their ratios. Estimates are each followed by their standard error. */
static void add_tally(struct table *table, const struct analysis *analysis,
		      const struct tally *tally)
{
	const struct columns *columns = &analysis->columns;

	if (!analysis_is_independent(analysis)) {
		add_counts(table, columns, tally->counts, "");
		return;
	}
	for (size_t i = 0; i < columns->count; i++) {
		table_right(table, "%s", format_count(tally->counts[i]).text);
		add_error(table, relative_error(tally, i));
	}
	for (size_t i = 0; i < columns->nr_ratios; i++) {
		const struct ratio *ratio = &columns->ratios[i];

		if (tally->counts[ratio->numerator])
			add_ratio(table, ratio, tally->counts);
		else
			table_right(table, "-");
		add_error(table, hypot(relative_error(tally, ratio->numerator),
				       relative_error(tally, ratio->denominator)));
	}
}

static const char *source_of_tallies(const struct analysis *analysis)
{
	return analysis_is_independent(analysis) ? "estimated from samples, +- one standard error" :
						   "from samples";
}

static int by_first_count(const void *left, const void *right)
{
	const struct aggregate *a = *(const struct aggregate *const *)left;
	const struct aggregate *b = *(const struct aggregate *const *)right;

	return COMPARE(b->counts[0], a->counts[0]) ?: COMPARE(a, b);
}

static void add_thread(struct table *table, const struct columns *columns,
		       const struct aggregate *thread, bool waits)
{
	table_end_row(table);
	table_right(table, "%d", (int)thread->id);
	table_left(table, "%s", thread->name);
	table_right(table, "%s", thread->exact ? format_time(thread->run_time).text : "-");
	table_right(
		table, "%s",
		thread->exact ?
			format_time(waits ? thread->wait_time : aggregate_off_cpu(thread)).text :
			"-");
	if (waits)
		table_right(table, "%s",
			    thread->exact ? format_time(thread->sleep_time).text : "-");
	table_right(table, "%s", format_count(thread->samples).text);
	add_counts(table, columns, thread->counts, aggregate_is_whole(thread) ? "" : "~");
}

static void print_threads(const struct analysis *analysis)
{
	size_t count = arrlenu(analysis->threads.items), shown = MIN(count, MAX_THREADS_SHOWN);
	const struct aggregate **sorted = xcalloc(count, sizeof(void *));
	struct table table = { 0 };
	bool exact = true, waits = false;

	for (size_t i = 0; i < count; i++) {
		sorted[i] = &analysis->threads.items[i];
		waits |= sorted[i]->wait_time || sorted[i]->sleep_time;
	}
	qsort(sorted, count, sizeof(void *), by_first_count);
	table_right(&table, "tid");
	table_left(&table, "name");
	table_right(&table, "on CPU");
	table_right(&table, waits ? "waiting for CPU" : "off CPU");
	if (waits)
		table_right(&table, "asleep");
	table_right(&table, "samples");
	add_count_headings(&table, &analysis->columns);
	for (size_t i = 0; i < shown; i++) {
		add_thread(&table, &analysis->columns, sorted[i], waits);
		exact &= aggregate_is_whole(sorted[i]);
	}
	printf("\nThreads%s\n", exact ? "" : " (~: from samples only, or partial)");
	table_print(&table);
	if (shown < count)
		printf("  and %s more, which --json and -x list\n",
		       format_count(count - shown).text);
	free(sorted);
}

static void print_cpus(const struct analysis *analysis)
{
	struct table table = { 0 };

	puts("\nCPUs");
	table_right(&table, "cpu");
	table_right(&table, "samples");
	add_count_headings(&table, &analysis->columns);
	array_for_each(cpu, analysis->cpus.items) {
		table_end_row(&table);
		table_right(&table, "%u", cpu->id);
		table_right(&table, "%s", format_count(cpu->samples).text);
		add_counts(&table, &analysis->columns, cpu->counts,
			   aggregate_is_whole(cpu) ? "" : "~");
	}
	table_print(&table);
}

static void print_cgroups(const struct analysis *analysis)
{
	struct table table = { 0 };

	printf("\nCgroups (%s; each without those below it)\n", source_of_tallies(analysis));
	table_left(&table, "cgroup");
	table_right(&table, "samples");
	add_tally_headings(&table, analysis);
	array_for_each(cgroup, analysis->cgroups) {
		table_end_row(&table);
		if (cgroup->path)
			table_left(&table, "%s", cgroup->path);
		else
			table_left(&table, "(id %" PRIu64 ")", cgroup->id);
		table_right(&table, "%s", format_count(cgroup->tally.samples).text);
		add_tally(&table, analysis, &cgroup->tally);
	}
	table_print(&table);
}

static void add_slice_headings(struct table *table, const struct analysis *analysis)
{
	table_right(table, "from (s)");
	table_right(table, "length");
	table_right(table, "samples");
	if (analysis->total.lost)
		table_right(table, "lost");
	if (analysis->throttles)
		table_right(table, "throttled");
	add_tally_headings(table, analysis);
}

static void add_slice(struct table *table, const struct analysis *analysis,
		      const struct slice *slice)
{
	const struct tally *tally = &slice->tally;

	table_right(table, "%.6f", seconds(slice->begin));
	table_right(table, "%s", format_time(slice->end - slice->begin).text);
	table_right(table, "%s", format_count(tally->samples).text);
	if (analysis->total.lost)
		table_right(table, "%s", format_count(tally->lost).text);
	if (analysis->throttles)
		table_right(table, "%s",
			    tally->throttled ? format_time(tally->throttled).text : "-");
	add_tally(table, analysis, tally);
}

static void print_slices(const struct analysis *analysis, enum row_kind kind, const char *title)
{
	struct table table = { 0 };
	struct row row;

	printf("\n%s (%s)\n", title, source_of_tallies(analysis));
	if (kind == ROW_MARK)
		table_left(&table, "mark");
	add_slice_headings(&table, analysis);
	for (size_t i = 0; analysis_row(analysis, kind, i, &row); i++) {
		table_end_row(&table);
		if (kind == ROW_MARK)
			table_left(&table, "%s", row.name ?: "(start)");
		add_slice(&table, analysis, &row.slice);
	}
	table_print(&table);
}

static void print_sizes(const struct analysis *analysis)
{
	struct size_row rows[MAX_SIZE_ROWS];
	size_t count = analysis_sizes(analysis, rows);
	struct table table = { 0 };

	printf("\nSize by record type%s\n",
	       analysis->info->compressed ? " (those inside COMPRESSED are listed too, unpacked)" :
					    "");
	table_left(&table, "type");
	table_right(&table, "records");
	table_right(&table, "bytes");
	for (size_t i = 0; i < count; i++) {
		table_end_row(&table);
		table_left(&table, "%s", rows[i].name);
		table_right(&table, "%s",
			    rows[i].records ? format_count(rows[i].records).text : "");
		table_right(&table, "%s", format_count(rows[i].bytes).text);
	}
	table_print(&table);
}

void report_text(const struct analysis *analysis)
{
	print_origin(analysis);
	print_summary(analysis);
	print_totals(analysis);
	if (arrlenu(analysis->cpus.items))
		print_cpus(analysis);
	if (arrlenu(analysis->cgroups))
		print_cgroups(analysis);
	if (arrlenu(analysis->threads.items))
		print_threads(analysis);
	if (arrlenu(analysis->intervals))
		print_slices(analysis, ROW_INTERVAL, "Intervals");
	if (analysis->phases.count)
		print_slices(analysis, ROW_MARK, "From each mark to the next");
	print_sizes(analysis);
}
