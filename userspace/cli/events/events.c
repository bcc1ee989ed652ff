// SPDX-License-Identifier: GPL-2.0-only
/* Lists of events, and what to tell the user when they cannot be counted properly. */
#include "events.h"
#include "util/proc.h"
#include "vendor.h"

struct pmcount_events *events_new(void)
{
	struct pmcount_events *events = must_have(pmcount_events_new());

	pmcount_events_set_resolver(events, vendor_resolve, vendor_names, NULL);
	return events;
}

void events_fall_back_to_user(struct pmcount_events *events)
{
	if (pmcount_events_fall_back_to_user(events))
		notice("counting user mode only (:u): kernel.perf_event_paranoid keeps kernel mode from this user");
}

void events_warn_of_clocks(const struct pmcount_events *events)
{
	for (size_t i = 0; i < pmcount_events_count(events); i++) {
		const struct pmcount_event *event = pmcount_events_get(events, i);
		const struct perf_event_attr *attr = pmcount_event_attr(event, 0);

		if (attr_is_clock(attr) && (attr->exclude_user || attr->exclude_kernel)) {
			notice("the count of %s is the time in user and kernel mode together: a clock cannot tell them apart",
			       pmcount_event_name(event));
			return;
		}
	}
}

bool events_ask_for_precision(const char *text)
{
	while ((text = strpbrk(text, ":/"))) {
		size_t length = strspn(++text, "ukhGHISDWPX");

		if (strchr(",} ", text[length]) && memchr(text, 'P', length))
			return true;
	}
	return false;
}

void events_warn_of_skid(const struct pmcount_events *events)
{
	for (size_t i = 0; i < pmcount_events_count(events); i++) {
		if (pmcount_event_kind(pmcount_events_get(events, i)) == PMCOUNT_EVENT_CORE) {
			notice("pmcount takes no precise samples, so despite :P an address may lie some instructions after its event");
			return;
		}
	}
}

int event_try(const struct pmcount_event *event)
{
	struct perf_event_attr attr = *pmcount_event_attr(event, 0);
	int fd;

	attr.disabled = 1;
	fd = pmcount_event_open(event, &attr, 0, -1, -1);
	return fd < 0 ? fd : close(fd);
}

bool event_is_supported(const char *name)
{
	struct pmcount_events *events = must_have(pmcount_events_new());
	int result = pmcount_events_parse(events, name);

	if (result >= 0) {
		pmcount_events_fall_back_to_user(events);
		result = event_try(pmcount_events_get(events, 0));
	}
	pmcount_events_free(events);
	return result != -EOPNOTSUPP;
}

const char *watchdog_hint(int missing)
{
	if (missing != 1 || !sysctl_read("nmi_watchdog", 0))
		return "";
	return "; the NMI watchdog holds a counter, which 'sudo sysctl kernel.nmi_watchdog=0' frees";
}

const struct totals_problem totals_problems[] = {
	{
		PMCOUNT_TOTALS_F_INVALID,
		"the members did not count over the same time, so no ratios are given",
		"INVALID: a member lost its counter to another user of the PMU, so the members do not cover the same time; stop other profilers, or measure fewer events",
	},
	{
		PMCOUNT_TOTALS_F_TRIGGER_EVICTED,
		"the trigger lost its counter, so samples are missing",
		"samples are missing, because an event that samples lost its counter; stop other profilers",
	},
	{
		PMCOUNT_TOTALS_F_PARTIAL,
		"counting stopped early for a set-uid program or for a CPU, so the totals are too low",
		"the counts are partial: counting stopped where a set-uid program was run (run pmcount as that program's user), or on a CPU that went offline",
	},
	{
		PMCOUNT_TOTALS_F_NO_MEMORY,
		"there was no memory to count some thread or CPU, so the totals are too low",
		"the counts are partial: the kernel had no memory to count a new thread or CPU",
	},
	{},
};

/* NO_MEMORY comes with PARTIAL, and names its cause. */
bool totals_have(uint32_t flags, const struct totals_problem *problem)
{
	return problem->flag & flags &
	       ~(flags & PMCOUNT_TOTALS_F_NO_MEMORY ? PMCOUNT_TOTALS_F_PARTIAL : 0);
}

int totals_nr_evicted(const struct pmcount_totals *totals)
{
	int count = 0;

	for (size_t i = 0; i < PMCOUNT_MAX_MEMBERS; i++)
		count += !!(totals->members[i].flags & PMCOUNT_COUNT_F_EVICTED);
	return count;
}

void totals_warn(uint32_t flags, int nr_evicted)
{
	for (const struct totals_problem *problem = totals_problems; problem->flag; problem++) {
		bool evicted = problem->flag &
			       (PMCOUNT_TOTALS_F_INVALID | PMCOUNT_TOTALS_F_TRIGGER_EVICTED);

		if (totals_have(flags, problem))
			notice("%s%s", problem->advice, evicted ? watchdog_hint(nr_evicted) : "");
	}
}
