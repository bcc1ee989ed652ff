// SPDX-License-Identifier: GPL-2.0-only
/* The measured command's process. */
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "child.h"
#include "signals.h"

static const int resources[] = { RLIMIT_NOFILE, RLIMIT_MEMLOCK };
static struct rlimit original_limits[ARRAY_SIZE(resources)];

void child_raise_limits(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(resources); i++) {
		struct rlimit *limit = &original_limits[i];

		getrlimit(resources[i], limit);
		setrlimit(resources[i], &(struct rlimit){ limit->rlim_max, limit->rlim_max });
	}
}

/* Wait for one byte on @socket, or exit if the tool has died. A failed exec sends back its errno. */
static __noreturn void run_child(char **argv, int socket)
{
	int error;
	char go;

	signals_restore();
	for (size_t i = 0; i < ARRAY_SIZE(resources); i++)
		setrlimit(resources[i], &original_limits[i]);
	if (TEMP_FAILURE_RETRY(read(socket, &go, 1)) == 1) {
		execvp(argv[0], argv);
		error = errno;
		send(socket, &error, sizeof(error), MSG_NOSIGNAL);
	}
	_exit(EXIT_TROUBLE);
}

void child_fork(struct child *child, char **argv)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		die("cannot make a socket pair: %m");
	*child = (struct child){ .argv = argv, .socket = ends[0], .pid = fork() };
	if (child->pid < 0)
		die("cannot start a process for '%s': %m", argv[0]);
	if (!child->pid) {
		close(ends[0]);
		run_child(argv, ends[1]);
	}
	close(ends[1]);
}

void child_release(struct child *child)
{
	int error;

	send(child->socket, "", 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(read(child->socket, &error, sizeof(error))) == sizeof(error)) {
		child_reap(child, true);
		complain("cannot run '%s': %s", child->argv[0], strerror(error));
		exit(error == ENOENT ? 127 : 126);
	}
	close(child->socket);
	child->socket = -1;
}

int child_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

bool child_reap(struct child *child, bool block)
{
	int status;
	pid_t pid;

	if (child->ended)
		return true;
	/* A child that the tool traces reports its stops too. */
	do
		pid = TEMP_FAILURE_RETRY(
			wait4(child->pid, &status, block ? 0 : WNOHANG, &child->usage));
	while (pid > 0 && WIFSTOPPED(status));
	if (pid < 0)
		die("cannot wait for '%s': %m", child->argv[0]);
	if (!pid)
		return false;
	child->status = child_status(status);
	child->ended = true;
	return true;
}

void child_finish(struct child *child)
{
	if (child->socket >= 0) {
		shutdown(child->socket, SHUT_RDWR);
		close(child->socket);
		child->socket = -1;
	} else if (!child_reap(child, false)) {
		kill(child->pid, SIGTERM);
		kill(child->pid, SIGCONT);
	}
	child_reap(child, true);
}
