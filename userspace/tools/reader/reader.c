// SPDX-License-Identifier: GPL-2.0-only
/* Reading a recording's records, in order of time. */
#include "header.h"

#define RECORD_HEADER_SIZE sizeof(struct perf_event_header)

/* Beyond this much, the older half of the queue leaves it, even if an older record may still come. */
#define MAX_QUEUED_BYTES (256U << 20)

/* A record that waits for its turn. */
struct queued {
	uint64_t time, sequence;	/* records of one time keep their order */
	struct perfdata_record *record; /* followed by the bytes that it was decoded from */
};

/* Records go from @input, perhaps through @unpacked, into @queue. */
struct perfdata_reader {
	struct input input;
	/* All compressed records make one zstd stream, and a record inside may span several. */
	struct input unpacked;
	struct header header;
	uint64_t offset, next_offset; /* of the record that is being read, and of the next */
	bool past_preamble;	      /* one of the kernel's records has been read */
	bool ended;		      /* nothing more will be read */

	/* Records up to @flush_until are at its end, the earliest last. The others are in no order. */
	struct queued *queue;
	uint64_t queued_bytes, sequence;
	/* As in perf, a record comes at most one FINISHED_ROUND late, so older ones can leave. */
	uint64_t latest, latest_of_last_round, flush_until;
	struct perfdata_record *current; /* the record that was returned last */
};

/* Stop reading. The first reason given is the one that is kept. */
static void stop(struct perfdata_reader *reader, const char *what, uint64_t offset, const char *why)
{
	struct perfdata_info *info = &reader->header.info;

	reader->ended = true;
	if (info->damage[0])
		return;
	if (reader->input.error) {
		what = "unreadable";
		why = strerror(reader->input.error);
	}
	snprintf(info->damage, sizeof(info->damage), "%s at byte %" PRIu64 ", %s", what, offset,
		 why);
}

static void cut_short(struct perfdata_reader *reader, const char *where)
{
	stop(reader, "cut short", reader->input.length, where);
}

static void damaged(struct perfdata_reader *reader, const char *why)
{
	stop(reader, "damaged", reader->offset, why);
}

/* The records have ended where one of them does. */
static void finish(struct perfdata_reader *reader)
{
	reader->ended = true;
	if (reader->unpacked.offset < reader->unpacked.length || reader->input.error)
		cut_short(reader, "inside a compressed record");
	if (reader->header.info.pipe)
		return;
	if (!reader->input.seekable)
		header_read_features(&reader->header, &reader->input);
	if (!reader->header.finished)
		stop(reader, "unfinished", reader->offset, "since its recorder did not close it");
	else if (!reader->header.features_whole)
		cut_short(reader, "after the last record");
}

/* perf requires that all events of a recording have their id in the same place. */
static int find_event(const struct perfdata_reader *reader, struct cursor bytes)
{
	struct perf_event_attr attr = reader->header.info.events[0].attr;
	struct perfdata_record record;

	if (attr.sample_type & PERF_SAMPLE_IDENTIFIER)
		attr.sample_type = PERF_SAMPLE_IDENTIFIER;
	perfdata_decode(&attr, bytes, &record);
	return perfdata_event_of(reader, record.id);
}

static bool decode(const struct perfdata_reader *reader, struct cursor bytes,
		   struct perfdata_record *record)
{
	static const struct perf_event_attr no_attr;
	const struct perfdata_info *info = &reader->header.info;
	int event = info->nr_events > 1 ? find_event(reader, bytes) : 0;

	if (!perfdata_decode(info->nr_events ? &info->events[MAX(event, 0)].attr : &no_attr, bytes,
			     record))
		return false;
	if (info->nr_events && record->type < PERFDATA_RECORD_ATTR)
		record->event = event;
	return true;
}

static void count(struct perfdata_reader *reader, uint32_t type, uint64_t bytes)
{
	struct type_size *size = &reader->header.info.types[MIN(type, PERFDATA_OTHER_TYPES)];
	const char *name = type < PERFDATA_OTHER_TYPES ? perfdata_type_name(type) : "other";

	if (!size->records && name)
		snprintf(size->name, sizeof(size->name), "%s", name);
	else if (!size->records)
		snprintf(size->name, sizeof(size->name), "type %u", type);
	size->records++;
	size->bytes += bytes;
}

static void enqueue(struct perfdata_reader *reader, struct cursor bytes)
{
	struct perfdata_record *record = xreallocarray(NULL, 1, sizeof(*record) + bytes.left);
	struct perfdata_note note;
	const char *problem;

	bytes.at = memcpy(record + 1, bytes.at, bytes.left);
	if (!decode(reader, bytes, record)) {
		reader->header.info.malformed++;
		free(record);
		return;
	}
	problem = header_parse_record(&reader->header, record);
	if (problem) {
		damaged(reader, problem);
		free(record);
		return;
	}
	/* START stays ahead of everything, even of a record that was stamped just before it. */
	if (note_kind(record) > PERFDATA_NOTE_START && note_read(record, &note, sizeof(note)))
		record->time = note.time;
	if (record->type == PERFDATA_RECORD_FINISHED_ROUND) {
		reader->flush_until = reader->latest_of_last_round;
		reader->latest_of_last_round = reader->latest;
	}
	reader->past_preamble |= record->type < PERFDATA_RECORD_ATTR;
	reader->latest = MAX(reader->latest, record->time);
	reader->queued_bytes += sizeof(*record) + record->size;
	arrput(reader->queue, ((struct queued){ record->time, reader->sequence++, record }));
}

/* False once the compressed records read so far hold no further whole record. */
static bool read_unpacked(struct perfdata_reader *reader)
{
	struct input *input = &reader->unpacked;
	struct cursor cursor = input_peek(input, RECORD_HEADER_SIZE);
	struct perf_event_header header = perfdata_parse_header(&cursor);

	if (cursor.overrun)
		return false;
	if (header.size < RECORD_HEADER_SIZE) {
		damaged(reader, "where a compressed record holds an impossible size");
		return true;
	}
	cursor = input_peek(input, header.size);
	if (cursor.left < header.size)
		return false;
	count(reader, header.type, header.size);
	enqueue(reader, cursor);
	return input_seek(input, input->offset + header.size);
}

/* Two types are followed by data that their size leaves out, unless simpleperf put it inside. */
static uint64_t payload_size(uint32_t type, struct cursor body)
{
	if (type == PERFDATA_RECORD_TRACING_DATA && body.left <= sizeof(uint64_t))
		return cursor_u32(&body);
	return type == PERFDATA_RECORD_AUXTRACE ? cursor_u64(&body) : 0;
}

/* @body may be cut short, and then still gives the records at its start. */
static void unpack(struct perfdata_reader *reader, uint32_t type, struct cursor body)
{
	uint64_t unpadded = type == PERFDATA_RECORD_COMPRESSED2 ? cursor_u64(&body) : body.left;

	body.left = MIN(body.left, unpadded);
	reader->header.info.compressed = true;
	input_feed(&reader->unpacked, body);
}

static void read_record(struct perfdata_reader *reader, struct perf_event_header header)
{
	struct cursor whole = input_peek(&reader->input, header.size), body = whole;
	uint64_t payload;

	cursor_slice(&body, 1, RECORD_HEADER_SIZE);
	reader->next_offset = reader->offset + header.size;
	if (header.type == PERFDATA_RECORD_COMPRESSED || header.type == PERFDATA_RECORD_COMPRESSED2)
		unpack(reader, header.type, body);
	else if (whole.left == header.size)
		enqueue(reader, whole);
	if (whole.left < header.size)
		return;
	payload = payload_size(header.type, body);
	reader->next_offset += MIN(payload, reader->header.data_end - reader->next_offset);
	count(reader, header.type, reader->next_offset - reader->offset);
	reader->header.info.record_bytes += reader->next_offset - reader->offset;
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
	if (reader->header.info.compressed && read_unpacked(reader))
		return;
	if (reader->unpacked.error)
		damaged(reader, "where a compressed record cannot be unpacked");
	else
		read_next(reader);
}

static int latest_first(const void *left, const void *right)
{
	const struct queued *a = left, *b = right;

	return COMPARE(b->time, a->time) ?: COMPARE(b->sequence, a->sequence);
}

const struct perfdata_record *perfdata_next(struct perfdata_reader *reader)
{
	uint64_t until = reader->flush_until;

	while (!reader->ended && (!arrlenu(reader->queue) || arrlast(reader->queue).time > until)) {
		advance(reader);
		if (reader->ended || reader->flush_until != until ||
		    reader->queued_bytes > MAX_QUEUED_BYTES)
			array_sort(reader->queue, latest_first);
		if (reader->queued_bytes > MAX_QUEUED_BYTES)
			reader->flush_until = reader->queue[arrlenu(reader->queue) / 2].time;
		until = reader->flush_until;
	}
	reader->header.info.bytes = reader->input.length;
	free(reader->current);
	reader->current = arrlenu(reader->queue) ? arrpop(reader->queue).record : NULL;
	if (reader->current)
		reader->queued_bytes -= sizeof(*reader->current) + reader->current->size;
	return reader->current;
}

/* Read all that describes the recording. Returns NULL, or why it cannot be used. */
static const char *begin(struct perfdata_reader *reader)
{
	const char *problem = header_read(&reader->header, &reader->input);

	if (problem)
		return problem;
	if (reader->input.seekable)
		header_read_features(&reader->header, &reader->input);
	reader->next_offset = reader->header.data_start;
	while (!reader->ended && !reader->past_preamble && reader->queued_bytes <= MAX_QUEUED_BYTES)
		advance(reader);
	array_sort(reader->queue, latest_first);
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
	input_init(&reader->unpacked, -1);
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
	return reader;
}

void perfdata_close(struct perfdata_reader *reader)
{
	close(reader->input.fd);
	free(reader->current);
	array_for_each(queued, reader->queue)
		free(queued->record);
	arrfree(reader->queue);
	input_free(&reader->unpacked);
	header_free(&reader->header);
	input_free(&reader->input);
	free(reader);
}

const struct perfdata_info *perfdata_info(const struct perfdata_reader *reader)
{
	return &reader->header.info;
}

int perfdata_event_of(const struct perfdata_reader *reader, uint64_t id)
{
	return (int)idmap_index(&reader->header.ids, id);
}
