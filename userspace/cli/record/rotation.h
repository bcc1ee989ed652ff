/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * --switch-output and --overwrite: cutting one stream of records into files that each open alone.
 *
 * The recorder writes its records as for one file, and now and then a checkpoint: a THREAD note for
 * every live thread, then a TOTALS note. A file runs from one checkpoint to a later one that is
 * marked final, and its counts are the differences between the two. All of this happens in the
 * queue's thread, so the rings go on being emptied.
 */
#ifndef PMCOUNT_RECORD_ROTATION_H
#define PMCOUNT_RECORD_ROTATION_H

#include "perfdata/writer.h"

/* --overwrite keeps this many segments, each from a checkpoint to the next, and the present one. */
#define ROTATION_SEGMENTS 8

struct rotation_options {
	bool overwrite; /* every TOTALS note must then be a checkpoint's */
	bool switch_output;
	uint64_t size, time; /* at which to switch; 0 for never */
	uint64_t max_files;  /* 0 for any number */
};

/* Each file is written with @writer, whose error ends them all. */
struct rotation *rotation_new(const struct rotation_options *options,
			      const struct perfdata_config *config, const struct output *output,
			      struct perfdata_writer *writer);
queue_consume_fn rotation_consume;
/* Once the queue has stopped. */
void rotation_free(struct rotation *rotation);

#endif
