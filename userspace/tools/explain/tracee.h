/* SPDX-License-Identifier: GPL-2.0-only */
/* Inspecting and running a thread that ptrace has stopped. */
#ifndef PMCOUNT_EXPLAIN_TRACEE_H
#define PMCOUNT_EXPLAIN_TRACEE_H

#include "util/util.h"

#if defined(__x86_64__) || defined(__i386__)
#define X86 true
#else
#define X86 false
#endif

#ifdef __aarch64__
#define ARM64 true
#else
#define ARM64 false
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

#endif
