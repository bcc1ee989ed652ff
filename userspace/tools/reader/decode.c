// SPDX-License-Identifier: GPL-2.0-only
/* Decoding one of perf's records, or a note of pmcount's. */
#include "decode.h"

#define FORMAT_KNOWN (2 * PERFDATA_FORMAT_LOST - 1)

/* The size of the 8-byte fields that @mask chooses. */
static size_t words(uint64_t mask)
{
	return (size_t)__builtin_popcountll(mask) * sizeof(uint64_t);
}

static void parse_if(struct cursor *cursor, uint64_t present, uint64_t *field)
{
	if (present)
		*field = cursor_u64(cursor);
}

static void parse_thread(struct cursor *cursor, struct perfdata_record *record)
{
	record->pid = cursor_u32(cursor);
	record->tid = cursor_u32(cursor);
}

/* The fields that a sample and a sample_id have in common, in the same order. */
static void parse_identity(struct cursor *cursor, uint64_t type, struct perfdata_record *record)
{
	if (type & PERF_SAMPLE_TID)
		parse_thread(cursor, record);
	parse_if(cursor, type & PERF_SAMPLE_TIME, &record->time);
	if (type & PERF_SAMPLE_ADDR)
		cursor_u64(cursor);
	parse_if(cursor, type & PERF_SAMPLE_ID, &record->id);
	parse_if(cursor, type & PERF_SAMPLE_STREAM_ID, &record->stream_id);
	if (type & PERF_SAMPLE_CPU) {
		record->cpu = cursor_u32(cursor);
		cursor_u32(cursor);
	}
}

static size_t value_size(uint64_t format)
{
	return sizeof(uint64_t) + words(format & (PERF_FORMAT_ID | PERFDATA_FORMAT_LOST));
}

static void parse_values(struct cursor *cursor, uint64_t format, struct perfdata_record *record)
{
	struct cursor start = *cursor;
	uint64_t first = cursor_u64(cursor);

	parse_if(cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED, &record->time_enabled);
	parse_if(cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING, &record->time_running);
	record->read_format = format;
	if (format & PERF_FORMAT_GROUP) {
		record->values = cursor_slice(cursor, first, value_size(format));
		record->nr_values = first;
	} else {
		cursor_slice(cursor, 1, value_size(format) - sizeof(uint64_t));
		record->values = start;
		record->nr_values = 1;
	}
	if (format & ~(uint64_t)FORMAT_KNOWN)
		cursor->overrun = true;
}

struct perfdata_value perfdata_record_value(const struct perfdata_record *record, size_t index)
{
	const uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	struct cursor cursor = record->values;
	uint64_t format = record->read_format;
	struct perfdata_value value = { 0 };

	cursor_slice(&cursor, index, value_size(format));
	value.value = cursor_u64(&cursor);
	if (!(format & PERF_FORMAT_GROUP))
		cursor_slice(&cursor, 1, words(format & times));
	parse_if(&cursor, format & PERF_FORMAT_ID, &value.id);
	parse_if(&cursor, format & PERFDATA_FORMAT_LOST, &value.lost);
	return value;
}

/* This field is found from the end, which takes knowing the size of all that follows it. */
static uint64_t parse_cgroup(struct cursor rest, uint64_t type)
{
	if (!(type & PERF_SAMPLE_CGROUP) || (type & (PERF_SAMPLE_AUX | ~PERFDATA_SAMPLE_KNOWN)))
		return 0;
	cursor_slice(&rest, 1,
		     rest.left - words(type & (PERF_SAMPLE_CGROUP | PERFDATA_SAMPLE_PAGE_SIZES)));
	return cursor_u64(&rest);
}

/* Parsing stops after the raw data, so fields that newer kernels add there do no harm. */
static void parse_sample(struct cursor *cursor, const struct perf_event_attr *attr,
			 struct perfdata_record *record)
{
	uint64_t type = attr->sample_type;

	parse_if(cursor, type & PERF_SAMPLE_IDENTIFIER, &record->id);
	parse_if(cursor, type & PERF_SAMPLE_IP, &record->ip);
	parse_identity(cursor, type, record);
	record->period = attr->freq ? 0 : attr->sample_period;
	parse_if(cursor, type & PERF_SAMPLE_PERIOD, &record->period);
	if (type & PERF_SAMPLE_READ)
		parse_values(cursor, attr->read_format, record);
	if (type & PERF_SAMPLE_CALLCHAIN)
		cursor_slice(cursor, cursor_u64(cursor), sizeof(uint64_t));
	if (type & PERF_SAMPLE_RAW)
		record->raw = cursor_slice(cursor, cursor_u32(cursor), 1);
	record->cgroup = parse_cgroup(*cursor, type);
}

/* Decode the sample_id, and shorten @cursor to what precedes it. */
static void parse_sample_id(struct cursor *cursor, uint64_t type, struct perfdata_record *record)
{
	struct cursor tail = *cursor;

	type &= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
		PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	*cursor = cursor_slice(&tail, 1, tail.left - words(type));
	parse_identity(&tail, type, record);
	parse_if(&tail, type & PERF_SAMPLE_IDENTIFIER, &record->id);
}

static void parse_body(struct cursor *cursor, const struct perf_event_attr *attr,
		       struct perfdata_record *record)
{
	uint64_t time;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		parse_sample(cursor, attr, record);
		break;
	case PERF_RECORD_READ:
		parse_thread(cursor, record);
		parse_values(cursor, attr->read_format, record);
		break;
	case PERF_RECORD_COMM:
		parse_thread(cursor, record);
		cursor_text(*cursor, record->comm, sizeof(record->comm));
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->pid = cursor_u32(cursor);
		cursor_u32(cursor);
		record->tid = cursor_u32(cursor);
		record->parent_tid = cursor_u32(cursor);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		time = cursor_u64(cursor);
		record->time = record->time ?: time;
		record->id = cursor_u64(cursor);
		record->stream_id = cursor_u64(cursor);
		break;
	case PERF_RECORD_LOST:
		record->id = cursor_u64(cursor);
		record->lost = cursor_u64(cursor);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		record->lost = cursor_u64(cursor);
		break;
	}
}

struct perf_event_header perfdata_parse_header(struct cursor *cursor)
{
	struct perf_event_header header;

	header.type = cursor_u32(cursor);
	header.misc = cursor_u16(cursor);
	header.size = cursor_u16(cursor);
	return header;
}

bool perfdata_decode(const struct perf_event_attr *attr, struct cursor bytes,
		     struct perfdata_record *record)
{
	struct perf_event_header header = perfdata_parse_header(&bytes);

	*record = (struct perfdata_record){
		.type = header.type,
		.misc = header.misc,
		.size = header.size,
		.event = -1,
		.pid = PERFDATA_NONE,
		.tid = PERFDATA_NONE,
		.cpu = PERFDATA_NONE,
	};
	if (attr->sample_id_all && header.type != PERF_RECORD_SAMPLE &&
	    header.type < PERFDATA_RECORD_ATTR)
		parse_sample_id(&bytes, attr->sample_type, record);
	record->body = bytes;
	parse_body(&bytes, attr, record);
	/* perf writes all ones, as well as 0, for a time that it does not have. */
	if (record->time == UINT64_MAX)
		record->time = 0;
	return !bytes.overrun;
}

const char *perfdata_type_name(uint32_t type)
{
	/* clang-format off */
	static const char *const names[] = {
		[PERF_RECORD_MMAP] = "MMAP", "LOST", "COMM", "EXIT", "THROTTLE", "UNTHROTTLE",
		"FORK", "READ", "SAMPLE", "MMAP2", "AUX", "ITRACE_START", "LOST_SAMPLES", "SWITCH",
		"SWITCH_CPU_WIDE", "NAMESPACES", "KSYMBOL", "BPF_EVENT", "CGROUP", "TEXT_POKE",
		"AUX_OUTPUT_HW_ID", "CALLCHAIN_DEFERRED",
		[PERFDATA_RECORD_ATTR] = "ATTR", "EVENT_TYPE", "TRACING_DATA", "BUILD_ID",
		"FINISHED_ROUND", "ID_INDEX", "AUXTRACE_INFO", "AUXTRACE", "AUXTRACE_ERROR",
		"THREAD_MAP", "CPU_MAP", "STAT_CONFIG", "STAT", "STAT_ROUND", "EVENT_UPDATE",
		"TIME_CONV", "FEATURE", "COMPRESSED", "FINISHED_INIT", "COMPRESSED2",
		"BPF_METADATA", "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN",
	};
	/* clang-format on */

	return type < ARRAY_SIZE(names) ? names[type] : NULL;
}

uint64_t note_kind(const struct perfdata_record *record)
{
	struct cursor cursor = record->body;
	char mark[8];

	if (record->type != PERFDATA_RECORD_EVENT_UPDATE ||
	    cursor_u64(&cursor) != PERFDATA_UPDATE_UNIT)
		return 0;
	cursor_u64(&cursor);
	cursor_copy(&cursor, mark, sizeof(mark));
	return memcmp(mark, PERFDATA_NOTE_MARK, sizeof(mark)) ? 0 : cursor_u64(&cursor);
}

static const struct note_layout *layout_of(const struct perfdata_record *record)
{
	uint64_t kind = note_kind(record);

	return &note_layouts[kind < NR_NOTE_KINDS ? kind : 0];
}

/* A cursor on the rest of @record, from @offset after the start of its header. */
static struct cursor cursor_at(const struct perfdata_record *record, uint64_t offset)
{
	struct cursor cursor = record->body;

	cursor_slice(&cursor, 1, offset - sizeof(struct perf_event_header));
	return cursor;
}

/* Where the struct ended for whoever wrote it. With values, its first field says where. */
static uint64_t end_of_struct(const struct perfdata_record *record)
{
	struct cursor cursor = cursor_at(record, sizeof(struct perfdata_note));

	return layout_of(record)->value_size ? cursor_u64(&cursor) : record->size;
}

/* Fill @size bytes at @to with 64-bit words, and with zeros once @cursor has none left. */
static void read_words(struct cursor cursor, char *to, size_t size)
{
	for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
		uint64_t word = cursor_u64(&cursor);

		memcpy(to + offset, &word, sizeof(word));
	}
}

bool note_read(const struct perfdata_record *record, struct perfdata_note *note, size_t size)
{
	size_t start = offsetof(struct perfdata_note, kind);
	size_t comm = offsetof(struct perfdata_thread, comm);
	struct cursor fields = cursor_at(record, start);
	uint64_t end = end_of_struct(record);

	if (end > record->size || end < layout_of(record)->released_size)
		return false;
	read_words(cursor_slice(&fields, 1, end - start), (char *)note + start, size - start);
	/* A thread's name is the one field that is not a word. */
	if (note->kind == PERFDATA_NOTE_THREAD && size >= sizeof(struct perfdata_thread))
		cursor_text(cursor_at(record, comm), (char *)note + comm,
			    sizeof(((struct perfdata_thread *)0)->comm));
	return true;
}

bool note_read_values(const struct perfdata_record *record, void *values, size_t nr_members)
{
	struct cursor cursor = cursor_at(record, end_of_struct(record));
	size_t size = nr_members * layout_of(record)->value_size;

	read_words(cursor, values, size);
	return !cursor.overrun && cursor.left >= size;
}
