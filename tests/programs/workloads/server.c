// SPDX-License-Identifier: GPL-2.0-only
/*
 * server plain|leaderless|daemon|bpf
 *
 * Sleeps for a second, so that it can be attached to, and then runs 20,000,000 instructions in
 * serve(): in its main thread, in a thread that the main one has left behind, or in a grandchild
 * whose parent and grandparent have exited. With "bpf" it first loads a BPF program called "hot",
 * and runs that instead.
 */
#include <err.h>
#include <linux/bpf.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "loop.h"

#define BPF_LENGTH 2000

static APART void *serve(void *unused)
{
	sleep(1);
	loop(20000000);
	return unused;
}

static int load_program(void)
{
	static struct bpf_insn program[BPF_LENGTH] = { { .code = BPF_ALU64 | BPF_MOV } };
	static union bpf_attr attr = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				       .insn_cnt = BPF_LENGTH,
				       .prog_name = "hot" };

	for (int i = 1; i < BPF_LENGTH - 1; i++)
		program[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_ADD, .imm = 1 };
	program[BPF_LENGTH - 1].code = BPF_JMP | BPF_EXIT;
	attr.insns = (uintptr_t)program;
	attr.license = (uintptr_t) "GPL";
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

static int run_program(void)
{
	static union bpf_attr attr;
	static char packet[64];
	int fd = load_program();

	attr.test.prog_fd = fd;
	attr.test.data_in = (uintptr_t)packet;
	attr.test.data_size_in = sizeof(packet);
	attr.test.repeat = 10000;
	sleep(1);
	if (fd < 0 || syscall(SYS_bpf, BPF_PROG_TEST_RUN, &attr, sizeof(attr)))
		err(1, "bpf");
	return 0;
}

int main(int argc, char **argv)
{
	const char *mode = argc == 2 ? argv[1] : "";
	pthread_t thread;

	if (!strcmp(mode, "bpf"))
		return run_program();
	if (!strcmp(mode, "leaderless") && !pthread_create(&thread, NULL, serve, NULL))
		syscall(SYS_exit, 0);
	if (!strcmp(mode, "daemon")) {
		sleep(1);
		for (int generation = 0; generation < 2; generation++) {
			if (fork())
				return 0;
		}
	} else if (strcmp(mode, "plain") != 0) {
		return 2;
	}
	serve(NULL);
	return 0;
}
