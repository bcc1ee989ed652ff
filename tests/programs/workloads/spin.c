// SPDX-License-Identifier: GPL-2.0-only
/*
 * spin [-y SLICE] INSTRUCTIONS...
 *
 * One thread for each argument runs a loop of that length, yielding after every
 * SLICE instructions if asked. Prints the truth, as the workload itself saw it:
 *
 *	thread TID INSTRUCTIONS CPU_NS		for each thread
 *	process PID INSTRUCTIONS CPU_NS
 *	window BEGIN END			on CLOCK_MONOTONIC_RAW
 */
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "loop.h"

struct worker {
	pthread_t thread;
	pid_t tid;
	uint64_t instructions;
	uint64_t cpu_ns;
};

static uint64_t slice;

static void *work(void *argument)
{
	struct worker *worker = argument;
	uint64_t left = worker->instructions;

	for (; slice && left > slice; left -= slice) {
		loop(slice);
		sched_yield();
	}
	loop(left);
	worker->tid = gettid();
	worker->cpu_ns = now(CLOCK_THREAD_CPUTIME_ID);
	return NULL;
}

int main(int argc, char **argv)
{
	uint64_t begin = now(CLOCK_MONOTONIC_RAW), total = 0;
	struct worker *workers;
	int count;

	while (getopt(argc, argv, "y:") == 'y')
		slice = strtoull(optarg, NULL, 0);
	count = argc - optind;
	workers = count ? calloc(count, sizeof(*workers)) : NULL;
	if (!workers)
		return 2;
	for (int i = 0; i < count; i++) {
		workers[i].instructions = strtoull(argv[optind + i], NULL, 0);
		if (workers[i].instructions < 2 ||
		    pthread_create(&workers[i].thread, NULL, work, &workers[i]))
			exit(2);
	}
	for (int i = 0; i < count; i++)
		pthread_join(workers[i].thread, NULL);
	for (int i = 0; i < count; i++) {
		printf("thread %d %" PRIu64 " %" PRIu64 "\n", workers[i].tid,
		       workers[i].instructions, workers[i].cpu_ns);
		total += workers[i].instructions;
	}
	printf("process %d %" PRIu64 " %" PRIu64 "\n", getpid(), total,
	       now(CLOCK_PROCESS_CPUTIME_ID));
	printf("window %" PRIu64 " %" PRIu64 "\n", begin, now(CLOCK_MONOTONIC_RAW));
	free(workers);
	return 0;
}
