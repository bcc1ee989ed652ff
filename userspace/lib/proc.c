// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading /proc and /sys, and what they tell of processes and threads. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "proc.h"

#define MIN_ENTRIES_SIZE 16384
/* A list of threads is tried so often without a pause, and then for about two seconds. */
#define QUICK_TRIES 10
#define MAX_TRIES 2000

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

/* Read @directory from its start. Returns whether one call gave all, with room to spare. */
static int read_entries(int directory, struct pmc_buffer *entries)
{
	entries->size = 0;
	lseek(directory, 0, SEEK_SET);
	for (int calls = 0;; calls++) {
		void *room = pmc_buffer_reserve(entries, MIN_ENTRIES_SIZE);
		ssize_t length;

		if (!room)
			return -ENOMEM;
		length = getdents64(directory, room, entries->capacity - entries->size);
		if (length <= 0)
			return calls <= 1;
		entries->size += length;
		calls += entries->capacity - entries->size < sizeof(struct dirent64);
	}
}

/*
 * The kernel's walk over a process's threads stops at one that has just ended, and the next call
 * goes on by position, which skips others. So a list is whole only if one call gave it, and that
 * call's last step was to a thread that still lives. Returns whether it is.
 */
static int read_ids(int directory, struct pmc_buffer *entries, struct pmc_buffer *ids)
{
	const struct dirent64 *entry = NULL;
	sigset_t all, mask;
	struct stat last;
	off_t count = 0;
	int one_call;

	/* A signal would cut a call short. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &mask);
	one_call = read_entries(directory, entries);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	if (one_call < 0)
		return one_call;
	ids->size = 0;
	for (size_t at = 0; at < entries->size; at += entry->d_reclen, count++) {
		pid_t *id = pmc_buffer_reserve(ids, sizeof(*id));

		if (!id)
			return -ENOMEM;
		entry = (const void *)(entries->data + at);
		*id = (pid_t)strtol(entry->d_name, NULL, 10);
		if (*id > 0)
			ids->size += sizeof(*id);
	}
	return !entry || (one_call && lseek(directory, 0, SEEK_CUR) == count &&
			  !fstatat(directory, entry->d_name, &last, 0));
}

int pmc_proc_list(pid_t pid, pid_t **ids, bool *whole)
{
	struct pmc_buffer entries = {}, list = {};
	int directory, result = 0;
	char path[32] = "/proc";

	*ids = NULL;
	*whole = true;
	if (pid >= 0)
		snprintf(path, sizeof(path), "/proc/%d/task", pid);
	directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0 && errno == EMFILE)
		return pmc_fail(EMFILE, "cannot read %s: too many open files; raise 'ulimit -n'",
				path);
	if (directory < 0)
		return 0;
	for (int tries = 0; !result && tries < MAX_TRIES; tries++) {
		/* A thread that is half gone stays in the way until it gets its CPU back. */
		if (tries > QUICK_TRIES)
			usleep(tries);
		/* The walk over processes goes by their ids, and misses none. */
		result = read_ids(directory, &entries, &list) ?: pid < 0;
	}
	*whole = result > 0;
	*ids = (pid_t *)list.data;
	free(entries.data);
	close(directory);
	return result < 0 ? result : (int)(list.size / sizeof(pid_t));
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
