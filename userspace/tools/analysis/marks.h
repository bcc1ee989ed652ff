/* SPDX-License-Identifier: GPL-2.0-only */
/* Marks: the times and labels at which the phases of a program begin. */
#ifndef PMCOUNT_ANALYSIS_MARKS_H
#define PMCOUNT_ANALYSIS_MARKS_H

#include "util/util.h"

#define MARKS_MAX 1000000

/* A line of the marks file. An array of marks is in order of time, and then of lines. */
struct mark {
	uint64_t raw; /* on the clock of analysis_marks_clock() */
	size_t line;
	char *label; /* printable; may be empty */
};

/* Dies, naming the line, unless @path holds at least one mark and nothing ambiguous. */
struct mark *marks_load(const char *path);
/* The same for bytes in memory, but returns NULL and the reason in @error. */
struct mark *marks_parse(const void *bytes, size_t size, char *error, size_t error_size);
void marks_free(struct mark *marks);

#endif
