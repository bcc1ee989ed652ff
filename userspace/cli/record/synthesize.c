// SPDX-License-Identifier: GPL-2.0-only
/* Side-band records for what existed before the recording, made from /proc and /sys. */
#include <limits.h>
#include <sys/mman.h>

#include "sideband.h"
#include "util/proc.h"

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

/* The parent is not known, and perf does not need it. */
void synthesize_exit(const struct synthesizer *out, uint32_t pid, uint32_t tid)
{
	struct {
		struct perfdata_task task;
		struct perfdata_sample_id id;
	} record = {
		.task = { .header = { PERF_RECORD_EXIT, 0, sizeof(record) },
			  .pid = pid,
			  .tid = tid,
			  .time = out->time },
		.id = { .pid = pid, .tid = tid, .time = out->time, .id = PERFDATA_MEMBER_ID(0) },
	};

	out->handle(out->context, &record.task.header);
}

void synthesize_cgroup(void *out, const char *path, uint64_t id)
{
	struct perfdata_cgroup cgroup = { .header.type = PERF_RECORD_CGROUP, .id = id };

	emit(out, &cgroup.header, sizeof(cgroup), path, 0, 0);
}

void synthesize_comm(const struct synthesizer *out, pid_t pid, pid_t tid)
{
	char name[sizeof(((struct perfdata_record *)0)->comm) + 1];
	size_t length = read_file(name, sizeof(name), "/proc/%d/comm", tid);

	if (!length)
		return;
	/* The last byte is a newline, or the first of a kernel thread's that perf has no room for. */
	name[length - 1] = '\0';
	synthesize_name(out, pid, tid, name);
}

static void emit_maps_line(const struct synthesizer *out, pid_t pid, char *line)
{
	struct perfdata_mmap2 map = { .header.misc = PERF_RECORD_MISC_USER,
				      .pid = pid,
				      .tid = pid };
	char access[5] = "";
	int name = 0;
	uint64_t end;

	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n", &map.start,
		   &end, access, &map.offset, &map.major, &map.minor, &map.inode, &name) != 7)
		return;
	map.header.misc |= access[2] == 'x' ? 0 : PERF_RECORD_MISC_MMAP_DATA;
	map.length = end - map.start;
	map.prot = (access[0] == 'r' ? PROT_READ : 0) | (access[1] == 'w' ? PROT_WRITE : 0) |
		   (access[2] == 'x' ? PROT_EXEC : 0);
	map.flags = access[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	synthesize_mapping(out, &map, line[name] ? line + name : "//anon");
}

/* Through @tid, since a first thread that has ended shows no mappings. */
void synthesize_mappings(const struct synthesizer *out, pid_t pid, pid_t tid)
{
	FILE *file = open_file("/proc/%d/maps", tid);
	char *line = NULL;
	static bool warned;
	size_t size = 0;

	if (!file && errno == EACCES && !warned) {
		notice("cannot read the mappings of process %d, so its samples and those of others like it will lack symbols: that takes its own user, or CAP_SYS_PTRACE",
		       pid);
		warned = true;
	}
	if (!file)
		return;
	while (getline(&line, &size, file) > 0)
		emit_maps_line(out, pid, line);
	free(line);
	fclose(file);
}

static void emit_kernel_mapping(const struct synthesizer *out, struct perfdata_mmap2 *map,
				const char *name, const char *notes)
{
	struct build_id id = build_id_of_notes(notes);

	map->header.misc = PERF_RECORD_MISC_KERNEL;
	map->pid = KERNEL_PID;
	build_id_set(map, &id);
	synthesize_mapping(out, map, name);
}

/* Both symbols are near the top of a list that is slow to read to its end. */
static uint64_t find_kernel_text(const char **name)
{
	FILE *file = open_file("/proc/kallsyms");
	uint64_t address = 0;
	char line[1024];

	*name = NULL;
	while (file && !*name && fgets(line, sizeof(line), file)) {
		const char *symbol = strrchr(line, ' ');

		if (symbol && !strcmp(symbol, " _text\n"))
			*name = KERNEL_DSO "_text";
		else if (symbol && !strcmp(symbol, " _stext\n"))
			*name = KERNEL_DSO "_stext";
	}
	if (*name)
		address = strtoull(line, NULL, 16);
	if (file)
		fclose(file);
	return address;
}

struct module {
	char name[64];
	uint64_t start;
	uint64_t size;
};

static int compare_modules(const void *a, const void *b)
{
	const struct module *first = a, *second = b;

	return COMPARE(first->start, second->start);
}

/* In order of address. */
static struct module *list_modules(void)
{
	FILE *file = open_file("/proc/modules");
	struct module module, *modules = NULL;

	if (!file)
		return NULL;
	while (fscanf(file, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64 "%*[^\n]", module.name,
		      &module.size, &module.start) == 3)
		arrput(modules, module);
	fclose(file);
	array_sort(modules, compare_modules);
	return modules;
}

/* From 6.4 on, the size includes data that lies elsewhere, so it can reach past @limit. */
static void emit_module(const struct synthesizer *out, const struct module *module, uint64_t limit)
{
	struct perfdata_mmap2 map = { .start = module->start,
				      .length = MIN(module->size, limit - module->start) };
	char name[sizeof(module->name) + 2], notes[128];

	snprintf(name, sizeof(name), "[%s]", module->name);
	snprintf(notes, sizeof(notes), "/sys/module/%s/notes/.note.gnu.build-id", module->name);
	emit_kernel_mapping(out, &map, name, notes);
}

bool synthesize_kernel(const struct synthesizer *out)
{
	uint64_t end = UINT64_MAX;
	struct perfdata_mmap2 map = { 0 };
	struct module *modules;
	const char *name;
	size_t count;

	/* perf takes the offset for the named symbol's address, to undo randomisation. */
	map.start = map.offset = find_kernel_text(&name);
	if (!map.start)
		return false;
	modules = list_modules();
	count = arrlenu(modules);
	for (size_t i = count; i && modules[i - 1].start > map.start; i--)
		end = modules[i - 1].start;
	map.length = end - map.start;
	emit_kernel_mapping(out, &map, name, "/sys/kernel/notes");
	for (size_t i = 0; i < count; i++)
		emit_module(out, &modules[i], i + 1 < count ? modules[i + 1].start : UINT64_MAX);
	arrfree(modules);
	return true;
}
