// SPDX-License-Identifier: GPL-2.0-only
/*
 * Vendors' event names, from libpfm4. It is loaded when a name is first needed, because
 * relocating its tables would slow down every start of the tool.
 */
#include "vendor.h"

#ifdef HAVE_LIBPFM

#include <dlfcn.h>

/* Keep libpfm4's header from defining a perf_event_attr of its own. */
#define __PERFMON_PERF_EVENT_H__
#include <perfmon/pfmlib_perf_event.h>

#define BOTH_MODES (PFM_PLM0 | PFM_PLM3)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): this is a declaration. */
#define FUNCTION(name) __typeof__(pfm_##name) *name
#define LOAD(library, name) (pfm.name = (__typeof__(pfm.name))dlsym(library, "pfm_" #name))

static struct {
	FUNCTION(initialize);
	FUNCTION(get_os_event_encoding);
	FUNCTION(get_pmu_info);
	FUNCTION(get_event_info);
	FUNCTION(get_event_attr_info);
	FUNCTION(get_event_next);
} pfm;

bool vendor_available(void)
{
	static bool tried, available;
	void *library;

	if (tried)
		return available;
	tried = true;
	library = dlopen("libpfm.so.4", RTLD_LAZY);
	available = library && LOAD(library, initialize) && LOAD(library, get_os_event_encoding) &&
		    LOAD(library, get_pmu_info) && LOAD(library, get_event_info) &&
		    LOAD(library, get_event_attr_info) && LOAD(library, get_event_next) &&
		    pfm.initialize() == PFM_SUCCESS;
	return available;
}

/* libpfm4 cannot encode an event for an Arm PMU with a generic sysfs name, as under ACPI. */
static bool resolve_arm(const char *name, struct perf_event_attr *attr)
{
	uint64_t code;
	pfm_pmu_encode_arg_t argument = { .codes = &code, .count = 1, .size = sizeof(argument) };
	pfm_event_info_t event = { .size = sizeof(event) };
	pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

	if (strchr(name, ':') ||
	    pfm.get_os_event_encoding(name, BOTH_MODES, PFM_OS_NONE, &argument) != PFM_SUCCESS ||
	    pfm.get_event_info(argument.idx, PFM_OS_NONE, &event) != PFM_SUCCESS ||
	    pfm.get_pmu_info(event.pmu, &pmu) != PFM_SUCCESS || pmu.type != PFM_PMU_TYPE_CORE ||
	    strncmp(pmu.name, "arm_", strlen("arm_")) != 0)
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = event.code;
	return true;
}

static bool get_mask(int event, int index, pfm_event_attr_info_t *mask)
{
	*mask = (pfm_event_attr_info_t){ .size = sizeof(*mask) };
	return pfm.get_event_attr_info(event, index, PFM_OS_PERF_EVENT, mask) == PFM_SUCCESS &&
	       mask->type == PFM_ATTR_UMASK;
}

/* Unless the event has such a mask, libpfm4 takes perf's modifier :I for its own "invert". */
static bool mistakes_modifier(const char *name, int index)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	pfm_event_attr_info_t mask;

	if (strcmp(strrchr(name, ':') ?: "", ":I") != 0 ||
	    pfm.get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
		return false;
	for (int i = 0; i < event.nattrs; i++) {
		if (get_mask(index, i, &mask) && !strcmp(mask.name, "I"))
			return false;
	}
	return true;
}

int vendor_resolve(void *unused, const char *name, struct perf_event_attr *const *attrs)
{
	/* libpfm4 may know a longer attr than these headers do. */
	union {
		struct perf_event_attr attr;
		char room[512];
	} found = { .room = {} };
	pfm_perf_encode_arg_t argument = { .attr = &found.attr, .size = sizeof(argument) };
	const struct perf_event_attr *attr = &found.attr;
	int result;

	(void)unused;
	if (!vendor_available())
		return 0;
	result = pfm.get_os_event_encoding(name, BOTH_MODES, PFM_OS_PERF_EVENT, &argument);
	if (result != PFM_SUCCESS)
		return result == PFM_ERR_NOTSUPP && resolve_arm(name, attrs[0]);
	/* A mode in libpfm4's own syntax (:u=1) would be dropped silently. */
	if (attr->exclude_user || attr->exclude_kernel || mistakes_modifier(name, argument.idx))
		return 0;
	attrs[0]->type = attr->type;
	attrs[0]->config = attr->config;
	attrs[0]->config1 = attr->config1;
	attrs[0]->config2 = attr->config2;
	return 1;
}

static void visit_event(int index, pmcount_name_fn *visit, void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool has_masks = false;
	char name[256];

	if (pfm.get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask;

		if (!get_mask(index, i, &mask))
			continue;
		snprintf(name, sizeof(name), "%s.%s", event.name, mask.name);
		visit(context, name, mask.desc ?: "");
		has_masks = true;
	}
	if (!has_masks)
		visit(context, event.name, event.desc ?: "");
}

void vendor_names(void *unused, pmcount_name_fn *visit, void *context)
{
	(void)unused;
	/* The installed library may know more PMUs than its header did. */
	for (int id = 0; vendor_available() && id < 2 * PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm.get_pmu_info((pfm_pmu_t)id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type == PFM_PMU_TYPE_OS_GENERIC)
			continue;
		for (int index = pmu.first_event; index != -1; index = pfm.get_event_next(index))
			visit_event(index, visit, context);
	}
}

#else

bool vendor_available(void)
{
	return false;
}

int vendor_resolve(void *unused, const char *name, struct perf_event_attr *const *attrs)
{
	(void)unused, (void)name, (void)attrs;
	return 0;
}

void vendor_names(void *unused, pmcount_name_fn *visit, void *context)
{
	(void)unused, (void)visit, (void)context;
}

#endif
