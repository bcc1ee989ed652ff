// SPDX-License-Identifier: GPL-2.0-only
/* A queue of records in order of time: a binary heap. */
#include "order.h"

struct order_entry {
	uint64_t time, sequence;
	void *record;
};

static bool before(const struct order_entry *a, const struct order_entry *b)
{
	return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

void order_add(struct order *order, uint64_t time, void *record)
{
	struct order_entry entry = { time, order->nr_added++, record };
	size_t i = arrlenu(order->heap);

	arrput(order->heap, entry);
	for (; i && before(&entry, &order->heap[(i - 1) / 2]); i = (i - 1) / 2)
		order->heap[i] = order->heap[(i - 1) / 2];
	order->heap[i] = entry;
}

uint64_t order_next_time(const struct order *order)
{
	return arrlenu(order->heap) ? order->heap[0].time : UINT64_MAX;
}

static void replace_first(struct order *order, struct order_entry entry)
{
	struct order_entry *heap = order->heap;
	size_t count = arrlenu(heap), i = 0;

	for (size_t child = 1; child < count; i = child, child = 2 * i + 1) {
		if (child + 1 < count && before(&heap[child + 1], &heap[child]))
			child++;
		if (!before(&heap[child], &entry))
			break;
		heap[i] = heap[child];
	}
	heap[i] = entry;
}

void *order_pop(struct order *order)
{
	void *record = arrlenu(order->heap) ? order->heap[0].record : NULL;

	if (record)
		replace_first(order, arrpop(order->heap));
	return record;
}

void order_free(struct order *order)
{
	array_for_each(entry, order->heap)
		free(entry->record);
	arrfree(order->heap);
}
