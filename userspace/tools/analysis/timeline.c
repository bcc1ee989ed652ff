// SPDX-License-Identifier: GPL-2.0-only
/* Dividing counts among intervals, and among the phases between marks. */
#include "scan.h"

#define NR_BUCKETS 4000
#define FIRST_WIDTH 1000
#define WIDENING 10
#define MAX_WAITING 65536
#define UNPLACED UINT64_MAX

void tally_add(struct tally *sum, const struct tally *tally)
{
	for (size_t i = 0; i < MAX_COLUMNS; i++)
		sum->counts[i] += tally->counts[i];
	sum->samples += tally->samples;
	sum->lost += tally->lost;
	sum->throttled += tally->throttled;
}

/* How much of @slice has passed at @time, from 0 to 1. */
static double share_passed(const struct slice *slice, uint64_t time)
{
	if (time >= slice->end)
		return 1;
	if (time <= slice->begin)
		return 0;
	return (double)(time - slice->begin) / (double)(slice->end - slice->begin);
}

uint64_t tally_share(uint64_t whole, double fraction)
{
	double part = (double)whole * fraction;

	return part < (double)whole ? (uint64_t)part : whole;
}

static uint64_t part_of(uint64_t whole, double before, double after)
{
	return whole ? tally_share(whole, after) - tally_share(whole, before) : 0;
}

void tally_add_part(struct tally *sum, const struct slice *slice, uint64_t from, uint64_t to)
{
	double before = from ? share_passed(slice, from) : 0, after = share_passed(slice, to);
	const struct tally *whole = &slice->tally;

	if (before == 0 && to >= slice->end) {
		tally_add(sum, whole);
		return;
	}
	for (size_t i = 0; i < MAX_COLUMNS; i++)
		sum->counts[i] += part_of(whole->counts[i], before, after);
	sum->lost += part_of(whole->lost, before, after);
	sum->throttled += part_of(whole->throttled, before, after);
	if ((!from || from < slice->end) && to >= slice->end)
		sum->samples += whole->samples;
}

void timeline_init(struct timeline *timeline, uint64_t width)
{
	*timeline = (struct timeline){
		.width = width ?: FIRST_WIDTH,
		.fixed = width,
		.buckets = xcalloc(NR_BUCKETS, sizeof(*timeline->buckets)),
		.capacity = NR_BUCKETS,
	};
}

static uint64_t index_of(const struct timeline *timeline, uint64_t time)
{
	return time ? (time - 1) / timeline->width : 0;
}

static void widen(struct timeline *timeline)
{
	size_t last = index_of(timeline, timeline->latest);

	for (size_t i = 1; i <= last; i++) {
		tally_add(&timeline->buckets[i / WIDENING], &timeline->buckets[i]);
		timeline->buckets[i] = (struct tally){ 0 };
	}
	timeline->width *= WIDENING;
}

static void lengthen(struct timeline *timeline)
{
	size_t old = timeline->capacity, size = sizeof(*timeline->buckets);

	if (old == TIMELINE_MAX_FIXED)
		die("the recording is more than %d intervals long: give a larger -I",
		    TIMELINE_MAX_FIXED);
	timeline->capacity = MIN(2 * old, TIMELINE_MAX_FIXED);
	timeline->buckets = xreallocarray(timeline->buckets, timeline->capacity, size);
	memset(timeline->buckets + old, 0, (timeline->capacity - old) * size);
}

static void reach(struct timeline *timeline, uint64_t time)
{
	while (index_of(timeline, time) >= timeline->capacity) {
		if (timeline->fixed)
			lengthen(timeline);
		else
			widen(timeline);
	}
	timeline->latest = MAX(timeline->latest, time);
}

void timeline_add(struct timeline *timeline, const struct slice *slice)
{
	reach(timeline, slice->end);
	for (uint64_t i = index_of(timeline, slice->begin), from = i * timeline->width;;
	     i++, from += timeline->width) {
		tally_add_part(&timeline->buckets[i], slice, from, from + timeline->width);
		if (from + timeline->width >= slice->end)
			break;
	}
}

/* The least of 1, 2, 5, 10, 20... that puts @buckets into at most @limit groups. */
static size_t round_group(size_t buckets, size_t limit)
{
	static const size_t steps[] = { 1, 2, 5 };

	for (size_t decade = 1;; decade *= 10) {
		for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
			if (howmany(buckets, decade * steps[i]) <= limit)
				return decade * steps[i];
		}
	}
}

struct slice *timeline_slices(struct timeline *timeline, uint64_t length, size_t limit)
{
	size_t buckets, group;
	struct slice *slices = NULL;

	reach(timeline, length);
	buckets = length ? index_of(timeline, length) + 1 : 0;
	group = timeline->fixed ? 1 : round_group(buckets, MAX(limit, 1));
	for (size_t i = 0; i < buckets; i++) {
		if (i % group == 0)
			arrput(slices, (struct slice){ .begin = i * timeline->width });
		arrlast(slices).end = MIN((i + 1) * timeline->width, length);
		tally_add(&arrlast(slices).tally, &timeline->buckets[i]);
	}
	return slices;
}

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
	/* Pairs were lost: go on from the last one. */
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
