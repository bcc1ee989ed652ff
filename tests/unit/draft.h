/* SPDX-License-Identifier: GPL-2.0-only */
/* Recordings put together byte by byte, in either byte order, without the tool's writer. */
#ifndef PMCOUNT_TESTS_DRAFT_H
#define PMCOUNT_TESTS_DRAFT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "perfdata/format.h"
#include "reader/reader.h"

#define DRAFT_ATTR_SIZE 128
#define DRAFT_SAMPLE_ID_ALL_BIT 18

struct draft {
	uint8_t *bytes;
	size_t size, capacity, record;
	bool big_endian;
};

static inline void set_number(struct draft *draft, size_t offset, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		draft->bytes[offset + (draft->big_endian ? size - 1 - i : i)] = value >> 8 * i;
}

static inline void put_bytes(struct draft *draft, const void *bytes, size_t size)
{
	if (draft->size + size >= draft->capacity) {
		draft->capacity = 2 * (draft->size + size) + 1;
		draft->bytes = xreallocarray(draft->bytes, draft->capacity, 1);
	}
	memcpy(draft->bytes + draft->size, bytes, size);
	draft->size += size;
}

static inline void put_number(struct draft *draft, uint64_t value, size_t size)
{
	put_bytes(draft, &value, size);
	set_number(draft, draft->size - size, value, size);
}

static inline void put_array(struct draft *draft, const uint64_t *values, size_t count, size_t size)
{
	for (size_t i = 0; i < count; i++)
		put_number(draft, values[i], size);
}

#define put_all(draft, size, ...)                           \
	put_array(draft, (const uint64_t[]){ __VA_ARGS__ }, \
		  ARRAY_SIZE(((const uint64_t[]){ __VA_ARGS__ })), size)
#define put32(draft, ...) put_all(draft, 4, __VA_ARGS__)
#define put64(draft, ...) put_all(draft, 8, __VA_ARGS__)

static inline void begin_record(struct draft *draft, uint32_t type, uint16_t misc)
{
	draft->record = draft->size;
	put32(draft, type);
	put_all(draft, 2, misc, 0);
}

static inline void end_record(struct draft *draft)
{
	set_number(draft, draft->record + 6, draft->size - draft->record, 2);
}

static inline void put_round(struct draft *draft)
{
	begin_record(draft, PERFDATA_RECORD_FINISHED_ROUND, 0);
	end_record(draft);
}

/* A hardware event with sample_id_all. A big-endian compiler fills bit-fields from the top. */
static inline void put_attr(struct draft *draft, uint64_t config, uint64_t sample_type,
			    uint64_t read_format)
{
	size_t end = draft->size + DRAFT_ATTR_SIZE;
	int bit = draft->big_endian ? 63 - DRAFT_SAMPLE_ID_ALL_BIT : DRAFT_SAMPLE_ID_ALL_BIT;

	put32(draft, PERF_TYPE_HARDWARE, DRAFT_ATTR_SIZE);
	put64(draft, config, 1000, sample_type, read_format, 1ULL << bit);
	while (draft->size < end)
		put64(draft, 0);
}

/* The pipe format's start, with cycles as the id 1 and instructions as the id 2. */
static inline struct draft begin_pipe(bool big_endian, uint64_t sample_type, uint64_t read_format)
{
	struct draft draft = { .big_endian = big_endian };

	put64(&draft, PERFDATA_MAGIC, PERFDATA_PIPE_HEADER_SIZE);
	for (uint64_t config = 0; config < 2; config++) {
		begin_record(&draft, PERFDATA_RECORD_ATTR, 0);
		put_attr(&draft, config, sample_type, read_format);
		put64(&draft, config + 1);
		end_record(&draft);
	}
	return draft;
}

/* With PERFDATA_SAMPLE_TYPE, in user mode. */
static inline void put_sample(struct draft *draft, uint64_t id, uint32_t tid, uint64_t time,
			      uint64_t period)
{
	begin_record(draft, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	put64(draft, id, 0x400000);
	put32(draft, 7, tid);
	put64(draft, time, 0, period);
	end_record(draft);
}

static inline void begin_note(struct draft *draft, uint64_t kind, uint64_t time)
{
	begin_record(draft, PERFDATA_RECORD_EVENT_UPDATE, 0);
	put64(draft, PERFDATA_UPDATE_UNIT, 1);
	put_bytes(draft, PERFDATA_NOTE_MARK, 8);
	put64(draft, kind, time);
}

static inline void put_start(struct draft *draft, uint64_t version, uint64_t clock, uint64_t time)
{
	begin_note(draft, PERFDATA_NOTE_START, time);
	put64(draft, version, 0, 2, PERFDATA_TARGET_COMMAND, clock, 0, 1000, 0, 0, 0, 0, 0);
	end_record(draft);
}

/* A descriptor for the first @size bytes: a file, or a pipe if they fit in one. */
static inline int draft_fd(const struct draft *draft, size_t size, bool piped)
{
	int fds[2];

	if (piped) {
		assert_return_code(pipe(fds), 0);
	} else {
		fds[0] = memfd_create("draft", 0);
		fds[1] = dup(fds[0]);
	}
	assert_int_equal(write(fds[1], draft->bytes, size), size);
	close(fds[1]);
	lseek(fds[0], 0, SEEK_SET);
	return fds[0];
}

static inline struct perfdata_reader *must_open(int fd)
{
	char error[256];
	struct perfdata_reader *reader = perfdata_open_fd(fd, error, sizeof(error));

	if (!reader)
		die("%s", error);
	return reader;
}

#endif
