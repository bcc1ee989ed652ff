// SPDX-License-Identifier: GPL-2.0-only
/* One run's counters: attaching them, and reading them by interval, CPU or thread. */
#include "counters.h"
#include "perf_counters.h"
#include "util/proc.h"

/* The key of a thread's row until its first record, which has the module's id for it. */
#define TID_KEY(tid) (1ULL << 63 | (tid))
#define NO_RECORD_YET UINT64_MAX

struct counters {
	const struct plan *plan;
	struct target *target;
	enum breakdown breakdown;
	struct pmcount_session *session; /* NULL if the plan has no member */
	struct pmcount_reader *reader;	 /* for BY_THREAD */
	struct perf_counters *sets;	 /* one for each thread or CPU that was attached to */
	bool running;
	bool target_has_run;
	bool has_run; /* since the previous read */

	/* Since the start, unscaled: a row for each thread or CPU, or one for all tasks. */
	struct count_table now;
	struct count_table before; /* the same rows, at the previous read */
	size_t *unfinished; /* the indexes of the rows, but for threads whose end has been printed */
	uint32_t totals_flags; /* the PMCOUNT_TOTALS_F_* that were seen */
	int nr_evicted;	       /* the most members that were without a counter at once */
	unsigned int flags;    /* of all counts read so far */
	uint64_t lost_records;
	uint64_t snapshot_time; /* just before the latest was asked for */
	bool missed_threads;	/* the perf counters may have; see attach_late() */
	bool unknown_threads;	/* and some event has such a counter */
	bool unknown_share;	/* of some event; see share_is_unknown() */
};

/* The module reports only threads that have run, and one that sleeps throughout has a row too. */
static void add_sleeping_thread(struct counters *counters, pid_t tid)
{
	struct count_row *row = count_table_row(&counters->now, TID_KEY(tid), tid);
	size_t length = read_file(row->comm, sizeof(row->comm), "/proc/%d/comm", tid);

	if (length && row->comm[length - 1] == '\n')
		row->comm[length - 1] = '\0';
	row->time = NO_RECORD_YET;
	for (size_t i = 0; i < counters->plan->count; i++)
		row->counts[i].flags = COUNT_PRESENT;
}

static struct count_row *thread_row(struct counters *counters, const struct pmcount_who *who)
{
	struct count_table *now = &counters->now;
	ssize_t index = idmap_index(&now->keys, TID_KEY(who->tid));

	if (index >= 0 && now->rows[index].time == NO_RECORD_YET)
		idmap_set(&now->keys, who->id, index);
	return count_table_row(now, who->id, (int)who->tid);
}

/* Without cgroups, there is one set of rows all the same. */
static size_t nr_row_sets(const struct counters *counters)
{
	return MAX(arrlenu(counters->target->cgroups.list), 1);
}

/* Do this while @cpu is online, since sysfs has its topology only then. */
static void place_cpu(struct counters *counters, int cpu)
{
	int socket = cpu_topology(cpu, "physical_package_id"), id = cpu;
	char place[sizeof(counters->now.rows->place)] = "";

	if (counters->breakdown == BY_SOCKET)
		snprintf(place, sizeof(place), "S%d", socket);
	else
		snprintf(place, sizeof(place), "S%d-D%d-C%d", socket, cpu_topology(cpu, "die_id"),
			 cpu_topology(cpu, "core_id"));
	array_for_each(set, counters->sets) {
		const struct count_row *row = count_table_row_in(&counters->now, 0, set->cpu);

		if (!strcmp(row->place, place))
			id = row->id;
	}
	for (size_t i = 0; i < nr_row_sets(counters); i++) {
		struct count_row *row = count_table_row_in(&counters->now, i, cpu);

		memcpy(row->place, place, sizeof(place));
		row->id = id;
	}
}

/*
 * A thread that began during the attach. If it has inherited the session, it has also inherited the
 * perf counters, if those were opened first. Otherwise there is no telling, and opening them again
 * could count it twice.
 */
static int attach_late(struct counters *counters, pid_t tid)
{
	int result = counters->session ? pmcount_session_attach_thread(counters->session, tid) :
					 -EEXIST;

	counters->missed_threads |= !counters->session || !result || counters->plan->braces_first;
	return result;
}

static int attach_session(struct counters *counters, pid_t tid, int cpu)
{
	if (!counters->session)
		return 0;
	return cpu < 0 ? pmcount_session_attach_thread(counters->session, tid) :
			 pmcount_session_attach_cpu(counters->session, cpu);
}

static int attach(void *context, pid_t tid, int cpu)
{
	struct counters *counters = context;
	struct perf_counters set = { 0 };
	int result;

	if (counters->target->rescanning)
		return attach_late(counters, tid);
	if (counters->plan->braces_first)
		result = attach_session(counters, tid, cpu) ?:
				 perf_counters_open(&set, counters->plan, counters->target, tid,
						    cpu);
	else
		result = perf_counters_open(&set, counters->plan, counters->target, tid, cpu) ?:
				 attach_session(counters, tid, cpu);
	if (result < 0) {
		perf_counters_close(&set);
		return result;
	}
	if (counters->running)
		perf_counters_enable(&set, true);
	if (counters->breakdown == BY_THREAD && target_kind(counters->target) == TARGET_THREADS)
		add_sleeping_thread(counters, tid);
	if (counters->breakdown == BY_CORE || counters->breakdown == BY_SOCKET)
		place_cpu(counters, cpu);
	arrput(counters->sets, set);
	return 0;
}

static void open_session(struct counters *counters)
{
	const struct plan *plan = counters->plan;

	counters->session = device_open();
	for (size_t i = 0; i < plan->count; i++) {
		if (plan->events[i].source == SOURCE_MEMBER)
			must(pmcount_session_add(counters->session, plan->events[i].event));
	}
	target_configure(counters->target, counters->session);
	must(pmcount_session_set(counters->session, PMCOUNT_OPT_PER_THREAD,
				 counters->breakdown == BY_THREAD));
}

static bool is_on_some_cpu(const struct counters *counters, const struct pmcount_event *event)
{
	array_for_each(set, counters->sets) {
		for (size_t j = 0; j < pmcount_event_nr_attrs(event); j++) {
			if (pmcount_event_on_cpu(event, j, set->cpu))
				return true;
		}
	}
	return false;
}

static void check_uncore_cpus(const struct counters *counters)
{
	for (size_t i = 0; i < counters->plan->count; i++) {
		const struct pmcount_event *event = counters->plan->events[i].event;

		if (pmcount_event_kind(event) == PMCOUNT_EVENT_UNCORE &&
		    !is_on_some_cpu(counters, event))
			die("'%s' can be counted only on the CPUs in its PMU's cpumask in sysfs: add one of those to -C, or use -a",
			    pmcount_event_name(event));
	}
}

struct counters *counters_start(const struct plan *plan, struct target *target,
				enum breakdown breakdown)
{
	struct counters *counters = xcalloc(1, sizeof(*counters));

	counters->plan = plan;
	counters->target = target;
	counters->breakdown = breakdown;
	counters->now.nr_events = counters->before.nr_events = plan->count;
	if (plan->nr_members)
		open_session(counters);
	target_attach(target, attach, counters);
	check_uncore_cpus(counters);
	if (breakdown == BY_THREAD)
		counters->reader = must_have(pmcount_session_reader(counters->session));
	counters_enable(counters, target->window.enabled);
	return counters;
}

int counters_fd(const struct counters *counters)
{
	return counters->reader ? pmcount_session_fd(counters->session) : -1;
}

/* These members are compared with one another, so one that loses its counter invalidates all. */
static bool is_grouped(const struct pmcount_event *event)
{
	return pmcount_event_group(event) || pmcount_event_kind(event) == PMCOUNT_EVENT_CORE;
}

static void handle_thread(struct counters *counters, const struct pmcount_item *item)
{
	const struct pmcount_thread_record *record = (const void *)item->record;
	struct count_row *row = thread_row(counters, item->who);
	size_t member = 0;

	if (row->ended)
		return;
	row->id = (int)item->who->tid ?: row->id;
	row->ended = record->header.type == PMCOUNT_RECORD_THREAD_END;
	row->time = record->header.time;
	memcpy(row->comm, record->comm, sizeof(row->comm) - 1);
	for (size_t i = 0; i < counters->plan->count; i++) {
		const struct planned *planned = &counters->plan->events[i];
		struct count *count = &row->counts[i];

		if (planned->source != SOURCE_MEMBER)
			continue;
		count->value = item->counts[member++];
		count->enabled = count->running = item->total_run_time;
		count->flags |= COUNT_PRESENT;
		if ((item->flags & PMCOUNT_RECORD_F_INVALID) && is_grouped(planned->event))
			count->flags |= COUNT_INVALID;
		if (item->flags & PMCOUNT_RECORD_F_DETACHED)
			count->flags |= COUNT_PARTIAL;
	}
}

void counters_drain(struct counters *counters)
{
	const struct pmcount_item *item;

	while (counters->reader && must(pmcount_reader_next(counters->reader, &item))) {
		if (item->record->type == PMCOUNT_RECORD_THREAD_END ||
		    item->record->type == PMCOUNT_RECORD_SNAPSHOT)
			handle_thread(counters, item);
	}
}

static void note_snapshot_time(struct counters *counters)
{
	struct pmcount_clocks clocks;

	must(pmcount_session_clocks(counters->session, &clocks));
	counters->snapshot_time = clocks.raw;
}

/* The session's counts are the exact ones, so it starts last and stops first. */
void counters_enable(struct counters *counters, bool enable)
{
	bool awaits_exec = enable && target_is_whole_command(counters->target);

	if (counters->running == enable)
		return;
	if (counters->reader && !enable)
		note_snapshot_time(counters);
	if (counters->session && !enable)
		must(pmcount_session_pause(counters->session));
	for (size_t i = 0; i < arrlenu(counters->sets) && !awaits_exec; i++)
		perf_counters_enable(&counters->sets[i], enable);
	if (counters->session && enable)
		must(pmcount_session_start(counters->session));
	counters->running = enable;
	counters->has_run = true;
}

/* A thread whose end was lost is left with the values of an earlier snapshot. */
static void mark_stale_threads(struct counters *counters)
{
	array_for_each(index, counters->unfinished) {
		struct count_row *row = &counters->now.rows[*index];

		if (row->ended || row->time >= counters->snapshot_time)
			continue;
		row->ended = true;
		for (size_t j = 0; j < counters->plan->count; j++)
			row->counts[j].flags |= COUNT_PARTIAL;
	}
}

static void note_problems(struct counters *counters, const struct pmcount_totals *totals)
{
	counters->lost_records = totals->lost_records;
	counters->target_has_run |= totals->time_enabled > 0;
	counters->totals_flags |= totals->flags;
	counters->nr_evicted = MAX(counters->nr_evicted, totals_nr_evicted(totals));
}

static void read_threads(struct counters *counters)
{
	struct pmcount_totals totals;

	if (counters->running) {
		note_snapshot_time(counters);
		must(pmcount_reader_snapshot(counters->reader));
	}
	counters_drain(counters);
	must(pmcount_session_read(counters->session, &totals));
	note_problems(counters, &totals);
}

static void read_members(struct counters *counters, size_t cgroup, int cpu, struct count *counts)
{
	const struct cgroup *cgroups = counters->target->cgroups.list;
	const struct pmcount_count *member;
	struct pmcount_totals totals;

	if (cgroups)
		must(pmcount_session_read_cgroup(counters->session, cgroups[cgroup].number, cpu,
						 &totals));
	else
		must(pmcount_session_read_cpu(counters->session, cpu, &totals));
	note_problems(counters, &totals);
	member = totals.members;
	for (size_t i = 0; i < counters->plan->count; i++) {
		const struct planned *planned = &counters->plan->events[i];

		/* A set-uid exec takes a task's perf counters away too. */
		if (planned->source == SOURCE_PERF && cpu < 0 &&
		    (totals.flags & PMCOUNT_TOTALS_F_PARTIAL))
			counts[i].flags |= COUNT_PARTIAL;
		if (planned->source != SOURCE_MEMBER)
			continue;
		counts[i] = (struct count){ member->value, member->time_enabled,
					    member->time_running, COUNT_PRESENT };
		if (member->flags & PMCOUNT_COUNT_F_EVICTED)
			counts[i].flags |= COUNT_EVICTED | COUNT_INVALID;
		if ((totals.flags & PMCOUNT_TOTALS_F_INVALID) && is_grouped(planned->event))
			counts[i].flags |= COUNT_INVALID;
		if (totals.flags & PMCOUNT_TOTALS_F_PARTIAL)
			counts[i].flags |= COUNT_PARTIAL;
		member++;
	}
}

static void read_totals(struct counters *counters, size_t cgroup)
{
	/* Cgroups have no perf counters, so one call can read all CPUs. */
	bool at_once = counters->target->cgroups.list && counters->breakdown == BY_NOTHING;

	array_for_each(set, counters->sets) {
		int cpu = at_once ? -1 : set->cpu;
		struct count *counts = count_table_row_in(&counters->now, cgroup, cpu)->counts;

		if (cpu >= 0 || set == counters->sets) {
			memset(counts, 0, counters->plan->count * sizeof(*counts));
			if (counters->session)
				read_members(counters, cgroup, cpu, counts);
		}
		perf_counters_read(set, counts);
	}
}

/*
 * Whether @count, of an event that only some types of core have, lacks an unknown
 * part. A thread's record has no time for each member, and a task's perf counter does
 * not tell time on other types of core from time without a counter.
 */
static bool share_is_unknown(const struct counters *counters, const struct planned *planned,
			     const struct count *count)
{
	if (!planned->some_cores || target_kind(counters->target) == TARGET_CPUS)
		return false;
	return counters->breakdown == BY_THREAD ||
	       (planned->source == SOURCE_PERF && count->running < count->enabled);
}

/* Add what row @index has counted since the previous read to @table. */
static void add_deltas(struct counters *counters, size_t index, struct count_table *table)
{
	bool of_command = target_is_whole_command(counters->target);
	struct count_row *now = &counters->now.rows[index], *row;
	struct count_row *before = count_table_row(&counters->before, index, now->id);

	/* The CPUs of a place have one id, and share a row. Threads with one id do not. */
	if (counters->breakdown == BY_THREAD)
		row = count_table_row(table, index, now->id);
	else
		row = count_table_row_in(table, now->cgroup,
					 counters->breakdown == BY_NOTHING ? -1 : now->id);
	memcpy(row->comm, now->comm, sizeof(row->comm));
	memcpy(row->place, now->place, sizeof(row->place));
	row->nr_cpus++;
	for (size_t i = 0; i < counters->plan->count; i++) {
		const struct planned *planned = &counters->plan->events[i];
		struct count count = count_since(&now->counts[i], &before->counts[i]);

		before->counts[i] = now->counts[i];
		if (planned->source == SOURCE_NONE)
			count.flags |= COUNT_UNSUPPORTED | COUNT_PRESENT;
		if (!counters->has_run)
			count.flags |= COUNT_DISABLED;
		/* One thread of a command may never reach user mode. */
		if (!(count.flags & COUNT_INVALID) &&
		    event_is_stuck(event_named_attr(planned->event), now->counts[i].value,
				   now->counts[i].running, of_command && now->id < 0))
			count.flags |= COUNT_STUCK;
		counters->flags |= count.flags;
		if (share_is_unknown(counters, planned, &count)) {
			count.flags |= COUNT_PARTIAL;
			counters->unknown_share = true;
		}
		if (counters->missed_threads && planned->source == SOURCE_PERF) {
			count.flags |= COUNT_PARTIAL;
			counters->unknown_threads = true;
		}
		count_add(&row->counts[i], &count);
	}
}

void counters_read(struct counters *counters, struct count_table *table)
{
	size_t kept = 0;

	if (counters->reader)
		read_threads(counters);
	for (size_t i = 0; !counters->reader && i < nr_row_sets(counters); i++)
		read_totals(counters, i);
	for (size_t i = arrlenu(counters->before.rows); i < arrlenu(counters->now.rows); i++)
		arrput(counters->unfinished, i);
	if (counters->reader)
		mark_stale_threads(counters);
	table->nr_events = counters->plan->count;
	count_table_clear(table);
	array_for_each(index, counters->unfinished) {
		add_deltas(counters, *index, table);
		if (!counters->now.rows[*index].ended)
			counters->unfinished[kept++] = *index;
	}
	arrsetlen(counters->unfinished, kept);
	counters->has_run = counters->running;
}

/* Under -r, each run has counters of its own. */
#define notice_once(...)                     \
	do {                                 \
		static bool said;            \
		if (!said)                   \
			notice(__VA_ARGS__); \
		said = true;                 \
	} while (0)

void counters_warn(const struct counters *counters)
{
	static uint32_t said_flags;
	uint32_t flags = counters->totals_flags;

	/* Perf counters and threads' records have no totals to tell of these. */
	if (counters->flags & COUNT_INVALID)
		flags |= PMCOUNT_TOTALS_F_INVALID;
	if ((counters->flags & COUNT_PARTIAL) && !counters->lost_records)
		flags |= PMCOUNT_TOTALS_F_PARTIAL;
	totals_warn(flags & ~said_flags, counters->nr_evicted);
	said_flags |= flags;
	if (counters->session && !counters->target_has_run &&
	    !counters->target->window.was_disabled)
		target_mention_children(counters->target);
	if (counters->flags & COUNT_STUCK)
		notice_once(PMU_IS_STUCK ": use software events such as task-clock");
	if (counters->unknown_threads)
		notice_once(
			"threads began during the attach, and events that are not in the session may miss them, so they are marked partial: measure fewer events");
	if (counters->unknown_share)
		notice_once(
			"events that only some types of core have are marked partial, since their share of the time is not known: %s",
			counters->breakdown == BY_THREAD ? "drop --per-thread to see it" :
							   "put them in braces");
	if (counters->lost_records)
		notice_once(
			"%" PRIu64
			" threads ended faster than they could be read, and their rows are missing or partial: give pmcount a higher priority than theirs, as with 'sudo chrt --reset-on-fork 50 pmcount'",
			counters->lost_records);
}

void counters_free(struct counters *counters)
{
	array_for_each(set, counters->sets)
		perf_counters_close(set);
	pmcount_session_close(counters->session);
	count_table_clear(&counters->now);
	count_table_clear(&counters->before);
	arrfree(counters->unfinished);
	arrfree(counters->sets);
	free(counters);
}
