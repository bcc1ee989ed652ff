// SPDX-License-Identifier: GPL-2.0-only
/* Records of where the kernel, its modules and its BPF programs lie when a recording begins. */
#include <linux/bpf.h>
#include <sys/syscall.h>

#include "buildid.h"
#include "kernel.h"
#include "util/proc.h"

#define MAX_BPF_FUNCTIONS 256 /* the verifier's limit */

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
	FILE *file = fopen("/proc/kallsyms", "re");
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

/*
 * perf names a BPF program only if it lies outside the kernel's mapping, so that must end with the
 * kernel's code. Returns 0 if the size is hidden, as it is without CAP_SYS_ADMIN.
 */
static uint64_t kernel_code_size(void)
{
	FILE *file = fopen("/proc/iomem", "re");
	uint64_t first = 0, last = 0;
	char line[256], *end;

	while (file && !last && fgets(line, sizeof(line), file)) {
		if (!strstr(line, " : Kernel code\n"))
			continue;
		first = strtoull(line, &end, 16);
		last = strtoull(end + 1, NULL, 16);
	}
	if (file)
		fclose(file);
	return last ? last - first + 1 : 0;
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
	FILE *file = fopen("/proc/modules", "re");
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

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

/* The kernel fills in as much of each array as @info has room for. */
static bool get_program_info(int fd, struct bpf_prog_info *info)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.info.bpf_fd = fd;
	attr.info.info_len = sizeof(*info);
	attr.info.info = (uintptr_t)info;
	return !bpf(BPF_OBJ_GET_INFO_BY_FD, &attr);
}

/* Each function of a program gets its own tag and, like the main one, the program's name. */
static void emit_program(const struct synthesizer *out, int fd)
{
	uint64_t starts[MAX_BPF_FUNCTIONS] = { 0 }, tags[MAX_BPF_FUNCTIONS] = { 0 };
	uint32_t lengths[MAX_BPF_FUNCTIONS] = { 0 };
	struct bpf_prog_info info = {
		.nr_jited_ksyms = MAX_BPF_FUNCTIONS,
		.jited_ksyms = (uintptr_t)starts,
		.nr_jited_func_lens = MAX_BPF_FUNCTIONS,
		.jited_func_lens = (uintptr_t)lengths,
		.nr_prog_tags = MAX_BPF_FUNCTIONS,
		.prog_tags = (uintptr_t)tags,
	};

	if (!get_program_info(fd, &info))
		return;
	for (size_t i = 0; i < MAX_BPF_FUNCTIONS && starts[i] && lengths[i]; i++) {
		struct ksymbol_record symbol = { .start = starts[i],
						 .length = lengths[i],
						 .type = PERF_RECORD_KSYMBOL_TYPE_BPF };
		char name[64];

		snprintf(name, sizeof(name), "bpf_prog_%016" PRIx64 "%s%.16s", be64toh(tags[i]),
			 *info.name ? "_" : "", info.name);
		synthesize_symbol(out, &symbol, name);
	}
}

/* Listing them takes CAP_SYS_ADMIN, as it does for perf. */
static void emit_programs(const struct synthesizer *out)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	while (!bpf(BPF_PROG_GET_NEXT_ID, &attr)) {
		int fd;

		attr.prog_id = attr.next_id;
		attr.next_id = 0;
		fd = bpf(BPF_PROG_GET_FD_BY_ID, &attr);
		if (fd < 0)
			continue;
		emit_program(out, fd);
		close(fd);
	}
}

bool kernel_synthesize(const struct synthesizer *out)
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
	map.length = kernel_code_size() ?: end - map.start;
	emit_kernel_mapping(out, &map, name, "/sys/kernel/notes");
	for (size_t i = 0; i < count; i++)
		emit_module(out, &modules[i], i + 1 < count ? modules[i + 1].start : UINT64_MAX);
	arrfree(modules);
	emit_programs(out);
	return true;
}
