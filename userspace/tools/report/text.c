// SPDX-License-Identifier: GPL-2.0-only
/* A report for people to read. */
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
	array_for_each(arg, info->args)
		printf(" %s", *arg);
	fputs("\n\n", stdout);
}

static void print_summary(const struct analysis *analysis)
{
	const struct tally *total = &analysis->total;

	printf("  elapsed    %s\n", format_time(analysis->length).text);
	if (analysis->user_time || analysis->kernel_time)
		printf("  on CPU     %s: about %s user, %s kernel\n",
		       format_time(analysis->run_time).text, format_time(analysis->user_time).text,
		       format_time(analysis->kernel_time).text);
	else if (analysis->run_time)
		printf("  on CPU     %s\n", format_time(analysis->run_time).text);
	printf("  sampling   %s\n",
	       analysis->has_deltas ?
		       "leader: a sample holds each member's delta" :
		       "independent: a sample is of one event, and weighs its period");
	printf("  samples    %s", format_count(total->samples).text);
	if (analysis->clock)
		printf(" (clock %s)", analysis->clock);
	printf("\n  lost       %s", format_count(total->lost).text);
	if (total->lost)
		printf(" (%.1f%%)", percent(total->lost, total->lost + total->samples));
	if (!analysis->throttles) {
		puts("\n  throttled  never");
		return;
	}
	printf("\n  throttled  %s in %s span%s", format_time(total->throttled).text,
	       format_count(analysis->throttles).text, analysis->throttles == 1 ? "" : "s");
	if (analysis->policy)
		printf(" (%s)", analysis->policy);
	putchar('\n');
}

static void add_ratio(struct table *table, double value)
{
	if (isnan(value))
		table_add(table, "\t-");
	else
		table_add(table, value >= 0.01 || value == 0 ? "\t%.3f" : "\t%.2e", value);
}

static void print_totals(const struct analysis *analysis)
{
	const struct columns *columns = &analysis->columns;
	struct table table = { .alignment = "lrrrl" };

	printf("\nTotals (%s)\n", accuracy_names[analysis->accuracy]);
	table_add(&table, "\nevent\tcount\t%s\tof those, kernel",
		  analysis->independent ? "samples" : "in samples");
	for (size_t i = 0; i < columns->count; i++) {
		uint64_t count = analysis->total.counts[i];
		uint64_t sampled = analysis->user[i] + analysis->kernel[i];

		table_add(&table, "\n%s\t%s", columns->items[i].name, format_count(count).text);
		if (analysis->independent)
			table_add(&table, "\t%s", format_count(analysis->samples[i]).text);
		else
			table_add(&table, "\t%.1f%%", percent(sampled, count));
		if (columns->items[i].by_mode && (sampled || !analysis->independent))
			table_add(&table, "\t%.1f%%", percent(analysis->kernel[i], sampled));
		else
			table_add(&table, "\t-");
		if (columns->items[i].evicted)
			table_add(&table, "\tlost its counter");
	}
	array_for_each(ratio, columns->ratios) {
		table_add(&table, "\n%s", ratio->name);
		add_ratio(&table, ratio_of(ratio, analysis->total.counts));
	}
	table_print(&table);
}

/* The headings for add_counts(). */
static void add_headings(struct table *table, const struct columns *columns, bool estimates)
{
	for (size_t i = 0; i < columns->count; i++)
		table_add(table, "\t%s%s", columns->items[i].name, estimates ? "\t+-" : "");
	array_for_each(ratio, columns->ratios)
		table_add(table, "\t%s%s", ratio->name, estimates ? "\t+-" : "");
}

static double relative_error(const struct tally *tally, size_t column)
{
	return tally_error(tally, column) / (double)tally->counts[column];
}

static void add_error(struct table *table, double error)
{
	table_add(table, "\t");
	if (!isnan(error))
		table_add(table, "%.*f%%", error < 0.01, 100 * error);
}

/* Counts, each after @prefix, and their ratios. Estimates are followed by their standard error. */
static void add_counts(struct table *table, const struct columns *columns,
		       const struct tally *tally, const char *prefix, bool estimates)
{
	for (size_t i = 0; i < columns->count; i++) {
		table_add(table, "\t%s%s", prefix, format_count(tally->counts[i]).text);
		if (estimates)
			add_error(table, relative_error(tally, i));
	}
	array_for_each(ratio, columns->ratios) {
		bool known = !estimates || tally->counts[ratio->numerator];

		add_ratio(table, known ? ratio_of(ratio, tally->counts) : NAN);
		if (estimates)
			add_error(table, hypot(relative_error(tally, ratio->numerator),
					       relative_error(tally, ratio->denominator)));
	}
}

static void add_aggregate(struct table *table, const struct columns *columns,
			  const struct aggregate *aggr)
{
	table_add(table, "\t%s", format_count(aggr->tally.samples).text);
	add_counts(table, columns, &aggr->tally, aggregate_is_whole(aggr) ? "" : "~", false);
}

static const char *source_of_tallies(const struct analysis *analysis)
{
	return analysis->independent ? "estimated from samples, +- one standard error" :
				       "from samples";
}

static int by_first_count(const void *left, const void *right)
{
	const struct aggregate *a = *(const struct aggregate *const *)left;
	const struct aggregate *b = *(const struct aggregate *const *)right;

	return COMPARE(b->tally.counts[0], a->tally.counts[0]) ?: COMPARE(a, b);
}

static void add_time(struct table *table, uint64_t time, bool known)
{
	table_add(table, "\t%s", known ? format_time(time).text : "-");
}

static void print_threads(const struct analysis *analysis)
{
	size_t count = arrlenu(analysis->threads.items), shown = MIN(count, MAX_THREADS_SHOWN);
	const struct aggregate **sorted = xcalloc(count, sizeof(void *));
	struct table table = { .alignment = "rl" };
	bool exact = true, waits = false;

	for (size_t i = 0; i < count; i++) {
		sorted[i] = &analysis->threads.items[i];
		waits |= sorted[i]->wait_time || sorted[i]->sleep_time;
	}
	qsort(sorted, count, sizeof(void *), by_first_count);
	table_add(&table, "\ntid\tname\ton CPU\t%s\tsamples",
		  waits ? "waiting for CPU\tasleep" : "off CPU");
	add_headings(&table, &analysis->columns, false);
	for (size_t i = 0; i < shown; i++) {
		const struct aggregate *thread = sorted[i];

		table_add(&table, "\n%d\t%s", (int)thread->id, thread->name);
		add_time(&table, thread->run_time, thread->exact);
		add_time(&table, waits ? thread->wait_time : aggregate_off_cpu(thread),
			 thread->exact);
		if (waits)
			add_time(&table, thread->sleep_time, thread->exact);
		add_aggregate(&table, &analysis->columns, thread);
		exact &= aggregate_is_whole(thread);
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
	struct table table = { .alignment = "r" };

	puts("\nCPUs");
	table_add(&table, "\ncpu\tsamples");
	add_headings(&table, &analysis->columns, false);
	array_for_each(cpu, analysis->cpus.items) {
		table_add(&table, "\n%" PRIu64, cpu->id);
		add_aggregate(&table, &analysis->columns, cpu);
	}
	table_print(&table);
}

static void print_cgroups(const struct analysis *analysis)
{
	struct table table = { .alignment = "l" };

	printf("\nCgroups (%s; each without those below it)\n", source_of_tallies(analysis));
	table_add(&table, "\ncgroup\tsamples");
	add_headings(&table, &analysis->columns, analysis->independent);
	array_for_each(cgroup, analysis->cgroups.items) {
		if (cgroup->path)
			table_add(&table, "\n%s", cgroup->path);
		else
			table_add(&table, "\n(id %" PRIu64 ")", cgroup->id);
		table_add(&table, "\t%s", format_count(cgroup->tally.samples).text);
		add_counts(&table, &analysis->columns, &cgroup->tally, "", analysis->independent);
	}
	table_print(&table);
}

static void print_slices(const struct analysis *analysis, const struct slice *slices, bool marks)
{
	struct table table = { .alignment = marks ? "l" : "r" };

	printf("\n%s (%s)\n", marks ? "From each mark to the next" : "Intervals",
	       source_of_tallies(analysis));
	table_add(&table, "\n%sfrom (s)\tlength\tsamples%s%s", marks ? "mark\t" : "",
		  analysis->total.lost ? "\tlost" : "", analysis->throttles ? "\tthrottled" : "");
	add_headings(&table, &analysis->columns, analysis->independent);
	array_for_each(slice, slices) {
		const struct tally *tally = &slice->tally;

		table_add(&table, "\n");
		if (marks)
			table_add(&table, "%s\t", slice->label ?: "(start)");
		table_add(&table, "%.6f\t%s\t%s", seconds(slice->begin),
			  format_time(slice->end - slice->begin).text,
			  format_count(tally->samples).text);
		if (analysis->total.lost)
			table_add(&table, "\t%s", format_count(tally->lost).text);
		if (analysis->throttles)
			add_time(&table, tally->throttled, tally->throttled);
		add_counts(&table, &analysis->columns, tally, "", analysis->independent);
	}
	table_print(&table);
}

static void print_sizes(const struct analysis *analysis)
{
	struct table table = { .alignment = "l" };

	printf("\nSize by record type%s\n",
	       analysis->info->compressed ? " (those inside COMPRESSED are listed too, unpacked)" :
					    "");
	table_add(&table, "\ntype\trecords\tbytes");
	array_for_each(size, analysis->sizes)
		table_add(&table, "\n%s\t%s\t%s", size->name,
			  size->records ? format_count(size->records).text : "",
			  format_count(size->bytes).text);
	table_print(&table);
}

void report_text(const struct analysis *analysis)
{
	print_origin(analysis);
	print_summary(analysis);
	print_totals(analysis);
	if (arrlenu(analysis->cpus.items))
		print_cpus(analysis);
	if (arrlenu(analysis->cgroups.items))
		print_cgroups(analysis);
	if (arrlenu(analysis->threads.items))
		print_threads(analysis);
	if (analysis->intervals)
		print_slices(analysis, analysis->intervals, false);
	if (analysis->phases.slices)
		print_slices(analysis, analysis->phases.slices, true);
	print_sizes(analysis);
}
