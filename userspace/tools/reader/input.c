// SPDX-License-Identifier: GPL-2.0-only
/* Buffering the bytes of a file or a pipe, and of the zstd stream inside it. */
#include <sys/stat.h>

#include "input.h"

#define WINDOW_SIZE (128U << 10)
/* Above the largest header or feature that is read whole. */
#define MAX_WINDOW_SIZE (64U << 20)

static size_t window_held(const struct window *window)
{
	return window->end - window->start;
}

/* A window grows only when it is full, so a damaged size field cannot cost memory. */
static void window_make_room(struct window *window)
{
	if (window->start) {
		memmove(window->bytes, window->bytes + window->start, window_held(window));
		window->end -= window->start;
		window->start = 0;
	}
	if (window->end == window->capacity) {
		window->capacity = MAX(WINDOW_SIZE, 2 * window->capacity);
		window->bytes = xreallocarray(window->bytes, window->capacity, 1);
	}
}

static struct cursor window_cursor(const struct window *window, size_t size, bool swapped)
{
	return (struct cursor){
		.at = window->bytes + window->start,
		.left = MIN(size, window_held(window)),
		.swapped = swapped,
	};
}

void input_init(struct input *input, int fd)
{
	off_t origin = lseek(fd, 0, SEEK_CUR);
	struct stat status;

	*input = (struct input){ .fd = fd };
	window_make_room(&input->window);
	if (origin < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_size < origin)
		return;
	input->seekable = true;
	input->origin = origin;
	input->length = status.st_size - origin;
}

void input_free(struct input *input)
{
	free(input->window.bytes);
}

static bool fill(struct input *input)
{
	struct window *window = &input->window;
	ssize_t got;

	if (input->error)
		return false;
	window_make_room(window);
	got = TEMP_FAILURE_RETRY(
		read(input->fd, window->bytes + window->end, window->capacity - window->end));
	if (got < 0) {
		input->error = errno;
		return false;
	}
	window->end += got;
	input->length = MAX(input->length, input->offset + window_held(window));
	return got;
}

struct cursor input_peek(struct input *input, uint64_t size)
{
	size = MIN(size, MAX_WINDOW_SIZE);
	while (window_held(&input->window) < size && fill(input))
		;
	return window_cursor(&input->window, size, input->swapped);
}

static bool seek_in_file(struct input *input, uint64_t offset)
{
	if (offset > input->length ||
	    lseek(input->fd, (off_t)(input->origin + offset), SEEK_SET) < 0)
		return false;
	input->window.start = input->window.end;
	input->offset = offset;
	return true;
}

bool input_seek(struct input *input, uint64_t offset)
{
	struct window *window = &input->window;

	while (offset < input->offset || offset - input->offset > window_held(window)) {
		if (input->seekable)
			return seek_in_file(input, offset);
		if (offset < input->offset)
			return false;
		input->offset += window_held(window);
		window->start = window->end;
		if (!fill(input))
			return false;
	}
	window->start += offset - input->offset;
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
	struct window *window = &unpacker->window;
	size_t taken = unpacker->packed.pos, result;
	ZSTD_outBuffer out;

	if (!unpacker->packed.src)
		return false;
	window_make_room(window);
	out = (ZSTD_outBuffer){ window->bytes + window->end, window->capacity - window->end, 0 };
	result = ZSTD_decompressStream(unpacker->stream, &out, &unpacker->packed);
	if (ZSTD_isError(result)) {
		unpacker->error = ZSTD_getErrorName(result);
	} else if (out.pos || unpacker->packed.pos > taken) {
		window->end += out.pos;
		return true;
	}
	unpacker->packed.src = NULL;
	return false;
}

struct cursor unpacker_peek(struct unpacker *unpacker, uint16_t size, bool swapped)
{
	if (!unpacker->stream)
		return (struct cursor){ 0 };
	while (window_held(&unpacker->window) < size && unpack_more(unpacker))
		;
	return window_cursor(&unpacker->window, size, swapped);
}

void unpacker_free(struct unpacker *unpacker)
{
	ZSTD_freeDStream(unpacker->stream);
	free(unpacker->window.bytes);
}
