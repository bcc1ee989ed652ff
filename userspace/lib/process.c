// SPDX-License-Identifier: LGPL-2.1-or-later
/* Attaching to a running process, and learning that it and its children have ended. */
#include <poll.h>
#include <sys/syscall.h>
#include <time.h>

#include "proc.h"
#include "session.h"

#define MAX_ATTACH_SECONDS 5
#define MAX_LISTINGS 1000

/**
 * struct scan - an attach in progress
 * @attach: what is done for each thread
 * @context: its first argument
 * @seen: the threads that it has been done for
 * @late: the first pass is over
 * @any: some thread is being measured
 */
struct scan {
	pmcount_attach_fn *attach;
	void *context;
	uint8_t *seen;
	bool late;
	bool any;
};

static int attach_plainly(void *session, pid_t tid, bool late)
{
	(void)late;
	return pmcount_session_attach_thread(session, tid);
}

/* Returns 0 if the thread was being measured already, and 1 if it was not or has ended. */
static int visit(struct scan *scan, pid_t tid)
{
	int result;

	if (pmc_pid_set_has(scan->seen, tid))
		return 0;
	pmc_pid_set_put(scan->seen, tid, true);
	result = scan->attach(scan->context, tid, scan->late);
	if (result >= 0 || result == -EEXIST) {
		scan->any = true;
		return result >= 0;
	}
	/* Without a descriptor to read /proc with, every thread would seem to have ended. */
	if (result == -EMFILE)
		return result;
	/* A zombie, such as a main thread that has left, is refused for lack of permission. */
	return result == -ESRCH || !pmc_proc_process_of(tid) ? 1 : result;
}

static int fail_too_fast(pid_t pid)
{
	return pmc_fail(
		ETIMEDOUT,
		"the threads of process %d end faster than they can be attached to, so some may be missed: let pmcount start the program",
		pid);
}

/*
 * The youngest threads come first, since they are the likeliest to start another and end.
 * Returns how many were not being measured already.
 */
static int scan_once(struct scan *scan, pid_t pid)
{
	pid_t *tids;
	bool whole;
	int count = pmc_proc_list(pid, &tids, &whole), result = count < 0 ? count : 0, nr_new = 0;

	while (result >= 0 && count--) {
		result = visit(scan, tids[count]);
		nr_new += result;
	}
	free(tids);
	if (result < 0)
		return result;
	return whole ? nr_new : fail_too_fast(pid);
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/*
 * A new thread either inherits the session from its parent, or is in /proc by the time that its
 * parent has been attached to. So scan until nothing is new, which never stops the process.
 */
static int scan_until_quiet(struct scan *scan, pid_t pid)
{
	double deadline = now() + MAX_ATTACH_SECONDS;
	int result;

	scan->late = true;
	while ((result = scan_once(scan, pid)) > 0) {
		if (now() > deadline)
			return fail_too_fast(pid);
	}
	return result;
}

int pmcount_session_attach_process(struct pmcount_session *session, pid_t pid,
				   pmcount_attach_fn *attach, void *context)
{
	struct scan scan = { .attach = attach ?: attach_plainly,
			     .context = attach ? context : session };
	int result;

	if (pid < 0 || (!session && !attach))
		return pmc_fail(EINVAL,
				"attaching needs a process id, and a session or a function");
	if (!pmc_proc_is_ours())
		return pmc_fail(
			ENOENT,
			"finding a process's threads needs the /proc of this PID namespace: mount it (unshare --mount-proc)");
	scan.seen = calloc(1, PMC_PID_SET_SIZE);
	if (!scan.seen)
		return pmc_no_memory();
	pid = pid ?: getpid();
	result = scan_once(&scan, pid);
	if (result >= 0 && (!session || session->options[PMCOUNT_OPT_INHERIT]))
		result = scan_until_quiet(&scan, pid);
	free(scan.seen);
	if (result >= 0 && !scan.any)
		return pmc_fail(ESRCH, "process %d has ended", pid);
	return result < 0 ? result : 0;
}

/* A pidfd of @pid if that process has not ended; otherwise -ESRCH. */
static int open_if_alive(pid_t pid)
{
	int fd = pid ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;

	/* A process that is being reaped gives EINVAL or ENOENT, depending on the kernel. */
	if (fd < 0 && (!pid || errno == ESRCH || errno == EINVAL || errno == ENOENT))
		return -ESRCH;
	if (fd < 0)
		return pmc_fail(errno, "cannot watch process %d: %m", pid);
	if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) <= 0)
		return fd;
	close(fd);
	return -ESRCH;
}

/* The same for any process with a thread in the session. -EAGAIN: those listed have ended since. */
static int open_any(struct pmcount_session *session)
{
	const struct pmcount_thread_record *record;
	struct pmc_buffer records = {};
	int size = pmc_session_fetch(session, PMCOUNT_IOC_SNAPSHOT, PMCOUNT_SNAPSHOT_F_ALL,
				     &records, "list the threads");
	int result = size < 0 ? size : -ESRCH;
	bool listed = false;

	for (int at = 0; result == -ESRCH && at < size; at += record->header.size) {
		record = (const void *)(records.data + at);
		listed |= record->who.pid != 0;
		result = open_if_alive((pid_t)record->who.pid);
	}
	free(records.data);
	return result == -ESRCH && listed ? -EAGAIN : result;
}

int pmcount_session_pidfd(struct pmcount_session *session, pid_t pid)
{
	int result = open_if_alive(pid);

	if (result == -ESRCH && (session->config.flags & PMCOUNT_CONFIG_INHERIT)) {
		/* A process that has just ended may have left a child. */
		result = -EAGAIN;
		for (int tries = 0; result == -EAGAIN && tries < MAX_LISTINGS; tries++)
			result = open_any(session);
		if (result == -EAGAIN)
			return pmc_fail(EAGAIN, "the processes end faster than one can be watched");
	}
	return result == -ESRCH ? pmc_fail(ESRCH, "every measured process has ended") : result;
}
