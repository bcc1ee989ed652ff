// SPDX-License-Identifier: GPL-2.0-only
/* Inspecting and running a thread that ptrace has stopped. */
#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tracee.h"
#include "util/proc.h"

/* int3 on x86. On Arm, s390, RISC-V and POWER, zeros are an illegal instruction. */
#define TRAP_WORD (X86 ? 0xcc : 0)

long trace(int request, pid_t tid, uintptr_t address, uintptr_t data)
{
	return syscall(SYS_ptrace, request, tid, address, data);
}

/* This request gives the address at any stop, in one layout on every architecture. */
uint64_t tracee_pc(pid_t tid)
{
	struct __ptrace_syscall_info info = {};

	trace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(info), (uintptr_t)&info);
	return info.instruction_pointer;
}

uint64_t tracee_entry(pid_t pid)
{
	unsigned char ident[EI_NIDENT] = {};
	union {
		uint32_t narrow[256];
		uint64_t wide[128];
	} auxv = {};

	read_file(ident, sizeof(ident), "/proc/%d/exe", pid);
	read_file(&auxv, sizeof(auxv), "/proc/%d/auxv", pid);
	for (size_t i = 0; i < 128; i += 2) {
		bool narrow = ident[EI_CLASS] == ELFCLASS32;

		if ((narrow ? auxv.narrow[i] : auxv.wide[i]) == AT_ENTRY)
			return narrow ? auxv.narrow[i + 1] : auxv.wide[i + 1];
	}
	return 0;
}

/* The next stop's signal and event, as in a wait status shifted down; 0 if @pid has ended. */
static int next_stop(pid_t pid)
{
	siginfo_t info = {};

	if (TEMP_FAILURE_RETRY(waitid(P_PID, pid, &info, WEXITED | WSTOPPED | WNOWAIT)) ||
	    info.si_code != CLD_TRAPPED)
		return 0;
	return info.si_status;
}

enum loader tracee_run_loader(pid_t pid)
{
	uint64_t entry = 0;

	for (int stop; (stop = next_stop(pid));) {
		if (stop >> 8 == PTRACE_EVENT_EXEC) {
			entry = tracee_entry(pid);
			if (entry == tracee_pc(pid))
				return LOADER_NONE;
			/* The lowest bit of an address on 32-bit Arm only says Thumb. */
			if (!entry ||
			    trace(PTRACE_POKETEXT, pid, entry & ~(X86 ? 0UL : 1UL), TRAP_WORD))
				break;
		} else if (stop == SIGTRAP || stop == SIGILL) {
			/* Some architectures report the address after the instruction. */
			if (tracee_pc(pid) + 1 - entry <= 3)
				return LOADER_DONE;
		}
		trace(PTRACE_CONT, pid, 0, stop >> 8 ? 0 : stop);
	}
	return LOADER_FAILED;
}
