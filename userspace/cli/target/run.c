// SPDX-License-Identifier: GPL-2.0-only
/* The run loop: waiting for the target to end, and waking the command meanwhile. */
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include "target.h"
#include "util/proc.h"

#ifndef PIDFD_THREAD
#define PIDFD_THREAD O_EXCL /* from Linux 6.9 */
#endif

/* How often to look for what wakes nobody: a CPU's arrival, or a thread's end before Linux 6.9. */
#define LOOK_MS 50
#define LOOK_FOR_NEW_HARDWARE_MS 1000
#define STATUS_SIZE 16384

/* Tells when one process or thread has ended, even if its id is reused. */
struct task_watch {
	int fd; /* a pidfd if @pollable, otherwise its status in /proc */
	bool pollable, process;
};

/* Leaves "" once the task has gone. */
static void read_status(int fd, char status[STATUS_SIZE])
{
	ssize_t length = pread(fd, status, STATUS_SIZE - 1, 0);

	status[MAX(length, 0)] = '\0';
}

static struct task_watch watch_open(pid_t id, bool process)
{
	struct task_watch watch = { .process = process };
	char path[32], status[STATUS_SIZE];
	const char *leader;
	int pid, pidfd;

	snprintf(path, sizeof(path), "/proc/%d/status", id);
	watch.fd = open(path, O_RDONLY | O_CLOEXEC);
	if (watch.fd < 0 && errno == EMFILE)
		die("the limit on open files is too low for so many targets: raise it with 'ulimit -n'");
	read_status(watch.fd, status);
	leader = strstr(status, "\nTgid:");
	if (!leader)
		die("there is no %s %d", process ? "process" : "thread", id);
	pid = (int)strtol(leader + strlen("\nTgid:"), NULL, 10);
	if (process && pid != id)
		die("%d is a thread of process %d: use -t %d or -p %d", id, pid, id, pid);
	/* Before 6.15, a main thread's pidfd waits for the whole process. */
	if (!process && pid == id)
		return watch;
	pidfd = (int)syscall(SYS_pidfd_open, id, process ? 0 : PIDFD_THREAD);
	if (pidfd < 0)
		return watch;
	close(watch.fd);
	return (struct task_watch){ .fd = pidfd, .pollable = true };
}

static bool has_ended(const struct task_watch *watch)
{
	char status[STATUS_SIZE];

	if (watch->pollable)
		return poll(&(struct pollfd){ .fd = watch->fd, .events = POLLIN }, 1, 0) > 0;
	read_status(watch->fd, status);
	/* A process outlives its main thread for as long as it has another. */
	return status_is_dead(status) &&
	       (!watch->process || !*status || strstr(status, "\nThreads:\t1\n"));
}

void target_watch_tasks(struct target *target)
{
	if (!proc_is_ours())
		die("-p and -t need the /proc of this PID namespace: mount it (unshare --mount-proc)");
	array_for_each(id, target->ids)
		arrput(target->watches, watch_open(*id, target->option == 'p'));
}

void target_unwatch_tasks(struct target *target)
{
	array_for_each(watch, target->watches)
		close(watch->fd);
	arrfree(target->watches);
}

static void watch_a_child(struct target *target)
{
	int fd = pmcount_session_pidfd(target->session, 0);

	if (fd >= 0)
		arrput(target->watches, ((struct task_watch){ .fd = fd, .pollable = true }));
	else if (fd != -ESRCH)
		notice("%s; the run ends here", pmcount_error());
}

/* Some task that still lives, or NULL. With a command, only that decides when the run ends. */
static const struct task_watch *live_watch(struct target *target)
{
	while (arrlenu(target->watches) && !target->child.pid) {
		if (!has_ended(&arrlast(target->watches)))
			return &arrlast(target->watches);
		close(arrpop(target->watches).fd);
		if (!arrlenu(target->watches) && target->awaits_children && target_inherits(target))
			watch_a_child(target);
	}
	return NULL;
}

/* A measured command decides for itself what a signal means. */
static bool is_over(struct target *target)
{
	if (target->child.ended || target->window.stopped ||
	    (target->option && signals_stop_request()))
		return true;
	return target_kind(target) == TARGET_THREADS && !target->child.pid && !live_watch(target);
}

static bool awaits_cpus(const struct target *target)
{
	return target->option == 'a' && arrlenu(target->attached_cpus) < target->nr_possible_cpus;
}

static int timeout_ms(struct target *target, const struct task_watch *watch)
{
	if (is_over(target))
		return 0;
	if ((watch && !watch->pollable) || arrlenu(target->attached_cpus) < target->nr_present_cpus)
		return LOOK_MS;
	return awaits_cpus(target) ? LOOK_FOR_NEW_HARDWARE_MS : -1;
}

static struct timespec to_timespec(uint64_t time)
{
	return (struct timespec){ .tv_sec = time / NSEC_PER_SEC, .tv_nsec = time % NSEC_PER_SEC };
}

/* Have *@fd, which is made if it is -1, expire at @first and then every @interval. 0 is never. */
static void set_timer(int *fd, uint64_t first, uint64_t interval)
{
	struct itimerspec setting = { to_timespec(interval), to_timespec(first) };

	if (*fd < 0 && !first)
		return;
	if (*fd < 0)
		*fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (*fd < 0 || timerfd_settime(*fd, TFD_TIMER_ABSTIME, &setting, NULL))
		die("cannot make a timer: %m");
}

/* Sleep until something may have happened. Returns false once the run is over. */
static bool wait_once(struct target *target, const struct run_hooks *hooks, int ticks, int deadline)
{
	const struct task_watch *watch = live_watch(target);
	struct pollfd fds[] = {
		{ .fd = target->signal_fd, .events = POLLIN },
		{ .fd = watch && watch->pollable ? watch->fd : -1, .events = POLLIN },
		{ .fd = target->window.control_fd, .events = POLLIN },
		{ .fd = ticks, .events = POLLIN },
		{ .fd = deadline, .events = POLLIN },
		{ .fd = hooks->fds[0], .events = POLLIN },
		{ .fd = hooks->fds[1], .events = POLLIN },
	};
	int forward;

	if (poll(fds, ARRAY_SIZE(fds), timeout_ms(target, watch)) < 0 && errno != EINTR)
		die("cannot wait for the target: %m");
	window_update(&target->window, hooks->enable, hooks->context);
	forward = signals_to_forward();
	if (target->child.pid && !child_reap(&target->child, false) && forward)
		kill(target->child.pid, forward);
	if (awaits_cpus(target))
		target_attach_online_cpus(target, true);
	return !is_over(target);
}

bool target_run(struct target *target, const struct run_hooks *hooks)
{
	static const struct run_hooks none = { .fds = { -1, -1 } };
	int ticks = -1, deadline = -1;
	bool going = true;
	uint64_t count;

	hooks = hooks ?: &none;
	if (hooks->interval)
		set_timer(&ticks, target->start + hooks->interval, hooks->interval);
	while (going) {
		set_timer(&deadline, window_deadline(&target->window), 0);
		if (!wait_once(target, hooks, ticks, deadline))
			break;
		if (hooks->wake)
			going = hooks->wake(hooks->context,
					    ticks >= 0 && read(ticks, &count, sizeof(count)) > 0);
	}
	if (ticks >= 0)
		close(ticks);
	if (deadline >= 0)
		close(deadline);
	return going;
}
