// SPDX-License-Identifier: LGPL-2.1-or-later
/* The PMUs that sysfs describes. */
#include <dirent.h>
#include <sys/utsname.h>

#include "event_private.h"

const char *pmc_pmu_directory = "/sys/bus/event_source/devices";

static bool has_file(const char *pmu, const char *file)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s/%s", pmc_pmu_directory, pmu, file);
	return !access(path, F_OK);
}

static bool is_core(const char *name)
{
	return !strcmp(name, "cpu") || !strcmp(name, "cpum_cf") || has_file(name, "cpus");
}

/* Intel's driver keeps a type of core that has no CPU online, and refuses its events. */
bool pmc_pmu_is_offline(const char *name)
{
	char cpus[4];

	return pmc_read_text(cpus, sizeof(cpus), "%s/%s/cpus", pmc_pmu_directory, name) && !*cpus;
}

/* As in perf, a suffix with letters needs three digits, so that cpum_cf keeps its name. */
static size_t stem_length(const char *name)
{
	const char *last = strrchr(name, '_');
	size_t digits = last ? strlen(last + 1) : 0;

	if (digits && strspn(last + 1, digits > 2 ? "0123456789abcdef" : "0123456789") == digits)
		return last - name;
	return strlen(name);
}

static bool load(struct pmc_pmu *pmu, const char *name)
{
	char type[16];

	if (strlen(name) >= sizeof(pmu->name) || pmc_pmu_is_offline(name) ||
	    !pmc_read_text(type, sizeof(type), "%s/%s/type", pmc_pmu_directory, name))
		return false;
	memcpy(pmu->name, name, strlen(name) + 1);
	snprintf(pmu->stem, sizeof(pmu->stem), "%.*s", (int)stem_length(name), name);
	pmu->type = strtoul(type, NULL, 10);
	if (pmu->type == PERF_TYPE_SOFTWARE)
		pmu->kind = PMCOUNT_EVENT_SOFTWARE;
	else if (pmu->type == PERF_TYPE_TRACEPOINT)
		pmu->kind = PMCOUNT_EVENT_TRACEPOINT;
	else if (is_core(name))
		pmu->kind = PMCOUNT_EVENT_CORE;
	else
		pmu->kind = has_file(name, "cpumask") ? PMCOUNT_EVENT_UNCORE : PMCOUNT_EVENT_OTHER;
	return true;
}

static int is_core_entry(const struct dirent *entry)
{
	return is_core(entry->d_name);
}

static size_t scan(struct pmc_pmu **pmus, int (*filter)(const struct dirent *))
{
	struct dirent **entries;
	int count = scandir(pmc_pmu_directory, &entries, filter, versionsort);
	size_t found = 0;

	*pmus = NULL;
	if (count < 0)
		return 0;
	*pmus = calloc(count + 1, sizeof(**pmus));
	for (int i = 0; i < count; i++) {
		found += *pmus && load(*pmus + found, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return found;
}

size_t pmc_pmus(struct pmc_pmu **pmus)
{
	return scan(pmus, NULL);
}

size_t pmc_core_pmus(struct pmc_pmu pmus[PMCOUNT_MAX_CORE_TYPES])
{
	struct pmc_pmu *found;
	size_t count;

	/* Only a machine with one type of core has this name, which saves the scan. */
	if (load(pmus, "cpu"))
		return 1;
	count = scan(&found, is_core_entry);
	if (count > PMCOUNT_MAX_CORE_TYPES)
		count = PMCOUNT_MAX_CORE_TYPES;
	for (size_t i = 0; i < count; i++)
		pmus[i] = found[i];
	free(found);
	return count;
}

/* The list is read each time, because it changes as CPUs come and go. */
bool pmc_pmu_has_cpu(const struct pmc_pmu *pmu, int cpu)
{
	const char *file = pmu->kind == PMCOUNT_EVENT_CORE ? "cpus" : "cpumask";
	char list[4096], *next = list;

	if (!*pmu->name ||
	    !pmc_read_text(list, sizeof(list), "%s/%s/%s", pmc_pmu_directory, pmu->name, file))
		return true;
	while (isdigit((unsigned char)*next)) {
		long first = strtol(next, &next, 10);
		long last = *next == '-' ? strtol(next + 1, &next, 10) : first;

		if (cpu >= first && cpu <= last)
			return true;
		next += *next == ',';
	}
	return false;
}

/* A name with a dot is a property of an alias, such as its scale. */
bool pmc_pmu_alias(const struct pmc_pmu *pmu, const char *alias, char *terms, size_t size)
{
	return !strpbrk(alias, "./") &&
	       pmc_read_text(terms, size, "%s/%s/events/%s", pmc_pmu_directory, pmu->name, alias);
}

static void visit_aliases(const struct pmc_pmu *pmu, pmcount_name_fn *visit, void *context)
{
	char path[PATH_MAX], name[PMC_PMU_NAME_SIZE + NAME_MAX + 3], terms[256];
	struct dirent **entries;
	int count;

	snprintf(path, sizeof(path), "%s/%s/events", pmc_pmu_directory, pmu->name);
	count = scandir(path, &entries, NULL, versionsort);
	if (count < 0)
		return;
	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "%s/%s/", pmu->name, entries[i]->d_name);
		if (pmc_pmu_alias(pmu, entries[i]->d_name, terms, sizeof(terms)))
			visit(context, name, terms);
		free(entries[i]);
	}
	free(entries);
}

void pmc_pmu_names(pmcount_name_fn *visit, void *context)
{
	struct pmc_pmu *pmus;
	size_t count = pmc_pmus(&pmus);

	for (size_t i = 0; i < count; i++)
		visit_aliases(&pmus[i], visit, context);
	free(pmus);
}

int pmc_refuse_driver(const char *name)
{
	struct pmc_pmu cores[PMCOUNT_MAX_CORE_TYPES] = {};
	struct utsname system = {};

	pmc_core_pmus(cores);
	uname(&system);
	return pmc_fail(
		EPROTONOSUPPORT,
		"the module does not know the driver of this machine's PMU ('%s' on %s), and "
		"takes no hardware events from it: use perf for %s, or software events "
		"such as cpu-clock",
		cores[0].name, system.machine, name);
}
