/* SPDX-License-Identifier: GPL-2.0-only */
/* What every file of the tool uses: the C library, messages, memory, time and containers. */
#ifndef PMCOUNT_UTIL_UTIL_H
#define PMCOUNT_UTIL_UTIL_H

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include <pmcount.h>

/* The status of pmcount's own failures. As with env(1), few commands exit with it themselves. */
#define EXIT_TROUBLE 125

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
/* -1, 0 or 1, for qsort(). */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define __printf(string, first) __attribute__((format(printf, string, first)))
#define __noreturn __attribute__((noreturn))
#define __nonnull_result __attribute__((returns_nonnull))

/* Print one line on standard error, after "pmcount: ". Control characters become '?'. */
__printf(1, 2) void notice(const char *format, ...);
/* From now on, notice() and progress() print nothing. */
void notices_silence(void);
/* A notice of a failure, which is never silenced. */
__printf(1, 2) void complain(const char *format, ...);
/* The same, then exit with EXIT_TROUBLE. */
__printf(1, 2) __noreturn void die(const char *format, ...);
/* Show a line that the next message replaces. False unless this is a terminal's foreground job. */
__printf(1, 2) bool progress(const char *format, ...);
void progress_clear(void);

/* Replace control characters, and bytes that are not UTF-8, with '?'. Returns @text. */
char *make_printable(char *text);

/* Return the @result of a libpmcount call, or die with the library's message if it failed. */
int must(int result);
__nonnull_result void *must_have(void *object);

/* These die when memory runs out. */
__nonnull_result void *allocated(void *memory);
__nonnull_result void *xcalloc(size_t count, size_t size);
__nonnull_result void *xreallocarray(void *old, size_t count, size_t size);
__nonnull_result char *xstrdup(const char *text);
__printf(1, 2) __nonnull_result char *xasprintf(const char *format, ...);

/* Bytes that are collected through a stream. The caller frees @data. */
struct buffer {
	char *data;
	size_t size;
};

FILE *buffer_open(struct buffer *buffer);
void buffer_close(FILE *stream);

/* Times are in nanoseconds throughout the tool. */
#define NSEC_PER_SEC 1000000000ULL
#define NSEC_PER_MSEC 1000000ULL

uint64_t clock_ns(clockid_t clock);
uint64_t clock_resolution(clockid_t clock);
uint64_t timeval_ns(struct timeval time);
double seconds(uint64_t nanoseconds);

/* Its macros use xreallocarray(), so it comes last. */
#include "containers.h"

#endif
