/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists of events, and what to tell the user when they cannot be counted properly. */
#ifndef PMCOUNT_EVENTS_EVENTS_H
#define PMCOUNT_EVENTS_EVENTS_H

#include "attr.h"
#include "ratio.h"

/* An empty list that also knows vendors' names. */
struct pmcount_events *events_new(void);
/* After the last parse: count user mode only, and say so, if that is all this user may. */
void events_fall_back_to_user(struct pmcount_events *events);
/* Say so if a clock names a mode, which only its samples obey. */
void events_warn_of_clocks(const struct pmcount_events *events);
/* Whether a list of events, which has been parsed, has the modifier P. */
bool events_ask_for_precision(const char *text);
/* Say that it is not to be had, if some event is a hardware event. The others have no skid. */
void events_warn_of_skid(const struct pmcount_events *events);
/* 0 if the calling thread can count @event, or a negative errno with pmcount_error() set. */
int event_try(const struct pmcount_event *event);
/* Whether this machine has the event @name, whether or not this user may count it. */
bool event_is_supported(const char *name);

/* Elsewhere the module knows no PMU driver, so the default events are software's. */
#if defined(__aarch64__) || defined(__arm__) || defined(__x86_64__) || defined(__i386__)
#define HAS_HARDWARE_EVENTS true
#else
#define HAS_HARDWARE_EVENTS false
#endif

/* A clause for a message: empty unless the NMI watchdog's one counter is all that is @missing. */
const char *watchdog_hint(int missing);

/* A flag of pmcount_totals that makes counts or samples incomplete. */
struct totals_problem {
	uint32_t flag;
	const char *effect; /* for a recording's warnings */
	const char *advice; /* for whoever is measuring */
};

/* Ends with a flag of 0. */
extern const struct totals_problem totals_problems[];

bool totals_have(uint32_t flags, const struct totals_problem *problem);
int totals_nr_evicted(const struct pmcount_totals *totals);
/* Give the advice for each of @flags. @nr_evicted members have lost their counters. */
void totals_warn(uint32_t flags, int nr_evicted);

#endif
