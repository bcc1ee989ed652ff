/* SPDX-License-Identifier: GPL-2.0-only */
/* The queue that keeps a slow disk from holding up the recorder. */
#ifndef PMCOUNT_PERFDATA_QUEUE_H
#define PMCOUNT_PERFDATA_QUEUE_H

#include <pthread.h>

#include "util/util.h"

#define QUEUE_CHUNK_SIZE (256 << 10)

/* Called in the queue's thread, with whole records. */
typedef void queue_consume_fn(void *context, const char *data, size_t size);

/* Records are built in place, in chunks that a second thread writes out. */
struct write_queue {
	struct queue_chunk *current; /* the chunk that is being filled */
	char *position, *end;	     /* its free space */
	uint64_t submitted;	     /* the bytes in all earlier chunks */
	queue_consume_fn *consume;
	void *context;
	pthread_t thread;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	struct queue_chunk *first, *last; /* a chunk stays here until it has been consumed */
	struct queue_chunk *spare; /* a stack, so that a fast disk keeps few chunks resident */
	size_t nr_chunks, max_chunks;
	bool closing;
};

void queue_start(struct write_queue *queue, queue_consume_fn *consume, void *context);
/* Queue the current chunk and begin another, waiting if all of them are queued. */
void queue_submit(struct write_queue *queue);
/* Queue what there is, unless the consumer is busy. */
void queue_flush(struct write_queue *queue);
/* Free the chunks that a burst has left over. */
void queue_trim(struct write_queue *queue);
/* How many bytes have been reserved so far. */
uint64_t queue_total(const struct write_queue *queue);
/* Returns once everything has been consumed. */
void queue_stop(struct write_queue *queue);

/* Room for @size bytes, a multiple of 8 and at most a chunk, to be filled before the next call. */
static inline void *queue_reserve(struct write_queue *queue, size_t size)
{
	if (__builtin_expect(size > (size_t)(queue->end - queue->position), 0))
		queue_submit(queue);
	queue->position += size;
	return queue->position - size;
}

/* The last @size bytes of the latest reservation will not be used. */
static inline void queue_give_back(struct write_queue *queue, size_t size)
{
	queue->position -= size;
}

#endif
