/* SPDX-License-Identifier: GPL-2.0-only */
/* Buffering the bytes of a file or a pipe, and of the zstd stream inside it. */
#ifndef PMCOUNT_READER_INPUT_H
#define PMCOUNT_READER_INPUT_H

#include <zstd.h>

#include "decode.h"

/* Bytes that have arrived and are not yet used lie from @start to @end. */
struct input_buffer {
	uint8_t *bytes;
	size_t start, end, capacity;
};

struct input {
	int fd;
	int error; /* the errno of the read that failed, which ends the input */
	bool seekable, swapped;
	uint64_t origin; /* where in a regular file the recording begins */
	uint64_t length; /* of the recording in a regular file; in a pipe, of what has arrived */
	uint64_t offset; /* the position in the recording, where @buffer starts */
	struct input_buffer buffer;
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
	struct input_buffer buffer;
};

/* @packed must stay valid until unpacker_peek() has returned fewer bytes than were asked for. */
void unpacker_feed(struct unpacker *unpacker, struct cursor packed);
/* As input_peek(), for at most one record. Advance @buffer.start to use the bytes up. */
struct cursor unpacker_peek(struct unpacker *unpacker, uint16_t size, bool swapped);
void unpacker_free(struct unpacker *unpacker);

#endif
