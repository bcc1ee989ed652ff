// SPDX-License-Identifier: GPL-2.0-only
/* Dividing counts among the phases between marks. */
#include "phases.h"

#define MAX_WAITING 65536

/* Give the next mark its @time on the recording's clock. The last phase has no end so far. */
static void place(struct phases *phases, uint64_t time)
{
	struct slice phase = { .end = UINT64_MAX, .label = phases->marks[phases->placed++].label };
	struct slice *before = &arrlast(phases->slices);

	if (time < phases->origin) {
		phases->early++;
		before->label = phase.label;
		return;
	}
	phase.begin = before->end = MAX(time - phases->origin, before->begin);
	arrput(phases->slices, phase);
}

void phases_init(struct phases *phases, const struct mark *marks, uint64_t origin, bool cheap)
{
	*phases = (struct phases){ .marks = marks, .origin = origin, .cheap = cheap };
	arrput(phases->slices, (struct slice){ .end = UINT64_MAX });
	while (!cheap && phases->placed < arrlenu(marks))
		place(phases, marks[phases->placed].raw);
}

static void distribute(struct phases *phases, const struct slice *slice)
{
	size_t low = 0, high = arrlenu(phases->slices) - 1;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (phases->slices[middle].end < slice->begin)
			low = middle + 1;
		else
			high = middle;
	}
	for (struct slice *phase = &phases->slices[low];; phase++) {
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
	for (; arrlast(phases->slices).begin > length; phases->late++)
		(void)arrpop(phases->slices);
	arrlast(phases->slices).end = length;
}
