// SPDX-License-Identifier: GPL-2.0-only
/* Reading /proc and /sys. */
#include <limits.h>

#include "proc.h"

__printf(3, 0) static size_t vread_file(char *text, size_t size, const char *format, va_list args)
{
	char path[PATH_MAX];
	size_t length = 0;
	FILE *file;

	vsnprintf(path, sizeof(path), format, args);
	file = fopen(path, "re");
	if (file) {
		length = fread(text, 1, size - 1, file);
		fclose(file);
	}
	text[length] = '\0';
	return length;
}

size_t read_file(void *text, size_t size, const char *path_format, ...)
{
	va_list args;
	size_t length;

	va_start(args, path_format);
	length = vread_file(text, size, path_format, args);
	va_end(args);
	return length;
}

bool read_line(char *text, size_t size, const char *path_format, ...)
{
	va_list args;

	va_start(args, path_format);
	vread_file(text, size, path_format, args);
	va_end(args);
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

bool cpuinfo_field(char *text, size_t size, const char *label)
{
	char cpuinfo[8192], *rest = cpuinfo;

	*text = '\0';
	read_file(cpuinfo, sizeof(cpuinfo), "/proc/cpuinfo");
	for (const char *line; (line = strsep(&rest, "\n"));) {
		if (strncmp(line, label, strlen(label)) != 0)
			continue;
		line += strlen(label);
		line += strspn(line, " \t");
		if (*line++ != ':')
			continue;
		snprintf(text, size, "%s", line + strspn(line, " "));
		break;
	}
	return *text;
}

bool cpu_attribute(char *text, size_t size, unsigned int cpu, const char *name)
{
	return read_line(text, size, "/sys/devices/system/cpu/cpu%u/%s", cpu, name);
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

bool status_is_dead(const char *status)
{
	return !*status || strstr(status, "\nState:\tZ") || strstr(status, "\nState:\tX");
}

bool thread_is_gone(pid_t tid)
{
	char status[512];

	read_file(status, sizeof(status), "/proc/%d/status", tid);
	return status_is_dead(status);
}
