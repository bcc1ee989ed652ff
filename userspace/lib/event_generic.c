// SPDX-License-Identifier: LGPL-2.1-or-later
/* The events that the kernel names alike on every machine, and raw ones. */
#include "event_private.h"

#define PMU_TYPE_SHIFT 32     /* PERF_PMU_TYPE_SHIFT, which headers before 5.13 lack */
#define SW_CGROUP_SWITCHES 11 /* likewise */

struct generic {
	const char *name;
	const char *other_name;
};

static const struct generic hardware[] = {
	[PERF_COUNT_HW_CPU_CYCLES] = { "cycles", "cpu-cycles" },
	[PERF_COUNT_HW_INSTRUCTIONS] = { "instructions", "" },
	[PERF_COUNT_HW_CACHE_REFERENCES] = { "cache-references", "" },
	[PERF_COUNT_HW_CACHE_MISSES] = { "cache-misses", "" },
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = { "branches", "branch-instructions" },
	[PERF_COUNT_HW_BRANCH_MISSES] = { "branch-misses", "" },
	[PERF_COUNT_HW_BUS_CYCLES] = { "bus-cycles", "" },
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = { "stalled-cycles-frontend",
						    "idle-cycles-frontend" },
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = { "stalled-cycles-backend",
						   "idle-cycles-backend" },
	[PERF_COUNT_HW_REF_CPU_CYCLES] = { "ref-cycles", "" },
};

static const struct generic software[] = {
	[PERF_COUNT_SW_CPU_CLOCK] = { "cpu-clock", "" },
	[PERF_COUNT_SW_TASK_CLOCK] = { "task-clock", "" },
	[PERF_COUNT_SW_PAGE_FAULTS] = { "page-faults", "faults" },
	[PERF_COUNT_SW_CONTEXT_SWITCHES] = { "context-switches", "cs" },
	[PERF_COUNT_SW_CPU_MIGRATIONS] = { "cpu-migrations", "migrations" },
	[PERF_COUNT_SW_PAGE_FAULTS_MIN] = { "minor-faults", "" },
	[PERF_COUNT_SW_PAGE_FAULTS_MAJ] = { "major-faults", "" },
	[PERF_COUNT_SW_ALIGNMENT_FAULTS] = { "alignment-faults", "" },
	[PERF_COUNT_SW_EMULATION_FAULTS] = { "emulation-faults", "" },
	[PERF_COUNT_SW_DUMMY] = { "dummy", "" },
	[PMCOUNT_SW_OFF_CPU] = { "offcpu-time", "" },
	[SW_CGROUP_SWITCHES] = { "cgroup-switches", "" },
};

#define MAX_SPELLINGS 5

/* Indexed by perf_hw_cache_id, _op_id and _op_result_id. Lists show the first spellings. */
static const char *const caches[][MAX_SPELLINGS] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "branches", "bpu", "btb", "bpc" },
	{ "node" },
};
static const char *const operations[][MAX_SPELLINGS] = {
	{ "loads", "load", "read" },
	{ "stores", "store", "write" },
	{ "prefetches", "prefetch", "speculative-read", "speculative-load" },
};
static const char *const results[][MAX_SPELLINGS] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

/* What Arm's driver means by the generic events. The first alias that a PMU has wins. */
static const char *const arm_aliases[][2] = {
	{ "cycles", "cpu_cycles" },
	{ "instructions", "inst_retired" },
	{ "cache-references", "l1d_cache" },
	{ "cache-misses", "l1d_cache_refill" },
	{ "branches", "br_retired" },
	{ "branches", "pc_write_retired" },
	{ "branch-misses", "br_mis_pred" },
	{ "bus-cycles", "bus_cycles" },
	{ "stalled-cycles-frontend", "stall_frontend" },
	{ "stalled-cycles-backend", "stall_backend" },
	{ "L1-dcache-loads", "l1d_cache" },
	{ "L1-dcache-load-misses", "l1d_cache_refill" },
	{ "L1-icache-loads", "l1i_cache" },
	{ "L1-icache-load-misses", "l1i_cache_refill" },
	{ "LLC-loads", "ll_cache_rd" },
	{ "LLC-load-misses", "ll_cache_miss_rd" },
	{ "dTLB-loads", "l1d_tlb" },
	{ "dTLB-load-misses", "l1d_tlb_refill" },
	{ "iTLB-loads", "l1i_tlb" },
	{ "iTLB-load-misses", "l1i_tlb_refill" },
	{ "branch-loads", "br_pred" },
	{ "branch-load-misses", "br_mis_pred" },
};

static bool find(const struct generic *table, size_t count, const char *name, __u64 *config)
{
	for (size_t i = 0; *name && i < count; i++) {
		if (table[i].name &&
		    (!strcasecmp(name, table[i].name) || !strcasecmp(name, table[i].other_name))) {
			*config = i;
			return true;
		}
	}
	return false;
}

/*
 * If *@name begins with one of the spellings in @table, step over the longest and the dash that
 * follows it. Returns its row, or -1.
 */
static int take_word(const char **name, const char *const table[][MAX_SPELLINGS], size_t nr_rows)
{
	size_t longest = 0;
	int row = -1;

	for (size_t i = 0; i < nr_rows * MAX_SPELLINGS; i++) {
		const char *word = table[i / MAX_SPELLINGS][i % MAX_SPELLINGS] ?: "";
		size_t length = strlen(word);

		if (length > longest && !strncasecmp(*name, word, length) &&
		    (!(*name)[length] || ((*name)[length] == '-' && (*name)[length + 1]))) {
			longest = length;
			row = (int)(i / MAX_SPELLINGS);
		}
	}
	if (row >= 0)
		*name += longest + !!(*name)[longest];
	return row;
}

/* A cache, then an operation and a result in either order. They default to loads and accesses. */
static bool find_cache(const char *name, __u64 *config)
{
	int cache = take_word(&name, caches, PMC_COUNT_OF(caches));
	int operation = take_word(&name, operations, PMC_COUNT_OF(operations));
	int result = take_word(&name, results, PMC_COUNT_OF(results));

	if (operation < 0)
		operation = take_word(&name, operations, PMC_COUNT_OF(operations));
	if (cache < 0 || *name)
		return false;
	*config = cache | (operation < 0 ? 0 : operation << 8) | (result < 0 ? 0 : result << 16);
	return true;
}

static bool find_hardware(const char *name, struct perf_event_attr *attr)
{
	if (find(hardware, PMC_COUNT_OF(hardware), name, &attr->config))
		attr->type = PERF_TYPE_HARDWARE;
	else if (find_cache(name, &attr->config))
		attr->type = PERF_TYPE_HW_CACHE;
	else
		return false;
	return true;
}

bool pmc_generic_on_pmu(const struct pmc_pmu *pmu, const char *name, struct perf_event_attr *attr)
{
	struct perf_event_attr generic = {}, row = {}, probe;
	char terms[256];
	int result;

	if (!find_hardware(name, &generic))
		return false;
	probe = generic;
	probe.config |= (uint64_t)pmu->type << PMU_TYPE_SHIFT;
	probe.exclude_kernel = 1;
	result = pmc_probe(&probe);
	/* Arm's PMUs take a generic event for one type of core only from Linux 6.6. */
	for (size_t i = 0; result && i < PMC_COUNT_OF(arm_aliases); i++) {
		find_hardware(arm_aliases[i][0], &row);
		if (row.type == generic.type && row.config == generic.config &&
		    pmc_pmu_alias(pmu, arm_aliases[i][1], terms, sizeof(terms))) {
			attr->type = pmu->type;
			return !pmc_apply_terms(pmu, terms, attr, NULL);
		}
	}
	if (result == -ENOENT || result == -EINVAL || result == -EOPNOTSUPP)
		return false;
	attr->type = probe.type;
	attr->config = probe.config;
	return true;
}

static int lookup_hardware(struct pmcount_event *event, const char *name)
{
	struct pmc_pmu cores[PMCOUNT_MAX_CORE_TYPES];
	struct perf_event_attr plain = {};
	size_t nr_cores;

	if (!find_hardware(name, &plain))
		return 0;
	event->kind = PMCOUNT_EVENT_CORE;
	nr_cores = pmc_core_pmus(cores);
	for (size_t i = 0; nr_cores > 1 && i < nr_cores; i++) {
		struct perf_event_attr attr = {};

		if (pmc_generic_on_pmu(&cores[i], name, &attr) &&
		    pmc_event_add(event, &cores[i], &attr) < 0)
			return -ENOMEM;
	}
	return event->nr_variants ? 1 : pmc_event_add(event, NULL, &plain);
}

bool pmc_find_software(const char *name, __u64 *config)
{
	return find(software, PMC_COUNT_OF(software), name, config);
}

int pmc_lookup_generic(struct pmcount_event *event, const char *name)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE };

	if (!pmc_find_software(name, &attr.config))
		return lookup_hardware(event, name);
	event->kind = PMCOUNT_EVENT_SOFTWARE;
	if (attr.config == PERF_COUNT_SW_CPU_CLOCK || attr.config == PERF_COUNT_SW_TASK_CLOCK ||
	    attr.config == PMCOUNT_SW_OFF_CPU) {
		event->scale = 1e-6;
		snprintf(event->unit, sizeof(event->unit), "msec");
	}
	return pmc_event_add(event, NULL, &attr);
}

const char *pmc_parse_number(const char *text, __u64 *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return isdigit((unsigned char)*text) && !errno ? end : NULL;
}

static const char *raw_digits(const char *name)
{
	if (*name++ != 'r')
		return NULL;
	if (!strncmp(name, "0x", 2))
		name += 2;
	return *name && !name[strspn(name, "0123456789abcdefABCDEF")] ? name : NULL;
}

bool pmc_parse_raw(const char *name, __u64 *config)
{
	const char *digits = raw_digits(name);

	if (!digits || strlen(digits + strspn(digits, "0")) > 16)
		return false;
	*config = strtoull(digits, NULL, 16);
	return true;
}

int pmc_lookup_raw(struct pmcount_event *event, const char *name)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW };
	struct pmc_pmu cores[PMCOUNT_MAX_CORE_TYPES];

	if (!raw_digits(name))
		return 0;
	if (!pmc_parse_raw(name, &attr.config))
		return pmc_fail(ERANGE, "the raw event '%s' has more than 64 bits", name);
	event->kind = PMCOUNT_EVENT_CORE;
	if (pmc_core_pmus(cores) > 1)
		return pmc_lookup_terms(event, "cpu", name);
	return pmc_event_add(event, NULL, &attr);
}

/* TYPE:CONFIG, two numbers. */
int pmc_lookup_numeric(struct pmcount_event *event, const char *name)
{
	struct perf_event_attr attr = {};
	const struct pmc_pmu *pmu = NULL;
	const char *colon;
	struct pmc_pmu *pmus;
	__u64 type;
	int result;

	colon = pmc_parse_number(name, &type);
	name = colon && *colon == ':' ? pmc_parse_number(colon + 1, &attr.config) : NULL;
	if (!name || *name || type > UINT32_MAX)
		return 0;
	attr.type = type;
	for (size_t i = pmc_pmus(&pmus); i--;) {
		if (pmus[i].type == type)
			pmu = &pmus[i];
	}
	if (pmu || type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE ||
	    type == PERF_TYPE_RAW) {
		event->kind = PMCOUNT_EVENT_CORE;
		result = pmc_event_add(event, pmu, &attr);
	} else {
		result = pmc_fail(ENOENT, "no PMU in %s has the type %u", pmc_pmu_directory,
				  attr.type);
	}
	free(pmus);
	return result;
}

int pmc_refuse_tool_event(const char *name)
{
	if (strcmp(name, "duration_time") != 0 && strcmp(name, "user_time") != 0 &&
	    strcmp(name, "system_time") != 0)
		return 0;
	return pmc_fail(
		EOPNOTSUPP,
		"'%s' is a time that perf works out, and no event of the kernel: drop it, since stat prints the times anyway",
		name);
}

static void visit_table(const struct generic *table, size_t count, pmcount_name_fn *visit,
			void *context)
{
	for (size_t i = 0; i < count; i++) {
		if (table[i].name)
			visit(context, table[i].name, table[i].other_name);
	}
}

void pmc_generic_names(unsigned int sets, pmcount_name_fn *visit, void *context)
{
	char name[64];

	if (sets & PMCOUNT_NAMES_HARDWARE)
		visit_table(hardware, PMC_COUNT_OF(hardware), visit, context);
	if (sets & PMCOUNT_NAMES_SOFTWARE)
		visit_table(software, PMC_COUNT_OF(software), visit, context);
	if (!(sets & PMCOUNT_NAMES_CACHE))
		return;
	for (size_t cache = 0; cache < PMC_COUNT_OF(caches); cache++) {
		for (size_t i = 0; i < PMC_COUNT_OF(operations); i++) {
			snprintf(name, sizeof(name), "%s-%s", caches[cache][0], operations[i][0]);
			visit(context, name, "");
			snprintf(name, sizeof(name), "%s-%s-misses", caches[cache][0],
				 operations[i][1]);
			visit(context, name, "");
		}
	}
}
