/* SPDX-License-Identifier: GPL-2.0-only */
/* What was seen of a sampling event and an identical member. */
#ifndef PMCOUNT_CHECK_TRACE_H
#define PMCOUNT_CHECK_TRACE_H

#include "events/events.h"

enum {
	LEADER,
	MEMBER,
	NR_ROLES,
	DISABLED = NR_ROLES, /* a third member, which some runs have and never enable */
};

enum entry_kind {
	ENTRY_SAMPLE = PERF_RECORD_SAMPLE,
	ENTRY_THROTTLE =
		PERF_RECORD_THROTTLE, /* of either event; the sample that caused it follows */
	ENTRY_UNTHROTTLE = PERF_RECORD_UNTHROTTLE,
	ENTRY_LOST = PERF_RECORD_LOST, /* records are missing here */
	ENTRY_TICK = 0, /* the workload was running, and saw the kernel's tick advance */
};

struct entry {
	enum entry_kind kind;
	uint32_t stream; /* the copy of the group: there may be one for each CPU and thread */
	uint64_t time;
	uint64_t counts[NR_ROLES]; /* a sample's, cumulative within @stream */
};

/* What only a live run knows. All zero for a recording. */
struct run {
	uint64_t begin, end;	      /* CLOCK_MONOTONIC_RAW before enabling and after disabling */
	uint64_t tick;		      /* the time between the kernel's ticks */
	uint64_t period, period_time; /* in events, and in nanoseconds of the workload */
	uint64_t limit;		      /* perf_event_max_sample_rate at @begin */
	bool limit_lowered, limit_moved; /* by this tool; by the kernel, before @end */
	uint64_t switches;		 /* how often the workload left the CPU */
	uint64_t lost;			 /* records that the ring had no room for */
	uint64_t totals[DISABLED + 1];
	uint64_t enabled, running;    /* the group's times */
	uint64_t reference;	      /* an independent count of the same event */
	const char *reference_source; /* "module", "perf_event_open", or NULL if there is none */
};

struct trace {
	struct perf_event_attr attr;
	bool paired;	       /* there is a member; otherwise counts[MEMBER] means nothing */
	struct entry *entries; /* each stream's are together, in the order that they were written */
	struct run run;
	const struct trace *baseline; /* an unthrottled run of the same group, or NULL */
};

/* From one sample to the next of its stream, with nothing lost between. */
struct interval {
	size_t to;	      /* the second sample's index */
	uint64_t time, pause; /* all of it, and the part that was throttled */
	int64_t deltas[NR_ROLES];
	bool throttled; /* a throttle began or ended in it */
	bool resumed;	/* one ended in it */
	bool stalled;	/* one event counted and the other did not */
};

#define MAX_EXCERPT 8

/* A few neighbouring records of one stream, without ticks. */
struct excerpt {
	struct entry entries[MAX_EXCERPT];
	size_t count, marked;
};

/* Bring each stream's entries together. Streams are numbered below @nr_streams. */
void trace_sort(struct trace *trace, size_t nr_streams);
/* Step to the next interval, starting from a zeroed one. False after the last. */
bool trace_next(const struct trace *trace, struct interval *interval);
/* Copy the records around the one at index @marked. */
void excerpt_copy(struct excerpt *excerpt, const struct trace *trace, size_t marked);

#endif
