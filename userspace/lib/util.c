// SPDX-License-Identifier: LGPL-2.1-or-later
/* Errors and memory. */
#include "util.h"

/* The reader walks a buffer of snapshots with a ring's 32-bit positions. */
#define MAX_BUFFER_SIZE (INT32_MAX / 2)

static __thread char message[512];

void pmc_set_error(int code, const char *format, ...)
{
	char text[sizeof(message)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	memcpy(message, text, strlen(text) + 1);
	errno = code;
}

const char *pmcount_error(void)
{
	return message;
}

const char *pmcount_version(void)
{
	return PMCOUNT_VERSION;
}

void *pmc_calloc(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		pmc_no_memory();
	return memory;
}

void *pmc_buffer_reserve(struct pmc_buffer *buffer, uint64_t size)
{
	size += buffer->size;
	if (size > buffer->capacity) {
		char *grown = size <= MAX_BUFFER_SIZE ? realloc(buffer->data, 2 * size) : NULL;

		if (!grown) {
			pmc_no_memory();
			return NULL;
		}
		buffer->data = grown;
		buffer->capacity = 2 * size;
	}
	return buffer->data + buffer->size;
}
