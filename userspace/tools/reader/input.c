// SPDX-License-Identifier: GPL-2.0-only
/* Buffering the bytes of a file or a pipe, and of the zstd stream inside it. */
#include <sys/stat.h>

#include "input.h"

#define BUFFER_SIZE (128U << 10)
/* Above the largest header or feature that is read whole. */
#define MAX_BUFFER_SIZE (64U << 20)

static size_t held(const struct input_buffer *buffer)
{
	return buffer->end - buffer->start;
}

/* A buffer grows only when it is full, so a damaged size field cannot cost memory. */
static void make_room(struct input_buffer *buffer)
{
	if (buffer->start) {
		memmove(buffer->bytes, buffer->bytes + buffer->start, held(buffer));
		buffer->end -= buffer->start;
		buffer->start = 0;
	}
	if (buffer->end == buffer->capacity) {
		buffer->capacity = MAX(BUFFER_SIZE, 2 * buffer->capacity);
		buffer->bytes = xreallocarray(buffer->bytes, buffer->capacity, 1);
	}
}

static struct cursor cursor_at_start(const struct input_buffer *buffer, size_t size, bool swapped)
{
	return (struct cursor){
		.at = buffer->bytes + buffer->start,
		.left = MIN(size, held(buffer)),
		.swapped = swapped,
	};
}

void input_init(struct input *input, int fd)
{
	off_t origin = lseek(fd, 0, SEEK_CUR);
	struct stat status;

	*input = (struct input){ .fd = fd };
	make_room(&input->buffer);
	if (origin < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_size < origin)
		return;
	input->seekable = true;
	input->origin = origin;
	input->length = status.st_size - origin;
}

void input_free(struct input *input)
{
	free(input->buffer.bytes);
}

static bool fill(struct input *input)
{
	struct input_buffer *buffer = &input->buffer;
	ssize_t got;

	if (input->error)
		return false;
	make_room(buffer);
	got = TEMP_FAILURE_RETRY(
		read(input->fd, buffer->bytes + buffer->end, buffer->capacity - buffer->end));
	if (got < 0) {
		input->error = errno;
		return false;
	}
	buffer->end += got;
	input->length = MAX(input->length, input->offset + held(buffer));
	return got;
}

struct cursor input_peek(struct input *input, uint64_t size)
{
	size = MIN(size, MAX_BUFFER_SIZE);
	while (held(&input->buffer) < size && fill(input))
		;
	return cursor_at_start(&input->buffer, size, input->swapped);
}

static bool seek_in_file(struct input *input, uint64_t offset)
{
	if (offset > input->length ||
	    lseek(input->fd, (off_t)(input->origin + offset), SEEK_SET) < 0)
		return false;
	input->buffer.start = input->buffer.end;
	input->offset = offset;
	return true;
}

bool input_seek(struct input *input, uint64_t offset)
{
	struct input_buffer *buffer = &input->buffer;

	while (offset < input->offset || offset - input->offset > held(buffer)) {
		if (input->seekable)
			return seek_in_file(input, offset);
		if (offset < input->offset)
			return false;
		input->offset += held(buffer);
		buffer->start = buffer->end;
		if (!fill(input))
			return false;
	}
	buffer->start += offset - input->offset;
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

void unpacker_feed(struct unpacker *unpacker, struct cursor packed)
{
	if (!unpacker->stream)
		unpacker->stream = allocated(ZSTD_createDStream());
	unpacker->packed = (ZSTD_inBuffer){ packed.at, packed.left, 0 };
}

static bool unpack_more(struct unpacker *unpacker)
{
	struct input_buffer *buffer = &unpacker->buffer;
	size_t taken = unpacker->packed.pos, result;
	ZSTD_outBuffer out;

	if (!unpacker->packed.src)
		return false;
	make_room(buffer);
	out = (ZSTD_outBuffer){ buffer->bytes + buffer->end, buffer->capacity - buffer->end, 0 };
	result = ZSTD_decompressStream(unpacker->stream, &out, &unpacker->packed);
	if (ZSTD_isError(result)) {
		unpacker->error = ZSTD_getErrorName(result);
	} else if (out.pos || unpacker->packed.pos > taken) {
		buffer->end += out.pos;
		return true;
	}
	unpacker->packed.src = NULL;
	return false;
}

struct cursor unpacker_peek(struct unpacker *unpacker, uint16_t size, bool swapped)
{
	if (!unpacker->stream)
		return (struct cursor){ 0 };
	while (held(&unpacker->buffer) < size && unpack_more(unpacker))
		;
	return cursor_at_start(&unpacker->buffer, size, swapped);
}

void unpacker_free(struct unpacker *unpacker)
{
	ZSTD_freeDStream(unpacker->stream);
	free(unpacker->buffer.bytes);
}
