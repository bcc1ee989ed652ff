// SPDX-License-Identifier: GPL-2.0-only
/* Reading a recording's records, in order of time. */
#include "header.h"
#include "order.h"

#define RECORD_HEADER_SIZE sizeof(struct perf_event_header)

/* Beyond this much, records leave the queue even if an older one may still come. */
#define MAX_QUEUED_BYTES (256U << 20)

/* Records go from @input, perhaps through @unpacker, into @order. */
struct perfdata_reader {
	struct input input;
	bool own_fd; /* the input's descriptor is closed with the reader */
	struct header header;
	struct perfdata_summary summary;
	struct unpacker unpacker;
	uint64_t offset, next_offset; /* of the record that is being read, and of the next */
	bool past_preamble;	      /* one of the kernel's records has been read */
	bool features_whole;	      /* every feature that the header announces was there */
	bool ended;		      /* nothing more will be read */

	struct order order;
	size_t queued_bytes;
	/* As in perf, a record comes at most one FINISHED_ROUND late, so older ones can leave @order. */
	uint64_t latest, latest_of_last_round, flush_until;
	struct perfdata_record *current; /* the record that was returned last */
	uint64_t time;			 /* the latest that was returned */
};

/* Stop reading. The first reason given is the one that is kept. */
static void stop(struct perfdata_reader *reader, const char *what, uint64_t offset, const char *why)
{
	struct perfdata_summary *summary = &reader->summary;

	reader->ended = true;
	if (summary->damage[0])
		return;
	if (reader->input.error) {
		what = "unreadable";
		why = strerror(reader->input.error);
	}
	snprintf(summary->damage, sizeof(summary->damage), "%s at byte %" PRIu64 ", %s", what,
		 offset, why);
}

static void cut_short(struct perfdata_reader *reader, const char *where)
{
	stop(reader, "cut short", reader->input.length, where);
}

static void damaged(struct perfdata_reader *reader, const char *why)
{
	stop(reader, "damaged", reader->offset, why);
}

static void read_features(struct perfdata_reader *reader)
{
	reader->features_whole = reader->header.finished &&
				 header_read_features(&reader->header, &reader->input);
}

/* The records have ended where one of them does. */
static void finish(struct perfdata_reader *reader)
{
	const struct input_buffer *unpacked = &reader->unpacker.buffer;

	reader->ended = true;
	if (unpacked->start != unpacked->end || reader->input.error)
		cut_short(reader, "inside a compressed record");
	if (reader->header.info.pipe)
		return;
	if (!reader->input.seekable)
		read_features(reader);
	if (!reader->header.finished)
		stop(reader, "unfinished", reader->offset, "since its recorder did not close it");
	else if (!reader->features_whole)
		cut_short(reader, "after the last record");
}

static struct perfdata_type_total *type_total(struct perfdata_reader *reader, uint32_t type)
{
	return &reader->summary.types[MIN(type, PERFDATA_OTHER_TYPES)];
}

/* perf requires that all events of a recording have their id in the same place. */
static bool decode(const struct perfdata_reader *reader, const uint8_t *bytes,
		   struct perfdata_record *record)
{
	static const struct perf_event_attr no_attr;
	const struct perfdata_info *info = &reader->header.info;
	int event = 0;

	if (!info->nr_events)
		return perfdata_decode(&no_attr, bytes, info->swapped, record);
	if (info->nr_events > 1)
		event = perfdata_event_of(
			reader, perfdata_peek_id(&info->events[0].attr, bytes, info->swapped));
	if (!perfdata_decode(&info->events[MAX(event, 0)].attr, bytes, info->swapped, record))
		return false;
	if (record->type >= PERFDATA_RECORD_ATTR)
		return true;
	if (info->nr_events > 1 && record->type != PERF_RECORD_SAMPLE && record->id)
		event = perfdata_event_of(reader, record->id);
	record->event = event;
	return true;
}

static void move_cursor(struct cursor *cursor, const uint8_t *from, const uint8_t *to)
{
	if (cursor->at)
		cursor->at = to + (cursor->at - from);
}

/* Queue a copy of @record, and of the @bytes that it was decoded from. */
static void enqueue(struct perfdata_reader *reader, const struct perfdata_record *record,
		    const uint8_t *bytes)
{
	struct perfdata_record *copy = xreallocarray(NULL, 1, sizeof(*copy) + record->size);
	const uint8_t *own_bytes = memcpy(copy + 1, bytes, record->size);

	*copy = *record;
	move_cursor(&copy->values, bytes, own_bytes);
	move_cursor(&copy->raw, bytes, own_bytes);
	move_cursor(&copy->body, bytes, own_bytes);
	order_add(&reader->order, record->time, copy);
	reader->queued_bytes += sizeof(*copy) + record->size;
	reader->latest = MAX(reader->latest, record->time);
}

static void handle_record(struct perfdata_reader *reader, const uint8_t *bytes)
{
	struct perfdata_record record;
	struct perfdata_note note;
	const char *problem;

	if (!decode(reader, bytes, &record)) {
		reader->summary.malformed++;
		return;
	}
	problem = header_parse_record(&reader->header, &record);
	if (problem) {
		damaged(reader, problem);
		return;
	}
	/* START stays ahead of everything, even of a record that was stamped just before it. */
	if (note_kind(&record) > PERFDATA_NOTE_START && note_read(&record, &note, sizeof(note)))
		record.time = note.time;
	if (record.type == PERFDATA_RECORD_FINISHED_ROUND) {
		reader->flush_until = reader->latest_of_last_round;
		reader->latest_of_last_round = reader->latest;
	}
	reader->past_preamble |= record.type < PERFDATA_RECORD_ATTR;
	enqueue(reader, &record, bytes);
}

static void count(struct perfdata_reader *reader, struct perf_event_header header)
{
	type_total(reader, header.type)->records++;
	type_total(reader, header.type)->bytes += header.size;
}

/* False once the compressed records read so far hold no further whole record. */
static bool read_unpacked(struct perfdata_reader *reader)
{
	struct unpacker *unpacker = &reader->unpacker;
	struct cursor cursor = unpacker_peek(unpacker, RECORD_HEADER_SIZE, reader->input.swapped);
	struct perf_event_header header = perfdata_parse_header(&cursor);

	if (cursor.overrun)
		return false;
	if (header.size < RECORD_HEADER_SIZE) {
		damaged(reader, "where a compressed record holds an impossible size");
		return true;
	}
	cursor = unpacker_peek(unpacker, header.size, reader->input.swapped);
	if (cursor.left < header.size)
		return false;
	count(reader, header);
	handle_record(reader, cursor.at);
	unpacker->buffer.start += header.size;
	return true;
}

/* @body may be cut short, and then still gives the records at its start. */
static void unpack(struct perfdata_reader *reader, uint32_t type, struct cursor body)
{
	if (type == PERFDATA_RECORD_COMPRESSED2) {
		uint64_t unpadded = cursor_u64(&body);

		body.left = MIN(body.left, unpadded);
	}
	reader->header.info.compressed = true;
	unpacker_feed(&reader->unpacker, body);
}

/* Two types are followed by data that their size leaves out, unless simpleperf put it inside. */
static void skip_payload(struct perfdata_reader *reader, uint32_t type, struct cursor body)
{
	uint64_t size = 0;

	if (type == PERFDATA_RECORD_AUXTRACE)
		size = cursor_u64(&body);
	else if (type == PERFDATA_RECORD_TRACING_DATA && body.left <= sizeof(uint64_t))
		size = cursor_u32(&body);
	size = MIN(size, reader->header.data_end - reader->next_offset);
	type_total(reader, type)->bytes += size;
	reader->next_offset += size;
}

static void read_record(struct perfdata_reader *reader, struct perf_event_header header)
{
	struct cursor whole = input_peek(&reader->input, header.size), body = whole;

	cursor_slice(&body, 1, RECORD_HEADER_SIZE);
	reader->next_offset = reader->offset + header.size;
	if (header.type == PERFDATA_RECORD_COMPRESSED || header.type == PERFDATA_RECORD_COMPRESSED2)
		unpack(reader, header.type, body);
	else if (whole.left == header.size)
		handle_record(reader, whole.at);
	if (whole.left < header.size)
		return;
	count(reader, header);
	skip_payload(reader, header.type, body);
	reader->summary.record_bytes += reader->next_offset - reader->offset;
}

static void read_next(struct perfdata_reader *reader)
{
	struct perf_event_header header;
	struct cursor cursor;

	if (!input_seek(&reader->input, reader->next_offset)) {
		cut_short(reader, "inside a record");
		return;
	}
	reader->offset = reader->next_offset;
	cursor = input_peek(&reader->input, RECORD_HEADER_SIZE);
	if (reader->offset == reader->header.data_end ||
	    (!cursor.left && reader->header.data_end == HEADER_OPEN_END)) {
		finish(reader);
		return;
	}
	header = perfdata_parse_header(&cursor);
	if (cursor.overrun)
		cut_short(reader, "before the last record");
	else if (header.size < RECORD_HEADER_SIZE ||
		 header.size > reader->header.data_end - reader->offset)
		damaged(reader, "where a record has an impossible size");
	else
		read_record(reader, header);
}

static void advance(struct perfdata_reader *reader)
{
	if (read_unpacked(reader))
		return;
	if (reader->unpacker.error)
		damaged(reader, "where a compressed record cannot be unpacked");
	else
		read_next(reader);
}

const struct perfdata_record *perfdata_next(struct perfdata_reader *reader)
{
	struct perfdata_record *record;

	while (!reader->ended && reader->queued_bytes <= MAX_QUEUED_BYTES &&
	       order_next_time(&reader->order) > reader->flush_until)
		advance(reader);
	reader->summary.bytes = reader->input.length;
	free(reader->current);
	record = order_pop(&reader->order);
	if (record)
		reader->queued_bytes -= sizeof(*record) + record->size;
	reader->current = record;
	if (record && record->time) {
		reader->summary.late += record->time < reader->time;
		reader->time = MAX(reader->time, record->time);
	}
	return record;
}

/* Read all that describes the recording. Returns NULL, or why it cannot be used. */
static const char *begin(struct perfdata_reader *reader)
{
	const char *problem = header_read(&reader->header, &reader->input);

	if (problem)
		return problem;
	if (reader->input.seekable)
		read_features(reader);
	reader->next_offset = reader->header.data_start;
	while (!reader->ended && !reader->past_preamble && reader->queued_bytes <= MAX_QUEUED_BYTES)
		advance(reader);
	if (reader->header.by_perf_stat)
		return "it is from 'perf stat record', and has no samples: use 'perf stat report'";
	if (reader->header.info.nr_events)
		return NULL;
	return reader->ended ? header_cut_short : "it describes no event";
}

struct perfdata_reader *perfdata_open_fd(int fd, char *error, size_t error_size)
{
	struct perfdata_reader *reader = xcalloc(1, sizeof(*reader));
	uint64_t version;
	const char *problem;

	input_init(&reader->input, fd);
	problem = begin(reader);
	version = reader->header.info.format_version;
	if (!problem && version <= PERFDATA_VERSION)
		return reader;
	if (!problem)
		snprintf(error, error_size,
			 "it is in format version %" PRIu64
			 ", and this pmcount reads up to %d: upgrade pmcount",
			 version, PERFDATA_VERSION);
	else if (reader->input.error)
		snprintf(error, error_size, "%s", strerror(reader->input.error));
	else if (problem == header_cut_short)
		snprintf(error, error_size, "it is cut short at byte %" PRIu64 ", %s",
			 reader->input.length, problem);
	else
		snprintf(error, error_size, "%s", problem);
	perfdata_close(reader);
	return NULL;
}

/* perf record --kcore and --threads make a directory, with the header in "data". */
static int open_recording(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), inner;

	if (fd < 0)
		die("cannot open %s: %m", path);
	inner = openat(fd, "data", O_RDONLY | O_CLOEXEC);
	if (inner < 0)
		return fd;
	close(fd);
	return inner;
}

struct perfdata_reader *perfdata_open(const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	struct perfdata_reader *reader;
	char error[256];

	if (is_stdin && isatty(STDIN_FILENO))
		die("standard input is a terminal: pipe a recording in, or name a file");
	reader = perfdata_open_fd(is_stdin ? STDIN_FILENO : open_recording(path), error,
				  sizeof(error));
	if (!reader)
		die("cannot read %s: %s", is_stdin ? "standard input" : path, error);
	reader->own_fd = !is_stdin;
	return reader;
}

void perfdata_close(struct perfdata_reader *reader)
{
	if (reader->own_fd)
		close(reader->input.fd);
	free(reader->current);
	order_free(&reader->order);
	unpacker_free(&reader->unpacker);
	header_free(&reader->header);
	input_free(&reader->input);
	free(reader);
}

const struct perfdata_info *perfdata_info(const struct perfdata_reader *reader)
{
	return &reader->header.info;
}

const struct perfdata_summary *perfdata_summary(const struct perfdata_reader *reader)
{
	return &reader->summary;
}

int perfdata_event_of(const struct perfdata_reader *reader, uint64_t id)
{
	return (int)idmap_index(&reader->header.ids, id);
}
