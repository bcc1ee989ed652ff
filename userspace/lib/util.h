/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every file of the library uses: the C library, errors and memory. */
#ifndef PMCOUNT_LIB_UTIL_H
#define PMCOUNT_LIB_UTIL_H

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "pmcount.h"

#define PMC_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Set errno to @code and pmcount_error() to the message, which may quote the old one. */
__attribute__((format(printf, 2, 3))) void pmc_set_error(int code, const char *format, ...);

/* The same, with the value -@code. */
#define pmc_fail(code, ...)                            \
	({                                             \
		int pmc_code_ = (code);                \
		pmc_set_error(pmc_code_, __VA_ARGS__); \
		pmc_code_ > 0 ? -pmc_code_ : -1;       \
	})

#define pmc_no_memory() pmc_fail(ENOMEM, "out of memory")

/* calloc() that sets the error. */
void *pmc_calloc(size_t count, size_t size);

/* Bytes that grow at the end. All zero is empty. The owner frees @data. */
struct pmc_buffer {
	char *data;
	size_t size, capacity;
};

/* Room for @size more bytes, which may move @data. Returns where they go, or NULL with the error. */
void *pmc_buffer_reserve(struct pmc_buffer *buffer, uint64_t size);

#endif
