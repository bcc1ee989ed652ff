// SPDX-License-Identifier: GPL-2.0-only
/* The counts of each thread, CPU and cgroup. */
#include "aggregates.h"

struct aggregate *aggregates_find(const struct aggregates *list, uint64_t id)
{
	ssize_t index = idmap_index(&list->by_id, id);

	return index < 0 ? NULL : &list->items[index];
}

struct aggregate *aggregates_add(struct aggregates *list, uint64_t id)
{
	size_t index = arrlenu(list->items);

	if (index == MAX_AGGREGATES) {
		list->overflowed = true;
		return &list->items[index - 1];
	}
	arrput(list->items, (struct aggregate){ .id = id });
	idmap_set(&list->by_id, id, index);
	return &list->items[index];
}

struct aggregate *aggregates_get(struct aggregates *list, uint64_t id)
{
	struct aggregate *aggr = aggregates_find(list, id);
	bool used_before = aggr;

	if (aggr && !aggr->ended)
		return aggr;
	aggr = aggregates_add(list, id);
	aggr->inherited_id = used_before;
	return aggr;
}

static void join(struct aggregates *threads, struct aggregate *before, struct aggregate *after)
{
	before->tally.samples += after->tally.samples;
	for (size_t i = 0; i < MAX_COLUMNS; i++)
		before->sampled_at[i] = MAX(before->sampled_at[i], after->sampled_at[i]);
	idmap_set(&threads->by_id, after->id, before - threads->items);
	*after = (struct aggregate){ 0 };
}

/* An exec ends all other threads. So the only one that is older than the new leader is itself. */
void aggregates_join_after_exec(struct aggregates *threads, uint32_t tid, uint32_t pid)
{
	struct aggregate *before = aggregates_find(threads, tid);
	struct aggregate *after = aggregates_find(threads, pid);

	if (before && after && before < after && !before->ended && after->inherited_id &&
	    !after->ended)
		join(threads, before, after);
}

/* Such a leader has samples and no counts. It is the thread that ran longest without a sample. */
void aggregates_join_leaders_without_counts(struct aggregates *threads)
{
	struct idmap longest = { 0 }; /* by process */

	array_for_each(thread, threads->items) {
		ssize_t other = idmap_index(&longest, thread->pid);

		if (thread->exact && !thread->tally.samples &&
		    (other < 0 || thread->run_time > threads->items[other].run_time))
			idmap_set(&longest, thread->pid, thread - threads->items);
	}
	array_for_each(leader, threads->items) {
		ssize_t index = idmap_index(&longest, leader->id);

		if (!leader->exact && leader->tally.samples && index >= 0 &&
		    threads->items[index].id != leader->id)
			join(threads, &threads->items[index], leader);
	}
	idmap_free(&longest);
}

void aggregates_finish(struct aggregates *list)
{
	size_t kept = 0;

	array_for_each(aggr, list->items) {
		if (aggr->exact || aggr->tally.samples)
			list->items[kept++] = *aggr;
		else
			free(aggr->path);
	}
	arrsetlen(list->items, kept);
	idmap_free(&list->by_id);
}

void aggregate_set_name(struct aggregate *aggr, const char *name)
{
	snprintf(aggr->name, sizeof(aggr->name), "%.15s", name);
	make_printable(aggr->name);
}

bool aggregate_is_whole(const struct aggregate *aggr)
{
	return aggr->exact && !aggr->partial;
}

uint64_t aggregate_off_cpu(const struct aggregate *aggr)
{
	uint64_t life = aggr->end - MIN(aggr->begin, aggr->end);

	return life - MIN(aggr->run_time, life);
}
