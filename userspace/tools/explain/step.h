/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting instructions with ptrace. */
#ifndef PMCOUNT_EXPLAIN_STEP_H
#define PMCOUNT_EXPLAIN_STEP_H

#include "util/util.h"

struct steps {
	uint64_t count;
	uint64_t in_loader; /* before the program's entry point */
	uint64_t repeats;   /* steps that stayed at their address, as x86's rep does */
	uint64_t distinct;
	bool partial; /* stepping was given up */
	int status;   /* the command's */
};

/* Step all threads and children. @expected is about how many steps that takes, or 0. */
void step_command(char **command, uint64_t expected, struct steps *steps);

#endif
