/* SPDX-License-Identifier: GPL-2.0-only */
/* Making side-band records that the kernel has not written. */
#ifndef PMCOUNT_RECORD_SYNTHESIZE_H
#define PMCOUNT_RECORD_SYNTHESIZE_H

#include "perfdata/writer.h"

#define KERNEL_DSO "[kernel.kallsyms]"
#define KERNEL_PID UINT32_MAX

/* The name follows, padded like that of a mapping. */
struct ksymbol_record {
	struct perf_event_header header;
	uint64_t start;
	uint32_t length;
	uint16_t type, flags;
};

/* @record is laid out as in the file, and lasts for the call. */
typedef void sideband_fn(void *context, const struct perf_event_header *record);

/* Where synthesized records go, and the time that they get. */
struct synthesizer {
	sideband_fn *handle;
	void *context;
	uint64_t time;
};

void synthesize_name(const struct synthesizer *out, uint32_t pid, uint32_t tid, const char *name);
void synthesize_mapping(const struct synthesizer *out, struct perfdata_mmap2 *map,
			const char *name);
void synthesize_symbol(const struct synthesizer *out, struct ksymbol_record *symbol,
		       const char *name);
/* A cgroup_fn, whose context is the synthesizer. */
void synthesize_cgroup(void *out, const char *path, uint64_t id);

#endif
