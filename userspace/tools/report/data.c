// SPDX-License-Identifier: GPL-2.0-only
/* A report as CSV or JSON. pmcount-report(1) specifies the columns and the keys. */
#include "analysis/modes.h"
#include "data.h"
#include "util/csv.h"
#include "util/jsonout.h"

static void print_count_if(struct csv_writer *csv, uint64_t count, bool known)
{
	if (known)
		csv_number(csv, "%" PRIu64, count);
	else
		csv_text(csv, "");
}

static void print_headings(struct csv_writer *csv, const struct columns *columns)
{
	static const char *const headings[] = {
		"kind",	  "id",	       "name",	  "accuracy", "begin_ns",
		"end_ns", "on_cpu_ns", "samples", "lost",     "throttled_ns",
	};

	for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
		csv_text(csv, headings[i]);
	for (size_t i = 0; i < columns->count; i++)
		csv_text(csv, columns->items[i].name);
	for (size_t i = 0; i < columns->nr_ratios; i++)
		csv_text(csv, columns->ratios[i].name);
	csv_end_row(csv);
}

/* @run_time is that of a row which is no thread or CPU, or 0 if it is not known. */
static void print_row(struct csv_writer *csv, const struct columns *columns, const struct row *row,
		      uint64_t run_time)
{
	const struct tally *tally = &row->slice.tally;
	const struct aggregate *aggr = row->aggr;
	bool is_of_time = !aggr && strcmp(row->kind, "cgroup") != 0;

	csv_text(csv, row->kind);
	print_count_if(csv, aggr ? aggr->id : 0, aggr && aggr->id != PERFDATA_NONE);
	csv_text(csv, row->name ?: "");
	csv_text(csv, row->accuracy);
	print_count_if(csv, row->slice.begin, true);
	print_count_if(csv, row->slice.end, !aggr || aggr->exact);
	print_count_if(csv, aggr ? aggr->run_time : run_time, aggr ? aggr->exact : run_time);
	print_count_if(csv, tally->samples, true);
	print_count_if(csv, tally->lost, is_of_time);
	print_count_if(csv, tally->throttled, is_of_time);
	for (size_t i = 0; i < columns->count; i++)
		print_count_if(csv, tally->counts[i], true);
	for (size_t i = 0; i < columns->nr_ratios; i++) {
		double ratio = ratio_of(&columns->ratios[i], tally->counts);

		if (isnan(ratio))
			csv_text(csv, "");
		else
			csv_number(csv, "%.9g", ratio);
	}
	csv_end_row(csv);
}

void report_csv(const struct analysis *analysis, const char *separator)
{
	struct csv_writer csv = { .out = stdout, .separator = separator };
	struct row row;

	print_headings(&csv, &analysis->columns);
	for (enum row_kind kind = ROW_TOTAL; kind <= ROW_CGROUP; kind++) {
		for (size_t i = 0; analysis_row(analysis, kind, i, &row); i++)
			print_row(&csv, &analysis->columns, &row,
				  kind == ROW_TOTAL ? analysis->run_time : 0);
	}
}

static void put_known(json_object *object, const char *key, const char *text)
{
	jsonout_text(object, key, *text ? text : NULL);
}

static void put_file(json_object *root, const struct analysis *analysis)
{
	const struct perfdata_info *info = analysis->info;
	json_object *file = jsonout_object(root, "file");

	jsonout_text(file, "name", analysis->name);
	jsonout_count(file, "bytes", analysis->info->bytes);
	jsonout_count_if(file, "format_version", info->format_version, analysis->by_pmcount);
	jsonout_flag(file, "compressed", info->compressed);
	jsonout_flag(file, "complete", analysis_is_complete(analysis));
	put_known(file, "hostname", info->hostname);
	put_known(file, "os_release", info->os_release);
	put_known(file, "arch", info->arch);
	jsonout_texts(file, "command", info->args, arrlenu(info->args));
}

static void put_counts(json_object *row, const struct columns *columns, const uint64_t *counts)
{
	json_object *array = jsonout_array(row, "counts");

	for (size_t i = 0; i < columns->count; i++)
		jsonout_count(array, NULL, counts[i]);
	array = jsonout_array(row, "ratios");
	for (size_t i = 0; i < columns->nr_ratios; i++)
		jsonout_real(array, NULL, ratio_of(&columns->ratios[i], counts), -1);
}

static void put_tally(json_object *row, const struct columns *columns, const struct tally *tally)
{
	jsonout_count(row, "samples", tally->samples);
	jsonout_count(row, "lost", tally->lost);
	jsonout_count(row, "throttled_ns", tally->throttled);
	put_counts(row, columns, tally->counts);
}

static void put_errors(json_object *row, const struct analysis *analysis, const struct tally *tally)
{
	json_object *array;

	if (!analysis_is_independent(analysis))
		return;
	array = jsonout_array(row, "errors");
	for (size_t i = 0; i < analysis->columns.count; i++)
		jsonout_real(array, NULL, tally_error(tally, i), 0);
}

static void put_columns(json_object *root, const struct analysis *analysis)
{
	const struct columns *columns = &analysis->columns;
	json_object *array = jsonout_array(root, "events");

	for (size_t i = 0; i < columns->count; i++) {
		json_object *event = jsonout_object(array, NULL);

		jsonout_text(event, "name", columns->items[i].name);
		jsonout_flag(event, "evicted", columns->items[i].evicted);
		jsonout_count(event, "sampled", analysis->sampled.counts[i]);
		jsonout_count_if(event, "user", analysis->user[i], columns->items[i].by_mode);
		jsonout_count_if(event, "kernel", analysis->kernel[i], columns->items[i].by_mode);
	}
	array = jsonout_array(root, "ratios");
	for (size_t i = 0; i < columns->nr_ratios; i++) {
		json_object *ratio = jsonout_object(array, NULL);

		jsonout_text(ratio, "name", columns->ratios[i].name);
		jsonout_count(ratio, "numerator", columns->ratios[i].numerator);
		jsonout_count(ratio, "denominator", columns->ratios[i].denominator);
	}
}

static void put_totals(json_object *root, const struct analysis *analysis)
{
	json_object *totals = jsonout_object(root, "totals");
	struct mode_times modes;
	bool divided = analysis_mode_times(analysis, &modes);

	jsonout_text(totals, "accuracy", analysis_accuracy(analysis));
	jsonout_count(totals, "elapsed_ns", analysis->length);
	jsonout_count_if(totals, "on_cpu_ns", analysis->run_time, analysis->run_time);
	jsonout_count_if(totals, "user_ns", modes.user, divided);
	jsonout_count_if(totals, "kernel_ns", modes.kernel, divided);
	jsonout_count(totals, "throttles", analysis->throttles);
	jsonout_count(totals, "lost_records", analysis->lost_records);
	put_tally(totals, &analysis->columns, &analysis->total);
}

static void put_aggregate(json_object *object, enum row_kind kind, const struct aggregate *aggr)
{
	if (kind == ROW_CPU) {
		jsonout_count(object, "cpu", aggr->id);
		jsonout_flag(object, "exact", aggregate_is_whole(aggr));
	} else {
		jsonout_count_if(object, "pid", aggr->pid, aggr->pid != PERFDATA_NONE);
		jsonout_count_if(object, "tid", aggr->id, aggr->id != PERFDATA_NONE);
		jsonout_text(object, "name", aggr->name);
		jsonout_flag(object, "exact", aggregate_is_whole(aggr));
		jsonout_count_if(object, "on_cpu_ns", aggr->run_time, aggr->exact);
		jsonout_count_if(object, "off_cpu_ns", aggregate_off_cpu(aggr), aggr->exact);
		if (aggr->wait_time || aggr->sleep_time) {
			jsonout_count(object, "waiting_ns", aggr->wait_time);
			jsonout_count(object, "asleep_ns", aggr->sleep_time);
		}
	}
	jsonout_count(object, "samples", aggr->samples);
}

static void put_rows(json_object *array, const struct analysis *analysis, enum row_kind kind)
{
	struct row row;

	for (size_t i = 0; analysis_row(analysis, kind, i, &row); i++) {
		json_object *object = jsonout_object(array, NULL);

		if (row.aggr) {
			put_aggregate(object, kind, row.aggr);
			put_counts(object, &analysis->columns, row.aggr->counts);
			continue;
		}
		if (kind == ROW_MARK)
			jsonout_text(object, "label", row.name);
		jsonout_count(object, "begin_ns", row.slice.begin);
		jsonout_count(object, "end_ns", row.slice.end);
		put_tally(object, &analysis->columns, &row.slice.tally);
		put_errors(object, analysis, &row.slice.tally);
	}
}

static void put_cgroups(json_object *array, const struct analysis *analysis)
{
	array_for_each(cgroup, analysis->cgroups) {
		json_object *object = jsonout_object(array, NULL);

		jsonout_count(object, "id", cgroup->id);
		jsonout_text(object, "path", cgroup->path);
		jsonout_count(object, "samples", cgroup->tally.samples);
		put_counts(object, &analysis->columns, cgroup->tally.counts);
		put_errors(object, analysis, &cgroup->tally);
	}
}

static void put_sizes(json_object *root, const struct analysis *analysis)
{
	json_object *array = jsonout_array(root, "sizes");
	struct size_row rows[MAX_SIZE_ROWS];
	size_t count = analysis_sizes(analysis, rows);

	for (size_t i = 0; i < count; i++) {
		json_object *row = jsonout_object(array, NULL);

		jsonout_text(row, "type", rows[i].name);
		jsonout_count(row, "records", rows[i].records);
		jsonout_count(row, "bytes", rows[i].bytes);
	}
}

void report_json(const struct analysis *analysis)
{
	json_object *root = jsonout_object(NULL, NULL);

	jsonout_texts(root, "warnings", analysis->warnings, arrlenu(analysis->warnings));
	put_file(root, analysis);
	jsonout_text(root, "sampling", analysis_has_deltas(analysis) ? "leader" : "independent");
	jsonout_text(root, "clock", analysis_clock(analysis));
	jsonout_text(root, "throttle", analysis_policy(analysis));
	jsonout_count_if(root, "start_ns", analysis->origin, analysis->origin);
	put_columns(root, analysis);
	put_totals(root, analysis);
	put_rows(jsonout_array(root, "threads"), analysis, ROW_THREAD);
	put_rows(jsonout_array(root, "cpus"), analysis, ROW_CPU);
	put_rows(jsonout_array(root, "intervals"), analysis, ROW_INTERVAL);
	put_rows(jsonout_array(root, "marks"), analysis, ROW_MARK);
	if (arrlenu(analysis->cgroups))
		put_cgroups(jsonout_array(root, "cgroups"), analysis);
	put_sizes(root, analysis);
	jsonout_print(stdout, root, true);
}
