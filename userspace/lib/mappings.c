// SPDX-License-Identifier: LGPL-2.1-or-later
/* The iterator over mappings and names: choosing the measured threads' records from all sources. */
#include "proc.h"
#include "session.h"
#include "synthesize.h"

/* How often to look for CPUs that have come online. A timer of half a second always reaches it. */
#define REFRESH_NS 450000000

/* What is known of an id. The FORK that reuses the id overwrites it, so nothing expires. */
enum fact {
	THREAD_MEASURED,
	THREAD_NAMED, /* its name has been given out, or can be inferred from a FORK */
	PROCESS_MEASURED,
	PROCESS_MAPPED, /* likewise its mappings */
	NR_FACTS,
};

/**
 * struct pmcount_mappings - see pmcount_mappings_next()
 * @item: the latest
 * @info: see pmcount_mappings_info()
 * @config: the session's
 * @sideband: the kernel's records
 * @synthesized: the others, which are given out first
 * @facts: a set of ids for each enum fact
 * @has_proc: /proc can be used
 * @item_is_done: the reader's present item has had its records synthesized
 * @scanned: every record of the kernel's up to this time has been seen
 * @refreshed: when CPUs were last looked for
 * @lost: what the LOST records have told of
 */
struct pmcount_mappings {
	struct pmcount_mappings_item item;
	struct pmcount_mappings_status info;
	const struct pmcount_config *config;
	struct pmc_sideband sideband;
	struct pmc_synthesized synthesized;
	uint8_t facts[NR_FACTS][PMC_PID_SET_SIZE];
	bool has_proc;
	bool item_is_done;
	uint64_t scanned;
	uint64_t refreshed;
	uint64_t lost;
};

static bool knows(const struct pmcount_mappings *mappings, enum fact fact, uint32_t id)
{
	return pmc_pid_set_has(mappings->facts[fact], id);
}

static void learn(struct pmcount_mappings *mappings, enum fact fact, uint32_t id, bool value)
{
	pmc_pid_set_put(mappings->facts[fact], id, value);
}

/* Have each thread looked up again at its next sample. */
static void forget_names_and_mappings(struct pmcount_mappings *mappings)
{
	memset(mappings->facts[THREAD_NAMED], 0, PMC_PID_SET_SIZE);
	memset(mappings->facts[PROCESS_MAPPED], 0, PMC_PID_SET_SIZE);
}

/* The kernel gives 0 for a task outside our PID namespace, and -1 for one that has no id left. */
static bool is_visible(uint32_t id)
{
	return id && id < PMC_PID_LIMIT;
}

static bool is_measured(const struct pmcount_mappings *mappings, enum fact fact, uint32_t id)
{
	return is_visible(id) &&
	       (mappings->config->flags & PMCOUNT_CONFIG_CPUS || knows(mappings, fact, id));
}

/*
 * The kernel's records. Each admit function learns from one, and says whether to give it out.
 */

static bool admit_fork(struct pmcount_mappings *mappings, const struct pmc_task_record *fork)
{
	bool measured = mappings->config->flags & PMCOUNT_CONFIG_INHERIT &&
			is_measured(mappings, THREAD_MEASURED, fork->ptid);
	bool has_parent = is_visible(fork->ptid);

	if (!is_visible(fork->tid))
		return false;
	measured |= mappings->config->flags & PMCOUNT_CONFIG_CPUS;
	learn(mappings, THREAD_MEASURED, fork->tid, measured);
	learn(mappings, THREAD_NAMED, fork->tid,
	      measured && has_parent && knows(mappings, THREAD_NAMED, fork->ptid));
	if (fork->pid == fork->tid) {
		learn(mappings, PROCESS_MEASURED, fork->pid, measured);
		learn(mappings, PROCESS_MAPPED, fork->pid,
		      measured && has_parent && knows(mappings, PROCESS_MAPPED, fork->ppid));
	}
	return measured;
}

static bool admit_comm(struct pmcount_mappings *mappings, const struct pmc_comm_record *comm)
{
	if (!(comm->header.misc & PERF_RECORD_MISC_COMM_EXEC))
		return is_measured(mappings, THREAD_MEASURED, comm->tid);
	/* Whichever thread made the exec now has the process's id. */
	if (!is_measured(mappings, PROCESS_MEASURED, comm->pid))
		return false;
	learn(mappings, THREAD_MEASURED, comm->tid, true);
	learn(mappings, THREAD_NAMED, comm->tid, true);
	learn(mappings, PROCESS_MAPPED, comm->pid, true);
	return true;
}

static bool admit_mapping(struct pmcount_mappings *mappings, const struct pmc_mmap2_record *map)
{
	return is_measured(mappings, PROCESS_MEASURED, map->pid) &&
	       pmc_mapping_is_wanted(map, (const char *)(map + 1),
				     mappings->sideband.attr.mmap_data);
}

/* Hide the thread that was running, which may be unmeasured. */
static bool admit_anonymously(struct perf_event_header *record)
{
	pmc_sample_id(record)->pid = pmc_sample_id(record)->tid = 0;
	return true;
}

static bool admit_loss(struct pmcount_mappings *mappings, struct pmc_lost_record *lost)
{
	lost->id = 0;
	mappings->lost += lost->lost;
	forget_names_and_mappings(mappings);
	return admit_anonymously(&lost->header);
}

static bool admit(struct pmcount_mappings *mappings, struct perf_event_header *record)
{
	switch (record->type) {
	case PERF_RECORD_FORK:
		return admit_fork(mappings, (void *)record);
	case PERF_RECORD_EXIT:
		/* The module gives only some, so synthesize_for_item() makes them all. */
		return mappings->info.source != PMCOUNT_MAPPINGS_MODULE &&
		       is_measured(mappings, THREAD_MEASURED,
				   ((struct pmc_task_record *)record)->tid);
	case PERF_RECORD_COMM:
		return admit_comm(mappings, (void *)record);
	case PERF_RECORD_MMAP2:
		return admit_mapping(mappings, (void *)record);
	case PERF_RECORD_CGROUP:
	case PERF_RECORD_KSYMBOL:
		return admit_anonymously(record);
	case PERF_RECORD_LOST:
		return admit_loss(mappings, (void *)record);
	}
	return false;
}

/*
 * Records from /proc
 */

/* A main thread that has ended shows no mappings, so @tid is asked if it does not. */
static void synthesize_mappings(struct pmcount_mappings *mappings, pid_t pid, pid_t tid)
{
	bool data = mappings->sideband.attr.mmap_data;
	int result = pmc_synthesize_mappings(&mappings->synthesized, pid, pid, data);

	if (result <= 0 && tid != pid)
		result = pmc_synthesize_mappings(&mappings->synthesized, pid, tid, data);
	if (result == -EACCES && !mappings->info.unreadable && pmc_proc_process_of(tid))
		mappings->info.unreadable = pid;
	learn(mappings, PROCESS_MAPPED, pid, result > 0);
}

static void synthesize(struct pmcount_mappings *mappings, pid_t pid, pid_t tid, uint64_t time)
{
	learn(mappings, THREAD_MEASURED, tid, true);
	learn(mappings, THREAD_NAMED, tid, true);
	learn(mappings, PROCESS_MEASURED, pid, true);
	if (!mappings->has_proc || !is_visible(tid))
		return;
	mappings->synthesized.time = time;
	pmc_synthesize_comm(&mappings->synthesized, pid, tid);
	if (!knows(mappings, PROCESS_MAPPED, pid))
		synthesize_mappings(mappings, pid, tid);
}

/* Every item that has a thread is a sample, but for an end or a snapshot. */
static void synthesize_for_item(struct pmcount_mappings *mappings, const struct pmcount_item *item)
{
	const struct pmcount_who *who = item->who;
	uint32_t tid;

	if (!who || item->record->type == PMCOUNT_RECORD_SNAPSHOT)
		return;
	if (item->record->type != PMCOUNT_RECORD_THREAD_END) {
		if (!knows(mappings, THREAD_NAMED, who->tid))
			synthesize(mappings, (pid_t)who->pid, (pid_t)who->tid, item->record->time);
		return;
	}
	tid = item->flags & PMCOUNT_RECORD_F_BECAME_LEADER ? who->pid : who->tid;
	mappings->synthesized.time = item->record->time;
	if (mappings->info.source == PMCOUNT_MAPPINGS_MODULE && is_visible(tid))
		pmc_synthesize_exit(&mappings->synthesized, (pid_t)who->pid, (pid_t)tid);
}

/* A command's present mappings are left out, since its exec will replace them. */
static void add_command(struct pmcount_mappings *mappings, pid_t pid)
{
	learn(mappings, THREAD_MEASURED, pid, true);
	learn(mappings, PROCESS_MEASURED, pid, true);
	if (mappings->info.source == PMCOUNT_MAPPINGS_PROC)
		return;
	learn(mappings, PROCESS_MAPPED, pid, true);
	synthesize(mappings, pid, pid, 0);
}

int pmcount_mappings_add_thread(struct pmcount_mappings *mappings, pid_t tid)
{
	pid_t pid;

	tid = tid ?: (pid_t)gettid();
	if (mappings->config->flags & PMCOUNT_CONFIG_ON_EXEC) {
		add_command(mappings, tid);
	} else {
		pid = mappings->has_proc ? pmc_proc_process_of(tid) : 0;
		if (pid)
			synthesize(mappings, pid, tid, 0);
	}
	return mappings->synthesized.failed ? pmc_no_memory() : 0;
}

int pmcount_mappings_add_process(struct pmcount_mappings *mappings, pid_t pid)
{
	int count, result;
	pid_t *ids;
	bool whole;

	if (!mappings->has_proc)
		return 0;
	pid = pid ?: getpid();
	/* The threads share their mappings, so even a part of the list gives them all. */
	count = pmc_proc_list(pid, &ids, &whole);
	result = MIN(count, 0);
	for (int i = 0; i < count && !result; i++) {
		if (pid < 0)
			result = pmcount_mappings_add_process(mappings, ids[i]);
		else
			synthesize(mappings, pid, ids[i], 0);
	}
	free(ids);
	return mappings->synthesized.failed ? pmc_no_memory() : result;
}

/*
 * The iterator
 */

/* The reader's items of one round are all older than its first call, so this runs once a round. */
static int scan(struct pmcount_mappings *mappings)
{
	int result = pmc_session_now(mappings->sideband.session, &mappings->scanned);

	if (!result && mappings->scanned >= mappings->refreshed + REFRESH_NS) {
		mappings->refreshed = mappings->scanned;
		if (pmc_sideband_revive(&mappings->sideband) ||
		    mappings->info.source == PMCOUNT_MAPPINGS_PROC)
			forget_names_and_mappings(mappings);
	}
	pmc_sideband_scan(&mappings->sideband);
	return result;
}

static struct perf_event_header *next_of_kernel(struct pmcount_mappings *mappings, uint64_t time)
{
	while (mappings->sideband.queue_size &&
	       pmc_sideband_next_time(&mappings->sideband) <= time) {
		struct perf_event_header *record = pmc_sideband_take(&mappings->sideband);

		if (admit(mappings, record))
			return record;
	}
	return NULL;
}

static void decode(struct pmcount_mappings_item *item, struct perf_event_header *record)
{
	const struct pmc_ksymbol_record *symbol = (const void *)record;
	const struct pmc_mmap2_record *map = (const void *)record;
	const struct pmc_comm_record *comm = (const void *)record;
	const struct pmc_task_record *task = (const void *)record;

	*item = (struct pmcount_mappings_item){ .record = record,
						.time = pmc_sample_id(record)->time };
	switch (record->type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		item->pid = task->pid;
		item->tid = task->tid;
		item->parent_pid = task->ppid;
		item->parent_tid = task->ptid;
		break;
	case PERF_RECORD_COMM:
		item->pid = comm->pid;
		item->tid = comm->tid;
		item->name = (const char *)(comm + 1);
		break;
	case PERF_RECORD_MMAP2:
		item->pid = map->pid;
		item->tid = map->tid;
		item->start = map->start;
		item->length = map->length;
		item->offset = map->offset;
		item->name = (const char *)(map + 1);
		break;
	case PERF_RECORD_KSYMBOL:
		item->start = symbol->start;
		item->length = symbol->length;
		item->name = (const char *)(symbol + 1);
		break;
	}
}

int pmcount_mappings_next(struct pmcount_mappings *mappings, uint64_t time,
			  const struct pmcount_item *next,
			  const struct pmcount_mappings_item **item)
{
	struct perf_event_header *record = pmc_synthesized_take(&mappings->synthesized);

	if (!record && time > mappings->scanned) {
		int result = scan(mappings);

		if (result)
			return result;
	}
	record = record ?: next_of_kernel(mappings, time);
	if (!record && next && !mappings->item_is_done) {
		mappings->item_is_done = true;
		synthesize_for_item(mappings, next);
		record = pmc_synthesized_take(&mappings->synthesized);
	}
	if (!record) {
		mappings->item_is_done = false;
		return mappings->synthesized.failed ? pmc_no_memory() : 0;
	}
	decode(&mappings->item, record);
	*item = &mappings->item;
	return 1;
}

uint64_t pmcount_mappings_quiet_until(const struct pmcount_mappings *mappings, uint32_t tid)
{
	if (mappings->synthesized.records.size || !knows(mappings, THREAD_NAMED, tid))
		return 0;
	return MIN(mappings->scanned, pmc_sideband_next_time(&mappings->sideband));
}

int pmcount_mappings_fd(const struct pmcount_mappings *mappings)
{
	return mappings->sideband.epoll_fd;
}

const struct pmcount_mappings_status *pmcount_mappings_info(const struct pmcount_mappings *mappings)
{
	return &mappings->info;
}

uint64_t pmcount_mappings_lost(const struct pmcount_mappings *mappings)
{
	uint64_t counted = pmc_sideband_lost(&mappings->sideband);

	return MAX(mappings->lost, counted);
}

struct pmcount_mappings *pmcount_mappings_open(struct pmcount_session *session)
{
	struct pmcount_mappings *mappings = pmc_calloc(1, sizeof(*mappings));
	int result;

	if (!mappings)
		return NULL;
	mappings->config = pmcount_session_config(session);
	mappings->has_proc = pmc_proc_is_ours();
	result = pmc_sideband_open(&mappings->sideband, session);
	mappings->info.source = mappings->sideband.source;
	if (!result && !pmc_session_now(session, &mappings->refreshed))
		return mappings;
	pmcount_mappings_close(mappings);
	return NULL;
}

void pmcount_mappings_close(struct pmcount_mappings *mappings)
{
	int saved = errno;

	if (!mappings)
		return;
	pmc_sideband_close(&mappings->sideband);
	free(mappings->synthesized.records.data);
	free(mappings);
	errno = saved;
}
