// SPDX-License-Identifier: GPL-2.0-only
/*
 * shares INSTRUCTIONS
 *
 * A process and its forked child each run that many instructions: 60% in sixty(),
 * called by via_sixty(), and 40% in forty(), called by via_forty().
 */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

#define TURNS 4

/* Calling this gives a function a frame, and keeps its other call from becoming a jump. */
static APART void not_a_leaf(void)
{
	__asm__ volatile("" : : : "memory");
}

static APART void sixty(uint64_t whole)
{
	not_a_leaf();
	loop(whole / 10 * 6);
}

static APART void forty(uint64_t whole)
{
	not_a_leaf();
	loop(whole / 10 * 4);
}

static APART void via_sixty(uint64_t whole)
{
	sixty(whole);
	not_a_leaf();
}

static APART void via_forty(uint64_t whole)
{
	forty(whole);
	not_a_leaf();
}

int main(int argc, char **argv)
{
	uint64_t whole = argc == 2 ? strtoull(argv[1], NULL, 0) / TURNS : 0;
	pid_t child;

	if (whole < 10 || (child = fork()) < 0)
		return 2;
	for (int i = 0; i < TURNS; i++) {
		via_sixty(whole);
		via_forty(whole);
	}
	return child && waitpid(child, NULL, 0) != child;
}
