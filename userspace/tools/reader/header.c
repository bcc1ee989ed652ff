// SPDX-License-Identifier: GPL-2.0-only
/* Parsing what a recording says about itself, in the file's sections or in records. */
#include "events/events.h"
#include "header.h"

#define MAX_EVENTS 16384
#define MAX_IDS (1U << 22)
#define MAX_ARGS 4096
#define MAX_ARG_SIZE 4096
#define SECTION_SIZE sizeof(struct perfdata_section)
#define NR_FEATURES 256

/* The other byte order fills each byte of a bit-field from its other end. */
static void mirror_bits(uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		uint8_t mirror = 0;

		for (int bit = 0; bit < 8; bit++)
			mirror |= (bytes[i] >> bit & 1) << (7 - bit);
		bytes[i] = mirror;
	}
}

/* A shorter attr reads as zeros at its end. Nothing after the clock's id is kept. */
static void parse_attr(struct cursor cursor, struct perf_event_attr *attr)
{
	uint8_t *flags = (uint8_t *)attr + offsetof(struct perf_event_attr, read_format) + 8;

	attr->type = cursor_u32(&cursor);
	attr->size = cursor_u32(&cursor);
	attr->config = cursor_u64(&cursor);
	attr->sample_period = cursor_u64(&cursor);
	attr->sample_type = cursor_u64(&cursor);
	attr->read_format = cursor_u64(&cursor);
	cursor_copy(&cursor, flags, sizeof(uint64_t));
	if (cursor.swapped)
		mirror_bits(flags, sizeof(uint64_t));
	attr->wakeup_events = cursor_u32(&cursor);
	attr->bp_type = cursor_u32(&cursor);
	attr->config1 = cursor_u64(&cursor);
	attr->config2 = cursor_u64(&cursor);
	attr->branch_sample_type = cursor_u64(&cursor);
	attr->sample_regs_user = cursor_u64(&cursor);
	attr->sample_stack_user = cursor_u32(&cursor);
	attr->clockid = (int32_t)cursor_u32(&cursor);
}

/* For a recording whose names were never written. */
static void name_from_attr(struct perfdata_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const char *mode = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";
	const char *name = attr->config >> 32 ? NULL : attr_generic_name(attr);

	if (name)
		snprintf(event->name, sizeof(event->name), "%s%s", name, mode);
	else
		snprintf(event->name, sizeof(event->name), "type%u/config=%#" PRIx64 "/%s",
			 attr->type, (uint64_t)attr->config, mode);
}

static const char *add_event(struct header *header, struct cursor attr)
{
	struct perfdata_info *info = &header->info;
	size_t index = info->nr_events;
	struct perfdata_event event = { .leader = index };

	if (attr.left < PERF_ATTR_SIZE_VER0)
		return "an event's description is too short";
	if (index == MAX_EVENTS)
		return "it has more than 16384 events";
	parse_attr(attr, &event.attr);
	name_from_attr(&event);
	if (!index)
		info->clock = event.attr.use_clockid &&
					      (event.attr.sample_type & PERF_SAMPLE_TIME) ?
				      event.attr.clockid :
				      -1;
	arrput(info->events, event);
	info->nr_events++;
	return NULL;
}

/* @ids belong to the event that was added last. */
static const char *add_ids(struct header *header, struct cursor ids)
{
	header->ids_seen += ids.left / sizeof(uint64_t);
	if (header->ids_seen > MAX_IDS)
		return "it has more than 4194304 event ids";
	while (ids.left >= sizeof(uint64_t))
		idmap_set(&header->ids, cursor_u64(&ids), header->info.nr_events - 1);
	return NULL;
}

static struct cursor parse_string(struct cursor *cursor)
{
	return cursor_slice(cursor, cursor_u32(cursor), 1);
}

static void set_text(char *to, size_t size, struct cursor text)
{
	if (!text.left || !*text.at)
		return;
	cursor_text(text, to, size);
	make_printable(to);
}

static void parse_names(struct header *header, struct cursor data)
{
	struct perfdata_info *info = &header->info;
	uint32_t count = cursor_u32(&data), attr_size = cursor_u32(&data);

	for (uint32_t i = 0; i < count && !data.overrun; i++) {
		struct cursor name, ids;
		uint32_t nr_ids;
		size_t event;

		cursor_slice(&data, 1, attr_size);
		nr_ids = cursor_u32(&data);
		name = parse_string(&data);
		ids = cursor_slice(&data, nr_ids, sizeof(uint64_t));
		event = nr_ids ? (size_t)idmap_index(&header->ids, cursor_u64(&ids)) : i;
		if (event < info->nr_events && !data.overrun)
			set_text(info->events[event].name, sizeof(info->events->name), name);
	}
}

static void parse_groups(struct perfdata_info *info, struct cursor data)
{
	size_t next = 0;

	for (uint32_t count = cursor_u32(&data); count; count--) {
		uint64_t leader, members;

		parse_string(&data);
		leader = cursor_u32(&data);
		members = cursor_u32(&data);
		if (data.overrun || leader < next || leader + members > info->nr_events)
			return;
		for (next = leader; next < leader + members; next++)
			info->events[next].leader = leader;
	}
}

static void parse_args(struct perfdata_info *info, struct cursor data)
{
	uint32_t count = cursor_u32(&data);

	if (info->args)
		return;
	while (arrlenu(info->args) < MIN(count, MAX_ARGS)) {
		char arg[MAX_ARG_SIZE];

		cursor_text(parse_string(&data), arg, sizeof(arg));
		if (data.overrun)
			return;
		arrput(info->args, xstrdup(make_printable(arg)));
	}
}

/* The records can be read without features, so a damaged feature is not an error. */
static void parse_feature(struct header *header, uint64_t feature, struct cursor data)
{
	struct perfdata_info *info = &header->info;

	switch (feature) {
	case PERFDATA_FEATURE_HOSTNAME:
		set_text(info->hostname, sizeof(info->hostname), parse_string(&data));
		break;
	case PERFDATA_FEATURE_OSRELEASE:
		set_text(info->os_release, sizeof(info->os_release), parse_string(&data));
		break;
	case PERFDATA_FEATURE_ARCH:
		set_text(info->arch, sizeof(info->arch), parse_string(&data));
		break;
	case PERFDATA_FEATURE_CMDLINE:
		parse_args(info, data);
		break;
	case PERFDATA_FEATURE_EVENT_DESC:
		parse_names(header, data);
		break;
	case PERFDATA_FEATURE_GROUP_DESC:
		parse_groups(info, data);
		break;
	}
}

static const char *parse_attr_record(struct header *header, struct cursor body)
{
	struct cursor sizes = body;
	const char *problem;
	uint32_t size;

	cursor_u32(&sizes);
	size = cursor_u32(&sizes);
	problem = add_event(header, cursor_slice(&body, 1, size ?: PERF_ATTR_SIZE_VER0));
	return problem ?: add_ids(header, body);
}

static void parse_update(struct header *header, struct cursor body)
{
	struct perfdata_event *events = header->info.events;
	uint64_t what = cursor_u64(&body);
	ssize_t event = idmap_index(&header->ids, cursor_u64(&body));

	if (what == PERFDATA_UPDATE_NAME && event >= 0)
		set_text(events[event].name, sizeof(events->name), body);
}

static const char *parse_start(struct perfdata_info *info, const struct perfdata_record *record)
{
	struct cursor cursor = record->body;

	/* Only the version is read, since a newer format may have changed the rest. */
	cursor_slice(&cursor, 1,
		     offsetof(struct perfdata_start, version) - sizeof(struct perf_event_header));
	info->format_version = cursor_u64(&cursor);
	return info->format_version > PERFDATA_VERSION ? "where a newer format begins" : NULL;
}

const char *header_parse_record(struct header *header, const struct perfdata_record *record)
{
	struct cursor body = record->body;
	uint64_t feature;

	switch (record->type) {
	case PERFDATA_RECORD_ATTR:
		return parse_attr_record(header, body);
	case PERFDATA_RECORD_STAT_CONFIG:
		header->by_perf_stat = true;
		break;
	case PERFDATA_RECORD_FEATURE:
		feature = cursor_u64(&body);
		parse_feature(header, feature, body);
		break;
	case PERFDATA_RECORD_EVENT_UPDATE:
		if (note_kind(record) == PERFDATA_NOTE_START)
			return parse_start(&header->info, record);
		parse_update(header, body);
		break;
	}
	return NULL;
}

void header_free(struct header *header)
{
	array_for_each(arg, header->info.args)
		free(*arg);
	arrfree(header->info.args);
	arrfree(header->info.events);
	idmap_free(&header->ids);
}

const char header_cut_short[] = "before its events are described";

/*
 * The file format's header and sections
 */

static struct perfdata_section parse_section(struct cursor *cursor)
{
	struct perfdata_section section;

	section.offset = cursor_u64(cursor);
	section.size = cursor_u64(cursor);
	return section;
}

static uint64_t section_end(struct perfdata_section section)
{
	return section.offset + MIN(section.size, UINT64_MAX - section.offset);
}

static const char *foreign_format(struct cursor start)
{
	static const struct {
		const char *magic, *problem;
	} formats[] = {
		{ "\x04\x22\x4d\x18",
		  "it is compressed with lz4: pipe 'lz4 -dc' in, and name the file '-'" },
		{ "\x28\xb5\x2f\xfd",
		  "it is compressed with zstd: pipe 'zstd -dc' in, and name the file '-'" },
		{ "PERFFILE", "it is in perf's first format, PERFFILE, which only perf reads" },
		{ "\x1f\x8b",
		  "it is compressed with gzip: pipe 'gzip -dc' in, and name the file '-'" },
		{ "KTAP", "it is the text of 'pmcount check': for diff, save that with --json" },
		{ "{\n  \"kernel\"",
		  "it is a result of 'pmcount check', which diff takes from a regular file" },
		{ "\3757zXZ", "it is compressed with xz: pipe 'xz -dc' in, and name the file '-'" },
	};

	if (!start.left)
		return "it is empty";
	if (!memcmp(start.at, "PERFILE2", MIN(start.left, 8)) ||
	    !memcmp(start.at, "2ELIFREP", MIN(start.left, 8)))
		return header_cut_short;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		size_t length = strlen(formats[i].magic);

		if (start.left >= length && !memcmp(start.at, formats[i].magic, length))
			return formats[i].problem;
	}
	return "it is not in the perf.data format";
}

static bool has_feature(const struct header *header, unsigned int feature)
{
	return header->features[feature / 64] >> feature % 64 & 1;
}

/*
 * The bitmap consists of the writer's longs, so on a 32-bit big-endian machine the halves of each
 * word are swapped. HOSTNAME is always set: if its bit is 32 places too high, swap them back.
 */
static void parse_feature_bits(struct header *header, struct cursor *cursor)
{
	uint64_t *words = header->features;

	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		words[i] = cursor_u64(cursor);
	if (has_feature(header, PERFDATA_FEATURE_HOSTNAME) ||
	    !has_feature(header, PERFDATA_FEATURE_HOSTNAME + 32))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		words[i] = words[i] << 32 | words[i] >> 32;
}

static const char *read_events(struct input *input, struct header *header,
			       struct perfdata_section attrs, uint64_t entry_size)
{
	const char *problem = NULL;

	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || entry_size > UINT16_MAX)
		return "its header is damaged";
	for (uint64_t i = 0; i < attrs.size / entry_size && !problem; i++) {
		struct cursor cursor = input_view(input, attrs.offset + i * entry_size, entry_size);
		struct perfdata_section ids;

		if (cursor.overrun)
			return header_cut_short;
		problem = add_event(header, cursor_slice(&cursor, 1, entry_size - SECTION_SIZE));
		ids = parse_section(&cursor);
		if (problem || !ids.size)
			continue;
		cursor = input_view(input, ids.offset, ids.size);
		problem = cursor.overrun ? header_cut_short : add_ids(header, cursor);
	}
	return problem;
}

static const char *read_file_header(struct header *header, struct input *input)
{
	struct cursor cursor = input_peek(input, sizeof(struct perfdata_header));
	struct perfdata_section attrs, data;
	uint64_t entry_size;

	cursor_slice(&cursor, 1, PERFDATA_PIPE_HEADER_SIZE);
	entry_size = cursor_u64(&cursor);
	attrs = parse_section(&cursor);
	data = parse_section(&cursor);
	parse_section(&cursor);
	parse_feature_bits(header, &cursor);
	if (cursor.overrun)
		return header_cut_short;
	if (has_feature(header, PERFDATA_FEATURE_DIR_FORMAT))
		return "its records are in the files beside it: pipe 'perf inject -i DIRECTORY -o -' in, and name the file '-'";
	if (attrs.offset > data.offset && !input->seekable)
		return "its events are described after its records, so it cannot be read from a pipe";
	header->data_start = data.offset;
	header->data_end = data.size ? section_end(data) : HEADER_OPEN_END;
	/* perf inject may write no features, and then it puts the events last. */
	header->finished = data.size && (header->features[0] || attrs.offset > data.offset);
	return read_events(input, header, attrs, entry_size);
}

const char *header_read(struct header *header, struct input *input)
{
	struct cursor start = input_peek(input, PERFDATA_PIPE_HEADER_SIZE), cursor = start;
	uint64_t magic = cursor_u64(&cursor), size;

	input->swapped = magic == bswap_64(PERFDATA_MAGIC);
	cursor.swapped = input->swapped;
	size = cursor_u64(&cursor);
	if (cursor.overrun || (magic != PERFDATA_MAGIC && !input->swapped))
		return foreign_format(start);
	header->info.pipe = size == PERFDATA_PIPE_HEADER_SIZE;
	header->data_start = PERFDATA_PIPE_HEADER_SIZE;
	header->data_end = HEADER_OPEN_END;
	if (header->info.pipe)
		return NULL;
	if (size < sizeof(struct perfdata_header))
		return "its header is damaged";
	return read_file_header(header, input);
}

void header_read_features(struct header *header, struct input *input)
{
	struct perfdata_section sections[NR_FEATURES] = { 0 };
	uint64_t end = header->data_end;
	struct cursor cursor;

	if (!header->finished || !input_seek(input, header->data_end))
		return;
	cursor = input_peek(input, sizeof(sections));
	for (unsigned int i = 0; i < NR_FEATURES; i++) {
		if (has_feature(header, i))
			sections[i] = parse_section(&cursor);
		end = MAX(end, section_end(sections[i]));
	}
	if (cursor.overrun)
		return;
	/* Those outside this range are not needed, and may be large. */
	for (unsigned int i = PERFDATA_FEATURE_HOSTNAME; i <= PERFDATA_FEATURE_GROUP_DESC; i++) {
		if (sections[i].size)
			parse_feature(header, i,
				      input_view(input, sections[i].offset, sections[i].size));
	}
	header->features_whole = input_seek(input, end);
}
