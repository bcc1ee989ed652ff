/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What sessions need of events beyond the public header. */
#ifndef PMCOUNT_LIB_EVENT_H
#define PMCOUNT_LIB_EVENT_H

#include "util.h"

/* A copy that outlives the event's list; NULL with the error set. */
struct pmcount_event *pmc_event_copy(const struct pmcount_event *event);
void pmc_event_free(struct pmcount_event *event);
bool pmc_event_is_off_cpu(const struct pmcount_event *event);
/* Whether some type of core lacks it. */
bool pmc_event_on_some_cores(const struct pmcount_event *event);

/*
 * perf_event_open() of @attr, which is one of @event's with the caller's
 * additions. Returns a close-on-exec descriptor, or a negative errno with the
 * cause and the cure in pmcount_error(). ESRCH means that the thread is gone,
 * and ENODEV that the CPU is offline, and nothing else.
 */
int pmc_event_open(const struct pmcount_event *event, const struct perf_event_attr *attr, pid_t tid,
		   int cpu);

/* Fail over the hardware event @name, whose PMU driver the module does not know. */
int pmc_refuse_driver(const char *name);

/* A descriptor that names the cgroup whose directory is open as @directory. */
int pmc_cgroup_open(int directory);

#endif
