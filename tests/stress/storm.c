// SPDX-License-Identifier: GPL-2.0-only
/* The measured side: threads and processes that are born, run and end in every way. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "stress.h"
#include "programs/workloads/loop.h"

static unsigned int storm;

static void migrate(void)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(below(world->nr_cpus), &set);
	CPU_SET(below(world->nr_cpus), &set);
	sched_setaffinity(0, sizeof(set), &set);
}

/* This process, or another storm's, which may be running just then. */
static void change_cgroup(void)
{
	char path[64];

	snprintf(path, sizeof(path), "%s/cgroup.procs", random_cgroup());
	tally(moves, write_number(path, one_in(2) ? 0 : world->storms[below(NR_STORMS)]));
}

static void work(void)
{
	static char pages[8][65536] __attribute__((aligned(65536)));

	world->newest[storm] = gettid();
	for (unsigned int turns = below(8); turns--;) {
		loop(2 + 2 * below(200000));
		madvise(pages, sizeof(pages), MADV_DONTNEED);
		*(volatile char *)pages[turns] = 1;
		if (one_in(4))
			migrate();
		else if (one_in(2))
			sched_yield();
		else
			usleep(below(2000));
	}
}

static void *run_thread(void *childs_seed)
{
	seed = (uintptr_t)childs_seed;
	work();
	return NULL;
}

/* From a second thread, an exec ends the others and takes over the leader's tid. */
static void *run_exec(void *unused)
{
	tally(execs, 1);
	execl("/proc/self/exe", "stress", NULL);
	return unused;
}

static void make_threads(void *(*last)(void *))
{
	unsigned int wanted = 1 + below(4), count = 0;
	pthread_t threads[4];

	while (wanted--)
		count += !pthread_create(&threads[count], NULL, wanted ? run_thread : last,
					 (void *)(uintptr_t)seeded_next(&seed));
	while (count--)
		pthread_join(threads[count], NULL);
}

static void make_process(void)
{
	pid_t pid = spawn();

	if (!pid) {
		work();
		if (one_in(3))
			make_threads(one_in(2) ? run_exec : run_thread);
		else if (one_in(4))
			run_exec(NULL);
		_exit(0);
	}
	if (pid < 0)
		return;
	work();
	if (one_in(4))
		kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

void run_storm(unsigned int index)
{
	storm = index;
	for (;;) {
		if (one_in(8))
			change_cgroup();
		if (one_in(2))
			make_threads(run_thread);
		else
			make_process();
	}
}
