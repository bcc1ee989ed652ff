// SPDX-License-Identifier: LGPL-2.1-or-later
/* Events and lists of them. */
#include "event_private.h"

struct pmcount_events *pmcount_events_new(void)
{
	return pmc_calloc(1, sizeof(struct pmcount_events));
}

void pmcount_events_free(struct pmcount_events *events)
{
	if (!events)
		return;
	for (size_t i = 0; i < events->count; i++)
		pmc_event_free(events->list[i]);
	free(events->list);
	free(events);
}

void pmcount_events_set_resolver(struct pmcount_events *events, pmcount_resolve_fn *resolve,
				 pmcount_names_fn *names, void *resolver)
{
	events->resolve = resolve;
	events->names = names;
	events->resolver = resolver;
}

size_t pmcount_events_count(const struct pmcount_events *events)
{
	return events->count;
}

const struct pmcount_event *pmcount_events_get(const struct pmcount_events *events, size_t index)
{
	if (index < events->count)
		return events->list[index];
	pmc_set_error(ERANGE, "no event %zu in a list of %zu", index, events->count);
	return NULL;
}

int pmc_event_add(struct pmcount_event *event, const struct pmc_pmu *pmu,
		  const struct perf_event_attr *attr)
{
	struct pmc_variant *variant;

	variant = reallocarray(event->variants, event->nr_variants + 1, sizeof(*variant));
	if (!variant)
		return pmc_no_memory();
	event->variants = variant;
	variant += event->nr_variants++;
	*variant = (struct pmc_variant){ .attr = *attr };
	variant->attr.size = sizeof(*attr);
	if (pmu) {
		variant->pmu = *pmu;
		event->kind = pmu->kind;
	}
	return 1;
}

struct pmcount_event *pmc_event_copy(const struct pmcount_event *event)
{
	size_t size = event->nr_variants * sizeof(*event->variants);
	struct pmcount_event *copy = malloc(sizeof(*copy));
	struct pmc_variant *variants = malloc(size);

	if (!copy || !variants) {
		free(copy);
		free(variants);
		pmc_no_memory();
		return NULL;
	}
	*copy = *event;
	copy->variants = memcpy(variants, event->variants, size);
	return copy;
}

void pmc_event_free(struct pmcount_event *event)
{
	if (event)
		free(event->variants);
	free(event);
}

bool pmc_event_on_some_cores(const struct pmcount_event *event)
{
	struct pmc_pmu cores[PMCOUNT_MAX_CORE_TYPES];

	return event->kind == PMCOUNT_EVENT_CORE && event->nr_variants < pmc_core_pmus(cores);
}

const char *pmcount_event_name(const struct pmcount_event *event)
{
	return event->name;
}

unsigned int pmcount_event_group(const struct pmcount_event *event)
{
	return event->group;
}

bool pmcount_event_sample_read(const struct pmcount_event *event)
{
	return event->sample_read;
}

bool pmc_event_is_off_cpu(const struct pmcount_event *event)
{
	return event->kind == PMCOUNT_EVENT_SOFTWARE &&
	       event->variants[0].attr.config == PMCOUNT_SW_OFF_CPU;
}

double pmcount_event_scale(const struct pmcount_event *event)
{
	return event->scale;
}

const char *pmcount_event_unit(const struct pmcount_event *event)
{
	return event->unit;
}

enum pmcount_event_kind pmcount_event_kind(const struct pmcount_event *event)
{
	return event->kind;
}

size_t pmcount_event_nr_attrs(const struct pmcount_event *event)
{
	return event->nr_variants;
}

const struct perf_event_attr *pmcount_event_attr(const struct pmcount_event *event, size_t index)
{
	if (index < event->nr_variants)
		return &event->variants[index].attr;
	pmc_set_error(ERANGE, "'%s' has no attr %zu", event->name, index);
	return NULL;
}

bool pmcount_event_on_cpu(const struct pmcount_event *event, size_t index, int cpu)
{
	return index < event->nr_variants &&
	       (cpu < 0 || pmc_pmu_has_cpu(&event->variants[index].pmu, cpu));
}
