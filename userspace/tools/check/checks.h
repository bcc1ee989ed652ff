/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of checks, and how their verdicts add up to one. */
#ifndef PMCOUNT_CHECK_CHECKS_H
#define PMCOUNT_CHECK_CHECKS_H

#include "probe.h"

/* One kind of run, and the rule that judges it. */
struct trial {
	rule_fn *rule;
	unsigned int probe_flags;
};

#define ON_HARDWARE (1U << 0)
#define ON_TASK_CLOCK (1U << 1)
#define ON_CPU_CLOCK (1U << 2)
#define ON_CLOCKS (ON_TASK_CLOCK | ON_CPU_CLOCK)

/* One thing that a kernel should get right. */
struct check {
	const char *name, *summary;
	struct trial trial, second; /* a live run must also pass @second, if that has a rule */
	unsigned int events;	    /* ON_* */
	bool live_only;		    /* a recording lacks what the rule needs */
	bool essential;		    /* the kernel has not been tested if this was skipped */
	bool known_failure;	    /* no upstream kernel passes it */
	bool risky;		    /* it has hung or crashed a released kernel */
	const char *fix;	    /* the upstream commit, or NULL */
};

/* Ends with a NULL name. */
extern const struct check checks[];

bool check_applies(const struct check *check, const struct perf_event_attr *attr);

/* One check on every event. */
struct outcome {
	const struct check *check;
	bool named;		  /* on the command line */
	struct finding *findings; /* one for each event, or one that says why there is none */
};

/* Keep a copy of @finding, under the name @event. */
void outcome_add(struct outcome *outcome, const char *event, const struct finding *finding);
/* The first finding with the greatest verdict. There must be one. */
const struct finding *outcome_worst(const struct outcome *outcome);
/* Whether it affects the exit status. */
bool outcome_counts(const struct outcome *outcome);
/* The verdict on the kernel; never VERDICT_SKIP. */
enum verdict overall_verdict(const struct outcome *outcomes, size_t count);

#endif
