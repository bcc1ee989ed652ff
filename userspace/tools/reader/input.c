// SPDX-License-Identifier: GPL-2.0-only
/* Buffering the bytes of a file, a pipe or a zstd stream. */
#include <sys/stat.h>

#include "input.h"

#define BUFFER_SIZE (128U << 10)
/* Above the largest header or feature that is read whole. */
#define MAX_BUFFER_SIZE (64U << 20)

static size_t held(const struct input *input)
{
	return arrlenu(input->bytes) - input->start;
}

void input_init(struct input *input, int fd)
{
	off_t origin = lseek(fd, 0, SEEK_CUR);
	struct stat status;

	*input = (struct input){ .fd = fd };
	arrsetcap(input->bytes, BUFFER_SIZE);
	if (origin < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_size < origin)
		return;
	input->seekable = true;
	input->origin = origin;
	input->length = status.st_size - origin;
}

void input_feed(struct input *input, struct cursor packed)
{
	if (!input->stream)
		input->stream = allocated(ZSTD_createDStream());
	input->packed = (ZSTD_inBuffer){ packed.at, packed.left, 0 };
	input->swapped = packed.swapped;
}

void input_free(struct input *input)
{
	ZSTD_freeDStream(input->stream);
	arrfree(input->bytes);
}

/* As read(), from the stream. */
static ssize_t unpack(struct input *input, void *to, size_t size)
{
	ZSTD_outBuffer out = { to, size, 0 };

	while (input->packed.src && !out.pos) {
		if (ZSTD_isError(ZSTD_decompressStream(input->stream, &out, &input->packed))) {
			errno = EBADMSG;
			return -1;
		}
		if (!out.pos && input->packed.pos == input->packed.size)
			input->packed.src = NULL;
	}
	return (ssize_t)out.pos;
}

/* The buffer grows only when it is full, so a damaged size field cannot cost memory. */
static bool fill(struct input *input)
{
	size_t kept = held(input), room;
	ssize_t got;

	if (input->error)
		return false;
	arrdeln(input->bytes, 0, input->start);
	input->start = 0;
	arrsetcap(input->bytes, kept + 1);
	room = arrcap(input->bytes) - kept;
	if (input->stream)
		got = unpack(input, input->bytes + kept, room);
	else
		got = TEMP_FAILURE_RETRY(read(input->fd, input->bytes + kept, room));
	if (got < 0) {
		input->error = errno;
		return false;
	}
	arrsetlen(input->bytes, kept + got);
	input->length = MAX(input->length, input->offset + held(input));
	return got;
}

struct cursor input_peek(struct input *input, uint64_t size)
{
	size = MIN(size, MAX_BUFFER_SIZE);
	while (held(input) < size && fill(input))
		;
	return (struct cursor){ input->bytes + input->start, MIN(size, held(input)), input->swapped,
				false };
}

static bool seek_in_file(struct input *input, uint64_t offset)
{
	if (offset > input->length ||
	    lseek(input->fd, (off_t)(input->origin + offset), SEEK_SET) < 0)
		return false;
	input->start = arrlenu(input->bytes);
	input->offset = offset;
	return true;
}

bool input_seek(struct input *input, uint64_t offset)
{
	while (offset < input->offset || offset - input->offset > held(input)) {
		if (input->seekable)
			return seek_in_file(input, offset);
		if (offset < input->offset)
			return false;
		input->offset += held(input);
		input->start = arrlenu(input->bytes);
		if (!fill(input))
			return false;
	}
	input->start += offset - input->offset;
	input->offset = offset;
	return true;
}

struct cursor input_view(struct input *input, uint64_t offset, uint64_t size)
{
	struct cursor cursor = { .overrun = true };

	if ((input->seekable && !input_seek(input, offset)) || offset < input->offset)
		return cursor;
	cursor = input_peek(input, offset - input->offset + size);
	cursor_slice(&cursor, 1, offset - input->offset);
	return cursor_slice(&cursor, 1, size);
}
