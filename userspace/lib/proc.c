// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading /proc and /sys, and what they tell of processes and threads. */
#include <dirent.h>
#include <fcntl.h>

#include "proc.h"

bool pmc_read_text(char *text, size_t size, const char *format, ...)
{
	char path[PATH_MAX];
	ssize_t length;
	va_list args;
	int fd;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	if (length < 0)
		return false;
	text[length - (length && text[length - 1] == '\n')] = '\0';
	return true;
}

long pmc_sysctl(const char *name, long fallback)
{
	char text[32];

	if (!pmc_read_text(text, sizeof(text), "/proc/sys/kernel/%s", name))
		return fallback;
	return strtol(text, NULL, 10);
}

bool pmc_proc_is_ours(void)
{
	char text[16] = "";

	return readlink("/proc/self", text, sizeof(text) - 1) > 0 &&
	       strtol(text, NULL, 10) == getpid();
}

static int read_ids(DIR *directory, struct pmc_buffer *ids)
{
	for (const struct dirent *entry; (entry = readdir(directory));) {
		pid_t *id = pmc_buffer_reserve(ids, sizeof(*id));

		if (!id)
			return -ENOMEM;
		*id = (pid_t)strtol(entry->d_name, NULL, 10);
		if (*id > 0)
			ids->size += sizeof(*id);
	}
	return (int)(ids->size / sizeof(pid_t));
}

int pmc_proc_list(pid_t pid, pid_t **ids)
{
	struct pmc_buffer list = {};
	char path[32] = "/proc";
	DIR *directory;
	int result;

	*ids = NULL;
	if (pid >= 0)
		snprintf(path, sizeof(path), "/proc/%d/task", pid);
	directory = opendir(path);
	if (!directory && errno == EMFILE)
		return pmc_fail(EMFILE, "cannot read %s: too many open files; raise 'ulimit -n'",
				path);
	if (!directory)
		return 0;
	result = read_ids(directory, &list);
	*ids = (pid_t *)list.data;
	closedir(directory);
	return result;
}

pid_t pmc_proc_process_of(pid_t tid)
{
	const char *process;
	char text[512];

	if (!pmc_read_text(text, sizeof(text), "/proc/%d/status", tid) ||
	    strstr(text, "\nState:\tZ") || strstr(text, "\nState:\tX"))
		return 0;
	process = strstr(text, "\nTgid:\t");
	return process ? (pid_t)strtol(process + strlen("\nTgid:\t"), NULL, 10) : 0;
}
