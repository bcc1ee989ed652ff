/* SPDX-License-Identifier: GPL-2.0-only */
/* record's options, and the session and header that follow from them. */
#ifndef PMCOUNT_RECORD_CONFIGURE_H
#define PMCOUNT_RECORD_CONFIGURE_H

#include "rotation.h"
#include "target/target.h"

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
	bool callchains, all_cgroups, off_cpu;
	uint32_t stack_size; /* how much of the user stack to copy for DWARF unwinding, or 0 */
	bool no_build_id_cache;
	int compression;
	struct rotation_options rotation;
};

/* Open a session that is ready for targets, or die. Fills in what the options decide of @config. */
struct pmcount_session *configure_session(const struct record_options *options,
					  struct perfdata_config *config);

#endif
