/* SPDX-License-Identifier: GPL-2.0-only */
/* Buffering the bytes of a file, a pipe or a zstd stream. */
#ifndef PMCOUNT_READER_INPUT_H
#define PMCOUNT_READER_INPUT_H

#include <zstd.h>

#include "decode.h"

struct input {
	int fd;
	ZSTD_DStream *stream; /* if there is one, it unpacks @packed in place of reading @fd */
	ZSTD_inBuffer packed;
	int error; /* the errno of the read that failed, which ends the input */
	bool seekable, swapped;
	uint64_t origin; /* where in a regular file the recording begins */
	uint64_t length; /* of the recording in a regular file; otherwise of what has arrived */
	uint64_t offset; /* the position in the recording, which is that of @bytes[@start] */
	uint8_t *bytes;	 /* a growing array of what has arrived; those before @start are used up */
	size_t start;
};

void input_init(struct input *input, int fd);
/* Go on with the stream. @packed must stay valid until input_peek() has come up short. */
void input_feed(struct input *input, struct cursor packed);
void input_free(struct input *input);
/* The next @size bytes, or as many as there are. The cursor is valid until the next call. */
struct cursor input_peek(struct input *input, uint64_t size);
/* False if the input ends before @offset, or is a pipe that has passed it. */
bool input_seek(struct input *input, uint64_t offset);
/* @size bytes at @offset, or a cursor that has overrun. A pipe keeps its position. */
struct cursor input_view(struct input *input, uint64_t offset, uint64_t size);

#endif
