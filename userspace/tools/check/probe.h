/* SPDX-License-Identifier: GPL-2.0-only */
/* One run of a perf_event_open group of two identical events, on a loop in this thread. */
#ifndef PMCOUNT_CHECK_PROBE_H
#define PMCOUNT_CHECK_PROBE_H

#include "rules.h"

/* Sleep now and then in the second half, since the kernel also unthrottles a task as it wakes. */
#define PROBE_NAPS (1U << 0)
#define PROBE_DISABLED_MEMBER (1U << 1) /* add a third member, and never enable it */
#define PROBE_PRECISE (1U << 2)		/* the leader has precise_ip */
#define PROBE_TWO_SAMPLERS (1U << 3)	/* the member samples too, into no ring */
#define PROBE_REFRESH (1U << 4)		/* start with PERF_EVENT_IOC_REFRESH */
#define PROBE_UNREAD (1U << 5) /* samples hold no counts, so only the end reads the member */

/* An event under test, on the CPU that this thread is bound to. */
struct tested_event {
	const struct pmcount_event *event;
	struct perf_event_attr attr; /* for that CPU, without anything about sampling */
	uint64_t period;	     /* as asked, or 0 */
	double rate;		     /* events in a nanosecond of the workload */
	uint64_t read_time;	     /* how long a read() of it takes */
	struct trace baseline;	     /* an unthrottled run */
};

/* The time between the kernel's ticks. */
uint64_t tick_time(void);
double ticks_per_second(void);
/* These two return false, with @finding concluded, if the event cannot be used. */
bool probe_calibrate(struct tested_event *tested, struct finding *finding);
/* Run for so many @ticks. @trace comes with its period and its limit, and gets all the rest. */
bool probe_run(const struct tested_event *tested, unsigned int flags, unsigned int ticks,
	       struct trace *trace, struct finding *finding);

#endif
