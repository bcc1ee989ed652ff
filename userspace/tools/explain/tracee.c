// SPDX-License-Identifier: GPL-2.0-only
/* Inspecting a thread that ptrace has stopped, and all that depends on the architecture. */
#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "step.h"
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

static bool is_store(uint32_t word)
{
	/* With a size of 0 or 1, the encoding of a pair is that of CASP. */
	return (word & 0x3fc00000) == 0x08000000 && (word & 0x80200000) != 0x00200000;
}

/* The offset, in instructions, of B.cond, CBZ, CBNZ, TBZ or TBNZ. */
static bool conditional_branch(uint32_t word, int64_t *offset)
{
	unsigned int bits;
	int64_t field;

	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
		bits = 19;
	else if ((word & 0x7e000000) == 0x36000000)
		bits = 14;
	else
		return false;
	field = word >> 5 & ((1U << bits) - 1);
	*offset = field - (field >> (bits - 1) << bits);
	return true;
}

/* Branches and exceptions; not the barriers and hints that share their class. */
static bool changes_flow(uint32_t word)
{
	return (word & 0x1c000000) == 0x14000000 && (word & 0xffc00000) != 0xd5000000;
}

bool sequence_decode(struct sequence *sequence, const uint32_t code[EXCLUSIVE_MAX_LENGTH],
		     uint64_t pc)
{
	int64_t target = 0, offset;

	sequence->nr_exits = 0;
	for (unsigned int i = 1; i < EXCLUSIVE_MAX_LENGTH; i++) {
		if (is_store(code[i])) {
			/* A branch into the sequence, or to its end, leaves the count in doubt. */
			if (sequence->nr_exits && target >= 0 && target <= i + 1)
				break;
			sequence->exits[sequence->nr_exits++] = (struct sequence_exit){
				pc + (i + 1) * EXCLUSIVE_INSTRUCTION_SIZE, i + 1
			};
			return true;
		}
		if (!changes_flow(code[i]))
			continue;
		if (sequence->nr_exits || !conditional_branch(code[i], &offset))
			break;
		target = i + offset;
		sequence->exits[sequence->nr_exits++] =
			(struct sequence_exit){ pc + target * EXCLUSIVE_INSTRUCTION_SIZE, i + 1 };
	}
	sequence->nr_exits = 0;
	return false;
}

#ifdef __aarch64__

/* Enabled, in user mode, on all four bytes of an instruction. */
#define BREAKPOINT_CONTROL (1 | 2 << 1 | 0xf << 5)

static bool read_code(pid_t tid, uint64_t pc, uint32_t *word)
{
	uint64_t words;

	if (trace(PTRACE_PEEKTEXT, tid, pc & ~7UL, (uintptr_t)&words))
		return false;
	*word = words >> (pc & 4) * 8;
	return true;
}

bool is_exclusive_load(pid_t tid, uint64_t pc)
{
	uint32_t word;

	return read_code(tid, pc, &word) && (word & 1U << 22) && is_store(word & ~(1U << 22));
}

static bool set_breakpoints(pid_t tid, const struct sequence *sequence, uint32_t control)
{
	struct {
		uint32_t info, padding;
		struct {
			uint64_t address;
			uint32_t control, padding;
		} slots[2];
	} state = {};
	struct iovec vector = { &state, 8 + sequence->nr_exits * sizeof(state.slots[0]) };

	for (size_t i = 0; i < sequence->nr_exits; i++) {
		state.slots[i].address = sequence->exits[i].address;
		state.slots[i].control = control;
	}
	return !trace(PTRACE_SETREGSET, tid, NT_ARM_HW_BREAK, (uintptr_t)&vector);
}

bool sequence_prepare(struct sequence *sequence, pid_t tid, uint64_t pc)
{
	uint32_t code[EXCLUSIVE_MAX_LENGTH] = {};

	for (size_t i = 0; i < EXCLUSIVE_MAX_LENGTH; i++) {
		if (!read_code(tid, pc + i * EXCLUSIVE_INSTRUCTION_SIZE, &code[i]))
			break;
	}
	if (sequence_decode(sequence, code, pc) &&
	    !set_breakpoints(tid, sequence, BREAKPOINT_CONTROL))
		sequence_clear(sequence, tid);
	return sequence->nr_exits;
}

void sequence_clear(struct sequence *sequence, pid_t tid)
{
	set_breakpoints(tid, sequence, BREAKPOINT_CONTROL & ~1);
	sequence->nr_exits = 0;
}

#else

bool is_exclusive_load(pid_t tid, uint64_t pc)
{
	(void)tid, (void)pc;
	return false;
}

bool sequence_prepare(struct sequence *sequence, pid_t tid, uint64_t pc)
{
	(void)sequence, (void)tid, (void)pc;
	return false;
}

void sequence_clear(struct sequence *sequence, pid_t tid)
{
	(void)sequence, (void)tid;
}

#endif
