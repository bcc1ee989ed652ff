// SPDX-License-Identifier: GPL-2.0-only
/* The events of a recording that get a column, and the ratios between them. */
#include "columns.h"

enum {
	NO_KERNEL = 1,
	NO_USER = 2
};

static unsigned int excluded_modes(const struct perf_event_attr *attr)
{
	return (attr->exclude_kernel ? NO_KERNEL : 0) | (attr->exclude_user ? NO_USER : 0);
}

int columns_of_event(struct columns *columns, int event)
{
	if (event < 0)
		return -1;
	for (size_t i = 0; i < columns->count; i++) {
		if (columns->items[i].event == (size_t)event)
			return (int)i;
	}
	if (columns->count == MAX_COLUMNS) {
		columns->overflowed = true;
		return -1;
	}
	columns->items[columns->count].event = event;
	return (int)columns->count++;
}

void columns_init(struct columns *columns, const struct perfdata_info *info)
{
	for (size_t i = 0; i < info->nr_events; i++) {
		struct named_attr event = { info->events[i].name, &info->events[i].attr };

		/* perf adds a dummy event to carry mappings and names. */
		if (info->format_version || !event_is(event, "dummy"))
			columns_of_event(columns, (int)i);
	}
	if (columns->overflowed)
		*columns = (struct columns){ 0 };
}

/* Only a leader that counts all the time says in which mode the other members counted. */
static bool runs_steadily(const struct perfdata_event *leader)
{
	struct named_attr event = { leader->name, &leader->attr };

	return attr_is_clock(event.attr) || event_is(event, "cycles") ||
	       event_is(event, "ref-cycles") || event_is(event, "instructions");
}

/* In perf's recordings, a member is sampled by its leader only if that reads the group. */
static size_t sampler_of(const struct perfdata_info *info, size_t event)
{
	size_t leader = info->events[event].leader;

	return info->events[leader].attr.sample_type & PERF_SAMPLE_READ ? leader : event;
}

void columns_finish(struct columns *columns, const struct perfdata_info *info, bool one_leader)
{
	if (!columns->count)
		columns_of_event(columns, 0);
	for (size_t i = 0; i < columns->count; i++) {
		struct column *column = &columns->items[i];
		size_t leader = one_leader ? 0 : sampler_of(info, column->event);

		column->name = info->events[column->event].name;
		column->attr = &info->events[column->event].attr;
		column->is_clock = attr_is_clock(column->attr);
		column->by_mode = !excluded_modes(column->attr) &&
				  !excluded_modes(&info->events[leader].attr) &&
				  (leader == column->event || runs_steadily(&info->events[leader]));
	}
}

struct named_attr column_event(const struct column *column)
{
	return (struct named_attr){ column->name, column->attr };
}

/* A clock counts in both modes, whatever it excludes. */
static unsigned int modes(const struct column *column)
{
	return column->is_clock ? 0 : excluded_modes(column->attr);
}

static bool is_generic_hardware(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* A generic event names its PMU in the upper half of its config. */
static uint32_t pmu_type(const struct perf_event_attr *attr)
{
	return is_generic_hardware(attr) ? attr->config >> 32 : attr->type;
}

/* As in cpu_atom/cycles/ and cpu_core/instructions/. */
static bool name_different_cores(const struct column *a, const struct column *b)
{
	return is_generic_hardware(a->attr) && is_generic_hardware(b->attr) &&
	       event_pmu_length(a->name) && event_pmu_length(b->name) &&
	       pmu_type(a->attr) != pmu_type(b->attr);
}

bool columns_are_parts(const struct column *a, const struct column *b)
{
	return name_different_cores(a, b) && a->attr->type == b->attr->type &&
	       (uint32_t)a->attr->config == (uint32_t)b->attr->config && modes(a) == modes(b);
}

static bool on_same_cores(const struct column *a, const struct column *b)
{
	if (name_different_cores(a, b))
		return false;
	if (a->absence < SHARE_TOLERANCE && b->absence < SHARE_TOLERANCE)
		return true;
	return pmu_type(a->attr) == pmu_type(b->attr) &&
	       fabs(a->absence - b->absence) < SHARE_TOLERANCE;
}

static bool comparable(const void *context, size_t first, size_t second)
{
	const struct column *items = context, *a = &items[first], *b = &items[second];
	size_t length = event_pmu_length(a->name);

	return length == event_pmu_length(b->name) && !strncmp(a->name, b->name, length) &&
	       on_same_cores(a, b);
}

static void add_common_ratio(struct columns *columns, size_t numerator)
{
	static const char *const suffixes[] = { "", [NO_KERNEL] = ":u", [NO_USER] = ":k", "" };
	const struct column *top = &columns->items[numerator];
	struct ratio ratio = { .common = true, .numerator = numerator };
	struct named_attr events[MAX_COLUMNS];
	const struct known_ratio *known;

	for (size_t i = 0; i < columns->count; i++)
		events[i] = column_event(&columns->items[i]);
	known = ratio_find(events, columns->count, numerator, comparable, columns->items,
			   &ratio.denominator);
	if (!known || !known->name)
		return;
	snprintf(ratio.name, sizeof(ratio.name), "%.*s%s%s", (int)event_pmu_length(top->name),
		 top->name, known->name, suffixes[modes(top)]);
	arrput(columns->ratios, ratio);
}

/* A column that is in no common ratio is divided by the first column. */
void columns_find_ratios(struct columns *columns)
{
	bool used[MAX_COLUMNS] = { true };

	for (size_t i = 0; i < columns->count; i++)
		add_common_ratio(columns, i);
	array_for_each(ratio, columns->ratios)
		used[ratio->numerator] = used[ratio->denominator] = true;
	for (size_t i = 0; i < columns->count; i++) {
		struct ratio ratio = { .numerator = i };

		if (used[i] || !on_same_cores(&columns->items[i], &columns->items[0]))
			continue;
		snprintf(ratio.name, sizeof(ratio.name), "%s/%s", columns->items[i].name,
			 columns->items[0].name);
		arrput(columns->ratios, ratio);
	}
}

double ratio_of(const struct ratio *ratio, const uint64_t counts[MAX_COLUMNS])
{
	if (!counts[ratio->denominator])
		return NAN;
	return (double)counts[ratio->numerator] / (double)counts[ratio->denominator];
}
