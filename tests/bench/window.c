// SPDX-License-Identifier: GPL-2.0-only
/*
 * bench-window BEFORE INSIDE OUTSIDE [RECORDER...]
 *
 * Times two shell commands that run at once: INSIDE under RECORDER, and OUTSIDE beside it.
 * The window opens when the recorder has started and has dealt with the command BEFORE, and
 * closes when both commands have ended. Run it on one CPU, with commands that keep that CPU
 * busy. It prints:
 *
 *	the window's length in nanoseconds, plus the CPU time that the recorder takes after it
 *	the recorder's CPU time from the window's opening on
 *	the recorder's peak memory in KiB
 *	the reads and the writes of PMU registers in the window, or 0 where they are not known
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "registers.h"
#include "programs/workloads/loop.h"

/* Longer than the kernel keeps perf's hooks in the scheduler after the last event, a second. */
#define SETTLE_MICROSECONDS 1500000

/* The recorded shell reports on descriptor 8, and waits on descriptor 9. */
#define FROM_SHELL 8
#define TO_SHELL 9
#define SHELL_SCRIPT "for step; do eval \"$step\" || exit; echo >&8; read -r _ <&9; done"

static int from_shell[2], to_shell[2];

/*
 * Whether a wake-up preempts, and whether a huge page is found, each move a program's time by
 * as much as recording it does. Children inherit these settings.
 */
static void make_repeatable(void)
{
	if (sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }) ||
	    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) || personality(ADDR_NO_RANDOMIZE) < 0)
		err(1, "making runs repeatable");
}

static pid_t start_recorder(char **recorder, int length, char *before, char *inside)
{
	char **command = calloc(length + 7, sizeof(*command));
	pid_t child;

	if (!command || pipe2(from_shell, O_CLOEXEC) || pipe2(to_shell, O_CLOEXEC))
		err(1, "setting up");
	for (int i = 0; i < length; i++)
		command[i] = recorder[i];
	command[length] = "sh";
	command[length + 1] = "-c";
	command[length + 2] = SHELL_SCRIPT;
	command[length + 3] = "sh";
	command[length + 4] = before;
	command[length + 5] = inside;

	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		dup2(from_shell[1], FROM_SHELL);
		dup2(to_shell[0], TO_SHELL);
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	close(from_shell[1]);
	free(command);
	return child;
}

static void await_shell(void)
{
	char byte;

	if (read(from_shell[0], &byte, 1) != 1)
		errx(1, "the recorder or its command failed");
}

static void release_shell(void)
{
	if (write(to_shell[1], "\n", 1) != 1)
		err(1, "write");
}

int main(int argc, char **argv)
{
	uint64_t begin, length, cpu_at_begin, cpu_at_end, cpu_at_exit;
	int results = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, TO_SHELL + 1), status;
	struct accesses accesses;
	clockid_t recorder_clock;
	struct rusage usage;
	siginfo_t ended;
	pid_t recorder;

	if (argc < 4)
		errx(2, "usage: bench-window BEFORE INSIDE OUTSIDE [RECORDER...]");
	dup2(STDERR_FILENO, STDOUT_FILENO);
	make_repeatable();
	recorder = start_recorder(argv + 4, argc - 4, argv[1], argv[2]);
	await_shell();
	if (clock_getcpuclockid(recorder, &recorder_clock))
		errx(1, "cannot read the recorder's clock");
	usleep(SETTLE_MICROSECONDS);

	cpu_at_begin = now(recorder_clock);
	accesses = register_accesses();
	begin = now(CLOCK_MONOTONIC_RAW);
	release_shell();
	if (*argv[3] && system(argv[3]))
		errx(1, "'%s' failed", argv[3]);
	await_shell();
	length = now(CLOCK_MONOTONIC_RAW) - begin;
	accesses = register_accesses_since(accesses);
	cpu_at_end = now(recorder_clock);

	/* The clock of a process can be read until it is reaped. */
	release_shell();
	waitid(P_PID, recorder, &ended, WEXITED | WNOWAIT);
	cpu_at_exit = now(recorder_clock);
	if (wait4(recorder, &status, 0, &usage) < 0 || status)
		errx(1, "the recorder failed");

	dprintf(results, "%" PRIu64 " %" PRIu64 " %ld %" PRIu64 " %" PRIu64 "\n",
		length + cpu_at_exit - cpu_at_end, cpu_at_exit - cpu_at_begin, usage.ru_maxrss,
		accesses.reads, accesses.writes);
	return 0;
}
