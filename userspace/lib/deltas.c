// SPDX-License-Identifier: LGPL-2.1-or-later
#include "deltas.h"

/* Threads' ids are the odd numbers in turn, and CPUs' are small, so both spread evenly. */
static size_t hash(uint64_t id)
{
	return (size_t)(id >> 1);
}

/* Where the pointer to that thread is, or the NULL at the end of its bucket. */
static struct pmc_thread **find(const struct pmc_deltas *deltas, uint64_t id)
{
	struct pmc_thread **link = &deltas->buckets[hash(id) & (deltas->nr_buckets - 1)];

	while (*link && (*link)->id != id)
		link = &(*link)->next;
	return link;
}

bool pmc_deltas_make_hot(struct pmc_deltas *deltas, uint64_t id)
{
	struct pmc_thread *thread = deltas->nr_buckets ? *find(deltas, id) : NULL;

	if (!thread)
		return false;
	deltas->hot = thread;
	deltas->hot_id = id;
	return true;
}

static int grow(struct pmc_deltas *deltas)
{
	size_t old_count = deltas->nr_buckets, count = old_count ? 2 * old_count : 64;
	struct pmc_thread **old = deltas->buckets, *next;
	struct pmc_thread **buckets = calloc(count, sizeof(struct pmc_thread *));

	if (!buckets)
		return pmc_no_memory();
	deltas->buckets = buckets;
	deltas->nr_buckets = count;
	for (size_t i = 0; i < old_count; i++) {
		for (struct pmc_thread *thread = old[i]; thread; thread = next) {
			next = thread->next;
			thread->next = NULL;
			*find(deltas, thread->id) = thread;
		}
	}
	free(old);
	return 0;
}

void pmc_deltas_free(struct pmc_deltas *deltas)
{
	struct pmc_thread *next;

	for (size_t i = 0; i < deltas->nr_buckets; i++) {
		for (struct pmc_thread *thread = deltas->buckets[i]; thread; thread = next) {
			next = thread->next;
			free(thread);
		}
	}
	free(deltas->buckets);
}

/* Move @latest on to the values of @item's record, and fill in what that adds. */
static void subtract(const struct pmc_deltas *deltas, uint64_t *latest, struct pmcount_item *item)
{
	const struct pmcount_thread_record *whole = (const void *)item->record;
	const struct pmcount_sample *sample = (const void *)item->record;
	bool is_sample = item->record->type == PMCOUNT_RECORD_SAMPLE;
	const __u64 *values = is_sample ? sample->values : whole->values;
	size_t count = deltas->nr_members;
	uint64_t run_time;

	for (size_t i = 0; i < count; i++) {
		item->deltas[i] = pmc_advance(&latest[i], values[i]);
		item->counts[i] = latest[i];
	}
	if (is_sample) {
		run_time = deltas->run_time ? values[count] : 0;
	} else {
		run_time = whole->run_time;
		item->wait_time = deltas->off_cpu ? values[count] : UINT64_MAX;
	}
	run_time = pmc_advance(&latest[count], run_time);
	item->run_time = deltas->run_time ? run_time : 0;
	item->total_run_time = latest[count];
}

static void clear_deltas(struct pmcount_item *item)
{
	memset(item->deltas, 0, sizeof(item->deltas));
	item->run_time = 0;
}

int pmc_deltas_apply(struct pmc_deltas *deltas, struct pmcount_item *item, enum pmc_snapshot why)
{
	const struct pmcount_thread_record *whole = (const void *)item->record;
	const struct pmcount_who *who = &whole->who;
	uint64_t *ended = &deltas->ended[hash(who->id) % PMC_NR_ENDED];
	size_t size = (deltas->nr_members + 1) * sizeof(uint64_t);
	bool peek = why == PMC_SNAPSHOT_PEEK || deltas->independent;
	uint64_t copy[PMCOUNT_MAX_MEMBERS + 1];
	struct pmc_thread **link, *thread;

	if (deltas->independent && item->record->type == PMCOUNT_RECORD_SAMPLE)
		return pmc_deltas_apply_hot(deltas, item, (const void *)item->record);
	item->who = who;
	if (why == PMC_SNAPSHOT_START)
		item->flags |= PMCOUNT_RECORD_F_GAP;
	if (deltas->nr_threads == deltas->nr_buckets && grow(deltas))
		return -ENOMEM;
	link = find(deltas, who->id);
	if (!*link && *ended == who->id) {
		item->flags |= PMCOUNT_RECORD_F_GAP;
		clear_deltas(item);
		return item->record->type == PMCOUNT_RECORD_SAMPLE;
	}
	if (!*link) {
		*link = calloc(1, sizeof(**link) + size);
		if (!*link)
			return pmc_no_memory();
		(*link)->id = who->id;
		deltas->nr_threads++;
	}
	thread = *link;
	/* A peek works on a copy, so that the next record's deltas stay whole. */
	subtract(deltas, peek ? memcpy(copy, thread->words, size) : thread->words, item);
	if (peek || (item->flags & PMCOUNT_RECORD_F_GAP))
		clear_deltas(item);
	deltas->hot = thread;
	deltas->hot_id = thread->id;

	if (item->record->type == PMCOUNT_RECORD_THREAD_END) {
		*ended = thread->id;
		*link = thread->next;
		free(thread);
		deltas->nr_threads--;
		deltas->hot_id = 0;
	}
	return 1;
}
