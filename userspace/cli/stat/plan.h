/* SPDX-License-Identifier: GPL-2.0-only */
/* Which events join the module's session, and which get a perf counter. */
#ifndef PMCOUNT_STAT_PLAN_H
#define PMCOUNT_STAT_PLAN_H

#include "counts.h"
#include "events/events.h"

enum source {
	SOURCE_MEMBER, /* of the module's session: pinned, and exact */
	SOURCE_PERF,   /* a plain perf counter, which the kernel may multiplex */
	SOURCE_NONE,   /* not supported here */
};

struct planned {
	const struct pmcount_event *event;
	enum source source;
	bool some_cores;		 /* some type of core lacks it */
	const struct known_ratio *ratio; /* of which it is the numerator, or NULL */
	size_t denominator;
};

/* How each event is counted. */
struct plan {
	struct planned *events;
	size_t count, nr_members;
	bool braces_first; /* they need counters that other events want too, and the older get those */
};

#define PLAN_DEFAULTS (1U << 0)	    /* the user named no event, so none is a reason to fail */
#define PLAN_MEMBERS_ONLY (1U << 1) /* for --per-thread and cgroups */
#define PLAN_NO_MODULE (1U << 2)

/* Dies if events in braces cannot count together. @events must outlive @plan. */
void plan_make(struct plan *plan, const struct pmcount_events *events, unsigned int flags);
void plan_free(struct plan *plan);
/* The ratio of event @index in a row of @counts. NAN unless both sides cover the same time. */
double plan_ratio(const struct plan *plan, size_t index, const struct count *counts,
		  uint64_t elapsed);

#endif
