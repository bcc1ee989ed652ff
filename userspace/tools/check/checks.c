// SPDX-License-Identifier: GPL-2.0-only
/* The table of checks, and how their verdicts add up to one. */
#include "checks.h"

const struct check checks[] = {
	{
		.name = "group-counts",
		.summary = "identical hardware members of a throttled group agree",
		.trial = { rule_members_agree, PROBE_NAPS },
		.events = ON_HARDWARE,
		.essential = true,
		.fix = "9734e25fbf5a (\"perf: Fix the throttle logic for a group\"), in 6.16",
	},
	{
		.name = "clock-groups",
		.summary = "the same for task-clock and cpu-clock",
		.trial = { rule_members_agree, PROBE_NAPS },
		.second = { rule_totals_agree, PROBE_UNREAD },
		.events = ON_CLOCKS,
		.known_failure = true,
	},
	{
		.name = "clock-counts",
		.summary = "a throttled clock counts no more than the time that passed",
		.trial = { rule_clock_within_time, 0 },
		.events = ON_CLOCKS,
		.known_failure = true,
	},
	{
		.name = "running-time",
		.summary = "count x enabled / running recovers the true count",
		.trial = { rule_scaling_recovers_count, 0 },
		.events = ON_HARDWARE,
		.live_only = true,
		.known_failure = true,
	},
	{
		.name = "resume",
		.summary = "the leader and all members resume after every throttle",
		.trial = { rule_sampling_resumes, PROBE_NAPS },
		.events = ON_HARDWARE | ON_CLOCKS,
	},
	{
		.name = "rate-limit",
		.summary = "the kernel's limit is enforced",
		.trial = { rule_limit_holds, 0 },
		.events = ON_HARDWARE | ON_CLOCKS,
		.live_only = true,
	},
	{
		.name = "timestamps",
		.summary = "raw sample times never fall, and lie in the workload's window",
		.trial = { rule_times_in_order, PROBE_NAPS },
		.events = ON_HARDWARE | ON_CLOCKS,
		.live_only = true,
	},
	{
		.name = "refresh-clock",
		.summary = "PERF_EVENT_IOC_REFRESH stops cpu-clock on time",
		.trial = { rule_refresh_stops, PROBE_REFRESH },
		.events = ON_CPU_CLOCK,
		.live_only = true,
		.risky = true,
	},
	{
		.name = "disabled-sibling",
		.summary = "throttling leaves a disabled member alone",
		.trial = { rule_disabled_stays_still, PROBE_NAPS | PROBE_DISABLED_MEMBER },
		.events = ON_HARDWARE,
		.live_only = true,
		.risky = true,
	},
	{
		.name = "precise-group",
		.summary = "a group with a precise (PEBS) leader resumes",
		.trial = { rule_sampling_resumes, PROBE_NAPS | PROBE_PRECISE },
		.events = ON_HARDWARE,
		.live_only = true,
		.risky = true,
	},
	{
		.name = "two-samplers",
		.summary = "a group with two sampling members resumes",
		.trial = { rule_sampling_resumes, PROBE_NAPS | PROBE_TWO_SAMPLERS },
		.events = ON_HARDWARE,
		.live_only = true,
		.risky = true,
	},
	{ .name = NULL },
};

bool check_applies(const struct check *check, const struct perf_event_attr *attr)
{
	if (attr_is_clock(attr))
		return check->events &
		       (attr->config == PERF_COUNT_SW_CPU_CLOCK ? ON_CPU_CLOCK : ON_TASK_CLOCK);
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
	       attr->type != PERF_TYPE_BREAKPOINT && (check->events & ON_HARDWARE);
}

void outcome_add(struct outcome *outcome, const char *event, const struct finding *finding)
{
	struct finding copy = *finding;

	snprintf(copy.event, sizeof(copy.event), "%s", event);
	make_printable(copy.event);
	arrput(outcome->findings, copy);
}

const struct finding *outcome_worst(const struct outcome *outcome)
{
	const struct finding *worst = outcome->findings;

	array_for_each(finding, outcome->findings) {
		if (finding->verdict > worst->verdict)
			worst = finding;
	}
	return worst;
}

bool outcome_counts(const struct outcome *outcome)
{
	if (outcome->named || outcome->check->essential)
		return true;
	return !outcome->check->known_failure && outcome_worst(outcome)->verdict != VERDICT_SKIP;
}

enum verdict overall_verdict(const struct outcome *outcomes, size_t count)
{
	enum verdict overall = VERDICT_SKIP;

	for (size_t i = 0; i < count; i++) {
		enum verdict verdict = outcome_worst(&outcomes[i])->verdict;

		if (verdict == VERDICT_SKIP)
			verdict = VERDICT_INCONCLUSIVE;
		if (outcome_counts(&outcomes[i]) && verdict > overall)
			overall = verdict;
	}
	return overall == VERDICT_SKIP ? VERDICT_INCONCLUSIVE : overall;
}
