// SPDX-License-Identifier: GPL-2.0-only
/* What the recorder tells its user at the end, on standard error. */
#include "summary.h"
#include "events/events.h"

/* So many periods without a sample are no matter of luck. */
#define OVERDUE_PERIODS 10
/* Under -F, at least the period that a thread begins with. */
#define GENEROUS_PERIOD 1000000
/* Below this, a counter can overflow again before its interrupt has returned. */
#define SHORT_PERIOD 10000

static void print_members(const struct perfdata_config *config, const struct pmcount_totals *totals)
{
	for (size_t i = 0; i < config->start.nr_members; i++) {
		const struct pmcount_count *member = &totals->members[i];
		char remark[64] = "";

		if (member->flags & PMCOUNT_COUNT_F_EVICTED)
			snprintf(remark, sizeof(remark), "  (too low: it lost its counter)");
		else if (member->time_running < member->time_enabled * 0.99)
			snprintf(remark, sizeof(remark), "  (counted for %.1f%% of the time)",
				 100.0 * member->time_running / member->time_enabled);
		notice("%15llu  %s%s", (unsigned long long)member->value, config->names[i], remark);
	}
}

static void print_samples(const struct perfdata_start *start, const struct pmcount_totals *totals,
			  const struct drain_tally *tally)
{
	uint64_t taken = totals->samples, lost = totals->lost_samples;
	char frozen[64] = "", skipped[64] = "";

	if (start->throttle == PMCOUNT_THROTTLE_FREEZE)
		snprintf(frozen, sizeof(frozen), "%" PRIu64 " left out by freeze, ",
			 tally->left_out);
	if (totals->skipped)
		snprintf(skipped, sizeof(skipped), "%llu skipped, ",
			 (unsigned long long)totals->skipped);
	notice("%" PRIu64 " samples taken, %s%s%" PRIu64 " lost%s", taken, frozen, skipped, lost,
	       lost ? " to a full ring: raise -m, or sample less often" : "");
	if (tally->truncated)
		notice("%" PRIu64
		       " call chains were cut short: raise kernel.perf_event_max_stack with sysctl",
		       tally->truncated);
}

static void print_throttling(const struct perfdata_start *start,
			     const struct pmcount_totals *totals)
{
	char budget[96] = "";

	/* Less than this would print as 0. */
	if (totals->time_throttled < 1000 && start->throttle != PMCOUNT_THROTTLE_FREEZE)
		return;
	if (totals->time_throttled && totals->max_rate)
		snprintf(budget, sizeof(budget), ", to fit %u samples a second on a CPU",
			 totals->max_rate);
	notice("throttled for %.3f ms of %.3f ms%s", totals->time_throttled / 1e6,
	       totals->time_enabled / 1e6, budget);
	if (start->throttle == PMCOUNT_THROTTLE_FREEZE)
		notice("the samples cover %.3f ms; the totals cover all",
		       totals->time_running / 1e6);
}

static void print_problems(const struct pmcount_totals *totals, uint64_t lost_sideband)
{
	totals_warn(totals->flags, totals_nr_evicted(totals));
	if (totals->lost_records)
		notice("%llu records of throttling, clocks or threads' ends were lost too: raise -m",
		       (unsigned long long)totals->lost_records);
	if (lost_sideband)
		notice("%" PRIu64
		       " records of mappings, names, forks or exits were lost: some samples may lack symbols",
		       lost_sideband);
}

static bool is_overdue(const struct perfdata_start *start, const struct drain_tally *tally)
{
	uint64_t periods = tally->longest_count / OVERDUE_PERIODS;

	if (start->period)
		return periods >= start->period;
	return periods >= GENEROUS_PERIOD &&
	       tally->longest_run_time / 1e9 * start->frequency >= OVERDUE_PERIODS;
}

static bool lacks_its_mode(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->exclude_kernel &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attr->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static void explain_emptiness(const struct perfdata_config *config,
			      const struct pmcount_totals *totals, const struct drain_tally *tally)
{
	const struct perfdata_start *start = &config->start;
	bool windows = start->flags & PERFDATA_START_F_WINDOWS;
	bool of_command = start->target == PERFDATA_TARGET_COMMAND && !windows;

	for (size_t i = 0; i < start->nr_members; i++) {
		struct named_attr event = { config->names[i], &config->attrs[i] };

		if (event_is_stuck(event, totals->members[i].value, totals->members[i].time_running,
				   of_command)) {
			notice("%s stayed at 0: " PMU_IS_STUCK "; use -e cpu-clock",
			       config->names[i]);
			return;
		}
	}
	if (totals->samples || totals->flags & PMCOUNT_TOTALS_F_TRIGGER_EVICTED)
		return;
	if (windows && !totals->time_enabled)
		notice("no samples, since nothing ran while the events were enabled: see -D and --control");
	else if (!totals->time_enabled)
		notice("no samples, since the target never ran");
	else if (!totals->members[0].value)
		notice("no samples, since %s never happened%s", config->names[0],
		       lacks_its_mode(&config->attrs[0]) ?
			       ": it belongs to kernel mode, so run as root and leave out :u" :
			       "");
	else if (start->trigger_type == PERF_TYPE_SOFTWARE || !is_overdue(start, tally))
		notice("no samples, since %s did not reach a period: %s, or record for longer",
		       config->names[0], start->period ? "lower -c" : "raise -F");
	else if (start->period && start->period < SHORT_PERIOD)
		notice("no samples: some PMUs, such as AMD's before Zen 4, stop interrupting at so short a period; raise -c to %d or more",
		       SHORT_PERIOD);
	else if (!totals->skipped)
		notice("this PMU counts but never interrupts, as in some virtual machines: let a clock sample it, as in -e '{cpu-clock,%s}:S'",
		       config->names[0]);
}

void summary_print(const struct perfdata_config *config, const struct pmcount_totals *totals,
		   const struct drain_tally *tally, uint64_t lost_sideband)
{
	print_members(config, totals);
	print_samples(&config->start, totals, tally);
	print_throttling(&config->start, totals);
	print_problems(totals, lost_sideband);
	explain_emptiness(config, totals, tally);
}

void summary_print_file(const char *name, uint64_t size)
{
	notice("wrote %.3f MB to %s", size / 1e6, name);
}
