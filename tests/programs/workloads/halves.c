// SPDX-License-Identifier: GPL-2.0-only
/*
 * halves SCENE LENGTH TURNS
 *
 * In each turn, runs LENGTH instructions in first_half() and as many in second_half().
 *
 *	alone	One thread does nothing else.
 *	pair	Two threads have a half each, and yield after it.
 *	threads	Two threads share the turns, and yield after each.
 *	client	Between the halves, it waits for the server, by the FIFOs "question" and "answer".
 *	server	Runs LENGTH instructions for each question, in neither half.
 *	phases	The second half spends most of its time in the kernel.
 *	faults	The first half takes three page faults in each turn, and the second takes one.
 *	spawns	Each first half is all that a new thread does.
 *	forks	Each first half is all that a new process does.
 *	naps	It sleeps for a millisecond after each half.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

/* With "phases", the instructions between two system calls. */
#define STEP 4000

static uint64_t length, turns;
/* With "faults", pages that are not in memory. */
static char *pages;
static size_t page_size;

static APART void do_nothing(void)
{
}

static APART void work_in_kernel(void)
{
	char bytes[512];

	syscall(SYS_getrandom, bytes, sizeof(bytes), 0);
}

static inline __attribute__((always_inline)) void half(uint64_t step, void (*between)(void))
{
	for (uint64_t done = 0; done < length; done += step) {
		loop(step);
		between();
	}
}

static inline __attribute__((always_inline)) void touch(size_t first, size_t count)
{
	for (size_t i = first; pages && i < first + count; i++)
		*(volatile char *)&pages[i * page_size] = 1;
}

static APART void first_half(uint64_t step, void (*between)(void))
{
	touch(0, 3);
	half(step, between);
}

static APART void second_half(uint64_t step, void (*between)(void))
{
	touch(3, 1);
	half(step, between);
}

static void yield(void)
{
	sched_yield();
}

static void *run_first(void *unused)
{
	for (uint64_t i = 0; i < turns; i++)
		first_half(length, yield);
	return unused;
}

static void *run_second(void *unused)
{
	for (uint64_t i = 0; i < turns; i++)
		second_half(length, yield);
	return unused;
}

static void *run_both(void *unused)
{
	for (uint64_t i = 0; i < turns / 2; i++) {
		first_half(length, do_nothing);
		second_half(length, yield);
	}
	return unused;
}

static void run_together(void *(*one)(void *), void *(*other)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, other, NULL))
		errx(1, "cannot make a thread");
	one(NULL);
	pthread_join(thread, NULL);
}

static int question, answer;

static void ask(void)
{
	char byte = 0;

	if (write(question, &byte, 1) != 1 || read(answer, &byte, 1) != 1)
		err(1, "asking");
}

static void serve(void)
{
	char byte;

	for (uint64_t i = 0; i < turns; i++) {
		if (read(question, &byte, 1) != 1)
			err(1, "question");
		loop(length);
		if (write(answer, &byte, 1) != 1)
			err(1, "answer");
	}
}

static void take_turns(uint64_t step, void (*in_first)(void), void (*in_second)(void))
{
	for (uint64_t i = 0; i < turns; i++) {
		first_half(step, in_first);
		second_half(step, in_second);
	}
}

static void drop_pages(void)
{
	madvise(pages, 4 * page_size, MADV_DONTNEED);
}

static void take_faults(void)
{
	page_size = (size_t)getpagesize();
	pages = mmap(NULL, 4 * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		     0);
	if (pages == MAP_FAILED)
		err(1, "mmap");
	take_turns(length, do_nothing, drop_pages);
}

static void *run_first_once(void *unused)
{
	first_half(length, do_nothing);
	return unused;
}

static void *run_second_once(void *unused)
{
	second_half(length, do_nothing);
	return unused;
}

static void spawn_threads(void)
{
	for (uint64_t i = 0; i < turns; i++)
		run_together(run_second_once, run_first_once);
}

static void fork_processes(void)
{
	for (uint64_t i = 0; i < turns; i++) {
		if (!fork())
			_exit(!!run_first_once(NULL));
		if (wait(NULL) < 0)
			err(1, "wait");
		run_second_once(NULL);
	}
}

static void nap(void)
{
	usleep(1000);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: halves SCENE LENGTH TURNS");
	length = strtoull(argv[2], NULL, 0);
	turns = strtoull(argv[3], NULL, 0);
	question = open("question", O_RDWR);
	answer = open("answer", O_RDWR);

	if (!strcmp(argv[1], "alone"))
		take_turns(length, do_nothing, do_nothing);
	else if (!strcmp(argv[1], "pair"))
		run_together(run_first, run_second);
	else if (!strcmp(argv[1], "threads"))
		run_together(run_both, run_both);
	else if (!strcmp(argv[1], "client"))
		take_turns(length, ask, do_nothing);
	else if (!strcmp(argv[1], "server"))
		serve();
	else if (!strcmp(argv[1], "phases"))
		take_turns(STEP, do_nothing, work_in_kernel);
	else if (!strcmp(argv[1], "faults"))
		take_faults();
	else if (!strcmp(argv[1], "spawns"))
		spawn_threads();
	else if (!strcmp(argv[1], "forks"))
		fork_processes();
	else if (!strcmp(argv[1], "naps"))
		take_turns(length, nap, nap);
	else
		errx(2, "no such scene: %s", argv[1]);
	return 0;
}
