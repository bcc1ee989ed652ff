/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading text as editors and spreadsheets save it. */
#ifndef PMCOUNT_TEXT_DECODE_H
#define PMCOUNT_TEXT_DECODE_H

#include "util/util.h"

/* Up to @limit bytes of the file at @path, or for NULL of standard input. Dies if it cannot. */
struct buffer text_read(const char *path, size_t limit);
/*
 * Convert a file of UTF-8, UTF-16 or Latin-1 to UTF-8 with bare newlines and no byte order mark.
 * The caller frees the text. On failure, returns NULL with the reason in @problem.
 */
char *text_decode(const void *bytes, size_t size, const char **problem);

#endif
