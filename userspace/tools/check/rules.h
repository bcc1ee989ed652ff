/* SPDX-License-Identifier: GPL-2.0-only */
/* The rules that judge a trace, and what they find. */
#ifndef PMCOUNT_CHECK_RULES_H
#define PMCOUNT_CHECK_RULES_H

#include "trace.h"

/* The overflows that PERF_EVENT_IOC_REFRESH is asked to allow. */
#define REFRESH_COUNT 3

/* Of several verdicts, the greatest stands for all. */
enum verdict {
	VERDICT_SKIP,
	VERDICT_PASS,
	VERDICT_INCONCLUSIVE,
	VERDICT_FAIL
};

/* One check's verdict on one event, with what it rests on. */
struct finding {
	char event[256];
	enum verdict verdict;
	char reason[512];
	bool paired;
	struct run run;
	struct perf_event_attr attr;
	const struct trial *trial; /* a live run's, or NULL */
	size_t samples, throttles;
	size_t skew_samples;	/* how many unthrottled samples @skew was measured on */
	uint64_t skew;		/* in nine of ten, the members differed by no more than this */
	size_t outliers;	/* samples whose members differed, with no throttle near */
	struct excerpt outlier; /* around the first of those */
	const char *quantity;	/* for a failure: what the next two are */
	int64_t expected, seen;
	struct excerpt evidence;
};

__printf(3, 4) void conclude(struct finding *finding, enum verdict verdict, const char *format,
			     ...);

typedef void rule_fn(const struct trace *trace, struct finding *finding);

rule_fn rule_members_agree, rule_clock_within_time, rule_sampling_resumes;
/* These need a live run. */
rule_fn rule_totals_agree, rule_scaling_recovers_count, rule_limit_holds, rule_times_in_order;
rule_fn rule_disabled_stays_still, rule_refresh_stops;

/* Fill in all of @finding but the event's name. */
void judge(rule_fn *rule, const struct trace *trace, struct finding *finding);

#endif
