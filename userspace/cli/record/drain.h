/* SPDX-License-Identifier: GPL-2.0-only */
/* Turning the module's records into perf's records and pmcount's notes. */
#ifndef PMCOUNT_RECORD_DRAIN_H
#define PMCOUNT_RECORD_DRAIN_H

#include <sys/resource.h>

#include "tasks.h"

/* What the session's totals do not tell. */
struct drain_tally {
	uint64_t left_out;	   /* samples that ended a gap */
	uint64_t truncated;	   /* samples whose call chain was cut */
	uint64_t longest_count;	   /* the most that one thread or CPU counted of the first member */
	uint64_t longest_run_time; /* that one's */
};

struct drain {
	struct pmcount_session *session;
	struct pmcount_reader *reader;
	struct tasks *tasks;
	struct write_queue *queue;
	const struct perfdata_start *start;
	uint64_t fields;		  /* the PMCOUNT_FIELD_* that samples pass on */
	size_t nr_regs;			  /* in PMCOUNT_FIELD_REGS_USER */
	struct pmcount_record *throttles; /* by CPU: the THROTTLE that is in force, or zeros */
	struct cpu_sum *sums; /* by CPU, if each has a snapshot for each cgroup; or NULL */
	unsigned int nr_cpus;
	int off_cpu;		      /* the member offcpu-time, or -1 */
	struct pmcount_clocks clocks; /* when the latest round began */
	uint64_t time; /* no record so far is later, and no sample to come is earlier */
	uint64_t first_sample, last_sample; /* their times */
	uint64_t lost_in_rings;		    /* samples, as the rings' LOST records have it */
	uint64_t lost_in_file; /* the same as written, which a checkpoint can put ahead */
	struct drain_tally tally;
};

void drain_open(struct drain *drain, struct pmcount_session *session, struct tasks *tasks,
		const struct perfdata_config *config);
void drain_close(struct drain *drain);

/* What the snapshots in a round become. */
enum round {
	ROUND_PLAIN,  /* nothing: they are those of a start */
	ROUND_SO_FAR, /* THREAD notes */
	ROUND_FINAL,  /* THREAD notes and READ records */
};

/* Write all that has happened. */
void drain_round(struct drain *drain, enum round round);
/* A full ring reports its losses only with its next record. Write those of @totals at once. */
void drain_losses(struct drain *drain, const struct pmcount_totals *totals);
/* Write the clocks as of the latest round, and @totals. @usage is NULL unless they are final. */
void drain_totals(struct drain *drain, const struct pmcount_totals *totals,
		  const struct rusage *usage);

struct read_record {
	struct perfdata_read read;
	struct perfdata_sample_id id;
};

/* The READ record that goes with @thread's note, for the @count of its @member. */
struct read_record read_record_of(const struct perfdata_thread *thread, size_t member,
				  uint64_t count);
/* The one of @clocks that the recording's times are on. */
uint64_t recording_time(const struct perfdata_start *start, const struct pmcount_clocks *clocks);

#endif
