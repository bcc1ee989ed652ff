// SPDX-License-Identifier: GPL-2.0-only
/*
 * bench-stacks COMMAND...: runs it while a BPF program takes the kernel's and the user's stack at
 * each context switch. A real off-CPU profiler would also read the time and add it up in maps.
 */
#include <bpf/bpf.h>
#include <err.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEPTH 127

#define MOVE(to, from)                                      \
	{                                                   \
		BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0 \
	}
#define SET(to, value)                                       \
	{                                                    \
		BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, value \
	}
#define TAKE_STACK(map, flags)                                                                 \
	MOVE(BPF_REG_1, BPF_REG_6), { BPF_LD | BPF_DW, BPF_REG_2, BPF_PSEUDO_MAP_FD, 0, map }, \
		{ 0 }, SET(BPF_REG_3, flags),                                                  \
	{                                                                                      \
		BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_stackid                              \
	}

int main(int argc, char **argv)
{
	int map = bpf_map_create(BPF_MAP_TYPE_STACK_TRACE, NULL, sizeof(__u32),
				 DEPTH * sizeof(__u64), 1024, NULL);
	const struct bpf_insn program[] = {
		MOVE(BPF_REG_6, BPF_REG_1),
		TAKE_STACK(map, BPF_F_FAST_STACK_CMP),
		TAKE_STACK(map, BPF_F_FAST_STACK_CMP | BPF_F_USER_STACK),
		SET(BPF_REG_0, 0),
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};
	int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", program,
			       sizeof(program) / sizeof(*program), NULL);
	int status;
	pid_t child;

	if (argc < 2)
		errx(2, "usage: bench-stacks COMMAND...");
	if (fd < 0 || bpf_raw_tracepoint_open("sched_switch", fd) < 0)
		err(1, "the BPF program");
	if (posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ) || wait(&status) < 0)
		errx(1, "cannot run %s", argv[1]);
	return !!status;
}
