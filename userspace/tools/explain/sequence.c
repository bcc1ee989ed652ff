// SPDX-License-Identifier: GPL-2.0-only
/* Stepping over arm64's exclusive load and store pairs. */
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "sequence.h"
#include "tracee.h"

/* Enabled, in user mode, on all four bytes of an instruction. */
#define BREAKPOINT_CONTROL (1 | 2 << 1 | 0xf << 5)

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

/* Find the exits of the A64 @code, which begins with an exclusive load at @pc. */
static bool decode(struct sequence *sequence, const uint32_t code[EXCLUSIVE_MAX_LENGTH],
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

static bool read_code(pid_t tid, uint64_t pc, uint32_t *word)
{
	uint64_t words = 0;

	if (trace(PTRACE_PEEKTEXT, tid, pc & ~7ULL, (uintptr_t)&words))
		return false;
	*word = words >> (pc & 4) * 8;
	return true;
}

bool is_exclusive_load(pid_t tid, uint64_t pc)
{
	uint32_t word;

	return ARM64 && read_code(tid, pc, &word) && (word & 1U << 22) &&
	       is_store(word & ~(1U << 22));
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
	if (decode(sequence, code, pc) && !set_breakpoints(tid, sequence, BREAKPOINT_CONTROL))
		sequence_clear(sequence, tid);
	return sequence->nr_exits;
}

void sequence_clear(struct sequence *sequence, pid_t tid)
{
	set_breakpoints(tid, sequence, BREAKPOINT_CONTROL & ~1);
	sequence->nr_exits = 0;
}
