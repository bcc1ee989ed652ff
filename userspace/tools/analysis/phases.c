// SPDX-License-Identifier: GPL-2.0-only
/* Dividing counts among the phases between marks. */
#include "phases.h"

#define MAX_WAITING 65536
#define UNPLACED UINT64_MAX

/* Give the next mark its @time on the recording's clock. */
static void place(struct phases *phases, uint64_t time)
{
	struct slice *before = &phases->slices[phases->placed++];

	phases->early += time < phases->origin;
	before->end = MAX(time - MIN(time, phases->origin), before->begin);
	before[1].begin = before->end;
}

void phases_init(struct phases *phases, const struct mark *marks, uint64_t origin, bool cheap)
{
	*phases = (struct phases){ .marks = marks, .count = arrlenu(marks) + 1, .origin = origin };
	phases->slices = xcalloc(phases->count, sizeof(*phases->slices));
	for (size_t i = 0; i < phases->count; i++)
		phases->slices[i].end = UNPLACED;
	phases->cheap = cheap;
	while (!cheap && phases->placed < arrlenu(marks))
		place(phases, marks[phases->placed].raw);
}

static void distribute(struct phases *phases, const struct slice *slice)
{
	size_t low = 0, high = phases->placed;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (phases->slices[middle].end < slice->begin)
			low = middle + 1;
		else
			high = middle;
	}
	for (struct slice *phase = &phases->slices[MAX(low, phases->early)];; phase++) {
		tally_add_part(&phase->tally, slice, phase->begin, phase->end);
		if (phase->end >= slice->end)
			break;
	}
}

/* Place the marks up to @pair, between it and the pair before. */
static void place_up_to(struct phases *phases, const struct pmcount_clocks *pair, uint64_t raw)
{
	const struct mark *marks = phases->marks;
	struct pmcount_clockmap *map;

	if (phases->placed == arrlenu(marks) || marks[phases->placed].raw > raw)
		return;
	map = must_have(pmcount_clockmap_new());
	must(pmcount_clockmap_add(map, pair));
	if (phases->pair.raw)
		must(pmcount_clockmap_add(map, &phases->pair));
	while (phases->placed < arrlenu(marks) && marks[phases->placed].raw <= raw) {
		uint64_t time;

		must(pmcount_clockmap_to_cheap(map, marks[phases->placed].raw, &time));
		place(phases, time);
	}
	pmcount_clockmap_free(map);
}

static void distribute_waiting(struct phases *phases)
{
	array_for_each(slice, phases->waiting)
		distribute(phases, slice);
	arrfree(phases->waiting);
}

void phases_pair(struct phases *phases, const struct pmcount_clocks *pair)
{
	if (!phases->cheap || pair->raw <= phases->pair.raw || pair->cheap <= phases->pair.cheap)
		return;
	place_up_to(phases, pair, pair->raw);
	phases->pair = *pair;
	distribute_waiting(phases);
}

void phases_add(struct phases *phases, const struct slice *slice)
{
	const struct pmcount_clocks *pair = &phases->pair;

	if (!phases->cheap || phases->placed == arrlenu(phases->marks)) {
		distribute(phases, slice);
		return;
	}
	arrput(phases->waiting, *slice);
	if (arrlenu(phases->waiting) < MAX_WAITING)
		return;
	/* The recording lacks clock pairs here, so extrapolate from the last one. */
	place_up_to(phases, pair, pair->raw + (phases->origin + slice->end - pair->cheap));
	distribute_waiting(phases);
}

void phases_finish(struct phases *phases, uint64_t length)
{
	place_up_to(phases, &phases->pair, UINT64_MAX);
	distribute_waiting(phases);
	for (size_t i = 0; i < phases->count; i++) {
		struct slice *slice = &phases->slices[i];

		phases->late += slice->begin > length;
		slice->begin = MIN(slice->begin, length);
		slice->end = MIN(slice->end, length);
	}
}
