// SPDX-License-Identifier: GPL-2.0-only
/* A report as CSV or JSON. pmcount-report(1) specifies the columns and the keys. */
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
	array_for_each(ratio, columns->ratios)
		csv_text(csv, ratio->name);
	csv_end_row(csv);
}

/* The end of a row. Only one that is of a time has losses and throttling. */
static void print_tally(struct csv_writer *csv, const struct columns *columns,
			const struct tally *tally, bool of_time)
{
	print_count_if(csv, tally->samples, true);
	print_count_if(csv, tally->lost, of_time);
	print_count_if(csv, tally->throttled, of_time);
	for (size_t i = 0; i < columns->count; i++)
		print_count_if(csv, tally->counts[i], true);
	array_for_each(ratio, columns->ratios) {
		if (tally->counts[ratio->denominator])
			csv_number(csv, "%.9g", ratio_of(ratio, tally->counts));
		else
			csv_text(csv, "");
	}
	csv_end_row(csv);
}

static void print_aggregate(struct csv_writer *csv, const struct columns *columns, const char *kind,
			    const struct aggregate *aggr)
{
	csv_text(csv, kind);
	print_count_if(csv, aggr->id, aggr->id != PERFDATA_NONE);
	csv_text(csv, aggr->name);
	csv_text(csv, aggr->partial ? "partial" : aggr->exact ? "exact" : "sampled");
	print_count_if(csv, aggr->begin, true);
	print_count_if(csv, aggr->end, aggr->exact);
	print_count_if(csv, aggr->run_time, aggr->exact);
	print_tally(csv, columns, &aggr->tally, false);
}

static void print_slice(struct csv_writer *csv, const struct analysis *analysis, const char *kind,
			const struct slice *slice)
{
	bool total = !strcmp(kind, "total");

	csv_text(csv, kind);
	csv_text(csv, "");
	csv_text(csv, slice->label ?: "");
	csv_text(csv, accuracy_names[total ? analysis->accuracy : ACCURACY_SAMPLED]);
	print_count_if(csv, slice->begin, true);
	print_count_if(csv, slice->end, true);
	print_count_if(csv, analysis->run_time, total && analysis->run_time);
	print_tally(csv, &analysis->columns, &slice->tally, strcmp(kind, "cgroup") != 0);
}

void report_csv(const struct analysis *analysis, const char *separator)
{
	struct csv_writer csv = { .out = stdout, .separator = separator };

	print_headings(&csv, &analysis->columns);
	print_slice(&csv, analysis, "total",
		    &(struct slice){ 0, analysis->length, analysis->total, NULL });
	array_for_each(cpu, analysis->cpus.items)
		print_aggregate(&csv, &analysis->columns, "cpu", cpu);
	array_for_each(thread, analysis->threads.items)
		print_aggregate(&csv, &analysis->columns, "thread", thread);
	array_for_each(interval, analysis->intervals)
		print_slice(&csv, analysis, "interval", interval);
	array_for_each(phase, analysis->phases.slices)
		print_slice(&csv, analysis, phase->label ? "mark" : "start", phase);
	array_for_each(cgroup, analysis->cgroups.items)
		print_slice(&csv, analysis, "cgroup",
			    &(struct slice){ 0, analysis->length, cgroup->tally, cgroup->path });
}

static void put_file(json_object *root, const struct analysis *analysis)
{
	const struct perfdata_info *info = analysis->info;
	json_object *file = jsonout_object(root, "file");

	jsonout_text(file, "name", analysis->name);
	jsonout_count(file, "bytes", analysis->info->bytes);
	jsonout_count_if(file, "format_version", info->format_version, analysis->by_pmcount);
	jsonout_flag(file, "compressed", info->compressed);
	jsonout_flag(file, "complete", analysis->complete);
	jsonout_text(file, "hostname", *info->hostname ? info->hostname : NULL);
	jsonout_text(file, "os_release", *info->os_release ? info->os_release : NULL);
	jsonout_text(file, "arch", *info->arch ? info->arch : NULL);
	jsonout_texts(file, "command", info->args, arrlenu(info->args));
}

/* The end of a row, as in print_tally(). Estimates have their standard @errors. */
static void put_tally(json_object *row, const struct columns *columns, const struct tally *tally,
		      bool of_time, bool errors)
{
	json_object *array;

	jsonout_count(row, "samples", tally->samples);
	if (of_time) {
		jsonout_count(row, "lost", tally->lost);
		jsonout_count(row, "throttled_ns", tally->throttled);
	}
	array = jsonout_array(row, "counts");
	for (size_t i = 0; i < columns->count; i++)
		jsonout_count(array, NULL, tally->counts[i]);
	array = jsonout_array(row, "ratios");
	array_for_each(ratio, columns->ratios)
		jsonout_real(array, NULL, ratio_of(ratio, tally->counts), -1);
	if (!errors)
		return;
	array = jsonout_array(row, "errors");
	for (size_t i = 0; i < columns->count; i++)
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
	array_for_each(ratio, columns->ratios) {
		json_object *row = jsonout_object(array, NULL);

		jsonout_text(row, "name", ratio->name);
		jsonout_count(row, "numerator", ratio->numerator);
		jsonout_count(row, "denominator", ratio->denominator);
	}
}

static void put_totals(json_object *root, const struct analysis *analysis)
{
	json_object *totals = jsonout_object(root, "totals");
	bool divided = analysis->user_time || analysis->kernel_time;

	jsonout_text(totals, "accuracy", accuracy_names[analysis->accuracy]);
	jsonout_count(totals, "elapsed_ns", analysis->length);
	jsonout_count_if(totals, "on_cpu_ns", analysis->run_time, analysis->run_time);
	jsonout_count_if(totals, "user_ns", analysis->user_time, divided);
	jsonout_count_if(totals, "kernel_ns", analysis->kernel_time, divided);
	jsonout_count(totals, "throttles", analysis->throttles);
	jsonout_count(totals, "lost_records", analysis->lost_records);
	put_tally(totals, &analysis->columns, &analysis->total, true, false);
}

static void put_threads(json_object *array, const struct analysis *analysis)
{
	array_for_each(thread, analysis->threads.items) {
		json_object *row = jsonout_object(array, NULL);

		jsonout_count_if(row, "pid", thread->pid, thread->pid != PERFDATA_NONE);
		jsonout_count_if(row, "tid", thread->id, thread->id != PERFDATA_NONE);
		jsonout_text(row, "name", thread->name);
		jsonout_flag(row, "exact", aggregate_is_whole(thread));
		jsonout_count_if(row, "on_cpu_ns", thread->run_time, thread->exact);
		jsonout_count_if(row, "off_cpu_ns", aggregate_off_cpu(thread), thread->exact);
		if (thread->wait_time || thread->sleep_time) {
			jsonout_count(row, "waiting_ns", thread->wait_time);
			jsonout_count(row, "asleep_ns", thread->sleep_time);
		}
		put_tally(row, &analysis->columns, &thread->tally, false, false);
	}
}

static void put_cpus(json_object *array, const struct analysis *analysis)
{
	array_for_each(cpu, analysis->cpus.items) {
		json_object *row = jsonout_object(array, NULL);

		jsonout_count(row, "cpu", cpu->id);
		jsonout_flag(row, "exact", aggregate_is_whole(cpu));
		put_tally(row, &analysis->columns, &cpu->tally, false, false);
	}
}

static void put_slices(json_object *array, const struct analysis *analysis,
		       const struct slice *slices, bool marks)
{
	array_for_each(slice, slices) {
		json_object *row = jsonout_object(array, NULL);

		if (marks)
			jsonout_text(row, "label", slice->label);
		jsonout_count(row, "begin_ns", slice->begin);
		jsonout_count(row, "end_ns", slice->end);
		put_tally(row, &analysis->columns, &slice->tally, true, analysis->independent);
	}
}

static void put_cgroups(json_object *array, const struct analysis *analysis)
{
	array_for_each(cgroup, analysis->cgroups.items) {
		json_object *row = jsonout_object(array, NULL);

		jsonout_count(row, "id", cgroup->id);
		jsonout_text(row, "path", cgroup->path);
		put_tally(row, &analysis->columns, &cgroup->tally, false, analysis->independent);
	}
}

static void put_sizes(json_object *array, const struct analysis *analysis)
{
	array_for_each(size, analysis->sizes) {
		json_object *row = jsonout_object(array, NULL);

		jsonout_text(row, "type", size->name);
		jsonout_count(row, "records", size->records);
		jsonout_count(row, "bytes", size->bytes);
	}
}

void report_json(const struct analysis *analysis)
{
	json_object *root = jsonout_object(NULL, NULL);

	jsonout_texts(root, "warnings", analysis->warnings, arrlenu(analysis->warnings));
	put_file(root, analysis);
	jsonout_text(root, "sampling", analysis->has_deltas ? "leader" : "independent");
	jsonout_text(root, "clock", analysis->clock);
	jsonout_text(root, "throttle", analysis->policy);
	jsonout_count_if(root, "start_ns", analysis->origin, analysis->origin);
	put_columns(root, analysis);
	put_totals(root, analysis);
	put_threads(jsonout_array(root, "threads"), analysis);
	put_cpus(jsonout_array(root, "cpus"), analysis);
	put_slices(jsonout_array(root, "intervals"), analysis, analysis->intervals, false);
	put_slices(jsonout_array(root, "marks"), analysis, analysis->phases.slices, true);
	if (arrlenu(analysis->cgroups.items))
		put_cgroups(jsonout_array(root, "cgroups"), analysis);
	put_sizes(jsonout_array(root, "sizes"), analysis);
	jsonout_print(stdout, root, true);
}
