/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the event*.c files share. */
#ifndef PMCOUNT_LIB_EVENT_PRIVATE_H
#define PMCOUNT_LIB_EVENT_PRIVATE_H

#include "event.h"
#include "proc.h"

#define PMC_MAX_EVENTS 1024
#define PMC_MAX_EVENT_TEXT 255
#define PMC_PMU_NAME_SIZE 64

struct pmc_pmu {
	char name[PMC_PMU_NAME_SIZE];
	char stem
		[PMC_PMU_NAME_SIZE]; /* without the number of its unit: uncore_imc of uncore_imc_3 */
	uint32_t type;
	enum pmcount_event_kind kind;
};

/* An event on one PMU. @pmu.name is empty if every CPU has it. */
struct pmc_variant {
	struct perf_event_attr attr;
	struct pmc_pmu pmu;
};

struct pmcount_event {
	char name[PMC_MAX_EVENT_TEXT + 16];
	char unit[32];
	double scale;
	enum pmcount_event_kind kind;
	unsigned int group;
	bool has_modifiers; /* in its name */
	bool has_mode;	    /* u, k or h */
	bool sample_read;   /* S */
	size_t nr_variants;
	struct pmc_variant *variants;
};

struct pmcount_events {
	struct pmcount_event **list;
	size_t count;
	unsigned int nr_groups;
	pmcount_resolve_fn *resolve;
	pmcount_names_fn *names;
	void *resolver;
};

/*
 * The pmc_lookup_*() functions add variants to @event. They return 1 if they
 * know the name, 0 if they do not, or a negative errno.
 */

/* event.c */
/* @pmu may be NULL. Returns 1. */
int pmc_event_add(struct pmcount_event *event, const struct pmc_pmu *pmu,
		  const struct perf_event_attr *attr);

/* event_generic.c */
int pmc_lookup_generic(struct pmcount_event *event, const char *name);
bool pmc_find_software(const char *name, __u64 *config);
int pmc_lookup_raw(struct pmcount_event *event, const char *name);
int pmc_lookup_numeric(struct pmcount_event *event, const char *name);
int pmc_refuse_tool_event(const char *name);
/* As in perf, decimal even with a leading 0, or 0x and hexadecimal. Returns its end, or NULL. */
const char *pmc_parse_number(const char *text, __u64 *number);
bool pmc_parse_raw(const char *name, __u64 *config);
/* Make @attr the generic hardware event @name, as @pmu counts it. */
bool pmc_generic_on_pmu(const struct pmc_pmu *pmu, const char *name, struct perf_event_attr *attr);
void pmc_generic_names(unsigned int sets, pmcount_name_fn *visit, void *context);

/* event_pmu.c */
extern const char *pmc_pmu_directory; /* tests point it at a tree of their own */
/* Whether @name is a type of core with no CPU online. The two lists below leave those out. */
bool pmc_pmu_is_offline(const char *name);
/* Every PMU, in order of name, in an array to free. Returns how many. */
size_t pmc_pmus(struct pmc_pmu **pmus);
/* The core PMUs: none, one, or one for each type of core. */
size_t pmc_core_pmus(struct pmc_pmu pmus[PMCOUNT_MAX_CORE_TYPES]);
bool pmc_pmu_has_cpu(const struct pmc_pmu *pmu, int cpu);
/* Copy the terms that @alias stands for on @pmu. */
bool pmc_pmu_alias(const struct pmc_pmu *pmu, const char *alias, char *terms, size_t size);
void pmc_pmu_names(pmcount_name_fn *visit, void *context);

/* event_terms.c */
/* Apply @terms to @attr. @event, which may be NULL, takes a name, a scale and a unit. */
int pmc_apply_terms(const struct pmc_pmu *pmu, const char *terms, struct perf_event_attr *attr,
		    struct pmcount_event *event);
int pmc_lookup_terms(struct pmcount_event *event, const char *pmu_name, const char *terms);
/* @more are further terms, or "". */
int pmc_lookup_alias(struct pmcount_event *event, const char *name, const char *more);
/* Apply the terms of an event that is named without its PMU, as in cycles/name=x/. Returns 1. */
int pmc_apply_event_terms(struct pmcount_event *event, const char *terms);
int pmc_refuse_topdown(const char *name);
int pmc_refuse_topdown_encoding(const struct pmcount_event *event);

/* event_names.c */
int pmc_lookup_tracepoint(struct pmcount_event *event, const char *name);
bool pmc_is_breakpoint(const char *name);
int pmc_lookup_breakpoint(struct pmcount_event *event, const char *name);
/* Fail over the unknown @name, suggesting the nearest known one. */
int pmc_unknown_event(const struct pmcount_events *events, const char *name);

/* event_open.c */
/* 0 if the calling thread can open @attr, or a negative errno. Sets no message. */
int pmc_probe(const struct perf_event_attr *attr);

#endif
