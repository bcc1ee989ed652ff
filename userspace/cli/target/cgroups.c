// SPDX-License-Identifier: GPL-2.0-only
/* Finding cgroups by name or by pattern, in the hierarchy that perf events follow. */
#include <dirent.h>
#include <mntent.h>
#include <regex.h>
#include <sys/stat.h>

#include "cgroups.h"

/* As in perf, one of these makes every name in the list a regular expression. */
#define PATTERN_CHARACTERS "{}[]()|*+?^$"

#define OPT_FOR_EACH_CGROUP LONG_OPTION

static const struct argp_option option_table[] = {
	OPTION("cgroup", 'G', "NAME,...",
	       "measure only this cgroup and those below it; of several, one for each event"),
	OPTION("for-each-cgroup", OPT_FOR_EACH_CGROUP, "NAME,...",
	       "measure all events in each of these cgroups; names may be regular expressions"),
	{},
};

/* A hierarchy of version 1 that has the controller takes it from cgroup2. NULL if there is none. */
static const char *mount_point(void)
{
	static char *found;
	FILE *mounts = found ? NULL : setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;

	while (mounts && (mount = getmntent(mounts))) {
		bool is_v1 = !strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event");

		if (is_v1 || (!found && !strcmp(mount->mnt_type, "cgroup2"))) {
			free(found);
			found = xstrdup(mount->mnt_dir);
		}
		if (is_v1)
			break;
	}
	if (mounts)
		endmntent(mounts);
	return found;
}

static int is_child(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
	       strcmp(entry->d_name, "..") != 0;
}

/* A cgroup's id is the inode number of its directory. */
static void walk(const char *directory, cgroup_fn *visit, void *context)
{
	const char *path = directory + strlen(mount_point());
	struct dirent **entries = NULL;
	struct stat file;
	int count;

	if (stat(directory, &file))
		return;
	visit(context, *path ? path : "/", file.st_ino);
	count = scandir(directory, &entries, is_child, versionsort);
	for (int i = 0; i < count; i++) {
		char *child = xasprintf("%s/%s", directory, entries[i]->d_name);

		walk(child, visit, context);
		free(child);
		free(entries[i]);
	}
	free(entries);
}

bool cgroups_walk(cgroup_fn *visit, void *context)
{
	if (mount_point())
		walk(mount_point(), visit, context);
	return mount_point();
}

/* Returns its index in the list, or -1 with errno. @name may begin with the mount point. */
static ssize_t add(struct cgroups *cgroups, const char *name)
{
	size_t length = strlen(mount_point());
	bool is_whole = !strncmp(name, mount_point(), length) && strchr("/", name[length]);
	ssize_t index = shgeti(cgroups->names, name);
	char *path;
	int fd;

	if (index >= 0)
		return (ssize_t)cgroups->names[index].value;
	path = xasprintf("%s/%s", mount_point(), is_whole ? name + length : name);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	free(path);
	if (fd < 0)
		return -1;
	arrput(cgroups->list, ((struct cgroup){ .name = xstrdup(name), .directory = fd }));
	shput(cgroups->names, arrlast(cgroups->list).name, arrlenu(cgroups->list) - 1);
	return arrlen(cgroups->list) - 1;
}

static __noreturn void die_of_name(const char *name)
{
	if (errno == ENOENT || errno == ENOTDIR)
		die("there is no cgroup '%s' in %s: /proc/PID/cgroup names that of a process", name,
		    mount_point());
	die("cannot open the cgroup '%s' in %s: %m", name, mount_point());
}

static size_t add_name(struct cgroups *cgroups, const char *name)
{
	ssize_t index = add(cgroups, name);

	if (index < 0)
		die_of_name(name);
	return index;
}

struct search {
	struct cgroups *cgroups;
	regex_t pattern;
	bool found;
};

static void add_if_matching(void *context, const char *path, uint64_t id)
{
	const char *name = path[1] ? path + 1 : path;
	struct search *search = context;

	(void)id;
	if (regexec(&search->pattern, name, 0, NULL, 0))
		return;
	if (add(search->cgroups, name) >= 0)
		search->found = true;
	else if (errno != ENOENT)
		die_of_name(name);
}

static void add_pattern(struct cgroups *cgroups, const char *text)
{
	struct search search = { .cgroups = cgroups };
	int error = regcomp(&search.pattern, text, REG_NOSUB);
	char reason[128];

	if (error) {
		regerror(error, &search.pattern, reason, sizeof(reason));
		die("--for-each-cgroup: '%s' is not a regular expression: %s", text, reason);
	}
	cgroups_walk(add_if_matching, &search);
	regfree(&search.pattern);
	if (!search.found)
		die("no cgroup in %s matches '%s': it is a regular expression as for grep, and names have no leading /",
		    mount_point(), text);
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct cgroups *cgroups = state->input;
	char *copy, *rest, *name;

	if (key != 'G' && key != OPT_FOR_EACH_CGROUP)
		return ARGP_ERR_UNKNOWN;
	if (cgroups->list && cgroups->for_each != (key != 'G'))
		die("-G and --for-each-cgroup cannot be used together");
	if (!mount_point())
		die("no cgroup file system is mounted: run 'sudo mount -t cgroup2 none /sys/fs/cgroup'");
	cgroups->for_each = key != 'G';
	rest = copy = xstrdup(value);
	while ((name = strsep(&rest, ","))) {
		if (cgroups->for_each && *name && strpbrk(value, PATTERN_CHARACTERS)) {
			add_pattern(cgroups, name);
		} else {
			size_t index = add_name(cgroups, *name ? name : "/");

			if (!cgroups->for_each)
				arrput(cgroups->of_event, index);
		}
	}
	free(copy);
	return 0;
}

const struct argp cgroups_argp = { .options = option_table, .parser = parse_option };

bool cgroups_pair(const struct cgroups *cgroups, size_t cgroup, size_t event)
{
	return arrlenu(cgroups->of_event) <= 1 || cgroups->of_event[event] == cgroup;
}

void cgroups_add_to_session(struct cgroups *cgroups, struct pmcount_session *session)
{
	array_for_each(cgroup, cgroups->list) {
		cgroup->number = pmcount_session_add_cgroup(session, cgroup->directory);
		if (cgroup->number < 0)
			die("cgroup '%s': %s", cgroup->name, pmcount_error());
	}
}

void cgroups_free(struct cgroups *cgroups)
{
	array_for_each(cgroup, cgroups->list) {
		close(cgroup->directory);
		free(cgroup->name);
	}
	shfree(cgroups->names);
	arrfree(cgroups->list);
	arrfree(cgroups->of_event);
}
