// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf's build-id cache. A file's copy is CACHE/NAME/ID/elf, and the kernel's symbols are in
 * CACHE/[kernel.kallsyms]/ID/kallsyms. perf finds those directories through the links
 * CACHE/.build-id/XX/REST, where XX is the id's first byte.
 */
#include <sys/stat.h>

#include "buildid_cache.h"
#include "synthesize.h"
#include "util/proc.h"

static char *cache;

/* The value of buildid.dir in perf's configuration file @path, or else @directory. */
static char *configured(const char *path, char *directory)
{
	char line[PATH_MAX], value[PATH_MAX];
	FILE *file = fopen(path, "re");
	bool in_section = false;

	while (file && fgets(line, sizeof(line), file)) {
		if (sscanf(line, " [%[^]]", value) == 1) {
			in_section = !strcasecmp(value, "buildid");
		} else if (in_section && (sscanf(line, " dir = \"%[^\"]", value) == 1 ||
					  sscanf(line, " dir = %[^ \t\n#;]", value) == 1)) {
			free(directory);
			directory = xstrdup(value);
		}
	}
	if (file)
		fclose(file);
	return directory;
}

/*
 * Root must not write into another user's home, as it would under "sudo -E": the user could not add
 * to the cache afterwards, and could steer root's writes with links.
 */
static bool is_own_directory(const char *path)
{
	struct stat file;

	return !stat(path, &file) && S_ISDIR(file.st_mode) && file.st_uid == geteuid();
}

void build_id_cache_open(void)
{
	const char *home = getenv("HOME");
	char *path;

	if (!home || !is_own_directory(home))
		return;
	path = xasprintf("%s/.perfconfig", home);
	cache = configured(path, configured("/etc/perfconfig", xasprintf("%s/.debug", home)));
	free(path);
}

bool build_id_cache_is_open(void)
{
	return cache;
}

struct id_text {
	char digits[2 * PERFDATA_BUILD_ID_MAX + 1];
};

static struct id_text id_text(const struct perfdata_mmap2 *map)
{
	struct id_text text = { "" };

	for (size_t i = 0; i < MIN(map->build_id_size, sizeof(map->build_id)); i++)
		snprintf(text.digits + 2 * i, 3, "%02x", map->build_id[i]);
	return text;
}

static char *link_path(const struct perfdata_mmap2 *map)
{
	struct id_text id = id_text(map);

	return xasprintf("%s/.build-id/%.2s/%s", cache, id.digits, id.digits + 2);
}

static char *copy_path(const struct perfdata_mmap2 *map)
{
	char *link = link_path(map);
	char *path = xasprintf("%s/%s", link, map->pid == KERNEL_PID ? "kallsyms" : "elf");

	free(link);
	return path;
}

bool build_id_cache_has(const struct perfdata_mmap2 *map)
{
	char *path = cache ? copy_path(map) : NULL;
	bool found = path && !access(path, F_OK);

	free(path);
	return found;
}

/* Make each directory that a slash ends in @path. A failure shows when they are used. */
static void make_directories(char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
}

/* A process chooses the name of a memfd freely, so a name could lead out of the cache. */
static bool make_link(const struct perfdata_mmap2 *map, const char *name, char *link)
{
	char *entry = xasprintf("%s/%s", strstr(name, "/..") ? "[unnamed]" : name + (*name == '/'),
				id_text(map).digits);
	char *directory = xasprintf("%s/%s/", cache, entry), *target = xasprintf("../../%s", entry);
	bool made;

	make_directories(directory);
	make_directories(link);
	unlink(link);
	made = !symlink(target, link) || errno == EEXIST;
	free(entry);
	free(directory);
	free(target);
	return made;
}

static bool copy_bytes(int from, int to)
{
	char bytes[64 << 10];
	ssize_t size;

	while ((size = read(from, bytes, sizeof(bytes))) > 0) {
		if (write(to, bytes, size) != size)
			return false;
	}
	return !size;
}

/*
 * perf makes a hard link where it can, which is lost when the file is overwritten in place. A copy
 * gets its name only once it is whole. It is private, since the original may be.
 */
static bool store(const struct perfdata_mmap2 *map, const char *name, int from)
{
	char *link = link_path(map), *path = copy_path(map), *draft = xasprintf("%s.XXXXXX", path);
	int to = !access(link, F_OK) || make_link(map, name, link) ? mkostemp(draft, O_CLOEXEC) :
								     -1;
	bool done = to >= 0 && copy_bytes(from, to);

	if (to >= 0) {
		done = !close(to) && done && !rename(draft, path);
		if (!done)
			unlink(draft);
	}
	free(link);
	free(path);
	free(draft);
	return done;
}

static int open_original(const struct perfdata_mmap2 *map, const char *name)
{
	char path[MAPPED_PATH_SIZE];
	int fd = -1;

	if (map->pid == KERNEL_PID)
		return open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	for (int i = 0; fd < 0 && mapped_file_path(path, i, map, name); i++)
		fd = build_id_open(map, path);
	return fd;
}

bool build_id_cache_add(const struct perfdata_mmap2 *map, const char *name)
{
	bool done;
	int fd;

	if (!cache || map->build_id_size < 2)
		return false;
	if (build_id_cache_has(map))
		return true;
	mkdir(cache, 0700);
	fd = is_own_directory(cache) ? open_original(map, name) : -1;
	if (fd < 0)
		return false;
	done = store(map, name, fd);
	close(fd);
	return done;
}
