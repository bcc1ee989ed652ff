/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading untrusted bytes of either byte order. */
#ifndef PMCOUNT_PERFDATA_CURSOR_H
#define PMCOUNT_PERFDATA_CURSOR_H

#include <byteswap.h>

#include "util/util.h"

/* A read past the end gives 0 and sets @overrun, so a parser checks once, when it is done. */
struct cursor {
	const uint8_t *at;
	size_t left;
	bool swapped;
	bool overrun;
};

/* Step over @count items of @size bytes, and return a cursor on just those. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t count, size_t size)
{
	struct cursor part = *cursor;

	if (__builtin_mul_overflow(count, size, &part.left) || part.left > cursor->left) {
		cursor->overrun = true;
		cursor->left = 0;
		return *cursor;
	}
	if (part.left)
		cursor->at += part.left;
	cursor->left -= part.left;
	return part;
}

static inline void cursor_copy(struct cursor *cursor, void *to, size_t size)
{
	struct cursor part = cursor_slice(cursor, 1, size);

	if (part.left)
		memcpy(to, part.at, size);
	else
		memset(to, 0, size);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	uint16_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return cursor->swapped ? bswap_16(value) : value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	uint32_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return cursor->swapped ? bswap_32(value) : value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	uint64_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return cursor->swapped ? bswap_64(value) : value;
}

/* Copy the text at @cursor into @to, which is cut to fit and always terminated. */
static inline void cursor_text(struct cursor cursor, char *to, size_t size)
{
	size_t length = cursor.left < size ? cursor.left : size - 1;

	cursor_copy(&cursor, to, length);
	to[length] = '\0';
}

#endif
