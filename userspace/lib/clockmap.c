// SPDX-License-Identifier: LGPL-2.1-or-later
#include "util.h"

enum {
	RAW,
	CHEAP
};

/* Both columns rise strictly. */
struct pmcount_clockmap {
	uint64_t (*pairs)[2];
	size_t count;
	struct pmc_buffer storage; /* of @pairs */
};

struct pmcount_clockmap *pmcount_clockmap_new(void)
{
	return pmc_calloc(1, sizeof(struct pmcount_clockmap));
}

void pmcount_clockmap_free(struct pmcount_clockmap *map)
{
	if (map)
		free(map->pairs);
	free(map);
}

/* How many pairs are at or before @time on @clock. */
static size_t rank(const struct pmcount_clockmap *map, int clock, uint64_t time)
{
	size_t low = 0, high = map->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (map->pairs[middle][clock] <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int pmcount_clockmap_add(struct pmcount_clockmap *map, const struct pmcount_clocks *pair)
{
	size_t at = rank(map, RAW, pair->raw);

	if (at != rank(map, CHEAP, pair->cheap))
		return 0;
	if (at &&
	    (map->pairs[at - 1][RAW] == pair->raw || map->pairs[at - 1][CHEAP] == pair->cheap))
		return 0;
	if (!pmc_buffer_reserve(&map->storage, sizeof(*map->pairs)))
		return -ENOMEM;
	map->storage.size += sizeof(*map->pairs);
	map->pairs = (void *)map->storage.data;
	memmove(map->pairs + at + 1, map->pairs + at, (map->count - at) * sizeof(*map->pairs));
	map->pairs[at][RAW] = pair->raw;
	map->pairs[at][CHEAP] = pair->cheap;
	map->count++;
	return 0;
}

static int convert(const struct pmcount_clockmap *map, int from, uint64_t time, uint64_t *result)
{
	size_t at = rank(map, from, time);
	const uint64_t *before, *after;
	int to = !from;

	if (!map->count)
		return pmc_fail(ENODATA, "no pair of clock readings to convert with");
	if (!at) {
		uint64_t back = map->pairs[0][from] - time;

		*result = map->pairs[0][to] > back ? map->pairs[0][to] - back : 0;
		return 0;
	}
	before = map->pairs[at - 1];
	time -= before[from];
	if (at < map->count) {
		after = map->pairs[at];
		time = (uint64_t)((long double)time / (long double)(after[from] - before[from]) *
					  (long double)(after[to] - before[to]) +
				  0.5L);
	}
	if (__builtin_add_overflow(before[to], time, result))
		*result = UINT64_MAX;
	return 0;
}

int pmcount_clockmap_to_raw(const struct pmcount_clockmap *map, uint64_t cheap, uint64_t *raw)
{
	return convert(map, CHEAP, cheap, raw);
}

int pmcount_clockmap_to_cheap(const struct pmcount_clockmap *map, uint64_t raw, uint64_t *cheap)
{
	return convert(map, RAW, raw, cheap);
}
