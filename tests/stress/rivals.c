// SPDX-License-Identifier: GPL-2.0-only
/* Others who want the counters, and the CPUs. */
#include <sched.h>

#include "stress.h"
#include "programs/workloads/loop.h"

#define NR_RIVALS 10

/*
 * Linux 7.3 leaves a PMU disabled for good if its last event for a cgroup is pinned and finds no
 * counter, with or without pmcount. So a pinned one has a flexible one beside it.
 */
static void open_for_cgroup(int fds[2], struct perf_event_attr attr, int cpu)
{
	int directory = open(random_cgroup(), O_RDONLY | O_CLOEXEC), pinned = attr.pinned;

	for (int i = 0; i <= pinned && (!i || fds[0] >= 0); i++) {
		attr.pinned = i;
		fds[i] = (int)syscall(SYS_perf_event_open, &attr, directory, cpu, -1,
				      PERF_FLAG_PID_CGROUP);
	}
	close(directory);
}

static void open_rival(int fds[2])
{
	struct perf_event_attr attr = raw_cycles(one_in(4) ? 4000000 : 0);
	int cpu = (int)below(world->nr_cpus);

	attr.disabled = 0;
	attr.pinned = one_in(3);
	fds[1] = -1;
	if (one_in(2)) {
		fds[0] = raw_event(attr, -1, cpu);
	} else if (one_in(2)) {
		attr.inherit = 1;
		fds[0] = raw_event(attr, world->storms[below(NR_STORMS)], -1);
	} else {
		open_for_cgroup(fds, attr, cpu);
	}
}

void run_rivals(void)
{
	int fds[NR_RIVALS][2];

	for (;;) {
		unsigned int count = below(NR_RIVALS + 1);

		for (unsigned int i = 0; i < count; i++) {
			open_rival(fds[i]);
			tally(rivals, fds[i][0] >= 0);
		}
		usleep(below(3000000));
		while (count--) {
			close(fds[count][1]);
			close(fds[count][0]);
		}
	}
}

void run_hog(void)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 90 }))
		expect(false, "the hog has a real-time priority");
	for (;;) {
		uint64_t end;
		cpu_set_t set;

		usleep(below(4000000));
		CPU_ZERO(&set);
		CPU_SET(below(world->nr_cpus), &set);
		if (sched_setaffinity(0, sizeof(set), &set))
			continue;
		for (end = now(CLOCK_MONOTONIC) + below(500000000); now(CLOCK_MONOTONIC) < end;)
			loop(100000);
		tally(hogs, 1);
	}
}
