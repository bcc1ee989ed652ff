/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading /proc and /sys. */
#ifndef PMCOUNT_UTIL_PROC_H
#define PMCOUNT_UTIL_PROC_H

#include "util.h"

/* Open a file for reading. NULL if it cannot be. */
__printf(1, 2) FILE *open_file(const char *path_format, ...);
/* Read the start of a file, and add a NUL. Returns the length, which is 0 on failure. */
__printf(3, 4) size_t read_file(void *text, size_t size, const char *path_format, ...);
/* The same for its first line, without the newline. Returns whether that has any text. */
__printf(3, 4) bool read_line(char *text, size_t size, const char *path_format, ...);
bool file_contains(const char *path, const char *text);

#define SYSCTL_DIRECTORY "/proc/sys/kernel/"
#define SYSCTL_MAX_RATE "perf_event_max_sample_rate"
#define SYSCTL_PERCENT "perf_cpu_time_max_percent"

/* The sysctl kernel.@name, or @fallback if it cannot be read. */
uint64_t sysctl_read(const char *name, uint64_t fallback);
bool sysctl_write(const char *name, uint64_t value);

/* The set of CPUs that are @state: "online", "present" or "possible". */
int *list_cpus(const char *state);
/* An online CPU's "core_id", "die_id" and so on. 0 if the kernel does not know it. */
int cpu_topology(int cpu, const char *name);

/* The least limit on memory of this process's cgroup and those above it; UINT64_MAX if none. */
uint64_t memory_limit(void);

/* Whether /proc is mounted, and uses this PID namespace's ids. All that follows needs that. */
bool proc_is_ours(void);

struct thread_status {
	char state; /* as in ps */
	pid_t pid;
	size_t nr_threads; /* of its process, including zombies */
};

/* A descriptor for thread_status_read(), which is safe against reuse of @tid; or -1. */
int thread_status_open(pid_t tid);
/* Returns false if there is no such thread. */
bool thread_status_read(int fd, struct thread_status *status);
bool thread_is_dead(const struct thread_status *status);
/* Whether the thread has ended, or never existed. */
bool thread_is_gone(pid_t tid);

#endif
