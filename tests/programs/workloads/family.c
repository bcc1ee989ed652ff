// SPDX-License-Identifier: GPL-2.0-only
/*
 * family INSTRUCTIONS
 *
 * Runs a loop of that length four times: in a signal's handler, in a thread, in
 * a child, and in the main thread. Exits with 3 if all of them ran.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

static uint64_t length;
static volatile sig_atomic_t handled;

static void handle(int number)
{
	loop(length);
	handled = number;
}

static void *work(void *unused)
{
	loop(length);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int status = 1;

	length = argc > 1 ? strtoull(argv[1], NULL, 10) : 2;
	signal(SIGTRAP, handle);
	raise(SIGTRAP);
	if (pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL))
		return 1;
	if (!fork()) {
		loop(length);
		_exit(0);
	}
	wait(&status);
	loop(length);
	return handled && !status ? 3 : 1;
}
