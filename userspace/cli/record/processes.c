// SPDX-License-Identifier: GPL-2.0-only
/*
 * The names and mappings with which a file must begin, when the records that told of them have gone
 * to another file or been overwritten. /proc would not do: it has the present, not that moment.
 */
#include <search.h>

#include "processes.h"

/* Both of these begin with their id, by which compare_ids() sorts them. */
struct thread_name {
	uint32_t tid;
	char comm[16]; /* empty if it is not known */
};

struct process {
	uint32_t pid;
	void *threads;
	struct address_space *space;
};

/* A child shares its parent's until either maps something. Most exec before that. */
struct address_space {
	size_t nr_users;
	void *mappings; /* MMAP2 records that do not overlap, by address */
};

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Mappings that overlap are equal, so that a search finds one of those that a new one replaces. */
static int compare_mappings(const void *a, const void *b)
{
	const struct perfdata_mmap2 *first = a, *second = b;

	return (first->start >= second->start + second->length) -
	       (second->start >= first->start + first->length);
}

static int compare_symbols(const void *a, const void *b)
{
	return COMPARE(((const struct ksymbol_record *)a)->start,
		       ((const struct ksymbol_record *)b)->start);
}

static void *find(void *const *tree, const void *key, comparison_fn_t compare)
{
	void **found = tfind(key, tree, compare);

	return found ? *found : NULL;
}

/* Take the item that equals @key out of @tree, and return it; NULL if there is none. */
static void *take(void **tree, const void *key, comparison_fn_t compare)
{
	void *item = find(tree, key, compare);

	if (item)
		tdelete(item, tree, compare);
	return item;
}

static void *copy_record(const struct perf_event_header *record)
{
	return memcpy(allocated(malloc(record->size)), record, record->size);
}

static void leave_space(struct process *process)
{
	if (process->space && !--process->space->nr_users) {
		tdestroy(process->space->mappings, free);
		free(process->space);
	}
	process->space = NULL;
}

static void free_process(void *item)
{
	struct process *process = item;

	if (!process)
		return;
	tdestroy(process->threads, free);
	leave_space(process);
	free(process);
}

static void set_name(struct process *process, uint32_t tid, const char *comm)
{
	struct thread_name *name = xcalloc(1, sizeof(*name));

	name->tid = tid;
	memcpy(name->comm, comm, strnlen(comm, sizeof(name->comm) - 1));
	free(take(&process->threads, name, compare_ids));
	allocated(tsearch(name, &process->threads, compare_ids));
}

/* A process lasts until all of its known threads have ended, and its first is always known. */
static struct process *get_process(struct processes *processes, uint32_t pid)
{
	struct process *process = find(&processes->tree, &pid, compare_ids);

	if (process)
		return process;
	process = xcalloc(1, sizeof(*process));
	process->pid = pid;
	set_name(process, pid, "");
	allocated(tsearch(process, &processes->tree, compare_ids));
	return process;
}

static void handle_comm(struct processes *processes, const struct perfdata_comm *comm)
{
	if (comm->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		free_process(take(&processes->tree, &comm->pid, compare_ids));
	set_name(get_process(processes, comm->pid), comm->tid, (const char *)(comm + 1));
}

static void handle_fork(struct processes *processes, const struct perfdata_task *fork)
{
	const struct thread_name *creator;
	struct process *process, *parent;

	if (fork->pid == fork->tid)
		free_process(take(&processes->tree, &fork->pid, compare_ids));
	process = get_process(processes, fork->pid);
	parent = find(&processes->tree, &fork->ppid, compare_ids);
	creator = parent ? find(&parent->threads, &fork->ptid, compare_ids) : NULL;
	set_name(process, fork->tid, creator ? creator->comm : "");
	if (fork->pid == fork->tid && parent && parent->space) {
		process->space = parent->space;
		process->space->nr_users++;
	}
}

static void handle_exit(struct processes *processes, const struct perfdata_task *exit)
{
	struct process *process = find(&processes->tree, &exit->pid, compare_ids);

	if (!process)
		return;
	free(take(&process->threads, &exit->tid, compare_ids));
	if (!process->threads)
		free_process(take(&processes->tree, &exit->pid, compare_ids));
}

/* Add the part of @map from @start to @end, if that is not empty. */
static void add_part(struct address_space *space, const struct perfdata_mmap2 *map, uint64_t start,
		     uint64_t end)
{
	struct perfdata_mmap2 *part;

	if (start >= end)
		return;
	part = copy_record(&map->header);
	part->offset += start - map->start;
	part->start = start;
	part->length = end - start;
	allocated(tsearch(part, &space->mappings, compare_mappings));
}

static struct perfdata_mmap2 **mappings_of(const struct process *process)
{
	return process->space ? tree_items(process->space->mappings) : NULL;
}

static struct address_space *own_space(struct process *process)
{
	struct perfdata_mmap2 **shared;

	if (process->space && process->space->nr_users == 1)
		return process->space;
	shared = mappings_of(process);
	leave_space(process);
	process->space = xcalloc(1, sizeof(*process->space));
	process->space->nr_users = 1;
	array_for_each(map, shared)
		add_part(process->space, *map, (*map)->start, (*map)->start + (*map)->length);
	arrfree(shared);
	return process->space;
}

/* No record tells of munmap(), so a mapping stays until later ones cover it. */
static void handle_mapping(struct processes *processes, const struct perfdata_mmap2 *map)
{
	struct address_space *space = own_space(get_process(processes, map->pid));
	uint64_t end = map->start + map->length;
	struct perfdata_mmap2 *old;

	while (map->start < end && (old = take(&space->mappings, map, compare_mappings))) {
		add_part(space, old, old->start, map->start);
		add_part(space, old, end, old->start + old->length);
		free(old);
	}
	add_part(space, map, map->start, end);
}

static void handle_symbol(struct processes *processes, const struct ksymbol_record *symbol)
{
	free(take(&processes->symbols, symbol, compare_symbols));
	if (!(symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		allocated(tsearch(copy_record(&symbol->header), &processes->symbols,
				  compare_symbols));
}

void processes_update(struct processes *processes, const struct perf_event_header *record)
{
	switch (record->type) {
	case PERF_RECORD_COMM:
		handle_comm(processes, (const void *)record);
		break;
	case PERF_RECORD_FORK:
		handle_fork(processes, (const void *)record);
		break;
	case PERF_RECORD_EXIT:
		handle_exit(processes, (const void *)record);
		break;
	case PERF_RECORD_MMAP2:
		if (((const struct perfdata_mmap2 *)record)->pid == KERNEL_PID)
			array_append(processes->lasting, record, record->size);
		else
			handle_mapping(processes, (const void *)record);
		break;
	case PERF_RECORD_KSYMBOL:
		handle_symbol(processes, (const void *)record);
		break;
	case PERF_RECORD_CGROUP:
		array_append(processes->lasting, record, record->size);
		break;
	}
}

static void replay_process(const struct synthesizer *out, const struct process *process)
{
	struct thread_name **threads = tree_items(process->threads);
	struct perfdata_mmap2 **mappings = mappings_of(process);

	array_for_each(thread, threads) {
		if ((*thread)->comm[0])
			synthesize_name(out, process->pid, (*thread)->tid, (*thread)->comm);
	}
	array_for_each(kept, mappings) {
		struct perfdata_mmap2 map = **kept;

		/* It may have been the parent's. */
		map.pid = map.tid = process->pid;
		synthesize_mapping(out, &map, (const char *)(*kept + 1));
	}
	arrfree(threads);
	arrfree(mappings);
}

void processes_replay(const struct processes *processes, sideband_fn *handle, void *context)
{
	struct ksymbol_record **symbols = tree_items(processes->symbols);
	struct process **list = tree_items(processes->tree);
	struct synthesizer out = { handle, context, 0 };
	const struct perfdata_cgroup *record;

	for (size_t at = 0; at < arrlenu(processes->lasting); at += record->header.size) {
		record = (const void *)(processes->lasting + at);
		if (record->header.type == PERF_RECORD_CGROUP)
			synthesize_cgroup(&out, (const char *)(record + 1), record->id);
		else
			handle(context, &record->header);
	}
	array_for_each(symbol, symbols)
		synthesize_symbol(&out, *symbol, (const char *)(*symbol + 1));
	array_for_each(process, list)
		replay_process(&out, *process);
	arrfree(symbols);
	arrfree(list);
}

void processes_free(struct processes *processes)
{
	tdestroy(processes->tree, free_process);
	tdestroy(processes->symbols, free);
	arrfree(processes->lasting);
}
