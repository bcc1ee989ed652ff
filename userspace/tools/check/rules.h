/* SPDX-License-Identifier: GPL-2.0-only */
/* The rules that judge a trace. */
#ifndef PMCOUNT_CHECK_RULES_H
#define PMCOUNT_CHECK_RULES_H

#include "finding.h"

/* The overflows that PERF_EVENT_IOC_REFRESH is asked to allow. */
#define REFRESH_COUNT 3

typedef void rule_fn(const struct trace *trace, struct finding *finding);

rule_fn rule_members_agree, rule_clock_within_time, rule_sampling_resumes;
/* These need a live run. */
rule_fn rule_totals_agree, rule_scaling_recovers_count, rule_limit_holds, rule_times_in_order;
rule_fn rule_disabled_stays_still, rule_refresh_stops;

/* Fill in all of @finding but the event's name. */
void judge(rule_fn *rule, const struct trace *trace, struct finding *finding);

#endif
