/* SPDX-License-Identifier: GPL-2.0-only */
/* The file, or the stream, that a recording goes to. */
#ifndef PMCOUNT_PERFDATA_OUTPUT_H
#define PMCOUNT_PERFDATA_OUTPUT_H

#include "util/util.h"

struct output {
	const char *name; /* for messages */
	int fd;
	bool is_stream; /* it cannot seek, so it gets perf's pipe format */
	bool may_stall; /* it is a pipe or a socket */
	int (*stop_requested)(void);
};

/*
 * Open the process's one output, or die. "-" is standard output, which is then redirected to
 * standard error, so that the command cannot write into the recording. Exiting before
 * output_keep() leaves every file as it was. Once @stop_requested() is true, a write fails if its
 * reader takes nothing for two seconds.
 */
const struct output *output_open(const char *path, int (*stop_requested)(void));
/* The recording has begun: give it its name, and the one before it the suffix ".old". */
void output_keep(void);
/* Rename the closed file to NAME.TIMESTAMP, as perf does. Returns that to free, or NULL with errno. */
char *output_add_timestamp(void);
/* After that, create NAME anew. False with errno. */
bool output_reopen(void);
/* Returns how much was written. If that is less than @size, errno says why. */
size_t output_write(const struct output *output, const void *data, size_t size);

#endif
