/* SPDX-License-Identifier: GPL-2.0-only */
/* The reader's parts: its input, and the recording's header. */
#ifndef PMCOUNT_PERFDATA_INPUT_H
#define PMCOUNT_PERFDATA_INPUT_H

#include <zstd.h>

#include "reader.h"

/* Bytes that have arrived and are not yet used lie from @start to @end. */
struct window {
	uint8_t *bytes;
	size_t start, end, capacity;
};

struct input {
	int fd;
	int error; /* the errno of the read that failed, which ends the input */
	bool seekable, swapped;
	uint64_t origin; /* where in a regular file the recording begins */
	uint64_t length; /* of the recording in a regular file; in a pipe, of what has arrived */
	uint64_t offset; /* the position in the recording, where @window starts */
	struct window window;
};

void input_init(struct input *input, int fd);
void input_free(struct input *input);
/* The next @size bytes, or as many as there are. The cursor is valid until the next call. */
struct cursor input_peek(struct input *input, uint64_t size);
/* False if the input ends before @offset, or is a pipe that has passed it. */
bool input_seek(struct input *input, uint64_t offset);
/* @size bytes at @offset, or a cursor that has overrun. A pipe keeps its position. */
struct cursor input_view(struct input *input, uint64_t offset, uint64_t size);

/* All compressed records make one zstd stream, and a record inside may span several. */
struct unpacker {
	ZSTD_DStream *stream;
	ZSTD_inBuffer packed;
	const char *error;
	struct window window;
};

/* @packed must stay valid until unpacker_peek() has returned fewer bytes than were asked for. */
void unpacker_feed(struct unpacker *unpacker, struct cursor packed);
/* As input_peek(), for at most one record. Advance @window.start to use the bytes up. */
struct cursor unpacker_peek(struct unpacker *unpacker, uint16_t size, bool swapped);
void unpacker_free(struct unpacker *unpacker);

/* The value of data_end when the records run to the end of the input. */
#define HEADER_OPEN_END UINT64_MAX

/* What is known of the recording so far. */
struct header {
	struct perfdata_info info;
	struct idmap ids; /* from the kernel's ids to indexes of events */
	size_t ids_seen;  /* including repeats, so that a limit on it also bounds the time */
	uint64_t data_start, data_end;
	uint64_t features[4]; /* a bit for each section in the table at @data_end */
	bool by_perf_stat;    /* it has counts, and no samples */
	bool finished;	      /* its recorder closed the file */
};

extern const char header_cut_short[];

/* Read all that precedes the records. Returns NULL, header_cut_short, or another problem. */
const char *header_read(struct header *header, struct input *input);
/* Read the sections after the records. False if any part of them is missing. */
bool header_read_features(struct header *header, struct input *input);
/* Learn from @record, if it describes anything. Returns NULL, or why reading must stop. */
const char *header_parse_record(struct header *header, const struct perfdata_record *record);
void header_free(struct header *header);

#endif
