/* SPDX-License-Identifier: GPL-2.0-only */
/* The cgroups that -G and --for-each-cgroup name. */
#ifndef PMCOUNT_TARGET_CGROUPS_H
#define PMCOUNT_TARGET_CGROUPS_H

#include "util/options.h"

struct cgroup {
	char *name; /* as it was given, or as a pattern found it */
	int directory;
	int number; /* in the present session */
};

struct cgroups {
	struct cgroup *list; /* empty if none was named */
	size_t *of_event;    /* under -G: for each name, its index in @list */
	struct {
		char *key;
		size_t value;
	} * names; /* a hash map of stb_ds, from a name to its index in @list */
	bool for_each;
};

/* The input of this parser is a struct cgroups. */
extern const struct argp cgroups_argp;

/* Whether the event at index @event is to be shown for the cgroup at index @cgroup. */
bool cgroups_pair(const struct cgroups *cgroups, size_t cgroup, size_t event);
void cgroups_add_to_session(struct cgroups *cgroups, struct pmcount_session *session);
void cgroups_free(struct cgroups *cgroups);

/* @path begins with "/", which is the top of the hierarchy. */
typedef void cgroup_fn(void *context, const char *path, uint64_t id);

/* Visit each cgroup that exists, in order of name. False if no hierarchy is mounted. */
bool cgroups_walk(cgroup_fn *visit, void *context);

#endif
