// SPDX-License-Identifier: GPL-2.0-only
/*
 * bench-sample CONTENDER EVENTS PERIOD INSTRUCTIONS [THREADS]
 *
 * Samples a loop in this process, shared among THREADS if given, and prints the
 * CPU time that the loop took, that which reading took, the samples, and the
 * loop's reads and writes of PMU registers.
 * A PERIOD that ends in Hz is a frequency. Run it on one CPU.
 */
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "contender.h"
#include "registers.h"
#include "programs/workloads/loop.h"

#define MAX_THREADS 1000

static const struct contender *const contenders[] = {
	&floor_contender, &reads_contender,   &perf_contender,
	&bpf_contender,	  &pmcount_contender, &pmcount_merge_contender,
};

static uint64_t share, threads_time;
static pthread_barrier_t barrier;

static uint64_t time_loop(void)
{
	uint64_t begin = now(CLOCK_THREAD_CPUTIME_ID);

	loop(share);
	return now(CLOCK_THREAD_CPUTIME_ID) - begin;
}

/* The threads are all alive throughout. Each times itself, since waking them costs unevenly. */
static void *work(void *unused)
{
	pthread_barrier_wait(&barrier);
	__atomic_add_fetch(&threads_time, time_loop(), __ATOMIC_RELAXED);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return unused;
}

static uint64_t time_threads(unsigned long count)
{
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, count + 1);
	for (unsigned long i = 0; i < count; i++) {
		if (pthread_create(&thread, NULL, work, NULL))
			errx(1, "cannot make thread %lu", i);
	}
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return threads_time;
}

int main(int argc, char **argv)
{
	unsigned long threads = argc > 5 ? strtoul(argv[5], NULL, 0) : 0;
	const struct contender *contender = NULL;
	uint64_t work_ns, begin, samples;
	struct accesses accesses;
	struct setup setup;
	char *unit;

	for (size_t i = 0; argc > 4 && i < sizeof(contenders) / sizeof(void *); i++) {
		if (!strcmp(argv[1], contenders[i]->name))
			contender = contenders[i];
	}
	if (!contender)
		errx(2, "usage: bench-sample CONTENDER EVENTS PERIOD INSTRUCTIONS [THREADS]");
	setup.nr_events = strtoul(argv[2], NULL, 0);
	setup.period = strtoull(argv[3], &unit, 0);
	setup.freq = !strcmp(unit, "Hz");
	setup.inherit = threads;
	share = strtoull(argv[4], NULL, 0) / (threads ? threads : 1);
	if (!setup.nr_events || setup.nr_events > MAX_EVENTS || threads > MAX_THREADS || share < 2)
		errx(2, "at most %d events and %d threads", MAX_EVENTS, MAX_THREADS);

	contender->start(&setup);
	accesses = register_accesses();
	work_ns = threads ? time_threads(threads) : time_loop();
	accesses = register_accesses_since(accesses);
	begin = now(CLOCK_PROCESS_CPUTIME_ID);
	samples = contender->drain();
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", work_ns,
	       now(CLOCK_PROCESS_CPUTIME_ID) - begin, samples, accesses.reads, accesses.writes);
	return 0;
}
