// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the side-band records of the measured threads, and merging them in by time. */
#include "target/cgroups.h"
#include "sideband.h"
#include "util/proc.h"

/* Stores only a change, so that the pages for other processes' ids stay untouched. */
static void learn(struct tasks *tasks, enum task_fact fact, uint32_t id, bool value)
{
	if (tasks_know(tasks, fact, id) != value)
		tasks->facts[fact][id % PID_LIMIT / 8] ^= 1U << id % 8;
}

static void forget(struct tasks *tasks, enum task_fact fact)
{
	free(tasks->facts[fact]);
	tasks->facts[fact] = xcalloc(PID_LIMIT / 8, 1);
}

/* Have each thread looked up again at its next sample. */
static void forget_names_and_mappings(struct tasks *tasks)
{
	forget(tasks, THREAD_NAMED);
	forget(tasks, PROCESS_MAPPED);
}

/* The kernel gives 0 for a task outside our PID namespace, and -1 for one that has no id left. */
static bool is_visible(uint32_t id)
{
	return id && id < PID_LIMIT;
}

static bool is_measured(const struct tasks *tasks, enum task_fact fact, uint32_t id)
{
	return is_visible(id) &&
	       (tasks->config_flags & PMCOUNT_CONFIG_CPUS || tasks_know(tasks, fact, id));
}

static struct perfdata_sample_id *sample_id(struct perf_event_header *record)
{
	return (struct perfdata_sample_id *)((char *)record + record->size) - 1;
}

/*
 * Each of these learns from a record, and says whether the recording is to have it.
 */

static bool admit_fork(struct tasks *tasks, const struct perfdata_task *fork)
{
	bool measured = tasks->config_flags & PMCOUNT_CONFIG_INHERIT &&
			is_measured(tasks, THREAD_MEASURED, fork->ptid);
	bool has_parent = is_visible(fork->ptid);

	if (!is_visible(fork->tid))
		return false;
	measured |= tasks->config_flags & PMCOUNT_CONFIG_CPUS;
	learn(tasks, THREAD_MEASURED, fork->tid, measured);
	learn(tasks, THREAD_NAMED, fork->tid,
	      measured && has_parent && tasks_know(tasks, THREAD_NAMED, fork->ptid));
	if (fork->pid == fork->tid) {
		learn(tasks, PROCESS_MEASURED, fork->pid, measured);
		learn(tasks, PROCESS_MAPPED, fork->pid,
		      measured && has_parent && tasks_know(tasks, PROCESS_MAPPED, fork->ppid));
	}
	return measured;
}

static bool admit_comm(struct tasks *tasks, const struct perfdata_comm *comm)
{
	if (!(comm->header.misc & PERF_RECORD_MISC_COMM_EXEC))
		return is_measured(tasks, THREAD_MEASURED, comm->tid);
	/* Whichever thread made the exec now has the process's id. */
	if (!is_measured(tasks, PROCESS_MEASURED, comm->pid))
		return false;
	learn(tasks, THREAD_MEASURED, comm->tid, true);
	learn(tasks, THREAD_NAMED, comm->tid, true);
	learn(tasks, PROCESS_MAPPED, comm->pid, true);
	return true;
}

static bool admit_mapping(struct tasks *tasks, struct perfdata_mmap2 *map)
{
	const char *name = (const char *)(map + 1);

	if (map->pid != KERNEL_PID && !is_measured(tasks, PROCESS_MEASURED, map->pid))
		return false;
	if (map->header.misc & PERF_RECORD_MISC_MMAP_DATA)
		return tasks->sideband.attr.mmap_data && name[0] == '/' && name[1] != '/';
	if (!(map->header.misc & PERFDATA_MISC_MMAP_BUILD_ID))
		build_id_find(map, name, tasks->nr_rounds);
	if (build_id_table_add(&tasks->build_ids, map) && !tasks->has_hinted)
		tasks->has_hinted = build_id_hint(map);
	return true;
}

static bool admit_cgroup(struct perf_event_header *record)
{
	sample_id(record)->pid = sample_id(record)->tid = 0; /* its maker need not be ours */
	return true;
}

static bool admit_loss(struct tasks *tasks, struct perfdata_lost *lost)
{
	struct perfdata_sample_id *id = sample_id(&lost->header);

	id->pid = id->tid = 0; /* whoever ran just then need not be ours */
	lost->id = 0;
	tasks->lost += lost->lost;
	forget_names_and_mappings(tasks);
	return true;
}

static bool admit(struct tasks *tasks, struct perf_event_header *record)
{
	switch (record->type) {
	case PERF_RECORD_FORK:
		return admit_fork(tasks, (void *)record);
	case PERF_RECORD_EXIT:
		/* The module gives only some, so tasks_end_thread() writes them all. */
		return tasks->sideband.mode != SIDEBAND_MODULE &&
		       is_measured(tasks, THREAD_MEASURED, ((struct perfdata_task *)record)->tid);
	case PERF_RECORD_COMM:
		return admit_comm(tasks, (void *)record);
	case PERF_RECORD_MMAP2:
		return admit_mapping(tasks, (void *)record);
	case PERF_RECORD_CGROUP:
		return admit_cgroup(record);
	case PERF_RECORD_LOST:
		return admit_loss(tasks, (void *)record);
	}
	return false;
}

static void put_record(void *tasks, const struct perf_event_header *record)
{
	memcpy(queue_reserve(((struct tasks *)tasks)->queue, record->size), record, record->size);
}

static struct batch *batch_of(const struct perf_event_header *record)
{
	struct batch *batch = batch_new(record->size);

	memcpy(batch->records, record, record->size);
	return batch;
}

static uint64_t next_time(const struct batch *batch)
{
	return sample_id((void *)batch->next)->time;
}

static void write_next(struct tasks *tasks, struct batch *batch)
{
	struct perf_event_header *record = (void *)batch->next;

	batch->next += record->size;
	sample_id(record)->id = PERFDATA_MEMBER_ID(0);
	if (admit(tasks, record))
		put_record(tasks, record);
}

static void write_now(void *tasks, const struct perf_event_header *record)
{
	struct batch *batch = batch_of(record);

	write_next(tasks, batch);
	free(batch);
}

static void write_later(void *tasks, const struct perf_event_header *record)
{
	struct batch *batch = batch_of(record);

	order_add(&((struct tasks *)tasks)->pending, next_time(batch), batch);
}

/* The kernel's timestamps lack the time namespace's offset, which the module's have. */
static void add_ring_batch(void *context, struct batch *batch)
{
	struct tasks *tasks = context;
	struct perf_event_header *record;

	for (char *at = batch->records; at < batch->end; at += record->size) {
		record = (void *)at;
		sample_id(record)->time += tasks->clock_offset;
		if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
			((struct perfdata_task *)record)->time += tasks->clock_offset;
		/* The flag may be left over from another listener; see build_ids_stay_private(). */
		if (record->type == PERF_RECORD_MMAP2 &&
		    !attr_flags(&tasks->sideband.attr)->build_id)
			record->misc &= ~PERFDATA_MISC_MMAP_BUILD_ID;
	}
	order_add(&tasks->pending, next_time(batch), batch);
}

void tasks_collect(struct tasks *tasks)
{
	tasks->nr_rounds++;
	sideband_drain(&tasks->sideband, add_ring_batch, tasks);
}

void tasks_write(struct tasks *tasks, uint64_t time)
{
	struct batch *batch;

	while ((batch = order_first(&tasks->pending)) && next_time(batch) <= time) {
		write_next(tasks, batch);
		if (batch->next < batch->end)
			order_postpone_first(&tasks->pending, next_time(batch));
		else
			free(order_pop(&tasks->pending));
	}
}

static void synthesize(struct tasks *tasks, const struct synthesizer *out, pid_t pid, pid_t tid)
{
	bool mapped = tasks_know(tasks, PROCESS_MAPPED, pid);

	learn(tasks, THREAD_MEASURED, tid, true);
	learn(tasks, THREAD_NAMED, tid, true);
	learn(tasks, PROCESS_MEASURED, pid, true);
	learn(tasks, PROCESS_MAPPED, pid, true);
	if (!tasks->has_proc || !is_visible(tid))
		return;
	synthesize_comm(out, pid, tid);
	if (!mapped)
		synthesize_mappings(out, pid, tid);
}

void tasks_synthesize(struct tasks *tasks, const struct pmcount_who *who, uint64_t time)
{
	synthesize(tasks, &(struct synthesizer){ write_now, tasks, time }, who->pid, who->tid);
}

void tasks_end_thread(struct tasks *tasks, const struct pmcount_item *end)
{
	struct synthesizer out = { put_record, tasks, end->record->time };
	uint32_t tid = end->flags & PMCOUNT_RECORD_F_BECAME_LEADER ? end->who->pid : end->who->tid;

	if (tasks->sideband.mode == SIDEBAND_MODULE && is_visible(tid))
		synthesize_exit(&out, end->who->pid, tid);
}

/* A command's present mappings are left out, since its exec will replace them. */
static void add_command(struct tasks *tasks, pid_t pid)
{
	learn(tasks, THREAD_MEASURED, pid, true);
	learn(tasks, PROCESS_MEASURED, pid, true);
	if (tasks->sideband.mode == SIDEBAND_NONE)
		return;
	learn(tasks, PROCESS_MAPPED, pid, true);
	synthesize(tasks, &(struct synthesizer){ write_later, tasks, 0 }, pid, pid);
}

void tasks_add_thread(struct tasks *tasks, pid_t tid)
{
	struct thread_status status;

	if (tasks->config_flags & PMCOUNT_CONFIG_ON_EXEC)
		add_command(tasks, tid);
	else if (tasks->has_proc && thread_status(tid, &status))
		synthesize(tasks, &(struct synthesizer){ write_later, tasks, 0 }, status.pid, tid);
}

void tasks_add_everything(struct tasks *tasks)
{
	int *pids = tasks->has_proc ? list_processes() : NULL;

	array_for_each(pid, pids) {
		int *tids = list_threads(*pid);

		array_for_each(tid, tids)
			synthesize(tasks, &(struct synthesizer){ write_later, tasks, 0 }, *pid,
				   *tid);
		arrfree(tids);
	}
	arrfree(pids);
}

void tasks_add_cgroups(struct tasks *tasks)
{
	if (!cgroups_walk(synthesize_cgroup, &(struct synthesizer){ write_later, tasks, 0 }))
		notice("no cgroup file system is mounted, so cgroups that exist already will lack names: 'mount -t cgroup2 none /sys/fs/cgroup'");
}

void tasks_add_kernel(struct tasks *tasks)
{
	if (!synthesize_kernel(&(struct synthesizer){ write_later, tasks, 0 }))
		notice("/proc/kallsyms shows no addresses, so kernel samples will lack symbols: that takes CAP_SYSLOG, which root has outside a container, and kernel.kptr_restrict below 2");
}

void tasks_refresh(struct tasks *tasks)
{
	if (sideband_revive(&tasks->sideband) || tasks->sideband.mode == SIDEBAND_NONE)
		forget_names_and_mappings(tasks);
}

void tasks_open(struct tasks *tasks, struct pmcount_session *session, struct write_queue *queue)
{
	const struct pmcount_config *config = pmcount_session_config(session);

	*tasks = (struct tasks){
		.queue = queue,
		.config_flags = config->flags,
		.clock_offset = config->clock != PMCOUNT_CLOCK_CHEAP ? config->clock_offset : 0,
		.has_proc = proc_is_ours(),
	};
	for (int fact = 0; fact < NR_TASK_FACTS; fact++)
		forget(tasks, fact);
	sideband_open(&tasks->sideband, session);
	if (!tasks->has_proc && !(config->flags & PMCOUNT_CONFIG_ON_EXEC))
		notice("/proc is missing or another PID namespace's, so processes that are running already will lack names and symbols: 'mount -t proc proc /proc'");
}

struct buffer tasks_close(struct tasks *tasks)
{
	sideband_close(&tasks->sideband);
	order_free(&tasks->pending);
	for (int fact = 0; fact < NR_TASK_FACTS; fact++)
		free(tasks->facts[fact]);
	return build_id_table_finish(&tasks->build_ids);
}
