// SPDX-License-Identifier: GPL-2.0-only
/* Writing the measured threads' mappings, names, forks and exits among their samples. */
#include "tasks.h"
#include "kernel.h"
#include "target/cgroups.h"
#include "util/proc.h"

static void put_record(void *context, const struct perf_event_header *original)
{
	struct tasks *tasks = context;
	char *copy = memcpy(queue_reserve(tasks->queue, original->size), original, original->size);
	struct perfdata_sample_id *end = (void *)(copy + original->size);
	struct perfdata_mmap2 *map = (void *)copy;

	end[-1].id = PERFDATA_MEMBER_ID(0);
	if (original->type == PERF_RECORD_LOST)
		tasks->lost += ((const struct perfdata_lost *)original)->lost;
	if (original->type == PERF_RECORD_MMAP2 &&
	    !(original->misc & (PERF_RECORD_MISC_MMAP_DATA | PERFDATA_MISC_MMAP_BUILD_ID)))
		build_id_find(map, (const char *)(map + 1), tasks->nr_rounds);
	build_id_table_update(&tasks->build_ids, &map->header);
}

static void write_until(struct tasks *tasks, uint64_t time, const struct pmcount_item *next)
{
	const struct pmcount_mappings_item *item;
	pid_t unreadable;

	tasks->quiet_until = 0;
	while (must(pmcount_mappings_next(tasks->mappings, time, next, &item))) {
		if (item->record->type != PERF_RECORD_KSYMBOL || tasks->has_kernel)
			put_record(tasks, item->record);
	}
	unreadable = pmcount_mappings_info(tasks->mappings)->unreadable;
	if (unreadable && !tasks->said_unreadable)
		notice("cannot read the mappings of process %d, so its samples and those of others like it will lack symbols: that takes its own user, or CAP_SYS_PTRACE",
		       unreadable);
	tasks->said_unreadable = unreadable;
}

void tasks_write(struct tasks *tasks, uint64_t time)
{
	if (time >= tasks->quiet_until)
		write_until(tasks, time, NULL);
}

bool tasks_look_up(struct tasks *tasks, const struct pmcount_who *who)
{
	tasks->quiet_until = pmcount_mappings_quiet_until(tasks->mappings, who->tid);
	tasks->known_tid = who->tid;
	build_id_table_note_sample(&tasks->build_ids, who->pid);
	return tasks->quiet_until;
}

void tasks_write_for(struct tasks *tasks, const struct pmcount_item *item)
{
	if (item->record->type != PMCOUNT_RECORD_THREAD_END &&
	    item->record->time < tasks->quiet_until && tasks_know(tasks, item->who))
		return;
	write_until(tasks, item->record->time, item);
	tasks_look_up(tasks, item->who);
}

void tasks_begin(struct tasks *tasks, bool kernel, bool cgroups)
{
	struct synthesizer out = { put_record, tasks, 0 };

	tasks->has_kernel = kernel;
	tasks->nr_rounds++;
	if (kernel && !kernel_synthesize(&out))
		notice("/proc/kallsyms shows no addresses, so kernel samples will lack symbols: that takes CAP_SYSLOG, which root has outside a container, and kernel.kptr_restrict below 2");
	if (cgroups && !cgroups_walk(synthesize_cgroup, &out))
		notice("no cgroup file system is mounted, so cgroups that exist already will lack names: 'mount -t cgroup2 none /sys/fs/cgroup'");
	tasks_write(tasks, 0);
}

void tasks_open(struct tasks *tasks, struct pmcount_session *session, struct write_queue *queue)
{
	uint64_t flags = pmcount_session_config(session)->flags;

	*tasks = (struct tasks){ .mappings = must_have(pmcount_mappings_open(session)),
				 .queue = queue };
	if (pmcount_mappings_info(tasks->mappings)->source == PMCOUNT_MAPPINGS_PROC)
		notice("%s: reading them from /proc, so short-lived processes may lack symbols",
		       pmcount_error());
	if (!proc_is_ours() && !(flags & PMCOUNT_CONFIG_ON_EXEC))
		notice("/proc is missing or another PID namespace's, so processes that are running already will lack names and symbols: 'mount -t proc proc /proc'");
	build_id_table_init(&tasks->build_ids, flags & PMCOUNT_CONFIG_CPUS);
}

void tasks_close(struct tasks *tasks)
{
	pmcount_mappings_close(tasks->mappings);
	build_id_table_finish(&tasks->build_ids);
}
