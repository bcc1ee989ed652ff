// SPDX-License-Identifier: GPL-2.0-only
/* Making side-band records that the kernel has not written. */
#include <limits.h>

#include "synthesize.h"

/* Pass on the record that begins with @size bytes at @header and goes on with @name. */
static void emit(const struct synthesizer *out, struct perf_event_header *header, size_t size,
		 const char *name, uint32_t pid, uint32_t tid)
{
	struct perfdata_sample_id id = {
		.pid = pid, .tid = tid, .time = out->time, .id = PERFDATA_MEMBER_ID(0)
	};
	struct buffer record;
	FILE *stream = buffer_open(&record);

	if (strlen(name) >= PATH_MAX)
		name = "//toolong"; /* as the kernel has it */
	header->size = size + padded_size(name) + sizeof(id);
	fwrite(header, size, 1, stream);
	put_padded(stream, name);
	fwrite(&id, sizeof(id), 1, stream);
	buffer_close(stream);
	out->handle(out->context, (const void *)record.data);
	free(record.data);
}

void synthesize_mapping(const struct synthesizer *out, struct perfdata_mmap2 *map, const char *name)
{
	map->header.type = PERF_RECORD_MMAP2;
	emit(out, &map->header, sizeof(*map), name, map->pid, map->tid);
}

void synthesize_name(const struct synthesizer *out, uint32_t pid, uint32_t tid, const char *name)
{
	struct perfdata_comm comm = { .header.type = PERF_RECORD_COMM, .pid = pid, .tid = tid };

	emit(out, &comm.header, sizeof(comm), name, pid, tid);
}

void synthesize_cgroup(void *out, const char *path, uint64_t id)
{
	struct perfdata_cgroup cgroup = { .header.type = PERF_RECORD_CGROUP, .id = id };

	emit(out, &cgroup.header, sizeof(cgroup), path, 0, 0);
}

void synthesize_symbol(const struct synthesizer *out, struct ksymbol_record *symbol,
		       const char *name)
{
	symbol->header.type = PERF_RECORD_KSYMBOL;
	emit(out, &symbol->header, sizeof(*symbol), name, 0, 0);
}
