// SPDX-License-Identifier: GPL-2.0-only
/*
 * Placing counts in time. A sample tells how much a thread counted, and not when it ran. But a CPU
 * runs one thread at a time, so the counts go into the latest time that their CPU still has free.
 */
#include "place.h"

#define MAX_GAPS 32
#define MAX_LANES 16384
/* Ignore a gap this many times shorter than the work after it: it is jitter in the timestamps. */
#define JITTER 16

/*
 * Free time on a CPU. A thread that began after the gap cannot have run in it. But older work that
 * was placed after the gap could move into it and make room. That swap would not change any sum, so
 * the new thread's counts go straight into the gap, up to @movable.
 */
struct gap {
	uint64_t begin, end;
	uint64_t movable; /* how much work could move into it */
	uint64_t reach;	  /* the latest time that such moves can free */
};

/* What one CPU's time has been used for, by one event's samples or by throttling. */
struct lane {
	uint64_t busy_until;
	size_t nr_gaps;
	struct gap gaps[MAX_GAPS]; /* the free time before @busy_until, oldest first */
};

void scan_add_slice(struct scan *scan, uint64_t begin, uint64_t end, const struct tally *tally)
{
	struct slice slice = { begin, end, *tally, NULL };
	struct analysis *analysis = scan->analysis;

	tally_add(&analysis->sampled, tally);
	timeline_add(&analysis->timeline, &slice);
	if (scan->chosen.fixed)
		timeline_add(&scan->chosen, &slice);
	if (analysis->phases.slices)
		phases_add(&analysis->phases, &slice);
}

/* NULL if the CPU is not known. */
static struct lane *find_lane(struct scan *scan, uint32_t cpu, int use)
{
	uint64_t key = (uint64_t)use << 32 | cpu;
	ssize_t index = idmap_index(&scan->lanes_by_key, key);

	if (index >= 0)
		return &scan->lanes[index];
	if (cpu == PERFDATA_NONE || arrlenu(scan->lanes) == MAX_LANES)
		return NULL;
	idmap_set(&scan->lanes_by_key, key, arrlenu(scan->lanes));
	arrput(scan->lanes, (struct lane){ 0 });
	return &arrlast(scan->lanes);
}

static void add_gap(struct lane *lane, uint64_t begin, uint64_t end)
{
	if (lane->nr_gaps == MAX_GAPS)
		memmove(lane->gaps, lane->gaps + 1, --lane->nr_gaps * sizeof(*lane->gaps));
	lane->gaps[lane->nr_gaps++] = (struct gap){ .begin = begin, .end = end };
}

/* Place the part of @work from @from to @to, of its own time, between @begin and @end. */
static void move_part(struct scan *scan, const struct slice *work, uint64_t from, uint64_t to,
		      uint64_t begin, uint64_t end)
{
	struct tally part = { 0 };

	tally_add_part(&part, work, from, to);
	scan_add_slice(scan, begin, end, &part);
}

static bool is_within_reach(const struct gap *gap, uint64_t since)
{
	return gap->end > since || gap->reach > since;
}

static void fill_gaps(struct scan *scan, struct lane *lane, uint64_t since,
		      const struct slice *work)
{
	uint64_t left = work->end; /* so much of its start is not placed yet */

	if (scan->now > lane->busy_until)
		add_gap(lane, lane->busy_until, scan->now);
	for (size_t i = lane->nr_gaps; i && left && is_within_reach(&lane->gaps[i - 1], since);
	     i--) {
		struct gap *gap = &lane->gaps[i - 1];
		uint64_t room = gap->end - MIN(gap->end, since) + gap->movable;
		uint64_t length = MIN(MIN(left, room), gap->end - gap->begin);

		if (length)
			move_part(scan, work, left - length, left, gap->end - length, gap->end);
		left -= length;
		gap->end -= length;
		gap->movable -= MIN(gap->movable, length);
		lane->nr_gaps -= i == lane->nr_gaps && gap->end == gap->begin;
	}
	/* The rest ran on another CPU, or faster than has been seen so far. */
	if (left)
		move_part(scan, work, 0, left, since, scan->now);
}

void scan_place(struct scan *scan, uint32_t cpu, int use, uint64_t since, uint64_t busy,
		const struct tally *tally)
{
	struct lane *lane = find_lane(scan, cpu, use);
	uint64_t begin = scan->now - MIN(busy, scan->now);

	/* A record that came out of order has no place among the others. */
	if (!lane || scan->now < lane->busy_until) {
		scan_add_slice(scan, begin, scan->now, tally);
		return;
	}
	if (begin < lane->busy_until) {
		fill_gaps(scan, lane, MIN(since, begin),
			  &(struct slice){ .end = busy, .tally = *tally });
	} else {
		scan_add_slice(scan, begin, scan->now, tally);
		if (begin - lane->busy_until > busy / JITTER)
			add_gap(lane, lane->busy_until, begin);
	}
	for (size_t i = lane->nr_gaps; i && is_within_reach(&lane->gaps[i - 1], since); i--) {
		struct gap *gap = &lane->gaps[i - 1];

		gap->movable += MIN(busy, gap->end - MIN(gap->end, since));
		gap->reach = scan->now;
	}
	lane->busy_until = scan->now;
}
