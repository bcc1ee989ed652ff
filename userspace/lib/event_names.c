// SPDX-License-Identifier: LGPL-2.1-or-later
/* Tracepoints, breakpoints, the list of all names, and the nearest one to a misspelling. */
#include <linux/hw_breakpoint.h>

#include "event_private.h"

#ifdef __aarch64__
#define INSTRUCTION_BREAKPOINT_LENGTH HW_BREAKPOINT_LEN_4
#else
#define INSTRUCTION_BREAKPOINT_LENGTH sizeof(long)
#endif

/* NULL if tracefs is not mounted, or not for this user. */
static const char *tracefs(void)
{
	if (!access("/sys/kernel/tracing/events", X_OK))
		return "/sys/kernel/tracing";
	return access("/sys/kernel/debug/tracing/events", X_OK) ? NULL :
								  "/sys/kernel/debug/tracing";
}

int pmc_lookup_tracepoint(struct pmcount_event *event, const char *name)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT };
	const char *colon = strchr(name, ':'), *root = colon ? tracefs() : NULL;
	char id[32];

	if (!root || !pmc_read_text(id, sizeof(id), "%s/events/%.*s/%s/id", root,
				    (int)(colon - name), name, colon + 1))
		return 0;
	attr.config = strtoull(id, NULL, 10);
	event->kind = PMCOUNT_EVENT_TRACEPOINT;
	return pmc_event_add(event, NULL, &attr);
}

bool pmc_is_breakpoint(const char *name)
{
	return !strncmp(name, "mem:", strlen("mem:")) &&
	       isdigit((unsigned char)name[strlen("mem:")]);
}

/* mem:ADDRESS[/LENGTH][:ACCESS], with perf's defaults. */
int pmc_lookup_breakpoint(struct pmcount_event *event, const char *name)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT, .bp_type = HW_BREAKPOINT_RW };
	char *rest;

	if (!pmc_is_breakpoint(name))
		return 0;
	attr.bp_addr = strtoull(name + strlen("mem:"), &rest, 0);
	if (*rest == '/')
		attr.bp_len = strtoull(rest + 1, &rest, 0);
	if (*rest && (*rest++ != ':' || !*rest || rest[strspn(rest, "rwx")]))
		return pmc_fail(EINVAL, "'%s' is no breakpoint: write mem:ADDRESS[/LENGTH][:rwx]",
				name);
	if (*rest)
		attr.bp_type = (strchr(rest, 'r') ? HW_BREAKPOINT_R : 0) |
			       (strchr(rest, 'w') ? HW_BREAKPOINT_W : 0) |
			       (strchr(rest, 'x') ? HW_BREAKPOINT_X : 0);
	if (!attr.bp_len)
		attr.bp_len = attr.bp_type == HW_BREAKPOINT_X ? INSTRUCTION_BREAKPOINT_LENGTH :
								HW_BREAKPOINT_LEN_4;
	event->kind = PMCOUNT_EVENT_OTHER;
	return pmc_event_add(event, NULL, &attr);
}

static void tracepoint_names(pmcount_name_fn *visit, void *context)
{
	const char *root = tracefs();
	char line[PATH_MAX];
	FILE *file;

	if (!root)
		return;
	snprintf(line, sizeof(line), "%s/available_events", root);
	file = fopen(line, "re");
	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		line[strcspn(line, "\n")] = '\0';
		visit(context, line, "");
	}
	fclose(file);
}

void pmcount_event_names(unsigned int sets, pmcount_name_fn *visit, void *context)
{
	pmc_generic_names(sets, visit, context);
	if (sets & PMCOUNT_NAMES_PMU)
		pmc_pmu_names(visit, context);
	if (sets & PMCOUNT_NAMES_TRACEPOINT)
		tracepoint_names(visit, context);
}

struct search {
	const char *name;
	size_t distance;
	char nearest[PMC_MAX_EVENT_TEXT + 1];
};

static bool alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Letters to add, drop or change, or neighbours to swap, to make @a into @b. */
static size_t distance(const char *a, const char *b, size_t b_length)
{
	size_t rows[3][PMC_MAX_EVENT_TEXT + 1], a_length = strlen(a);

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			size_t added = MIN(row[j - 1], above[j]) + 1;
			size_t changed = above[j - 1] + !alike(a[i - 1], b[j - 1]);

			row[j] = MIN(added, changed);
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) &&
			    alike(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], older[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

static void consider(struct search *search, const char *name, size_t length)
{
	size_t found;

	if (!length || length > PMC_MAX_EVENT_TEXT)
		return;
	found = distance(search->name, name, length);
	if (found < search->distance) {
		search->distance = found;
		snprintf(search->nearest, sizeof(search->nearest), "%.*s", (int)length, name);
	}
}

static void visit_name(void *context, const char *name, const char *detail)
{
	struct search *search = context;
	const char *slash = strchr(name, '/');

	if (slash && !strchr(search->name, '/'))
		consider(search, slash + 1, strcspn(slash + 1, "/"));
	else
		consider(search, name, strlen(name));
	if (!strpbrk(detail, "= "))
		consider(search, detail, strlen(detail));
}

int pmc_unknown_event(const struct pmcount_events *events, const char *name)
{
	struct search search = { .name = name, .distance = MIN(strlen(name) / 3 + 2, 5) };
	bool colon = strchr(name, ':');

	pmcount_event_names(colon ? ~0U : ~PMCOUNT_NAMES_TRACEPOINT, visit_name, &search);
	if (events->names)
		events->names(events->resolver, visit_name, &search);
	if (*search.nearest && strcmp(search.nearest, name) != 0)
		return pmc_fail(ENOENT, "unknown event '%s': did you mean '%s'?", name,
				search.nearest);
	if (colon && !tracefs())
		return pmc_fail(
			ENOENT,
			"unknown event '%s': a tracepoint needs access to tracefs (as root: mount -t tracefs nodev /sys/kernel/tracing)",
			name);
	return pmc_fail(ENOENT, "unknown event '%s': see 'pmcount list'", name);
}
