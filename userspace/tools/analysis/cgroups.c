// SPDX-License-Identifier: GPL-2.0-only
/* Samples by cgroup, in recordings that were made with --all-cgroups. */
#include <limits.h>

#include "cgroups.h"
#include "scan.h"

/* Cgroups beyond this many share one entry, which has the id 0 and no path. */
#define MAX_CGROUPS (1U << 18)

static struct cgroup_tally *get_cgroup(struct scan *scan, uint64_t id)
{
	struct analysis *analysis = scan->analysis;
	ssize_t index = idmap_index(&scan->cgroups, id);

	if (index < 0 && arrlenu(analysis->cgroups) >= MAX_CGROUPS) {
		id = 0;
		index = idmap_index(&scan->cgroups, id);
	}
	if (index >= 0)
		return &analysis->cgroups[index];
	idmap_set(&scan->cgroups, id, arrlenu(analysis->cgroups));
	arrput(analysis->cgroups, (struct cgroup_tally){ .id = id });
	return &arrlast(analysis->cgroups);
}

void scan_name_cgroup(struct scan *scan, const struct perfdata_record *record)
{
	struct cursor body = record->body;
	struct cgroup_tally *cgroup = get_cgroup(scan, cursor_u64(&body));
	char path[PATH_MAX];

	cursor_text(body, path, sizeof(path));
	if (cgroup->id && !cgroup->path)
		cgroup->path = make_printable(xstrdup(path));
}

void scan_add_to_cgroup(struct scan *scan, uint64_t id, const struct tally *tally)
{
	tally_add(&get_cgroup(scan, id)->tally, tally);
}

static int by_first_count(const void *left, const void *right)
{
	const struct cgroup_tally *a = left, *b = right;

	return COMPARE(b->tally.counts[0], a->tally.counts[0]) ?: COMPARE(a->id, b->id);
}

void scan_finish_cgroups(struct scan *scan)
{
	struct analysis *analysis = scan->analysis;
	size_t kept = 0;

	array_for_each(cgroup, analysis->cgroups) {
		if (cgroup->tally.samples)
			analysis->cgroups[kept++] = *cgroup;
		else
			free(cgroup->path);
	}
	arrsetlen(analysis->cgroups, kept);
	array_sort(analysis->cgroups, by_first_count);
	idmap_free(&scan->cgroups);
}
