// SPDX-License-Identifier: GPL-2.0-only
/* Telling which event something is: by its attr and, for a PMU's own encoding, by its name. */
#include "attr.h"

/* A counter that has run for this long has seen cycles and instructions, if it counts at all. */
#define LONG_ENOUGH_TO_COUNT_NS 100000

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define LOADS(id) PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##id
#define LOAD_MISSES(id) LOADS(id) | PERF_COUNT_HW_CACHE_RESULT_MISS << 16

static const struct generic_event {
	uint32_t type, config;
	const char *name, *alias;
} generic_events[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions", NULL },
	{ HARDWARE(CACHE_REFERENCES), "cache-references", NULL },
	{ HARDWARE(CACHE_MISSES), "cache-misses", NULL },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", NULL },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", NULL },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock", NULL },
	{ SOFTWARE(TASK_CLOCK), "task-clock", NULL },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", NULL },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", NULL },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", NULL },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", NULL },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", NULL },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", NULL },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults", NULL },
	{ SOFTWARE(DUMMY), "dummy", NULL },
	{ LOADS(L1D), "L1-dcache-loads", NULL },
	{ LOAD_MISSES(L1D), "L1-dcache-load-misses", NULL },
	{ LOADS(L1I), "L1-icache-loads", NULL },
	{ LOAD_MISSES(L1I), "L1-icache-load-misses", NULL },
	{ LOADS(LL), "LLC-loads", NULL },
	{ LOAD_MISSES(LL), "LLC-load-misses", NULL },
	{ LOADS(DTLB), "dTLB-loads", NULL },
	{ LOAD_MISSES(DTLB), "dTLB-load-misses", NULL },
	{ LOADS(ITLB), "iTLB-loads", NULL },
	{ LOAD_MISSES(ITLB), "iTLB-load-misses", NULL },
};

/* On a hybrid machine, the upper half of a generic event's config names the PMU. */
static const struct generic_event *find_generic(const struct perf_event_attr *attr)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		const struct generic_event *generic = &generic_events[i];

		if (attr->type == generic->type && (uint32_t)attr->config == generic->config)
			return generic;
	}
	return NULL;
}

const char *attr_generic_name(const struct perf_event_attr *attr)
{
	const struct generic_event *generic = find_generic(attr);

	return generic ? generic->name : NULL;
}

bool attr_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

bool attr_is_off_cpu(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PMCOUNT_SW_OFF_CPU;
}

bool attrs_are_identical(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	return a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
	       a->config2 == b->config2 && a->exclude_user == b->exclude_user &&
	       a->exclude_kernel == b->exclude_kernel && a->exclude_hv == b->exclude_hv &&
	       a->exclude_idle == b->exclude_idle;
}

/* A clock counts in every mode, whatever it excludes. */
static unsigned int excluded_modes(const struct perf_event_attr *attr)
{
	if (attr_is_clock(attr))
		return 0;
	return attr->exclude_user | attr->exclude_kernel << 1 | attr->exclude_host << 2 |
	       attr->exclude_idle << 3;
}

bool attrs_cover_same_modes(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	if (excluded_modes(a) != excluded_modes(b))
		return false;
	/* perf excludes guests unasked, from precise events or from all, so allow for that. */
	return attr_is_clock(a) || attr_is_clock(b) || a->precise_ip || b->precise_ip ||
	       (a->exclude_hv == b->exclude_hv && a->exclude_guest == b->exclude_guest);
}

struct named_attr event_named_attr(const struct pmcount_event *event)
{
	return (struct named_attr){ pmcount_event_name(event), pmcount_event_attr(event, 0) };
}

/* In "cycles/period=9/", what precedes the slash is the event, and no PMU is named. */
size_t event_pmu_length(const char *name)
{
	size_t length = strcspn(name, "/");

	return name[length] && name[length + strcspn(name + length, "=,")] != '=' ? length + 1 : 0;
}

static bool is_spelt(const char *text, const char *word)
{
	return word && !strncasecmp(text, word, strlen(word)) && strchr(":/,", text[strlen(word)]);
}

bool event_is(struct named_attr event, const char *name)
{
	const struct generic_event *by_attr = find_generic(event.attr);
	const char *text = event.name + event_pmu_length(event.name);

	if (by_attr)
		return !strcmp(by_attr->name, name);
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		if (!strcmp(generic_events[i].name, name))
			return is_spelt(text, name) || is_spelt(text, generic_events[i].alias);
	}
	return false;
}

/* A generic event has several spellings. A raw code can mean another event on another machine. */
bool events_match(struct named_attr a, struct named_attr b)
{
	const struct perf_event_attr *x = a.attr, *y = b.attr;
	bool generic = x->type == PERF_TYPE_HARDWARE || x->type == PERF_TYPE_HW_CACHE ||
		       x->type == PERF_TYPE_SOFTWARE;

	if (x->exclude_user != y->exclude_user || x->exclude_kernel != y->exclude_kernel)
		return false;
	return !strcmp(a.name, b.name) || (generic && x->type == y->type && x->config == y->config);
}

/* A command always runs some user code. Other targets may stay in the kernel, or idle. */
bool event_is_stuck(struct named_attr event, uint64_t value, uint64_t running, bool of_command)
{
	const struct perf_event_attr *attr = event.attr;

	if (value || running < LONG_ENOUGH_TO_COUNT_NS || attr->exclude_user || attr->exclude_host)
		return false;
	if (!of_command && (attr->exclude_kernel || attr->exclude_idle))
		return false;
	return event_is(event, "cycles") || event_is(event, "instructions");
}
