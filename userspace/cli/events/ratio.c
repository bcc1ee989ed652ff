// SPDX-License-Identifier: GPL-2.0-only
/* The ratios that stat, report and diff show. Their events are among the generic ones of attr.c. */
#include "ratio.h"

static const struct known_ratio ratios[] = {
	{ "task-clock", NULL, NULL, "CPUs utilized", 1 },
	{ "cpu-clock", NULL, NULL, "CPUs utilized", 1 },
	{ "cycles", "task-clock", "GHz", "GHz", 1 },
	{ "cycles", "cpu-clock", "GHz", "GHz", 1 },
	{ "instructions", "cycles", "IPC", "insn per cycle", 1 },
	{ "branch-misses", "branches", "branch-miss-rate", "% of all branches", 100 },
	{ "cache-misses", "cache-references", "cache-miss-rate", "% of all cache refs", 100 },
	{ "stalled-cycles-frontend", "cycles", NULL, "% frontend cycles idle", 100 },
	{ "stalled-cycles-backend", "cycles", NULL, "% backend cycles idle", 100 },
	{ "L1-dcache-load-misses", "L1-dcache-loads", "L1-dcache-miss-rate",
	  "% of all L1-dcache loads", 100 },
	{ "L1-icache-load-misses", "L1-icache-loads", NULL, "% of all L1-icache loads", 100 },
	{ "LLC-load-misses", "LLC-loads", "LLC-miss-rate", "% of all LLC loads", 100 },
	{ "dTLB-load-misses", "dTLB-loads", "dTLB-miss-rate", "% of all dTLB loads", 100 },
	{ "iTLB-load-misses", "iTLB-loads", NULL, "% of all iTLB loads", 100 },
};

const struct known_ratio *ratio_find(const struct named_attr *events, size_t count, size_t index,
				     bool (*comparable)(const void *, size_t, size_t),
				     const void *context, size_t *denominator)
{
	for (const struct known_ratio *ratio = ratios; ratio < ratios + ARRAY_SIZE(ratios);
	     ratio++) {
		if (!event_is(events[index], ratio->numerator))
			continue;
		if (!ratio->denominator)
			return ratio;
		for (*denominator = 0; *denominator < count; ++*denominator) {
			struct named_attr other = events[*denominator];

			if (event_is(other, ratio->denominator) &&
			    attrs_cover_same_modes(events[index].attr, other.attr) &&
			    comparable(context, index, *denominator))
				return ratio;
		}
	}
	return NULL;
}
