// SPDX-License-Identifier: GPL-2.0-only
/* Dividing counts among intervals. */
#include "timeline.h"

#define MAX_BUCKETS 4000
#define MAX_FIXED_BUCKETS 100000
#define WIDENING 10

static uint64_t index_of(const struct timeline *timeline, uint64_t time)
{
	return time ? (time - 1) / timeline->width : 0;
}

static void widen(struct timeline *timeline)
{
	for (size_t i = 1; i < arrlenu(timeline->buckets); i++) {
		tally_add(&timeline->buckets[i / WIDENING], &timeline->buckets[i]);
		timeline->buckets[i] = (struct tally){ 0 };
	}
	timeline->width *= WIDENING;
}

static void reach(struct timeline *timeline, uint64_t time)
{
	while (!timeline->fixed && index_of(timeline, time) >= MAX_BUCKETS)
		widen(timeline);
	if (index_of(timeline, time) >= MAX_FIXED_BUCKETS)
		die("the recording is more than %d intervals long: give a larger -I",
		    MAX_FIXED_BUCKETS);
	while (arrlenu(timeline->buckets) <= index_of(timeline, time))
		arrput(timeline->buckets, (struct tally){ 0 });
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
	size_t group = 1;

	for (int step = 0; howmany(buckets, group) > limit; step++)
		group = step % 3 == 1 ? group / 2 * 5 : group * 2;
	return group;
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
