// SPDX-License-Identifier: GPL-2.0-only
/*
 * The names and mappings with which a file must begin, when the records that told of them have gone
 * to another file or been overwritten. /proc would not do: it has the present, not that moment.
 */
#include <search.h>

#include "rotation.h"

struct thread_name {
	uint32_t tid;
	char comm[16]; /* empty if it is not known */
};

struct process {
	uint32_t pid;
	struct thread_name *threads;
	char *mappings; /* MMAP2 records, the oldest first */
};

static int compare_processes(const void *a, const void *b)
{
	return COMPARE(((const struct process *)a)->pid, ((const struct process *)b)->pid);
}

static void free_process(void *item)
{
	struct process *process = item;

	arrfree(process->threads);
	arrfree(process->mappings);
	free(process);
}

static struct process *find_process(const struct processes *processes, uint32_t pid)
{
	struct process **found = tfind(&(struct process){ .pid = pid }, &processes->tree,
				       compare_processes);

	return found ? *found : NULL;
}

static void remove_process(struct processes *processes, uint32_t pid)
{
	struct process *process = find_process(processes, pid);

	if (!process)
		return;
	tdelete(process, &processes->tree, compare_processes);
	free_process(process);
}

/* A process lasts until all of its known threads have ended, and its first is always known. */
static struct process *get_process(struct processes *processes, uint32_t pid)
{
	struct process *process = find_process(processes, pid);

	if (process)
		return process;
	process = xcalloc(1, sizeof(*process));
	process->pid = pid;
	arrput(process->threads, (struct thread_name){ .tid = pid });
	allocated(tsearch(process, &processes->tree, compare_processes));
	return process;
}

static struct thread_name *find_thread(const struct process *process, uint32_t tid)
{
	for (size_t i = process ? arrlenu(process->threads) : 0; i--;) {
		if (process->threads[i].tid == tid)
			return &process->threads[i];
	}
	return NULL;
}

static void set_name(struct process *process, uint32_t tid, const char *comm)
{
	struct thread_name name = { .tid = tid }, *known = find_thread(process, tid);

	memcpy(name.comm, comm, strnlen(comm, sizeof(name.comm) - 1));
	if (known)
		*known = name;
	else
		arrput(process->threads, name);
}

static void handle_comm(struct processes *processes, const struct perfdata_comm *comm)
{
	if (comm->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		remove_process(processes, comm->pid);
	set_name(get_process(processes, comm->pid), comm->tid, (const char *)(comm + 1));
}

static void handle_fork(struct processes *processes, const struct perfdata_task *fork)
{
	const struct process *parent;
	const struct thread_name *creator;
	struct process *process;

	if (fork->pid == fork->tid)
		remove_process(processes, fork->pid);
	process = get_process(processes, fork->pid);
	parent = find_process(processes, fork->ppid);
	creator = find_thread(parent, fork->ptid);
	set_name(process, fork->tid, creator ? creator->comm : "");
	if (fork->pid == fork->tid && parent && parent->mappings)
		array_append(process->mappings, parent->mappings, arrlenu(parent->mappings));
}

static void handle_exit(struct processes *processes, const struct perfdata_task *exit)
{
	struct process *process = find_process(processes, exit->pid);
	struct thread_name *thread = find_thread(process, exit->tid);

	if (!thread)
		return;
	*thread = arrpop(process->threads);
	if (!arrlenu(process->threads))
		remove_process(processes, exit->pid);
}

/* No record tells of munmap(), so a mapping stays until a later one covers it. */
static void handle_mapping(struct processes *processes, const struct perfdata_mmap2 *map)
{
	struct process *process = get_process(processes, map->pid);

	for (size_t at = 0; at < arrlenu(process->mappings);) {
		const struct perfdata_mmap2 *old = (const void *)(process->mappings + at);
		size_t size = old->header.size;

		if (old->start >= map->start &&
		    old->start + old->length <= map->start + map->length)
			arrdeln(process->mappings, at, size);
		else
			at += size;
	}
	array_append(process->mappings, map, map->header.size);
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
		handle_mapping(processes, (const void *)record);
		break;
	case PERF_RECORD_CGROUP:
		array_append(processes->cgroups, record, record->size);
		break;
	}
}

static void replay_process(const void *node, VISIT visit, void *context)
{
	const struct process *process = *(struct process *const *)node;
	const struct synthesizer *out = context;

	if (visit != postorder && visit != leaf)
		return;
	array_for_each(thread, process->threads) {
		if (thread->comm[0])
			synthesize_name(out, process->pid, thread->tid, thread->comm);
	}
	for (size_t at = 0; at < arrlenu(process->mappings);) {
		const struct perfdata_mmap2 *kept = (const void *)(process->mappings + at);
		struct perfdata_mmap2 map = *kept;

		/* It may have been the parent's. */
		map.pid = process->pid;
		map.tid = process->pid == KERNEL_PID ? 0 : process->pid;
		synthesize_mapping(out, &map, (const char *)(kept + 1));
		at += kept->header.size;
	}
}

void processes_replay(const struct processes *processes, sideband_fn *handle, void *context)
{
	struct synthesizer out = { handle, context, 0 };
	const struct perfdata_cgroup *cgroup;

	twalk_r(processes->tree, replay_process, &out);
	for (size_t at = 0; at < arrlenu(processes->cgroups); at += cgroup->header.size) {
		cgroup = (const void *)(processes->cgroups + at);
		synthesize_cgroup(&out, (const char *)(cgroup + 1), cgroup->id);
	}
}

void processes_free(struct processes *processes)
{
	tdestroy(processes->tree, free_process);
	arrfree(processes->cgroups);
}
