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

/* An event that counts nothing, disabled. Whoever may open any event on a target may open this. */
extern const struct perf_event_attr pmc_dummy_attr;

/* The bare system call. Returns a close-on-exec descriptor, or a negative errno. Sets no message. */
int pmc_perf_event_open(const struct perf_event_attr *attr, pid_t tid, int cpu, int group_fd,
			unsigned long flags);

/* Fail over the hardware event @name, whose PMU driver the module does not know. */
int pmc_refuse_driver(const char *name);

/* A descriptor that names the cgroup whose directory is open as @directory. */
int pmc_cgroup_open(int directory);

#endif
