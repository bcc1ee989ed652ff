// SPDX-License-Identifier: GPL-2.0-only
/* The measured command's process, and the signals that the tool catches on its behalf. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "target.h"

static struct {
	int number;
	enum {
		LEAVE,
		CATCH_UNLESS_IGNORED,
		CATCH
	} policy;
	struct sigaction original;
} table[] = {
	/* A shell ignores SIGINT for a background job, whose script still stops it that way. */
	{ .number = SIGINT, .policy = CATCH },
	{ .number = SIGTERM, .policy = CATCH },
	{ .number = SIGCHLD, .policy = CATCH },
	{ .number = SIGHUP, .policy = CATCH_UNLESS_IGNORED },
	{ .number = SIGQUIT, .policy = CATCH_UNLESS_IGNORED },
	{ .number = SIGPIPE, .policy = LEAVE },
	{ .number = SIGXFSZ, .policy = LEAVE },
	{ .number = SIGUSR2, .policy = LEAVE },
};

static sigset_t original_mask;
static atomic_int stop_request, to_forward, got_usr2;
static int wake_fd = -1;

static void handle(int number, siginfo_t *info, void *unused)
{
	int saved = errno;

	(void)unused;
	if (number == SIGUSR2) {
		got_usr2 = true;
	} else if (number != SIGCHLD) {
		stop_request = number;
		if (info->si_code != SI_KERNEL || number == SIGHUP)
			to_forward = number;
	}
	eventfd_write(wake_fd, 1);
	errno = saved;
}

void signals_save(void)
{
	sigprocmask(SIG_SETMASK, NULL, &original_mask);
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		sigaction(table[i].number, NULL, &table[i].original);
}

void signals_catch_one(int number)
{
	struct sigaction action = { .sa_sigaction = handle,
				    .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP };
	sigset_t caught;

	sigaction(number, &action, NULL);
	sigemptyset(&caught);
	sigaddset(&caught, number);
	sigprocmask(SIG_UNBLOCK, &caught, NULL);
}

int signals_catch(void)
{
	if (wake_fd >= 0)
		return wake_fd;
	wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (wake_fd < 0)
		die("cannot make an eventfd: %m");
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		if (table[i].policy == LEAVE ||
		    (table[i].policy != CATCH && table[i].original.sa_handler == SIG_IGN))
			continue;
		signals_catch_one(table[i].number);
	}
	return wake_fd;
}

/* Safe after fork(). */
static void signals_restore(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		sigaction(table[i].number, &table[i].original, NULL);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

int signals_stop_request(void)
{
	return stop_request;
}

bool signals_take_usr2(void)
{
	return atomic_exchange(&got_usr2, false);
}

void signals_pass_on(int status)
{
	if (stop_request != SIGINT || status != 128 + SIGINT)
		return;
	signal(SIGINT, SIG_DFL);
	raise(SIGINT);
}

int signals_to_forward(void)
{
	eventfd_t count;
	int number;

	eventfd_read(wake_fd, &count);
	number = atomic_exchange(&to_forward, 0);
	/* The command ignores this signal, as the tool originally did, so send another. */
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		if (table[i].number == number && table[i].original.sa_handler == SIG_IGN)
			return SIGTERM;
	}
	return number;
}

static struct {
	int resource;
	bool raised;
	struct rlimit original;
} limits[] = { { .resource = RLIMIT_NOFILE }, { .resource = RLIMIT_MEMLOCK } };

void child_raise_limits(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		struct rlimit limit;

		if (limits[i].raised || getrlimit(limits[i].resource, &limit))
			continue;
		limits[i].original = limit;
		limit.rlim_cur = limit.rlim_max;
		limits[i].raised = !setrlimit(limits[i].resource, &limit);
	}
}

/* Wait for one byte on @socket, or exit if the tool has died. A failed exec sends back its errno. */
static __noreturn void run_child(char **argv, int socket)
{
	int error;
	char go;

	signals_restore();
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		if (limits[i].raised)
			setrlimit(limits[i].resource, &limits[i].original);
	}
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
