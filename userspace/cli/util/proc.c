// SPDX-License-Identifier: GPL-2.0-only
/* Reading /proc and /sys. */
#include <limits.h>

#include "proc.h"

__printf(1, 0) static FILE *vopen_file(const char *path_format, va_list args)
{
	char path[PATH_MAX];

	vsnprintf(path, sizeof(path), path_format, args);
	return fopen(path, "re");
}

FILE *open_file(const char *path_format, ...)
{
	va_list args;
	FILE *file;

	va_start(args, path_format);
	file = vopen_file(path_format, args);
	va_end(args);
	return file;
}

size_t read_file(void *text, size_t size, const char *path_format, ...)
{
	size_t length = 0;
	va_list args;
	FILE *file;

	va_start(args, path_format);
	file = vopen_file(path_format, args);
	va_end(args);
	if (file) {
		length = fread(text, 1, size - 1, file);
		fclose(file);
	}
	((char *)text)[length] = '\0';
	return length;
}

bool read_line(char *text, size_t size, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	read_file(text, size, "%s", path);
	text[strcspn(text, "\n")] = '\0';
	return *text;
}

bool file_contains(const char *path, const char *text)
{
	char contents[16384];

	return read_file(contents, sizeof(contents), "%s", path) && strstr(contents, text);
}

uint64_t sysctl_read(const char *name, uint64_t fallback)
{
	char text[32];

	if (!read_file(text, sizeof(text), SYSCTL_DIRECTORY "%s", name))
		return fallback;
	return strtoull(text, NULL, 10);
}

bool sysctl_write(const char *name, uint64_t value)
{
	char *path = xasprintf(SYSCTL_DIRECTORY "%s", name);
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool done = fd >= 0 && dprintf(fd, "%" PRIu64 "\n", value) > 0;

	if (fd >= 0)
		close(fd);
	free(path);
	return done;
}

int *list_cpus(const char *state)
{
	int *cpus = NULL;
	char text[65536];

	if (!read_line(text, sizeof(text), "/sys/devices/system/cpu/%s", state))
		die("cannot read /sys/devices/system/cpu/%s (is /sys mounted?): %m", state);
	if (!ids_parse(&cpus, text, IDS_MAX_CPU, true))
		die("/sys/devices/system/cpu/%s holds '%s', which is not a list of CPUs", state,
		    text);
	return cpus;
}

int cpu_topology(int cpu, const char *name)
{
	char text[16];
	int id;

	read_file(text, sizeof(text), "/sys/devices/system/cpu/cpu%d/topology/%s", cpu, name);
	id = (int)strtol(text, NULL, 10);
	return MAX(id, 0);
}

/* @label comes before the path in /proc/self/cgroup. A container sees only the top of that path. */
static uint64_t cgroup_limit(const char *label, const char *mount, const char *file)
{
	char list[8192] = "\n", text[32], *path, *end;
	uint64_t limit = UINT64_MAX;

	read_file(list + 1, sizeof(list) - 1, "/proc/self/cgroup");
	path = strstr(list, label);
	if (!path)
		return limit;
	path += strlen(label);
	for (end = strchrnul(path, '\n'); end; end = strrchr(path, '/')) {
		*end = '\0';
		read_file(text, sizeof(text), "%s%s/%s", mount, path, file);
		if (isdigit((unsigned char)*text))
			limit = MIN(limit, strtoull(text, NULL, 10));
	}
	return limit;
}

uint64_t memory_limit(void)
{
	uint64_t v1 = cgroup_limit(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes");
	uint64_t v2 = cgroup_limit("\n0::", "/sys/fs/cgroup", "memory.max");

	return MIN(v1, v2);
}

bool proc_is_ours(void)
{
	char text[16] = "";

	return readlink("/proc/self", text, sizeof(text) - 1) > 0 &&
	       strtol(text, NULL, 10) == getpid();
}

int thread_status_open(pid_t tid)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && errno == EMFILE)
		die("the limit on open files is too low for so many targets: raise it with 'ulimit -n'");
	return fd;
}

static const char *field(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? found + strlen(label) : "";
}

bool thread_status_read(int fd, struct thread_status *status)
{
	char text[16384];
	ssize_t length = pread(fd, text, sizeof(text) - 1, 0);

	if (length <= 0)
		return false;
	text[length] = '\0';
	status->state = *field(text, "\nState:\t");
	status->pid = (pid_t)strtol(field(text, "\nTgid:\t"), NULL, 10);
	status->nr_threads = strtoul(field(text, "\nThreads:\t"), NULL, 10);
	return true;
}

static bool thread_status(pid_t tid, struct thread_status *status)
{
	int fd = thread_status_open(tid);
	bool found;

	if (fd < 0)
		return false;
	found = thread_status_read(fd, status);
	close(fd);
	return found;
}

bool thread_is_dead(const struct thread_status *status)
{
	return status->state == 'Z' || status->state == 'X';
}

bool thread_is_gone(pid_t tid)
{
	struct thread_status status;

	return !thread_status(tid, &status) || thread_is_dead(&status);
}
