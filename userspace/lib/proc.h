/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading /proc and /sys, and what they tell of processes and threads. */
#ifndef PMCOUNT_LIB_PROC_H
#define PMCOUNT_LIB_PROC_H

#include "util.h"

#define PMC_PID_LIMIT (1U << 22) /* the kernel's PID_MAX_LIMIT */

/* A set of thread or process ids is a bitmap of this size. Most of its pages are never touched. */
#define PMC_PID_SET_SIZE (PMC_PID_LIMIT / 8)

static inline bool pmc_pid_set_has(const uint8_t *set, uint32_t id)
{
	return set[id % PMC_PID_LIMIT / 8] >> id % 8 & 1;
}

/* This stores only a change, so that the pages for other processes' ids stay untouched. */
static inline void pmc_pid_set_put(uint8_t *set, uint32_t id, bool value)
{
	if (pmc_pid_set_has(set, id) != value)
		set[id % PMC_PID_LIMIT / 8] ^= 1U << id % 8;
}

/* A small file's text without its last newline. Returns false if there is none. */
__attribute__((format(printf, 3, 4))) bool pmc_read_text(char *text, size_t size,
							 const char *format, ...);
/* The number in the sysctl kernel.@name, or @fallback. */
long pmc_sysctl(const char *name, long fallback);

/* Whether /proc is mounted, and uses this PID namespace's ids. All that follows needs that. */
bool pmc_proc_is_ours(void);

/*
 * Set *@ids to an array, to be freed, of the threads of @pid, the oldest first, or for -1 of all
 * processes. Returns how many there are, which is 0 for a process that has gone. *@whole is set
 * unless threads end so fast that the list may lack some. If it is, a thread that is left out has
 * ended, or is younger than all that are listed.
 */
int pmc_proc_list(pid_t pid, pid_t **ids, bool *whole);

/* The process that the thread @tid belongs to, or 0 if the thread has ended. */
pid_t pmc_proc_process_of(pid_t tid);

#endif
