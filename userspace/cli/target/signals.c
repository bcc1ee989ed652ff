// SPDX-License-Identifier: GPL-2.0-only
/* The signals that the tool catches, on its own behalf or on that of the measured command. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "signals.h"

static struct sigaction original[NSIG];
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
	for (int number = 1; number < SIGRTMIN; number++)
		sigaction(number, NULL, &original[number]);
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
	/* A shell ignores SIGINT for a background job, whose script still stops it that way. */
	signals_catch_one(SIGINT);
	signals_catch_one(SIGTERM);
	signals_catch_one(SIGCHLD);
	if (original[SIGHUP].sa_handler != SIG_IGN)
		signals_catch_one(SIGHUP);
	if (original[SIGQUIT].sa_handler != SIG_IGN)
		signals_catch_one(SIGQUIT);
	return wake_fd;
}

void signals_restore(void)
{
	for (int number = 1; number < SIGRTMIN; number++)
		sigaction(number, &original[number], NULL);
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
	return original[number].sa_handler == SIG_IGN ? SIGTERM : number;
}
