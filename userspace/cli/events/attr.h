/* SPDX-License-Identifier: GPL-2.0-only */
/* Which event an attr is, however it was spelt. */
#ifndef PMCOUNT_EVENTS_ATTR_H
#define PMCOUNT_EVENTS_ATTR_H

#include "util/util.h"

/* perf's name for a generic event, such as "cycles"; NULL for any other @attr. */
const char *attr_generic_name(const struct perf_event_attr *attr);
bool attr_is_clock(const struct perf_event_attr *attr);
bool attr_is_off_cpu(const struct perf_event_attr *attr);
/* Whether @a and @b have the same encoding and exclude the same modes. */
bool attrs_are_identical(const struct perf_event_attr *a, const struct perf_event_attr *b);
/* Whether @a and @b count in the same modes, so that their ratio means something. */
bool attrs_cover_same_modes(const struct perf_event_attr *a, const struct perf_event_attr *b);

/* An event as it was given to -e, or as a recording has it. */
struct named_attr {
	const char *name;
	const struct perf_event_attr *attr;
};

struct named_attr event_named_attr(const struct pmcount_event *event);
/* How much of a name such as "cpu_core/cycles/u" is the PMU, with its slash; or 0. */
size_t event_pmu_length(const char *name);
/* Whether @event is the generic event @name, however it was spelt and whatever its modifiers. */
bool event_is(struct named_attr event, const char *name);
/* Whether @a and @b, of two recordings, are the same event. */
bool events_match(struct named_attr a, struct named_attr b);
/* Whether a count of 0, after @running on a counter, shows a PMU that does not count. */
bool event_is_stuck(struct named_attr event, uint64_t value, uint64_t running, bool of_command);

#define PMU_IS_STUCK "this PMU's counters do not count, as in some virtual machines"

#endif
