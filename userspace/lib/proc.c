// SPDX-License-Identifier: LGPL-2.1-or-later
/* What /proc tells of processes and threads. */
#include <ctype.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "event_private.h"
#include "proc.h"

bool pmc_proc_is_ours(void)
{
	char text[16] = "";

	return readlink("/proc/self", text, sizeof(text) - 1) > 0 &&
	       strtol(text, NULL, 10) == getpid();
}

static int read_ids(DIR *directory, pid_t **ids)
{
	const struct dirent *entry;
	int count = 0, capacity = 0;

	while ((entry = readdir(directory))) {
		if (!isdigit((unsigned char)entry->d_name[0]))
			continue;
		if (count == capacity) {
			pid_t *grown;

			capacity = capacity ? 2 * capacity : 64;
			grown = reallocarray(*ids, capacity, sizeof(**ids));
			if (!grown)
				return pmc_no_memory();
			*ids = grown;
		}
		(*ids)[count++] = (pid_t)strtol(entry->d_name, NULL, 10);
	}
	return count;
}

int pmc_proc_list(pid_t pid, pid_t **ids)
{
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
	result = read_ids(directory, ids);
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
