// SPDX-License-Identifier: LGPL-2.1-or-later
/* Side-band records that the kernel has not written, most of them made from /proc. */
#include <sys/mman.h>

#include "proc.h"
#include "synthesize.h"

#define COMM_SIZE 16

/* Add the record that begins with @size bytes at @header and goes on with @name, if it has one. */
static void add(struct pmc_synthesized *out, struct perf_event_header *header, size_t size,
		const char *name, pid_t pid, pid_t tid)
{
	size_t name_size = name ? roundup(strlen(name) + 1, 8) : 0;
	char *record;

	header->size = size + name_size + sizeof(struct pmc_sample_id);
	record = pmc_buffer_reserve(&out->records, header->size);
	out->failed |= !record;
	if (!record)
		return;
	memcpy(record, header, size);
	if (name)
		strncpy(record + size, name, name_size);
	*pmc_sample_id((void *)record) =
		(struct pmc_sample_id){ .pid = pid, .tid = tid, .time = out->time };
	out->records.size += header->size;
}

struct perf_event_header *pmc_synthesized_take(struct pmc_synthesized *out)
{
	struct perf_event_header *record;

	if (!out->records.size)
		return NULL;
	if (out->position == out->records.size) {
		free(out->records.data);
		*out = (struct pmc_synthesized){ .failed = out->failed };
		return NULL;
	}
	record = (void *)(out->records.data + out->position);
	out->position += record->size;
	return record;
}

void pmc_synthesize_comm(struct pmc_synthesized *out, pid_t pid, pid_t tid)
{
	struct pmc_comm_record comm = { .header.type = PERF_RECORD_COMM, .pid = pid, .tid = tid };
	char name[128];

	if (!pmc_read_text(name, sizeof(name), "/proc/%d/comm", tid))
		return;
	/* A kernel thread's name can be longer than perf has room for. */
	name[COMM_SIZE - 1] = '\0';
	add(out, &comm.header, sizeof(comm), name, pid, tid);
}

/* The parent is not known, and perf does not need it. */
void pmc_synthesize_exit(struct pmc_synthesized *out, pid_t pid, pid_t tid)
{
	struct pmc_task_record task = {
		.header.type = PERF_RECORD_EXIT, .pid = pid, .tid = tid, .time = out->time
	};

	add(out, &task.header, sizeof(task), NULL, pid, tid);
}

/* Fill in @map from a line of /proc/PID/maps. Returns its name, or NULL for a line of another form. */
static const char *parse_mapping(struct pmc_mmap2_record *map, char *line)
{
	char access[5] = "";
	int name = 0;
	uint64_t end;

	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &map->start, &end, access, &map->offset, &map->major, &map->minor, &map->inode,
		   &name) != 7)
		return NULL;
	map->header.misc = PERF_RECORD_MISC_USER |
			   (access[2] == 'x' ? 0 : PERF_RECORD_MISC_MMAP_DATA);
	map->length = end - map->start;
	map->prot = (access[0] == 'r' ? PROT_READ : 0) | (access[1] == 'w' ? PROT_WRITE : 0) |
		    (access[2] == 'x' ? PROT_EXEC : 0);
	map->flags = access[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	/* These two names are the kernel's. */
	if (strlen(line + name) >= PATH_MAX)
		return "//toolong";
	return line[name] ? line + name : "//anon";
}

int pmc_synthesize_mappings(struct pmc_synthesized *out, pid_t pid, pid_t tid, bool data)
{
	struct pmc_mmap2_record map = { .header.type = PERF_RECORD_MMAP2, .pid = pid, .tid = tid };
	char path[32], *line = NULL;
	size_t size = 0;
	int count = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/maps", tid);
	file = fopen(path, "re");
	if (!file)
		return -errno;
	while (getline(&line, &size, file) > 0) {
		const char *name = parse_mapping(&map, line);

		if (!name || !pmc_mapping_is_wanted(&map, name, data))
			continue;
		add(out, &map.header, sizeof(map), name, pid, tid);
		count++;
	}
	free(line);
	fclose(file);
	return count;
}
