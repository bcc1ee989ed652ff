// SPDX-License-Identifier: GPL-2.0-only
/* Growing arrays, hash maps and sets of ids. */
#include <search.h>

#define STB_DS_IMPLEMENTATION
#include "util.h"

#define GOLDEN_RATIO_64 0x9e3779b97f4a7c15ULL

int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

static void add_item(const void *node, VISIT visit, void *items)
{
	if (visit == postorder || visit == leaf)
		arrput(*(void ***)items, *(void *const *)node);
}

void *tree_items(const void *tree)
{
	void **items = NULL;

	twalk_r(tree, add_item, &items);
	return items;
}

struct idmap_slot {
	uint64_t id, value;
	bool used;
};

static struct idmap_slot *find(const struct idmap *map, uint64_t id)
{
	size_t mask = map->capacity - 1, i = ((id ^ id >> 32) * GOLDEN_RATIO_64) >> 32 & mask;

	while (map->slots[i].used && map->slots[i].id != id)
		i = (i + 1) & mask;
	return &map->slots[i];
}

static void grow(struct idmap *map)
{
	struct idmap old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : 16;
	map->slots = xcalloc(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].used)
			*find(map, old.slots[i].id) = old.slots[i];
	}
	free(old.slots);
}

uint64_t idmap_value(const struct idmap *map, uint64_t id)
{
	return map->count ? find(map, id)->value : 0;
}

ssize_t idmap_index(const struct idmap *map, uint64_t id)
{
	const struct idmap_slot *slot = map->count ? find(map, id) : NULL;

	return slot && slot->used ? (ssize_t)slot->value : -1;
}

uint64_t idmap_set(struct idmap *map, uint64_t id, uint64_t value)
{
	struct idmap_slot *slot;
	uint64_t before;

	if (2 * map->count >= map->capacity)
		grow(map);
	slot = find(map, id);
	before = slot->value;
	map->count += !slot->used;
	*slot = (struct idmap_slot){ id, value, true };
	return before;
}

void idmap_free(struct idmap *map)
{
	free(map->slots);
	*map = (struct idmap){ 0 };
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

bool ids_has(const int *ids, int id)
{
	return ids && bsearch(&id, ids, arrlenu(ids), sizeof(id), compare_ids);
}

bool ids_add(int **ids, int id)
{
	size_t at = arrlenu(*ids);

	if (ids_has(*ids, id))
		return false;
	while (at && (*ids)[at - 1] > id)
		at--;
	arrins(*ids, at, id);
	return true;
}

static long parse_id(const char **text)
{
	long number;
	char *end;

	if (!isdigit((unsigned char)**text))
		return -1;
	number = strtol(*text, &end, 10);
	*text = end;
	return number;
}

bool ids_parse(int **ids, const char *text, int max, bool ranges)
{
	do {
		long first = parse_id(&text), last = first;

		if (ranges && *text == '-') {
			text++;
			last = parse_id(&text);
		}
		if (first < 0 || last < first || last > max)
			return false;
		for (long id = first; id <= last; id++)
			ids_add(ids, (int)id);
	} while (*text++ == ',');
	return !text[-1];
}
