// SPDX-License-Identifier: GPL-2.0-only
/* Deciding which events join the module's session, and which get a perf counter. */
#include "plan.h"

static bool is_braced(const struct planned *planned)
{
	return pmcount_event_group(planned->event);
}

static bool needs_counter(const struct planned *planned)
{
	return pmcount_event_kind(planned->event) == PMCOUNT_EVENT_CORE &&
	       planned->source != SOURCE_NONE;
}

/* How many of the events that need a counter get one, or a negative errno. */
static int fit(const struct plan *plan, bool braced_only, int *wanted)
{
	const struct pmcount_event **list = xcalloc(plan->count, sizeof(struct pmcount_event *));
	int result;

	*wanted = 0;
	for (size_t i = 0; i < plan->count; i++) {
		if (needs_counter(&plan->events[i]) &&
		    (!braced_only || is_braced(&plan->events[i])))
			list[(*wanted)++] = plan->events[i].event;
	}
	result = pmcount_events_fit(list, *wanted);
	free(list);
	return result;
}

/* Every core PMU counts cycles, so that event tells how many types of core there are. */
static size_t count_core_types(void)
{
	struct pmcount_events *list = must_have(pmcount_events_new());
	size_t count;

	must(pmcount_events_parse(list, "cycles:u"));
	count = pmcount_event_nr_attrs(pmcount_events_get(list, 0));
	pmcount_events_free(list);
	return count;
}

/* As in perf, an event that this PMU lacks does not keep the others from being counted. */
static void drop_unsupported(struct plan *plan, unsigned int flags)
{
	size_t left = plan->count;
	bool has_pmu = event_is_supported("cycles:u");

	if (!has_pmu && (flags & PLAN_DEFAULTS))
		notice("this machine has no hardware PMU: counting software events only");
	for (size_t i = 0; i < plan->count; i++) {
		struct planned *planned = &plan->events[i];
		int result = needs_counter(planned) ? event_try(planned->event) : 0;

		if (result != -EOPNOTSUPP) {
			must(result);
			continue;
		}
		planned->source = SOURCE_NONE;
		if (flags & PLAN_DEFAULTS)
			continue;
		if (!has_pmu || is_braced(planned) || !--left)
			must(result);
		notice("%s", pmcount_error());
	}
}

static bool all_fit(struct plan *plan, unsigned int flags)
{
	int wanted, result = fit(plan, false, &wanted);

	/* The trial ends at the first event that does not fit, and leaves the rest untried. */
	if (result == -EOPNOTSUPP || (result >= 0 && result < wanted)) {
		drop_unsupported(plan, flags);
		result = fit(plan, false, &wanted);
	}
	if (must(result) == wanted)
		return true;
	if (flags & PLAN_MEMBERS_ONLY)
		die("--per-thread and cgroups need a counter for each event, and only %d of the %d hardware events fit%s",
		    result, wanted, watchdog_hint(wanted - result));
	result = must(fit(plan, true, &wanted));
	if (result < wanted)
		die("only %d of the %d hardware events in braces fit on the counters at once: drop some, or drop the braces to get estimates%s",
		    result, wanted, watchdog_hint(wanted - result));
	plan->braces_first = wanted;
	return false;
}

static void add_braced(struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		struct planned *planned = &plan->events[i];

		if (!is_braced(planned))
			continue;
		if (pmcount_event_kind(planned->event) > PMCOUNT_EVENT_CORE)
			die("only the CPU's own events and software events can count together: take '%s' out of the braces",
			    pmcount_event_name(planned->event));
		planned->source = SOURCE_MEMBER;
		plan->nr_members++;
	}
	if (plan->nr_members > PMCOUNT_MAX_MEMBERS)
		die("too many events in braces: %zu, where at most %d fit in a session",
		    plan->nr_members, PMCOUNT_MAX_MEMBERS);
}

static void mark_some_cores(struct plan *plan)
{
	size_t nr_types = 0;

	for (size_t i = 0; i < plan->count; i++) {
		if (!needs_counter(&plan->events[i]))
			continue;
		nr_types = nr_types ?: count_core_types();
		plan->events[i].some_cores = pmcount_event_nr_attrs(plan->events[i].event) <
					     nr_types;
	}
}

static bool can_be_member(const struct planned *planned, bool fits)
{
	if (needs_counter(planned))
		return fits;
	return pmcount_event_kind(planned->event) == PMCOUNT_EVENT_SOFTWARE;
}

/* Only members on every type of core are sure to cover the same time. */
static bool comparable(const void *context, size_t first, size_t second)
{
	const struct planned *events = context, *a = &events[first], *b = &events[second];

	return a->source == SOURCE_MEMBER && b->source == SOURCE_MEMBER && !a->some_cores &&
	       !b->some_cores;
}

static void find_ratios(struct plan *plan)
{
	struct named_attr *events = xcalloc(plan->count, sizeof(*events));

	for (size_t i = 0; i < plan->count; i++)
		events[i] = event_named_attr(plan->events[i].event);
	for (size_t i = 0; i < plan->count; i++) {
		if (comparable(plan->events, i, i))
			plan->events[i].ratio = ratio_find(events, plan->count, i, comparable,
							   plan->events,
							   &plan->events[i].denominator);
	}
	free(events);
}

void plan_make(struct plan *plan, const struct pmcount_events *events, unsigned int flags)
{
	bool fits;

	*plan = (struct plan){ .count = pmcount_events_count(events) };
	plan->events = xcalloc(plan->count, sizeof(*plan->events));
	for (size_t i = 0; i < plan->count; i++) {
		plan->events[i].event = pmcount_events_get(events, i);
		plan->events[i].source = SOURCE_PERF;
	}
	add_braced(plan);
	fits = all_fit(plan, flags);
	mark_some_cores(plan);
	for (size_t i = 0; i < plan->count && !(flags & PLAN_NO_MODULE); i++) {
		struct planned *planned = &plan->events[i];

		if (planned->source != SOURCE_PERF)
			continue;
		if (can_be_member(planned, fits) && plan->nr_members < PMCOUNT_MAX_MEMBERS) {
			planned->source = SOURCE_MEMBER;
			plan->nr_members++;
		} else if (attr_is_off_cpu(pmcount_event_attr(planned->event, 0))) {
			die("offcpu-time must be among the first %d events", PMCOUNT_MAX_MEMBERS);
		} else if (flags & PLAN_MEMBERS_ONLY) {
			die("--per-thread and cgroups take up to %d hardware and software events: drop '%s'",
			    PMCOUNT_MAX_MEMBERS, pmcount_event_name(planned->event));
		}
	}
	find_ratios(plan);
}

void plan_free(struct plan *plan)
{
	free(plan->events);
}

static bool is_whole(const struct count *count)
{
	return !count_placeholder(count) && !(count->flags & (COUNT_ESTIMATE | COUNT_PARTIAL));
}

double plan_ratio(const struct plan *plan, size_t index, const struct count *counts,
		  uint64_t elapsed)
{
	const struct planned *planned = &plan->events[index];
	uint64_t base = elapsed;

	if (!planned->ratio || !is_whole(&counts[index]))
		return NAN;
	if (planned->ratio->denominator)
		base = is_whole(&counts[planned->denominator]) ?
			       counts[planned->denominator].value :
			       0;
	return base ? planned->ratio->scale * (double)counts[index].value / (double)base : NAN;
}
