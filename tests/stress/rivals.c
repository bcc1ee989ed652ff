// SPDX-License-Identifier: GPL-2.0-only
/* Others who want the counters, and the CPUs. */
#include <sched.h>

#include "stress.h"
#include "programs/workloads/loop.h"

#define NR_RIVALS 10

static int open_rival(void)
{
	struct perf_event_attr attr = raw_cycles(one_in(4) ? 4000000 : 0);
	int cpu = (int)below(world->nr_cpus), directory, fd;

	attr.disabled = 0;
	attr.pinned = one_in(3);
	if (one_in(2))
		return raw_event(attr, -1, cpu);
	if (one_in(2)) {
		attr.inherit = 1;
		return raw_event(attr, world->storms[below(NR_STORMS)], -1);
	}
	directory = open(random_cgroup(), O_RDONLY | O_CLOEXEC);
	fd = (int)syscall(SYS_perf_event_open, &attr, directory, cpu, -1, PERF_FLAG_PID_CGROUP);
	close(directory);
	return fd;
}

void run_rivals(void)
{
	int fds[NR_RIVALS];

	for (;;) {
		unsigned int count = below(NR_RIVALS + 1);

		for (unsigned int i = 0; i < count; i++) {
			fds[i] = open_rival();
			tally(rivals, fds[i] >= 0);
		}
		usleep(below(3000000));
		while (count--)
			close(fds[count]);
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
