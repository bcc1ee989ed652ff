/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From cumulative values to what each record adds. */
#ifndef PMCOUNT_LIB_DELTAS_H
#define PMCOUNT_LIB_DELTAS_H

#include "util.h"

#define PMC_NR_ENDED 1024

/* Why a snapshot was taken. */
enum pmc_snapshot {
	PMC_SNAPSHOT_PLAIN,
	PMC_SNAPSHOT_START,
	PMC_SNAPSHOT_PEEK,
};

/**
 * struct pmc_thread - a live thread, or a CPU
 * @id: pmcount_who.id
 * @next: in its bucket
 * @words: the latest value of each member, and then the running time
 */
struct pmc_thread {
	uint64_t id;
	struct pmc_thread *next;
	uint64_t words[];
};

/**
 * struct pmc_deltas - the state of all threads
 * @nr_members: the session's
 * @run_time: samples have PMCOUNT_FIELD_RUN_TIME
 * @independent: samples have weights, and no record has deltas
 * @off_cpu: a member is offcpu-time
 * @weighed: the member of the latest such sample
 * @hot_id: that of @hot, or 0
 * @hot: the thread of the latest record
 * @buckets: a hash table
 * @nr_buckets: a power of two
 * @nr_threads: in the table
 * @ended: ids of threads that ended lately, by their low bits
 */
struct pmc_deltas {
	size_t nr_members;
	bool run_time;
	bool independent;
	bool off_cpu;
	uint32_t weighed;
	uint64_t hot_id;
	struct pmc_thread *hot;
	struct pmc_thread **buckets;
	size_t nr_buckets;
	size_t nr_threads;
	uint64_t ended[PMC_NR_ENDED];
};

void pmc_deltas_free(struct pmc_deltas *deltas);

/*
 * Fill in @item for its record: a sample, a thread's end or a snapshot. Returns 1,
 * or 0 for a snapshot that came after its thread's end, or a negative errno.
 */
int pmc_deltas_apply(struct pmc_deltas *deltas, struct pmcount_item *item, enum pmc_snapshot why);

/*
 * How far @value is ahead of *@latest, which it becomes. Under the cheap clock one
 * thread's records can be out of order between CPUs; the older then adds nothing.
 */
static inline uint64_t pmc_advance(uint64_t *latest, uint64_t value)
{
	uint64_t before = *latest;

	*latest = value > before ? value : before;
	return *latest - before;
}

/* Make the thread @id the hot one, if it is known. */
bool pmc_deltas_make_hot(struct pmc_deltas *deltas, uint64_t id);

/* What pmc_deltas_apply() does, for nearly all samples. Returns false for the others. */
static inline bool pmc_deltas_apply_hot(struct pmc_deltas *deltas, struct pmcount_item *item,
					const struct pmcount_sample *sample)
{
	size_t nr_members = deltas->nr_members, i = 0;
	uint64_t *latest;

	if (deltas->independent) {
		const struct pmcount_member_sample *own = (const void *)sample;

		item->who = &own->who;
		item->deltas[deltas->weighed] = 0;
		deltas->weighed = own->member % PMCOUNT_MAX_MEMBERS;
		item->deltas[deltas->weighed] = own->weight;
		return true;
	}
	if ((sample->header.flags & PMCOUNT_RECORD_F_GAP) ||
	    (sample->who.id != deltas->hot_id && !pmc_deltas_make_hot(deltas, sample->who.id)))
		return false;
	latest = deltas->hot->words;
	item->who = &sample->who;
	do {
		item->deltas[i] = pmc_advance(&latest[i], sample->values[i]);
	} while (++i < nr_members);
	if (deltas->run_time)
		item->run_time = pmc_advance(&latest[i], sample->values[i]);
	return true;
}

#endif
