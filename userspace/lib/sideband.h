/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* perf's side-band records, and the events on each CPU that report them. */
#ifndef PMCOUNT_LIB_SIDEBAND_H
#define PMCOUNT_LIB_SIDEBAND_H

#include "util.h"

/* Every record ends with this. */
struct pmc_sample_id {
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, reserved;
	uint64_t id;
};

/* FORK and EXIT. */
struct pmc_task_record {
	struct perf_event_header header;
	uint32_t pid, ppid;
	uint32_t tid, ptid;
	uint64_t time;
};

/* A name follows each of the next three, padded with NULs to a multiple of 8 bytes. */
struct pmc_comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
};

struct pmc_mmap2_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t prot, flags;
};

struct pmc_ksymbol_record {
	struct perf_event_header header;
	uint64_t start;
	uint32_t length;
	uint16_t type, flags;
};

struct pmc_lost_record {
	struct perf_event_header header;
	uint64_t id, lost;
};

static inline struct pmc_sample_id *pmc_sample_id(struct perf_event_header *record)
{
	return (struct pmc_sample_id *)((char *)record + record->size) - 1;
}

/* Executable mappings are wanted and, with @data, the others of files, for an unwinder's tables. */
static inline bool pmc_mapping_is_wanted(const struct pmc_mmap2_record *map, const char *name,
					 bool data)
{
	return !(map->header.misc & PERF_RECORD_MISC_MMAP_DATA) ||
	       (data && name[0] == '/' && name[1] != '/');
}

/**
 * struct pmc_sideband - an event and its ring for each CPU
 * @source: what kind of events they are
 * @session: whose threads they report
 * @attr: what perf's own are opened with
 * @clock_offset: what the session's times have, and the kernel's lack
 * @epoll_fd: readable when some ring is half full
 * @rings: by CPU
 * @nr_cpus: of @rings
 * @queue: the rings that have a record, the one with the earliest last
 * @queue_size: of those
 * @record: a copy of the latest to be taken, since it may wrap around its ring
 */
struct pmc_sideband {
	enum pmcount_mappings_source source;
	struct pmcount_session *session;
	struct perf_event_attr attr;
	int64_t clock_offset;
	int epoll_fd;
	struct pmc_sideband_ring *rings;
	unsigned int nr_cpus;
	struct pmc_sideband_ring **queue;
	size_t queue_size;
	struct perf_event_header *record;
};

/*
 * Begin with the best source that is allowed. If that is /proc, pmcount_error() says why.
 * Close @sideband even if this fails.
 */
int pmc_sideband_open(struct pmc_sideband *sideband, struct pmcount_session *session);
void pmc_sideband_close(struct pmc_sideband *sideband);
/* Look at every ring for new records. */
void pmc_sideband_scan(struct pmc_sideband *sideband);
/* The time of the earliest record that has been seen, or UINT64_MAX if there is none. */
uint64_t pmc_sideband_next_time(const struct pmc_sideband *sideband);
/* Take that record, which holds until the next call. */
struct perf_event_header *pmc_sideband_take(struct pmc_sideband *sideband);
/* Cover the CPUs that have come online. Returns whether any had, so that records were missed. */
bool pmc_sideband_revive(struct pmc_sideband *sideband);
/* The records that were dropped, even if no LOST record says so yet. Always 0 before Linux 6.0. */
uint64_t pmc_sideband_lost(const struct pmc_sideband *sideband);

#endif
