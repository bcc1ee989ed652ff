/* SPDX-License-Identifier: GPL-2.0-only */
/* Sampling into a perf.data. */
#ifndef PMCOUNT_MEASURE_RECORDER_H
#define PMCOUNT_MEASURE_RECORDER_H

#include "rotation.h"
#include "target/target.h"
#include "tasks.h"

struct record_options {
	struct target *target; /* its events are the members; none for the default */
	char **arguments;      /* the whole command line after "pmcount" */
	char **command;
	const char *output;
	uint64_t period, frequency; /* one of the two is 0 */
	uint64_t max_rate;
	uint64_t ring_pages; /* 0 for the library's choice */
	enum pmcount_throttle throttle;
	enum perfdata_clock clock;
	bool callchains, all_cgroups;
	uint32_t stack_size; /* how much of the user stack to copy for DWARF unwinding, or 0 */
	bool no_build_id_cache;
	int compression;
	struct rotation_options rotation;
};

/* Make a recording. Returns the exit status. */
int record(const struct record_options *options);

/* Open a session that is ready for targets, or die. Fills in what the options decide of @config. */
struct pmcount_session *configure_session(const struct record_options *options,
					  struct perfdata_config *config);

/* What the session's totals do not tell. */
struct drain_tally {
	uint64_t left_out;	   /* samples that ended a gap */
	uint64_t truncated;	   /* samples whose call chain was cut */
	uint64_t longest_count;	   /* the most that one thread or CPU counted of the first member */
	uint64_t longest_run_time; /* that one's */
};

/* Turns the module's records into perf's records and pmcount's notes. */
struct drain {
	struct pmcount_session *session;
	struct pmcount_reader *reader;
	struct tasks *tasks;
	struct write_queue *queue;
	const struct perfdata_start *start;
	uint64_t fields;     /* the PMCOUNT_FIELD_* that samples pass on */
	size_t chain_offset; /* in a sample, if that is the only field and one has been seen */
	size_t nr_regs;	     /* in PMCOUNT_FIELD_REGS_USER */
	struct pmcount_record *throttles; /* by CPU: the THROTTLE that is in force, or zeros */
	struct cpu_sum *sums; /* by CPU, if each has a snapshot for each cgroup; or NULL */
	unsigned int nr_cpus;
	struct pmcount_clocks clocks; /* when the latest round began */
	uint64_t time; /* no record so far is later, and no sample to come is earlier */
	uint64_t first_sample, last_sample; /* their times */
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

/* The closing lines: the totals, what became of the samples, and what cannot be trusted. */
void summary_print(const struct perfdata_config *config, const struct pmcount_totals *totals,
		   const struct drain_tally *tally, uint64_t lost_sideband);
void summary_print_file(const char *name, uint64_t size);

#endif
