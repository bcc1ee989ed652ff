// SPDX-License-Identifier: GPL-2.0-only
/* Writing a perf.data that is valid after every write. */
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "writer.h"

#define COMPRESSION_ZSTD 1
#define CLOCK_DATA_VERSION 1
#define NO_CLOCKID UINT32_MAX
/* A feature must fit in one record, so a longer command line is cut short. */
#define MAX_COMMAND_LINE (60 << 10)
#define NR_FEATURES 64

/* The most that one COMPRESSED record expands to. Readers size their buffers by it. */
#define MAX_EXPANDED (64 << 10)
/* This much fits in one record even if it does not shrink at all. */
#define PIECE_SIZE (60 << 10)
#define MAX_PACKED_PIECE (UINT16_MAX - sizeof(struct perf_event_header))
#define MAX_PACKED_CHUNK ((size_t)(QUEUE_CHUNK_SIZE / PIECE_SIZE + 1) * UINT16_MAX)

_Static_assert(ZSTD_COMPRESSBOUND(PIECE_SIZE) <= MAX_PACKED_PIECE, "a piece must fit");

size_t padded_size(const char *name)
{
	return roundup(strlen(name) + 1, 8);
}

void put_padded(FILE *out, const char *name)
{
	fputs(name, out);
	fwrite(&(uint64_t){ 0 }, padded_size(name) - strlen(name), 1, out);
}

void put_u32(FILE *out, uint32_t value)
{
	fwrite(&value, sizeof(value), 1, out);
}

void put_u64(FILE *out, uint64_t value)
{
	fwrite(&value, sizeof(value), 1, out);
}

static void put_string(FILE *out, const char *text)
{
	put_u32(out, padded_size(text));
	put_padded(out, text);
}

static void put_command_line(FILE *out, char **arguments)
{
	size_t size = 0, count = 0;

	for (; arguments[count]; count++) {
		size += sizeof(uint32_t) + padded_size(arguments[count]);
		if (size > MAX_COMMAND_LINE)
			break;
	}
	put_u32(out, 1 + count + !!arguments[count]);
	put_string(out, "pmcount");
	for (size_t i = 0; i < count; i++)
		put_string(out, arguments[i]);
	if (arguments[count])
		put_string(out, "...");
}

static void put_events(FILE *out, const struct perfdata_config *config)
{
	put_u32(out, config->start.nr_members);
	put_u32(out, PERFDATA_ATTR_SIZE);
	for (size_t i = 0; i < config->start.nr_members; i++) {
		fwrite(&config->attrs[i], PERFDATA_ATTR_SIZE, 1, out);
		put_u32(out, 1);
		put_string(out, config->names[i]);
		put_u64(out, PERFDATA_MEMBER_ID(i));
	}
}

static void put_group(FILE *out, uint32_t nr_members)
{
	put_u32(out, 1);
	put_string(out, "{anon_group}");
	put_u32(out, 0); /* the leader's index */
	put_u32(out, nr_members);
}

static void put_compression(FILE *out, int level)
{
	put_u32(out, 0); /* this section's version */
	put_u32(out, COMPRESSION_ZSTD);
	put_u32(out, level);
	put_u32(out, 0); /* the ratio, which is not known in advance */
	put_u32(out, MAX_EXPANDED);
}

static void put_time_of_day(FILE *out, const struct perfdata_config *config)
{
	const struct perfdata_start *start = &config->start;

	put_u32(out, CLOCK_DATA_VERSION);
	put_u32(out,
		config->attrs[0].use_clockid ? (uint32_t)config->attrs[0].clockid : NO_CLOCKID);
	put_u64(out, start->wall_time);
	put_u64(out, start->note.time);
}

static void put_memory(FILE *out)
{
	struct sysinfo system = { 0 };

	sysinfo(&system);
	put_u64(out, (uint64_t)system.totalram * system.mem_unit / 1024);
}

/* Write @feature's section, or nothing if this recording has none. */
static void put_feature(FILE *out, const struct perfdata_config *config, unsigned int feature)
{
	const struct perfdata_start *start = &config->start;
	static struct utsname names;

	if (!*names.sysname)
		uname(&names);
	switch (feature) {
	case PERFDATA_FEATURE_HOSTNAME:
		put_string(out, names.nodename);
		break;
	case PERFDATA_FEATURE_OSRELEASE:
		put_string(out, names.release);
		break;
	case PERFDATA_FEATURE_VERSION:
		put_string(out, "pmcount " PMCOUNT_VERSION);
		break;
	case PERFDATA_FEATURE_ARCH:
		put_string(out, names.machine);
		break;
	case PERFDATA_FEATURE_NRCPUS:
		put_u32(out, config->nr_cpus);
		put_u32(out, get_nprocs());
		break;
	case PERFDATA_FEATURE_TOTAL_MEM:
		put_memory(out);
		break;
	case PERFDATA_FEATURE_CMDLINE:
		put_command_line(out, config->arguments);
		break;
	case PERFDATA_FEATURE_EVENT_DESC:
		put_events(out, config);
		break;
	case PERFDATA_FEATURE_GROUP_DESC:
		if (start->nr_members > 1)
			put_group(out, start->nr_members);
		break;
	case PERFDATA_FEATURE_SAMPLE_TIME:
		if (config->first_sample) {
			put_u64(out, config->first_sample);
			put_u64(out, config->last_sample);
		}
		break;
	case PERFDATA_FEATURE_CLOCKID:
		if (start->clock != PERFDATA_CLOCK_CHEAP)
			put_u64(out, clock_resolution(CLOCK_MONOTONIC_RAW));
		break;
	case PERFDATA_FEATURE_COMPRESSED:
		if (config->compression)
			put_compression(out, config->compression);
		break;
	case PERFDATA_FEATURE_CLOCK_DATA:
		put_time_of_day(out, config);
		break;
	}
}

/*
 * The preamble
 */

static void put_stream_header(FILE *out, const struct perfdata_config *config)
{
	struct perfdata_header header = { .magic = PERFDATA_MAGIC,
					  .size = PERFDATA_PIPE_HEADER_SIZE };

	fwrite(&header, header.size, 1, out);
	for (size_t i = 0; i < config->start.nr_members; i++) {
		uint64_t id = PERFDATA_MEMBER_ID(i);
		struct perf_event_header record = {
			.type = PERFDATA_RECORD_ATTR,
			.size = sizeof(record) + PERFDATA_ATTR_SIZE + sizeof(id),
		};

		fwrite(&record, sizeof(record), 1, out);
		fwrite(&config->attrs[i], PERFDATA_ATTR_SIZE, 1, out);
		fwrite(&id, sizeof(id), 1, out);
	}
}

static void put_file_header(FILE *out, const struct perfdata_config *config,
			    struct perfdata_header *header)
{
	size_t count = config->start.nr_members;

	header->magic = PERFDATA_MAGIC;
	header->size = sizeof(*header);
	header->attr_size = PERFDATA_ATTR_SIZE + sizeof(struct perfdata_section);
	header->attrs.offset = sizeof(*header) + count * sizeof(uint64_t);
	header->attrs.size = count * header->attr_size;
	header->data.offset = header->attrs.offset + header->attrs.size;
	fwrite(header, sizeof(*header), 1, out);

	for (size_t i = 0; i < count; i++)
		put_u64(out, PERFDATA_MEMBER_ID(i));
	for (size_t i = 0; i < count; i++) {
		struct perfdata_section ids = { sizeof(*header) + i * sizeof(uint64_t),
						sizeof(uint64_t) };

		fwrite(&config->attrs[i], PERFDATA_ATTR_SIZE, 1, out);
		fwrite(&ids, sizeof(ids), 1, out);
	}
}

/*
 * Describing the CPUs takes many reads of sysfs, which a file can leave until it is closed. A stream
 * cannot, and goes without a feature that is too large for a record.
 */
static void put_feature_records(FILE *out, const struct perfdata_config *config, bool is_stream)
{
	for (unsigned int feature = 0; feature < NR_FEATURES; feature++) {
		struct perfdata_feature_record record = { .feature = feature };
		struct buffer section;
		FILE *stream = buffer_open(&section);

		put_feature(stream, config, feature);
		if (is_stream)
			put_machine_feature(stream, config->nr_cpus, feature);
		fwrite(&(uint64_t){ 0 }, -ftell(stream) & 7, 1, stream);
		buffer_close(stream);
		record.header.type = PERFDATA_RECORD_FEATURE;
		record.header.size = sizeof(record) + section.size;
		if (section.size && section.size <= UINT16_MAX - sizeof(record)) {
			fwrite(&record, sizeof(record), 1, out);
			fwrite(section.data, 1, section.size, out);
		}
		free(section.data);
	}
}

static void put_names(FILE *out, const struct perfdata_config *config)
{
	for (size_t i = 0; i < config->start.nr_members; i++) {
		struct perfdata_event_update update = {
			.header.type = PERFDATA_RECORD_EVENT_UPDATE,
			.header.size = sizeof(update) + padded_size(config->names[i]),
			.type = PERFDATA_UPDATE_NAME,
			.id = PERFDATA_MEMBER_ID(i),
		};

		fwrite(&update, sizeof(update), 1, out);
		put_padded(out, config->names[i]);
	}
}

/*
 * The records
 */

static void fail(struct perfdata_writer *writer, int error)
{
	if (!writer->error)
		writer->error = error;
}

static void write_header(struct perfdata_writer *writer)
{
	if (pwrite(writer->output->fd, &writer->header, sizeof(writer->header), 0) < 0)
		fail(writer, errno);
}

/* Extend a file's data section over all that has been written. */
static void publish(struct perfdata_writer *writer)
{
	if (writer->output->is_stream)
		return;
	writer->header.data.size = writer->size - writer->header.data.offset;
	write_header(writer);
}

/* After a failed write, remove what follows the last whole record. */
static void cut_back(struct perfdata_writer *writer)
{
	if (!writer->output->is_stream && ftruncate(writer->output->fd, writer->size))
		fail(writer, errno);
}

static size_t whole_records(const char *data, size_t size)
{
	struct perf_event_header header;
	size_t whole = 0;

	while (size - whole >= sizeof(header)) {
		memcpy(&header, data + whole, sizeof(header));
		if (header.size > size - whole)
			break;
		whole += header.size;
	}
	return whole;
}

static void write_records(struct perfdata_writer *writer, const char *data, size_t size)
{
	size_t written = output_write(writer->output, data, size);

	if (written == size) {
		writer->size += size;
	} else {
		fail(writer, errno);
		writer->size += whole_records(data, written);
		cut_back(writer);
	}
	publish(writer);
}

static void write_compressed(struct perfdata_writer *writer, const char *data, size_t size)
{
	struct perf_event_header header = { .type = PERFDATA_RECORD_COMPRESSED };
	size_t packed = 0;

	for (size_t done = 0; done < size; done += PIECE_SIZE) {
		ZSTD_inBuffer in = { data + done, MIN(size - done, PIECE_SIZE), 0 };
		ZSTD_outBuffer out = { writer->packed + packed + sizeof(header), MAX_PACKED_PIECE,
				       0 };

		/* There is room for all of it, so only zstd's own allocations can fail. */
		if (ZSTD_compressStream2(writer->zstd, &out, &in, ZSTD_e_flush)) {
			fail(writer, ENOMEM);
			return;
		}
		header.size = sizeof(header) + out.pos;
		memcpy(writer->packed + packed, &header, sizeof(header));
		packed += header.size;
	}
	write_records(writer, writer->packed, packed);
}

void perfdata_writer_write(void *context, const char *data, size_t size)
{
	struct perfdata_writer *writer = context;

	if (writer->error || !size)
		return;
	if (writer->zstd)
		write_compressed(writer, data, size);
	else
		write_records(writer, data, size);
}

static void start_compressing(struct perfdata_writer *writer, int level)
{
	writer->zstd = ZSTD_createCCtx();
	if (!writer->zstd ||
	    ZSTD_isError(ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, level)))
		die("cannot set up zstd at level %d", level);
	writer->packed = xcalloc(MAX_PACKED_CHUNK, 1);
}

int perfdata_writer_open(struct perfdata_writer *writer, const struct output *output,
			 const struct perfdata_config *config)
{
	struct buffer preamble;
	FILE *out = buffer_open(&preamble);

	writer->output = output;
	writer->config = config;
	writer->header = (struct perfdata_header){ 0 };
	if (config->compression)
		start_compressing(writer, config->compression);
	if (output->is_stream)
		put_stream_header(out, config);
	else
		put_file_header(out, config, &writer->header);
	put_feature_records(out, config, output->is_stream);
	writer->records_offset = ftell(out);
	put_names(out, config);
	fwrite(&config->start, sizeof(config->start), 1, out);
	buffer_close(out);

	writer->size = output_write(output, preamble.data, preamble.size);
	if (writer->size < preamble.size)
		fail(writer, errno);
	publish(writer);
	free(preamble.data);
	return writer->error;
}

/*
 * Closing
 */

/* The header changes last, in one write: until then the file reads as unfinished. */
static void write_features(struct perfdata_writer *writer, const struct buffer *build_ids)
{
	struct perfdata_section table[NR_FEATURES];
	struct buffer sections;
	FILE *out = buffer_open(&sections);
	size_t count = 0, table_size;
	uint64_t bits = 0;

	for (unsigned int feature = 0; feature < NR_FEATURES; feature++) {
		long offset = ftell(out);

		put_feature(out, writer->config, feature);
		put_machine_feature(out, writer->config->nr_cpus, feature);
		if (feature == PERFDATA_FEATURE_BUILD_ID)
			fwrite(build_ids->data, 1, build_ids->size, out);
		else if (ftell(out) == offset)
			continue;
		table[count++] = (struct perfdata_section){ offset, ftell(out) - offset };
		bits |= 1ULL << feature;
	}
	buffer_close(out);
	table_size = count * sizeof(table[0]);
	for (size_t i = 0; i < count; i++)
		table[i].offset += writer->size + table_size;

	if (output_write(writer->output, table, table_size) < table_size ||
	    output_write(writer->output, sections.data, sections.size) < sections.size) {
		fail(writer, errno);
		cut_back(writer);
	} else {
		writer->header.data.offset = writer->records_offset;
		writer->header.features[0] = bits;
		publish(writer);
		writer->size += table_size + sections.size;
	}
	free(sections.data);
}

int perfdata_writer_close(struct perfdata_writer *writer, const struct buffer *build_ids)
{
	if (!writer->error && !writer->output->is_stream)
		write_features(writer, build_ids);
	/* Network file systems report a full disk as late as this. */
	if (close(writer->output->fd))
		fail(writer, errno);
	ZSTD_freeCCtx(writer->zstd);
	free(writer->packed);
	return writer->error;
}
