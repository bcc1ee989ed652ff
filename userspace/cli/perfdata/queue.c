// SPDX-License-Identifier: GPL-2.0-only
/* The queue that keeps a slow disk from holding up the recorder. */
#include <signal.h>
#include <stdalign.h>
#include <sys/mman.h>

#include "queue.h"
#include "util/proc.h"

/* The most that waits for a slow disk, unless that is more than this share of a cgroup's memory. */
#define QUEUE_MAX_SIZE (64U << 20)
#define QUEUE_MEMORY_SHARE 8
/* One is being written, and a ring's worth arrives meanwhile. */
#define QUEUE_USUAL_CHUNKS 3
/* Less than a huge page, which the first touch of a default stack can cost. */
#define QUEUE_STACK_SIZE (1U << 20)

struct queue_chunk {
	struct queue_chunk *next;
	size_t size;
	alignas(8) char data[QUEUE_CHUNK_SIZE];
};

static void *consume_chunks(void *argument)
{
	struct write_queue *queue = argument;

	pthread_mutex_lock(&queue->lock);
	while (queue->first || !queue->closing) {
		struct queue_chunk *chunk = queue->first;

		if (!chunk) {
			pthread_cond_wait(&queue->changed, &queue->lock);
			continue;
		}
		pthread_mutex_unlock(&queue->lock);
		queue->consume(queue->context, chunk->data, chunk->size);
		pthread_mutex_lock(&queue->lock);
		queue->first = chunk->next;
		chunk->next = queue->spare;
		queue->spare = chunk;
		pthread_cond_signal(&queue->changed);
	}
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

/* With the lock held. Its pages come all at once, which is cheaper than a fault for each. */
static void add_spare(struct write_queue *queue)
{
	struct queue_chunk *chunk = mmap(NULL, sizeof(*chunk), PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (chunk == MAP_FAILED)
		return;
	chunk->next = queue->spare;
	queue->spare = chunk;
	queue->nr_chunks++;
}

/* With the lock held. Where memory is short, the chunks that exist have to do. */
static void begin_chunk(struct write_queue *queue)
{
	if (!queue->spare && queue->nr_chunks < queue->max_chunks)
		add_spare(queue);
	while (!queue->spare)
		pthread_cond_wait(&queue->changed, &queue->lock);
	queue->current = queue->spare;
	queue->spare = queue->spare->next;
	queue->position = queue->current->data;
	queue->end = queue->position + sizeof(queue->current->data);
}

/* With the lock held. */
static void append_chunk(struct write_queue *queue)
{
	struct queue_chunk *chunk = queue->current;

	chunk->size = queue->position - chunk->data;
	queue->submitted += chunk->size;
	chunk->next = NULL;
	if (queue->first)
		queue->last->next = chunk;
	else
		queue->first = chunk;
	queue->last = chunk;
	pthread_cond_signal(&queue->changed);
}

void queue_start(struct write_queue *queue, queue_consume_fn *consume, void *context)
{
	uint64_t share = memory_limit() / QUEUE_MEMORY_SHARE;
	pthread_attr_t attributes;
	sigset_t all, before;
	int error;

	*queue = (struct write_queue){
		.consume = consume,
		.context = context,
		.max_chunks = MAX(MIN(share, QUEUE_MAX_SIZE) / QUEUE_CHUNK_SIZE, 2),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	for (size_t i = 0; i < MIN(QUEUE_USUAL_CHUNKS, queue->max_chunks); i++)
		add_spare(queue);
	allocated(queue->spare);
	begin_chunk(queue);

	/* Signals are for the thread that watches the command. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, QUEUE_STACK_SIZE);
	error = pthread_create(&queue->thread, &attributes, consume_chunks, queue);
	pthread_attr_destroy(&attributes);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error)
		die("cannot start a thread to write the recording: %s", strerror(error));
}

void queue_submit(struct write_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	append_chunk(queue);
	begin_chunk(queue);
	pthread_mutex_unlock(&queue->lock);
}

void queue_flush(struct write_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	if (!queue->first && queue->position != queue->current->data) {
		append_chunk(queue);
		begin_chunk(queue);
	}
	pthread_mutex_unlock(&queue->lock);
}

static void free_spares(struct write_queue *queue, size_t chunks_to_keep)
{
	while (queue->spare && queue->nr_chunks > chunks_to_keep) {
		struct queue_chunk *chunk = queue->spare;

		queue->spare = chunk->next;
		queue->nr_chunks--;
		munmap(chunk, sizeof(*chunk));
	}
}

void queue_trim(struct write_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	free_spares(queue, QUEUE_USUAL_CHUNKS);
	pthread_mutex_unlock(&queue->lock);
}

uint64_t queue_total(const struct write_queue *queue)
{
	return queue->submitted + (queue->position - queue->current->data);
}

void queue_stop(struct write_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->closing = true;
	append_chunk(queue);
	pthread_mutex_unlock(&queue->lock);
	pthread_join(queue->thread, NULL);
	free_spares(queue, 0);
}
