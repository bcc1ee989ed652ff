// SPDX-License-Identifier: GPL-2.0-only
/* Adding tallies up, and dividing them in proportion to time. */
#include "tally.h"

void tally_add(struct tally *sum, const struct tally *tally)
{
	for (size_t i = 0; i < MAX_COLUMNS; i++) {
		sum->counts[i] += tally->counts[i];
		sum->variances[i] += tally->variances[i];
	}
	sum->samples += tally->samples;
	sum->lost += tally->lost;
	sum->throttled += tally->throttled;
}

double tally_error(const struct tally *tally, size_t column)
{
	return tally->counts[column] ? sqrt(tally->variances[column]) : NAN;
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
	for (size_t i = 0; i < MAX_COLUMNS; i++) {
		sum->counts[i] += part_of(whole->counts[i], before, after);
		sum->variances[i] += whole->variances[i] * (after - before);
	}
	sum->lost += part_of(whole->lost, before, after);
	sum->throttled += part_of(whole->throttled, before, after);
	if ((!from || from < slice->end) && to >= slice->end)
		sum->samples += whole->samples;
}
