/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PMCOUNT_LIB_SESSION_H
#define PMCOUNT_LIB_SESSION_H

#include "util.h"

#define PMC_NR_OPTIONS (PMCOUNT_OPT_EXCLUDE_CALLCHAIN_USER + 1)

/**
 * struct pmcount_session - the library's side of one open /dev/pmcount
 * @fd: the device
 * @configured: @config is the module's answer, and the description is fixed
 * @keeps_counters: the module has agreed to PMCOUNT_IOC_KEEP_COUNTERS
 * @is_trial: it is there to find out how many of its members fit
 * @running: started and not paused
 * @started: it has run
 * @nr_members: of @members
 * @members: copies
 * @some_cores: a bit for each member that some type of core lacks
 * @off_cpu: a bit for the member offcpu-time
 * @trigger: a copy, or NULL
 * @options: by enum pmcount_option
 * @info: the module's
 * @config: see @configured
 * @rings: one for each possible CPU, mapped on first use; NULL without rings
 * @reader: made on first use
 */
struct pmcount_session {
	int fd;
	bool configured;
	bool keeps_counters;
	bool is_trial;
	bool running;
	bool started;
	size_t nr_members;
	struct pmcount_event *members[PMCOUNT_MAX_MEMBERS];
	uint32_t some_cores;
	uint32_t off_cpu;
	struct pmcount_event *trigger;
	uint64_t options[PMC_NR_OPTIONS];
	struct pmcount_info info;
	struct pmcount_config config;
	struct pmcount_ring *rings;
	struct pmcount_reader *reader;
};

/*
 * Append what @command, which takes a struct pmcount_snapshot with @flags, writes to @records.
 * Returns how many bytes that was.
 */
int pmc_session_fetch(const struct pmcount_session *session, unsigned long command, uint64_t flags,
		      struct pmc_buffer *records, const char *what);

/* Now, on the session's clock. */
int pmc_session_now(struct pmcount_session *session, uint64_t *now);

void pmc_rings_unmap(struct pmcount_session *session);

#endif
