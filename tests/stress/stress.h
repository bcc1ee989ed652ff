/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_TESTS_STRESS_H
#define PMCOUNT_TESTS_STRESS_H

#include <sys/types.h>

#include "programs/raw.h"
#include "seeded.h"

#define NR_STORMS 3

/* What has succeeded. A run in which one of these never did has not tested it. */
/* clang-format off */
#define TALLIES(X) \
	X(rounds) X(kills) X(configures) X(attaches) X(starts) X(pauses) X(reads) X(snapshots) \
	X(maps) X(samples) X(scribbles) X(ring_descriptors) X(forks) X(execs) X(hotplugs) \
	X(unloads) X(keeps) X(cgroups) X(moves) X(cgroup_counts) X(sidebands) X(rivals) X(hogs) \
	X(waiters)
/* clang-format on */

/**
 * struct world - shared by all processes of a run
 * @nr_cpus: online or not
 * @storms: each storm's process
 * @newest: the thread or process that each has made last
 * @broken: a promise of the interface was not kept
 */
struct world {
	unsigned int nr_cpus;
	pid_t storms[NR_STORMS];
	pid_t newest[NR_STORMS];
	bool broken;
#define DECLARE(name) unsigned long name;
	TALLIES(DECLARE)
#undef DECLARE
};

extern struct world *world;
/* This thread's generator. */
extern __thread uint64_t seed;

#define tally(name, amount) __atomic_add_fetch(&world->name, amount, __ATOMIC_RELAXED)

static inline uint32_t below(uint32_t bound)
{
	return seeded_below(&seed, bound);
}

static inline bool one_in(uint32_t odds)
{
	return seeded_one_in(&seed, odds);
}

/* The directory of one of a few cgroups, some inside others. It may have been removed. */
const char *random_cgroup(void);
bool write_number(const char *path, unsigned int number);

/* fork(), with a seed of its own for the child, which dies with the calling thread. */
pid_t spawn(void);
void expect(bool holds, const char *promise);

/* Use the device from several threads, until killed or until one of them leaves. */
_Noreturn void run_callers(void);
/* Open and close perf's own events, which compete for the counters, until killed. */
_Noreturn void run_rivals(void);
/* Now and then, spin on some CPU at a real-time priority above the module's threads, until killed. */
_Noreturn void run_hog(void);
/* Make threads and processes that fault, migrate, exec and end, until killed. */
_Noreturn void run_storm(unsigned int index);

#endif
