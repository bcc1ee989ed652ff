// SPDX-License-Identifier: GPL-2.0-only
/* Reading the ring of a perf_event_open() descriptor. */
#include <sys/mman.h>

#include "perf_ring.h"

bool perf_ring_map(struct perf_ring *ring, int fd, size_t size)
{
	size_t page_size = sysconf(_SC_PAGESIZE);
	void *page;

	size = MAX(size, page_size);
	page = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		return false;
	*ring = (struct perf_ring){ page, size, page_size, xcalloc(1, UINT16_MAX) };
	return true;
}

void perf_ring_unmap(struct perf_ring *ring)
{
	if (ring->page)
		munmap(ring->page, ring->page_size + ring->size);
	free(ring->record);
	*ring = (struct perf_ring){ 0 };
}

static uint64_t unread_size(const struct perf_ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) - ring->page->data_tail;
}

static void peek(const struct perf_ring *ring, void *to, size_t size)
{
	const char *data = (const char *)ring->page + ring->page_size;
	size_t offset = ring->page->data_tail & (ring->size - 1);
	size_t first = MIN(size, ring->size - offset);

	memcpy(mempcpy(to, data + offset, first), data, size - first);
}

static void take(struct perf_ring *ring, void *to, size_t size)
{
	peek(ring, to, size);
	__atomic_store_n(&ring->page->data_tail, ring->page->data_tail + size, __ATOMIC_RELEASE);
}

const struct perf_event_header *perf_ring_next(struct perf_ring *ring)
{
	if (!unread_size(ring))
		return NULL;
	peek(ring, ring->record, sizeof(*ring->record));
	take(ring, ring->record, ring->record->size);
	return ring->record;
}
