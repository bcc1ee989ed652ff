/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one reader of perf.data: pmcount's or perf's, in the file or the pipe format, compressed
 * or not, of either byte order. It streams, and trusts no size that it reads.
 */
#ifndef PMCOUNT_READER_READER_H
#define PMCOUNT_READER_READER_H

#include "decode.h"

/* Record types from here up are counted together, under this number. */
#define PERFDATA_OTHER_TYPES 128

struct perfdata_event {
	struct perf_event_attr attr; /* in this machine's byte order */
	char name[256];		     /* as the recording gives it, or else made from @attr */
	size_t leader;		     /* the index of its group's leader, or its own */
};

/* The size of one record type, unpacked. */
struct type_size {
	char name[24];
	uint64_t records, bytes;
};

/* What a recording says about itself. Texts are printable, and empty if it does not say. */
struct perfdata_info {
	bool pipe, compressed;
	uint64_t format_version; /* pmcount's; 0 for another program's recording */
	size_t nr_events;
	struct perfdata_event *events; /* may grow and move in perfdata_next() */
	clockid_t clock; /* of the samples' times, or -1 if that is the kernel's own */
	char hostname[128], os_release[128], arch[32];
	char **args; /* the recorder's command line, as a growing array */

	/* What has been read so far. */
	char damage[160];      /* empty, or as in "cut short at byte 4096, inside a record" */
	uint64_t bytes;	       /* of the input; final once perfdata_next() has returned NULL */
	uint64_t record_bytes; /* how much of that was whole records */
	uint64_t malformed;    /* records that were too short for their fields, and were left out */
	/* By PERF_RECORD_*. A compressed record counts, and so do those inside it. */
	struct type_size types[PERFDATA_OTHER_TYPES + 1];
};

/* Open @path, or standard input for "-". Dies if it is no recording, or ends before any event. */
struct perfdata_reader *perfdata_open(const char *path);
/* The same for @fd, which the reader takes over. On failure, returns NULL and the reason in @error. */
struct perfdata_reader *perfdata_open_fd(int fd, char *error, size_t error_size);
void perfdata_close(struct perfdata_reader *reader);

/*
 * The next record in order of time, valid until the next call. NULL at the end, which the
 * info's damage may say was early. A record without a time comes as soon as it is read.
 * Compressed records are unpacked, and pmcount's notes, except START, have their time.
 */
const struct perfdata_record *perfdata_next(struct perfdata_reader *reader);

/*
 * Known once the reader is open. However, the file format has names, groups and texts last, so
 * through a pipe they arrive only after the records.
 */
const struct perfdata_info *perfdata_info(const struct perfdata_reader *reader);

/* The index of the event that @id belongs to, or -1. */
int perfdata_event_of(const struct perfdata_reader *reader, uint64_t id);

#endif
