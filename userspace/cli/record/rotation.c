// SPDX-License-Identifier: GPL-2.0-only
/* Cutting the stream of records into files, and keeping its recent past in memory. */
#include <search.h>

#include "processes.h"
#include "rotation.h"
#include "summary.h"

/* A thread that so many checkpoints in a row have missed has ended, and its note was lost. */
#define MAX_MISSED 2

struct throttle_record {
	struct perfdata_throttle throttle;
	struct perfdata_sample_id id;
};

/* A live thread, or a CPU. */
struct counted {
	uint64_t id;
	struct thread_note latest, base; /* @base is as of the file's start */
	unsigned int missed;
};

struct rotation {
	const struct rotation_options *options;
	const struct output *output;
	struct perfdata_writer *writer;
	char **files;	 /* those that have been written and not removed, the oldest first */
	char **segments; /* under --overwrite: records that are not yet in a file; the last grows */

	/* What the records that have gone by tell. */
	struct processes processes;
	void *counted;
	struct throttle_record *throttles; /* by CPU: the one that is in force, or zeros */
	struct perfdata_clocks clocks;
	struct totals_note totals, base;

	/* The file that is being written, or the next. */
	struct perfdata_config config;
	bool is_open;
	struct build_id_table build_ids;
	char *pending; /* records on their way to the writer */
};

static enum perfdata_note_kind kind_of(const struct perf_event_header *record)
{
	return record->type == PERFDATA_RECORD_EVENT_UPDATE ?
		       ((const struct perfdata_note *)record)->kind :
		       0;
}

static void flush(struct rotation *rotation)
{
	perfdata_writer_write(rotation->writer, rotation->pending, arrlenu(rotation->pending));
	arrdeln(rotation->pending, 0, arrlenu(rotation->pending));
}

/* Without an open file the record is being overwritten, and goes nowhere. */
static void put(void *context, const struct perf_event_header *record)
{
	struct rotation *rotation = context;

	if (!rotation->is_open)
		return;
	build_id_table_update(&rotation->build_ids, record);
	if (record->type == PERF_RECORD_SAMPLE) {
		rotation->config.last_sample = ((const struct perfdata_sample *)record)->time;
		rotation->config.first_sample = rotation->config.first_sample ?:
							rotation->config.last_sample;
	}
	if (arrlenu(rotation->pending) + record->size > QUEUE_CHUNK_SIZE)
		flush(rotation);
	array_append(rotation->pending, record, record->size);
}

/*
 * Counts
 */

static void put_thread(struct rotation *rotation, const struct counted *counted, bool final)
{
	const struct perfdata_start *start = &rotation->config.start;
	struct thread_note note = counted->latest;

	note_subtract_thread(&note, &counted->base);
	for (size_t i = 0; final && start->target != PERFDATA_TARGET_CPUS && i < start->nr_members;
	     i++) {
		struct read_record read = read_record_of(&note.thread, i, note.values[i].count);

		put(rotation, &read.read.header);
	}
	put(rotation, &note.thread.note.update.header);
}

static int compare_counted(const void *a, const void *b)
{
	return COMPARE(((const struct counted *)a)->id, ((const struct counted *)b)->id);
}

static void remove_counted(struct rotation *rotation, struct counted *counted)
{
	tdelete(counted, &rotation->counted, compare_counted);
	free(counted);
}

/*
 * A checkpoint's notes are held until the file ends, since samples can still follow them. Any other
 * note brings a delta, or the end of its thread.
 */
static void handle_thread(struct rotation *rotation, const struct perfdata_thread *thread)
{
	bool is_cpu = rotation->config.start.target == PERFDATA_TARGET_CPUS, has_delta = false;
	struct counted *fresh = xcalloc(1, sizeof(*fresh)), *counted;

	fresh->id = is_cpu ? thread->cpu : thread->tid;
	counted =
		*(struct counted **)allocated(tsearch(fresh, &rotation->counted, compare_counted));
	if (counted != fresh)
		free(fresh);
	memcpy(&counted->latest, thread, thread->note.update.header.size);
	counted->missed = 0;
	for (size_t i = 0; i < rotation->config.start.nr_members; i++)
		has_delta |= counted->latest.values[i].delta > 0;
	if (has_delta || thread->ended)
		put_thread(rotation, counted, thread->ended);
	if (thread->ended)
		remove_counted(rotation, counted);
}

/* Write each live thread's count since the file's start, and make this its next start. */
static void settle_threads(struct rotation *rotation)
{
	struct counted **list = tree_items(rotation->counted);

	for (size_t i = 0; i < arrlenu(list); i++) {
		struct counted *counted = list[i];

		counted->latest.thread.note.time = rotation->totals.totals.note.time;
		for (size_t j = 0; j < rotation->config.start.nr_members; j++)
			counted->latest.values[j].delta = 0;
		if (!counted->missed)
			put_thread(rotation, counted, true);
		counted->base = counted->latest;
		if (counted->missed++ == MAX_MISSED)
			remove_counted(rotation, counted);
	}
	arrfree(list);
}

static void put_totals(struct rotation *rotation)
{
	struct totals_note note = rotation->totals;

	note_subtract_totals(&note, &rotation->base);
	put(rotation, &note.totals.note.update.header);
}

/* A span that began before the file gives it a share of its throttled time. */
static void put_span(struct rotation *rotation, struct perfdata_span span)
{
	uint64_t start = rotation->config.start.note.time, end = span.note.time;

	if (span.begin < start && start <= end) {
		span.duration = (uint64_t)((double)span.duration * (double)(end - start) /
					   (double)(end - span.begin));
		span.begin = start;
	}
	put(rotation, &span.note.update.header);
}

static void note_throttle(struct rotation *rotation, const struct throttle_record *record)
{
	bool begins = record->throttle.header.type == PERF_RECORD_THROTTLE;

	rotation->throttles[record->id.cpu % rotation->config.nr_cpus] =
		begins ? *record : (struct throttle_record){ 0 };
}

/*
 * Files
 */

static void fail(struct rotation *rotation)
{
	if (!rotation->writer->error)
		rotation->writer->error = errno;
}

/* The time of day is worked out afresh, since the clocks drift apart over a long run. */
static void start_at_checkpoint(struct rotation *rotation)
{
	struct perfdata_start *start = &rotation->config.start;
	struct pmcount_clocks pair = { rotation->clocks.raw, rotation->clocks.cheap };
	bool is_raw = start->clock != PERFDATA_CLOCK_MONOTONIC;
	uint64_t ago = clock_ns(is_raw ? CLOCK_MONOTONIC_RAW : CLOCK_MONOTONIC) - pair.raw;

	rotation->base = rotation->totals;
	start->note.time = rotation->base.totals.note.time;
	start->wall_time = clock_ns(CLOCK_REALTIME) - ago +
			   (start->note.time - recording_time(start, &pair));
	start->max_rate = rotation->base.totals.max_rate;
}

static void begin_file(struct rotation *rotation)
{
	uint64_t time = rotation->config.start.note.time;

	rotation->config.first_sample = rotation->config.last_sample = 0;
	if (rotation->files && !output_reopen()) {
		rotation->writer->size = 0;
		fail(rotation);
		return;
	}
	perfdata_writer_open(rotation->writer, rotation->output, &rotation->config);
	rotation->is_open = true;
	build_id_table_init(&rotation->build_ids,
			    rotation->config.start.target == PERFDATA_TARGET_CPUS);
	if (kind_of(&rotation->clocks.note.update.header))
		put(rotation, &rotation->clocks.note.update.header);
	processes_replay(&rotation->processes, put, rotation);
	for (unsigned int cpu = 0; cpu < rotation->config.nr_cpus; cpu++) {
		struct throttle_record *record = &rotation->throttles[cpu];

		record->throttle.time = record->id.time = time;
		if (record->throttle.header.type)
			put(rotation, &record->throttle.header);
	}
}

static void remove_oldest_file(struct rotation *rotation)
{
	if (unlink(rotation->files[0]) && errno != ENOENT)
		notice("cannot remove %s: %m", rotation->files[0]);
}

/* Without --switch-max-files, only the latest name is remembered. */
static void add_file(struct rotation *rotation, char *name)
{
	arrput(rotation->files, name);
	if (arrlenu(rotation->files) <= MAX(rotation->options->max_files, 1))
		return;
	if (rotation->options->max_files)
		remove_oldest_file(rotation);
	free(rotation->files[0]);
	arrdel(rotation->files, 0);
}

static void end_file(struct rotation *rotation)
{
	struct buffer build_ids = build_id_table_section(&rotation->build_ids);
	char *name = NULL;

	flush(rotation);
	perfdata_writer_close(rotation->writer, &build_ids);
	free(build_ids.data);
	rotation->is_open = false;
	if (!rotation->writer->error && rotation->options->switch_output) {
		name = output_add_timestamp();
		if (name)
			add_file(rotation, name);
		else
			fail(rotation);
	}
	if (!rotation->writer->error)
		summary_print_file(name ?: rotation->output->name, rotation->writer->size);
	build_id_table_finish(&rotation->build_ids);
}

/*
 * The stream
 */

static void handle_totals(struct rotation *rotation, const struct perfdata_totals *totals)
{
	bool is_boundary = totals->final || !rotation->is_open;

	memcpy(&rotation->totals, totals, totals->note.update.header.size);
	if (is_boundary)
		settle_threads(rotation);
	put_totals(rotation);
	if (is_boundary && rotation->is_open)
		end_file(rotation);
	if (is_boundary)
		start_at_checkpoint(rotation);
}

/* Learn from @record, and write it if a file is open. READ records are made anew from the notes. */
static void pass(struct rotation *rotation, const struct perf_event_header *record)
{
	enum perfdata_note_kind kind = kind_of(record);

	processes_update(&rotation->processes, record);
	if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
		note_throttle(rotation, (const void *)record);
	if (kind == PERFDATA_NOTE_CLOCKS)
		rotation->clocks = *(const struct perfdata_clocks *)record;

	if (kind == PERFDATA_NOTE_THREAD)
		handle_thread(rotation, (const void *)record);
	else if (kind == PERFDATA_NOTE_TOTALS)
		handle_totals(rotation, (const void *)record);
	else if (kind == PERFDATA_NOTE_SPAN)
		put_span(rotation, *(const struct perfdata_span *)record);
	else if (record->type != PERF_RECORD_READ)
		put(rotation, record);
}

static void pass_oldest_segment(struct rotation *rotation)
{
	char *segment = rotation->segments[0];
	const struct perf_event_header *record;

	for (size_t at = 0; at < arrlenu(segment); at += record->size) {
		record = (const void *)(segment + at);
		pass(rotation, record);
	}
	arrfree(segment);
	arrdel(rotation->segments, 0);
}

/* A checkpoint ends a segment. A final one has all segments written; any other, the oldest dropped. */
static void keep(struct rotation *rotation, const struct perf_event_header *record)
{
	size_t most = ROTATION_SEGMENTS;

	array_append(arrlast(rotation->segments), record, record->size);
	if (kind_of(record) != PERFDATA_NOTE_TOTALS)
		return;
	if (((const struct perfdata_totals *)record)->final) {
		begin_file(rotation);
		most = 0;
	}
	while (arrlenu(rotation->segments) > most)
		pass_oldest_segment(rotation);
	arrput(rotation->segments, NULL);
}

void rotation_consume(void *context, const char *data, size_t size)
{
	struct rotation *rotation = context;
	const struct perf_event_header *record;

	for (size_t at = 0; at < size && !rotation->writer->error; at += record->size) {
		record = (const void *)(data + at);
		if (rotation->options->overwrite) {
			keep(rotation, record);
			continue;
		}
		if (!rotation->is_open)
			begin_file(rotation);
		pass(rotation, record);
	}
	if (rotation->is_open)
		flush(rotation);
}

struct rotation *rotation_new(const struct rotation_options *options,
			      const struct perfdata_config *config, const struct output *output,
			      struct perfdata_writer *writer)
{
	struct rotation *rotation = xcalloc(1, sizeof(*rotation));

	rotation->options = options;
	rotation->config = *config;
	rotation->output = output;
	rotation->writer = writer;
	rotation->throttles = xcalloc(config->nr_cpus, sizeof(*rotation->throttles));
	arrsetcap(rotation->pending, QUEUE_CHUNK_SIZE);
	arrput(rotation->segments, NULL);
	return rotation;
}

void rotation_free(struct rotation *rotation)
{
	if (rotation->is_open)
		end_file(rotation);
	array_for_each(name, rotation->files)
		free(*name);
	arrfree(rotation->files);
	array_for_each(segment, rotation->segments)
		arrfree(*segment);
	arrfree(rotation->segments);
	processes_free(&rotation->processes);
	tdestroy(rotation->counted, free);
	free(rotation->throttles);
	arrfree(rotation->pending);
	free(rotation);
}
