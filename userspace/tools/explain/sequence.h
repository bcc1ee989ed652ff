/* SPDX-License-Identifier: GPL-2.0-only */
/* Stepping over arm64's exclusive load and store pairs. */
#ifndef PMCOUNT_EXPLAIN_SEQUENCE_H
#define PMCOUNT_EXPLAIN_SEQUENCE_H

#include "util/util.h"

#define EXCLUSIVE_MAX_LENGTH 16
#define EXCLUSIVE_INSTRUCTION_SIZE 4

/*
 * An atomic sequence on arm64. A trap between an exclusive load and its store makes the store
 * fail, so it cannot be single-stepped. It runs instead to a hardware breakpoint at each exit.
 */
struct sequence {
	size_t nr_exits;
	struct sequence_exit {
		uint64_t address;
		unsigned int instructions; /* from the load to here */
	} exits[2];
};

/* Never true on other architectures. */
bool is_exclusive_load(pid_t tid, uint64_t pc);
/* Decode the sequence at @pc, and set its breakpoints. */
bool sequence_prepare(struct sequence *sequence, pid_t tid, uint64_t pc);
void sequence_clear(struct sequence *sequence, pid_t tid);

#endif
