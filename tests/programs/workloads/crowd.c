// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threads that come and go.
 *
 * crowd short N	N threads, one after another, of 1,000 instructions each.
 * crowd idle N		N threads that sleep for ever.
 * crowd orphans MS	Three threads sleep for 2 s. Each then runs 50,000,000
 *			instructions, and so does a thread that it makes. The
 *			main thread leaves after MS milliseconds.
 * crowd relay GO DONE	Two chains, in which each thread makes the next and ends.
 *			For each byte from the FIFO GO, one thread of each chain
 *			touches 200 new pages; then a line goes to the FIFO DONE.
 *			Nothing else faults. It ends at the byte 'q'.
 * crowd server COUNT	COUNT threads wait in epoll_wait() for 3 s. Prints how often
 *			that was interrupted, and how often those threads were woken.
 * crowd maps N		Makes N executable mappings, of which no two touch.
 * crowd named NAME	Takes that name.
 */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "loop.h"

#define ORPHAN_INSTRUCTIONS 50000000
#define NR_CHAINS 2
#define RELAY_PAGES 200
#define STACK_SIZE (256 * 1024)

static pthread_t start(void *(*function)(void *), void *argument, const pthread_attr_t *attr)
{
	pthread_t thread;

	if (pthread_create(&thread, attr, function, argument))
		exit(2);
	return thread;
}

static void *run_briefly(void *unused)
{
	loop(1000);
	return unused;
}

static void *run_idle(void *unused)
{
	pause();
	return unused;
}

static void *run_long(void *unused)
{
	loop(ORPHAN_INSTRUCTIONS);
	return unused;
}

static void *run_orphan(void *unused)
{
	sleep(2);
	start(run_long, NULL, NULL);
	return run_long(unused);
}

/* Each thread runs on the stack of the one before the last, which is in memory already. */
struct chain {
	pthread_attr_t stacks[2];
	pthread_t previous;
	unsigned long length;
	atomic_bool asked;
};

static sem_t touched;

static void *map(size_t size, int flags)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags,
			    -1, 0);

	if (memory == MAP_FAILED)
		exit(2);
	return memory;
}

static void touch_pages(void)
{
	size_t page = sysconf(_SC_PAGESIZE);
	volatile char *memory = map(RELAY_PAGES * page, 0);

	for (size_t i = 0; i < RELAY_PAGES; i++)
		memory[i * page] = 1;
	munmap((void *)memory, RELAY_PAGES * page);
}

static void *run_link(void *argument)
{
	struct chain *chain = argument;

	if (chain->length++)
		pthread_join(chain->previous, NULL);
	if (atomic_exchange(&chain->asked, false)) {
		touch_pages();
		sem_post(&touched);
	}
	chain->previous = pthread_self();
	start(run_link, chain, &chain->stacks[chain->length % 2]);
	return NULL;
}

static int relay(const char *go_path, const char *done_path)
{
	int go = open(go_path, O_RDWR), done = open(done_path, O_RDWR);
	static struct chain chains[NR_CHAINS];
	char byte;

	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	sem_init(&touched, 0, 0);
	for (struct chain *chain = chains; chain < chains + NR_CHAINS; chain++) {
		for (size_t i = 0; i < 2; i++) {
			pthread_attr_init(&chain->stacks[i]);
			pthread_attr_setstack(&chain->stacks[i], map(STACK_SIZE, MAP_POPULATE),
					      STACK_SIZE);
		}
		start(run_link, chain, &chain->stacks[0]);
	}
	while (read(go, &byte, 1) == 1 && byte != 'q') {
		for (size_t i = 0; i < NR_CHAINS; i++)
			chains[i].asked = true;
		for (size_t i = 0; i < NR_CHAINS; i++)
			sem_wait(&touched);
		if (write(done, "\n", 1) != 1)
			return 2;
	}
	return 0;
}

static atomic_long interrupted, woken;

static void *run_server(void *epoll_fd)
{
	struct rusage before, after;
	struct epoll_event event;

	getrusage(RUSAGE_THREAD, &before);
	while (epoll_wait(*(int *)epoll_fd, &event, 1, 3000) < 0)
		interrupted++;
	getrusage(RUSAGE_THREAD, &after);
	woken += after.ru_nvcsw - before.ru_nvcsw;
	return NULL;
}

static int serve(long count)
{
	pthread_t *threads = calloc(count, sizeof(*threads));
	int epoll_fd = epoll_create1(0);

	if (!threads)
		return 2;
	for (long i = 0; i < count; i++)
		threads[i] = start(run_server, &epoll_fd, NULL);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("interrupted %ld woken %ld\n", (long)interrupted, (long)woken);
	free(threads);
	return 0;
}

static int make_mappings(long count)
{
	size_t page = sysconf(_SC_PAGESIZE);
	char *memory = map(2 * count * page, MAP_NORESERVE);

	while (count--) {
		if (mprotect(memory + 2 * count * page, page, PROT_READ | PROT_EXEC))
			return 2;
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "short")) {
		for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
			pthread_join(start(run_briefly, NULL, NULL), NULL);
		return 0;
	}
	if (argc == 3 && !strcmp(argv[1], "idle")) {
		for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
			start(run_idle, NULL, NULL);
		return pause();
	}
	if (argc == 3 && !strcmp(argv[1], "orphans")) {
		for (int i = 0; i < 3; i++)
			start(run_orphan, NULL, NULL);
		usleep(1000 * strtol(argv[2], NULL, 10));
		/* pthread_exit() would load an unwinder, which is work of unknown length. */
		syscall(SYS_exit, 0);
	}
	if (argc == 4 && !strcmp(argv[1], "relay"))
		return relay(argv[2], argv[3]);
	if (argc == 3 && !strcmp(argv[1], "server"))
		return serve(strtol(argv[2], NULL, 10));
	if (argc == 3 && !strcmp(argv[1], "maps"))
		return make_mappings(strtol(argv[2], NULL, 10));
	if (argc == 3 && !strcmp(argv[1], "named"))
		return prctl(PR_SET_NAME, argv[2], 0, 0, 0);
	return 2;
}
