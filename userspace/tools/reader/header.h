/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording's header, and the records that describe its events. */
#ifndef PMCOUNT_READER_HEADER_H
#define PMCOUNT_READER_HEADER_H

#include "input.h"
#include "reader.h"

/* The value of data_end when the records run to the end of the input. */
#define HEADER_OPEN_END UINT64_MAX

/* What is known of the recording so far. */
struct header {
	struct perfdata_info info;
	struct idmap ids; /* from the kernel's ids to indexes of events */
	size_t ids_seen;  /* including repeats, so that a limit on it also bounds the time */
	uint64_t data_start, data_end;
	uint64_t features[4]; /* a bit for each section in the table at @data_end */
	bool by_perf_stat;    /* it has counts, and no samples */
	bool finished;	      /* its recorder closed the file */
	bool features_whole;  /* every feature that the header announces was there */
};

extern const char header_cut_short[];

/* Read all that precedes the records. Returns NULL, header_cut_short, or another problem. */
const char *header_read(struct header *header, struct input *input);
/* Read the sections after the records, if the file was finished. */
void header_read_features(struct header *header, struct input *input);
/* Learn from @record, if it describes anything. Returns NULL, or why reading must stop. */
const char *header_parse_record(struct header *header, const struct perfdata_record *record);
void header_free(struct header *header);

#endif
