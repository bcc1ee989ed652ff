/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing a perf.data that is valid after every write, whatever happens next. */
#ifndef PMCOUNT_PERFDATA_WRITER_H
#define PMCOUNT_PERFDATA_WRITER_H

#include <stdatomic.h>
#include <zstd.h>

#include "note.h"
#include "output.h"
#include "queue.h"

/* All that a recording's header says. */
struct perfdata_config {
	struct perfdata_start start;
	struct perf_event_attr attrs[PMCOUNT_MAX_MEMBERS];
	const char *names[PMCOUNT_MAX_MEMBERS];
	char **arguments; /* the command line after "pmcount", ending in NULL */
	unsigned int nr_cpus;
	uint64_t first_sample, last_sample; /* their times, known only when it is closed */
	int compression;		    /* zstd's level; 0 for none */
};

struct perfdata_writer {
	const struct output *output;
	const struct perfdata_config *config;

	/* The queue's thread changes these; any thread may read the first two. */
	atomic_int error;      /* the errno that ended the output; later records are dropped */
	_Atomic uint64_t size; /* of the output, up to its last whole record */
	struct perfdata_header header;
	uint64_t records_offset; /* where the FEATURE records end */
	ZSTD_CCtx *zstd;
	char *packed;
};

/*
 * Write all up to the START note. Returns 0 or an errno. @writer is all zero or closed, and @config
 * must last until it is closed.
 */
int perfdata_writer_open(struct perfdata_writer *writer, const struct output *output,
			 const struct perfdata_config *config);
/* Write at most a chunk of records. The context is the writer. */
queue_consume_fn perfdata_writer_write;
/* Write the features, with @build_ids as that feature's section. Returns 0 or an errno. */
int perfdata_writer_close(struct perfdata_writer *writer, const struct buffer *build_ids);

/* A name in a record has a NUL, and more of them up to a multiple of 8 bytes. */
size_t padded_size(const char *name);
void put_padded(FILE *out, const char *name);
void put_u32(FILE *out, uint32_t value);
void put_u64(FILE *out, uint64_t value);
/* Write @feature's section if it is one that describes the CPUs, and this machine has it. */
void put_machine_feature(FILE *out, unsigned int nr_cpus, unsigned int feature);

#endif
