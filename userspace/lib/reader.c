// SPDX-License-Identifier: LGPL-2.1-or-later
/* Merging the rings and the snapshots in order of time. */
#include <sched.h>

#include "reader.h"
#include "session.h"

/* Far longer than any writer takes, unless a hypervisor has taken its CPU away. */
#define MAX_WRITER_WAITS 1000000

struct losses {
	uint64_t samples;
	uint64_t records;
};

/**
 * struct source - one sequence of records in order of time
 * @ring: a copy of the session's, whose head stays put during a round
 * @time: of its next record, while it is in the heap
 * @seen: losses that its LOST records have told of
 * @told: losses passed on, which a pause can put ahead of @seen
 * @cpu: whose ring it is
 */
struct source {
	struct pmcount_ring ring;
	uint64_t time;
	struct losses seen;
	struct losses told;
	int cpu;
};

/**
 * struct pmcount_reader - see pmcount_reader_next()
 * @item: the latest
 * @current: where it came from; at the top of @heap, or @idle
 * @until: @current's records are next as long as they are no later than this
 * @limit: records later than this wait for another round
 * @in_round: a round has begun and not ended
 * @closing: this round ends with unreported losses
 * @session: the owner
 * @sources: the snapshots, then the rings
 * @nr_sources: of those
 * @heap: the sources that have something for this round, earliest first
 * @heap_size: of those
 * @idle: a source that is always empty
 * @snapshots: the records of sources[0]: waiters' samples, and snapshots, whose mode holds
 *	their enum pmc_snapshot. Those past its head are for the next round.
 * @snapshot: the latest of them to be given out, since the buffer can move
 * @lost: the same for LOST records, which may need correcting
 * @unused_tail: where the sources that are not rings put their position
 * @deltas: per thread
 */
struct pmcount_reader {
	struct pmcount_item item;
	struct source *current;
	uint64_t until;
	uint64_t limit;
	bool in_round;
	bool closing;
	struct pmcount_session *session;
	struct source *sources;
	size_t nr_sources;
	struct source **heap;
	size_t heap_size;
	struct source idle;
	struct pmc_buffer snapshots;
	struct pmcount_record *snapshot;
	struct pmcount_lost_record lost;
	struct pmcount_ring_reader unused_tail;
	struct pmc_deltas deltas;
};

int pmc_reader_add_ring(struct pmcount_reader *reader, int cpu)
{
	struct pmcount_ring *ring = pmcount_session_ring(reader->session, cpu);

	if (!ring)
		return errno == ENXIO ? 0 : -errno;
	for (size_t i = 1; i < reader->nr_sources; i++) {
		if (reader->sources[i].cpu == cpu)
			return 0;
	}
	reader->sources[reader->nr_sources++] = (struct source){ .ring = *ring, .cpu = cpu };
	return 0;
}

void pmc_reader_free(struct pmcount_reader *reader)
{
	if (!reader)
		return;
	pmc_deltas_free(&reader->deltas);
	free(reader->sources);
	free(reader->heap);
	free(reader->snapshots.data);
	free(reader->snapshot);
	free(reader);
}

static int set_up(struct pmcount_reader *reader, struct pmcount_session *session)
{
	uint32_t nr_cpus = session->info.nr_cpus;
	int result = 0;

	reader->session = session;
	reader->deltas.nr_members = session->nr_members;
	reader->deltas.run_time = session->config.fields & PMCOUNT_FIELD_RUN_TIME;
	reader->deltas.independent = session->config.flags & PMCOUNT_CONFIG_INDEPENDENT;
	reader->deltas.off_cpu = session->off_cpu;
	reader->idle.ring.reader = &reader->unused_tail;
	reader->current = &reader->idle;
	reader->sources = calloc(nr_cpus + 1, sizeof(*reader->sources));
	reader->heap = calloc(nr_cpus + 1, sizeof(struct source *));
	reader->snapshot = malloc(UINT16_MAX);
	if (!reader->sources || !reader->heap || !reader->snapshot)
		return pmc_no_memory();
	reader->sources[0].ring.mask = UINT32_MAX;
	reader->sources[0].ring.reader = &reader->unused_tail;
	reader->nr_sources = 1;
	for (uint32_t cpu = 0; cpu < nr_cpus && !result; cpu++)
		result = pmc_reader_add_ring(reader, (int)cpu);
	return result;
}

struct pmcount_reader *pmcount_session_reader(struct pmcount_session *session)
{
	struct pmcount_reader *reader;

	if (session->reader)
		return session->reader;
	if (!session->configured || session->started) {
		pmc_set_error(EINVAL,
			      "ask for the reader after the first attach and before the start");
		return NULL;
	}
	if (!(session->config.flags & (PMCOUNT_CONFIG_CPUS | PMCOUNT_CONFIG_PER_THREAD))) {
		pmc_set_error(EINVAL,
			      "a reader needs a session that samples, or PMCOUNT_OPT_PER_THREAD");
		return NULL;
	}
	reader = pmc_calloc(1, sizeof(*reader));
	if (!reader)
		return NULL;
	if (set_up(reader, session)) {
		pmc_reader_free(reader);
		return NULL;
	}
	session->reader = reader;
	return reader;
}

/*
 * Drop the snapshots that have been given out, and have @command add to the rest. Returns how many
 * bytes it added.
 */
static int fetch(struct pmcount_reader *reader, unsigned long command, const char *what)
{
	struct pmcount_ring *ring = &reader->sources[0].ring;
	struct pmc_buffer *snapshots = &reader->snapshots;
	int size;

	if (ring->position) {
		snapshots->size -= ring->position;
		memmove(snapshots->data, snapshots->data + ring->position, snapshots->size);
		ring->head -= ring->position;
		ring->position = 0;
	}
	size = pmc_session_fetch(reader->session, command, 0, snapshots, what);
	ring->data = snapshots->data;
	return size;
}

int pmc_reader_sample_waiters(struct pmcount_reader *reader)
{
	int size = 0;

	if (reader->deltas.off_cpu && reader->deltas.independent)
		size = fetch(reader, PMCOUNT_IOC_SAMPLE_WAITERS, "sample the waiting threads");
	return MIN(size, 0);
}

int pmc_reader_snapshot(struct pmcount_reader *reader, enum pmc_snapshot why)
{
	int size = fetch(reader, PMCOUNT_IOC_SNAPSHOT, "read the threads' counts");
	struct pmcount_record *record;

	for (int left = size; left > 0; left -= record->size) {
		record = (void *)(reader->snapshots.data + reader->snapshots.size - left);
		record->mode = why;
		if (!reader->session->running)
			record->flags |= PMCOUNT_RECORD_F_PAUSED;
	}
	return MIN(size, 0);
}

int pmcount_reader_snapshot(struct pmcount_reader *reader)
{
	return pmc_reader_sample_waiters(reader) ?: pmc_reader_snapshot(reader, PMC_SNAPSHOT_PLAIN);
}

int pmcount_reader_peek(struct pmcount_reader *reader)
{
	return pmc_reader_sample_waiters(reader) ?: pmc_reader_snapshot(reader, PMC_SNAPSHOT_PEEK);
}

static const struct pmcount_record *peek(const struct pmcount_ring *ring)
{
	return (const struct pmcount_record *)(ring->data + (ring->position & ring->mask));
}

/* Whether @source has a record for this round. */
static bool refresh(const struct pmcount_reader *reader, struct source *source)
{
	if (source->ring.position == source->ring.head)
		return false;
	source->time = peek(&source->ring)->time;
	return source->time <= reader->limit;
}

static void sift_down(struct pmcount_reader *reader, size_t i)
{
	struct source **heap = reader->heap, *source = heap[i];

	for (size_t child; (child = 2 * i + 1) < reader->heap_size; i = child) {
		if (child + 1 < reader->heap_size && heap[child + 1]->time < heap[child]->time)
			child++;
		if (source->time <= heap[child]->time)
			break;
		heap[i] = heap[child];
	}
	heap[i] = source;
}

/* A head that is past every record stamped before this call; see pmcount_uapi.h. */
static uint32_t settled_head(const struct pmcount_ring_writer *writer)
{
	uint32_t head = __atomic_load_n(&writer->head, __ATOMIC_ACQUIRE);

	for (int waits = 0; waits < MAX_WRITER_WAITS; waits++) {
		if (!__atomic_load_n(&writer->busy, __ATOMIC_ACQUIRE) ||
		    __atomic_load_n(&writer->head, __ATOMIC_ACQUIRE) != head)
			break;
		sched_yield();
	}
	return __atomic_load_n(&writer->head, __ATOMIC_ACQUIRE);
}

static int begin_round(struct pmcount_reader *reader)
{
	int result;

	reader->closing = !reader->session->running;
	reader->limit = UINT64_MAX;
	if (!reader->closing) {
		result = pmc_session_now(reader->session, &reader->limit);
		if (result)
			return result;
	}
	reader->sources[0].ring.head = (uint32_t)reader->snapshots.size;
	for (size_t i = 0; i < reader->nr_sources; i++) {
		struct source *source = &reader->sources[i];

		if (i)
			source->ring.head = settled_head(source->ring.writer);
		if (refresh(reader, source))
			reader->heap[reader->heap_size++] = source;
	}
	for (size_t i = reader->heap_size / 2; i--;)
		sift_down(reader, i);
	reader->in_round = true;
	return 0;
}

/* The source of the earliest record that is left in this round, or NULL. */
static struct source *choose(struct pmcount_reader *reader)
{
	struct source **heap = reader->heap;

	reader->current = &reader->idle;
	if (reader->heap_size && !refresh(reader, heap[0]))
		heap[0] = heap[--reader->heap_size];
	if (!reader->heap_size)
		return NULL;
	sift_down(reader, 0);
	reader->current = heap[0];
	reader->until = reader->limit;
	for (size_t i = 1; i <= 2 && i < reader->heap_size; i++) {
		if (heap[i]->time < reader->until)
			reader->until = heap[i]->time;
	}
	return heap[0];
}

/* Make the item a LOST record that brings @source up to @total, if it is not there yet. */
static int tell_losses(struct pmcount_reader *reader, struct source *source, struct losses total,
		       uint64_t time)
{
	reader->lost = (struct pmcount_lost_record){
		.header = { .type = PMCOUNT_RECORD_LOST,
			    .size = sizeof(reader->lost),
			    .cpu = (uint16_t)source->cpu,
			    .time = time },
		.samples = pmc_advance(&source->told.samples, total.samples),
		.records = pmc_advance(&source->told.records, total.records),
	};
	reader->item.record = &reader->lost.header;
	reader->item.who = NULL;
	reader->item.flags = 0;
	return reader->lost.samples || reader->lost.records;
}

/* A ring reports a loss ahead of its next record, and after a pause there may be none. */
static int end_round(struct pmcount_reader *reader)
{
	for (size_t i = 1; reader->closing && i < reader->nr_sources; i++) {
		struct source *source = &reader->sources[i];
		struct losses total = {
			__atomic_load_n(&source->ring.writer->lost_samples, __ATOMIC_RELAXED),
			__atomic_load_n(&source->ring.writer->lost_records, __ATOMIC_RELAXED),
		};
		uint64_t now;

		if (tell_losses(reader, source, total, 0)) {
			int result = pmc_session_now(reader->session, &now);

			reader->lost.header.time = now;
			return result ? result : 1;
		}
	}
	reader->in_round = false;
	return 0;
}

/* Make the next record of @source the item. Returns 0 if it has nothing to say. */
static int take(struct pmcount_reader *reader, struct source *source)
{
	const struct pmcount_record *record = peek(&source->ring);
	const struct pmcount_lost_record *lost = (const void *)record;
	struct pmcount_item *item = &reader->item;

	source->ring.position += record->size;
	item->record = record;
	item->flags = record->flags;
	item->who = NULL;
	switch (record->type) {
	case PMCOUNT_RECORD_SNAPSHOT:
		item->record = memcpy(reader->snapshot, record, record->size);
		reader->snapshot->mode = PMCOUNT_MODE_NONE;
		return pmc_deltas_apply(&reader->deltas, item, record->mode);
	case PMCOUNT_RECORD_SAMPLE:
	case PMCOUNT_RECORD_THREAD_END:
		return pmc_deltas_apply(&reader->deltas, item, PMC_SNAPSHOT_PLAIN);
	case PMCOUNT_RECORD_LOST:
		source->seen.samples += lost->samples;
		source->seen.records += lost->records;
		return tell_losses(reader, source, source->seen, record->time);
	default:
		return 1;
	}
}

__attribute__((noinline)) static int next_of_any(struct pmcount_reader *reader)
{
	int result = reader->in_round ? 0 : begin_round(reader);

	while (!result) {
		struct source *source;

		pmcount_ring_release(&reader->current->ring);
		source = choose(reader);
		if (!source)
			return end_round(reader);
		result = take(reader, source);
	}
	return result;
}

int pmcount_reader_next(struct pmcount_reader *reader, const struct pmcount_item **item)
{
	struct pmcount_ring *ring = &reader->current->ring;
	const struct pmcount_record *record;

	*item = &reader->item;
	if (ring->position == ring->head)
		return next_of_any(reader);
	record = peek(ring);
	if (record->type != PMCOUNT_RECORD_SAMPLE || record->time > reader->until ||
	    !pmc_deltas_apply_hot(&reader->deltas, &reader->item, (const void *)record))
		return next_of_any(reader);

	pmcount_ring_release(ring);
	ring->position += record->size;
	reader->item.record = record;
	reader->item.flags = record->flags;
	return 1;
}
