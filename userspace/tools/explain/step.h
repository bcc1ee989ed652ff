/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting instructions with ptrace. */
#ifndef PMCOUNT_CMD_EXPLAIN_STEP_H
#define PMCOUNT_CMD_EXPLAIN_STEP_H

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

#if defined(__x86_64__) || defined(__i386__)
#define X86 true
#else
#define X86 false
#endif

/* ptrace() with numbers for arguments. */
long trace(int request, pid_t tid, uintptr_t address, uintptr_t data);
/* Why PTRACE_SEIZE fails, as the end of a sentence. */
#define PTRACE_REFUSED \
	"ptrace is refused (%m): a debugger, a container or kernel.yama.ptrace_scope may forbid it"

/* 0 if the thread has been killed meanwhile. */
uint64_t tracee_pc(pid_t tid);
/* The program's first instruction, where a dynamic loader hands over; 0 if unknown. */
uint64_t tracee_entry(pid_t pid);

enum loader {
	LOADER_NONE,
	LOADER_DONE,
	LOADER_FAILED
};

/* Run @pid, seized before its exec, up to its entry point. After that it can only be killed. */
enum loader tracee_run_loader(pid_t pid);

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

/* Find the exits of the A64 @code, which begins with an exclusive load at @pc. */
bool sequence_decode(struct sequence *sequence, const uint32_t code[EXCLUSIVE_MAX_LENGTH],
		     uint64_t pc);
/* These do nothing, and return false, on other architectures. */
bool is_exclusive_load(pid_t tid, uint64_t pc);
/* Decode the sequence at @pc, and set its breakpoints. */
bool sequence_prepare(struct sequence *sequence, pid_t tid, uint64_t pc);
void sequence_clear(struct sequence *sequence, pid_t tid);

#endif
