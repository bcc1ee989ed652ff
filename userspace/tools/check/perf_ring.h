/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the ring of a perf_event_open() descriptor. */
#ifndef PMCOUNT_CHECK_PERF_RING_H
#define PMCOUNT_CHECK_PERF_RING_H

#include "util/util.h"

/* All zero is none. */
struct perf_ring {
	struct perf_event_mmap_page *page; /* the control page, which the data follows */
	size_t size, page_size;
	struct perf_event_header *record; /* a copy of the latest, since it may wrap around */
};

/* Map @size bytes of data, a power of two, or one page if that is more. False with errno. */
bool perf_ring_map(struct perf_ring *ring, int fd, size_t size);
void perf_ring_unmap(struct perf_ring *ring);
/* The next record, valid until the next call; NULL if there is none yet. */
const struct perf_event_header *perf_ring_next(struct perf_ring *ring);

#endif
