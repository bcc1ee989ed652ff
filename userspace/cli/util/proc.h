/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading /proc and /sys. */
#ifndef PMCOUNT_UTIL_PROC_H
#define PMCOUNT_UTIL_PROC_H

#include "util.h"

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
/* The value of the first line of /proc/cpuinfo that has @label. False and "" if there is none. */
bool cpuinfo_field(char *text, size_t size, const char *label);
/* read_line() of the file @name in @cpu's directory in sysfs. */
bool cpu_attribute(char *text, size_t size, unsigned int cpu, const char *name);

/* The register that names an arm64 CPU's model. */
#define CPU_MIDR "regs/identification/midr_el1"

/* The least limit on memory of this process's cgroup and those above it; UINT64_MAX if none. */
uint64_t memory_limit(void);

/* Whether /proc is mounted, and uses this PID namespace's ids. All that follows needs that. */
bool proc_is_ours(void);
/* Whether the text of /proc/TID/status is empty, or that of a thread that has ended. */
bool status_is_dead(const char *status);
/* Whether the thread has ended, or never existed. */
bool thread_is_gone(pid_t tid);

#endif
