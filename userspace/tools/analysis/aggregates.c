// SPDX-License-Identifier: GPL-2.0-only
/* The counts of each thread and of each CPU. */
#include "aggregates.h"

struct aggregate *aggregates_find(const struct aggregates *list, uint32_t id)
{
	ssize_t index = idmap_index(&list->by_id, id);

	return index < 0 ? NULL : &list->items[index];
}

struct aggregate *aggregates_add(struct aggregates *list, uint32_t id)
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

struct aggregate *aggregates_get(struct aggregates *list, uint32_t id)
{
	struct aggregate *aggr = aggregates_find(list, id);

	return aggr && !aggr->ended ? aggr : aggregates_add(list, id);
}

void aggregates_finish(struct aggregates *list)
{
	size_t kept = 0;

	for (size_t i = 0; i < arrlenu(list->items); i++) {
		if (list->items[i].exact || list->items[i].samples)
			list->items[kept++] = list->items[i];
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
