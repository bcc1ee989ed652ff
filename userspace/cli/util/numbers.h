/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts, times and sizes for people to read. */
#ifndef PMCOUNT_UTIL_NUMBERS_H
#define PMCOUNT_UTIL_NUMBERS_H

#include "util.h"

/* Returned by value, for use within one expression, as in puts(format_count(n).text). */
struct formatted {
	char text[64];
};

struct formatted format_count(uint64_t count);	    /* "1,234,567" */
struct formatted format_time(uint64_t nanoseconds); /* "3.10 s", "250 ms" */
struct formatted format_bytes(uint64_t bytes);	    /* "1.50 MiB" */

#endif
