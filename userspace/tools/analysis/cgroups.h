/* SPDX-License-Identifier: GPL-2.0-only */
/* Samples by cgroup, in recordings that were made with --all-cgroups. */
#ifndef PMCOUNT_ANALYSIS_CGROUPS_H
#define PMCOUNT_ANALYSIS_CGROUPS_H

#include "reader/decode.h"
#include "tally.h"

struct scan;

/* The samples of one cgroup's own threads, without those of the cgroups below it. */
struct cgroup_tally {
	uint64_t id;
	char *path; /* printable; NULL if the recording does not say */
	struct tally tally;
};

/* CGROUP, and samples that name one. */
void scan_name_cgroup(struct scan *scan, const struct perfdata_record *record);
void scan_add_to_cgroup(struct scan *scan, uint64_t id, const struct tally *tally);
void scan_finish_cgroups(struct scan *scan);

#endif
