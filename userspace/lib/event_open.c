// SPDX-License-Identifier: LGPL-2.1-or-later
/* perf_event_open(), and why it failed. */
#include <linux/capability.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "event_private.h"

#define CAPABILITY_PERFMON 38

struct request {
	const struct pmcount_event *event;
	const struct perf_event_attr *attr;
	pid_t tid;
	int cpu;
	int group_fd;
};

const struct perf_event_attr pmc_dummy_attr = {
	.type = PERF_TYPE_SOFTWARE,
	.size = sizeof(pmc_dummy_attr),
	.config = PERF_COUNT_SW_DUMMY,
	.disabled = 1,
	.exclude_kernel = 1,
};

int pmc_perf_event_open(const struct perf_event_attr *attr, pid_t tid, int cpu, int group_fd,
			unsigned long flags)
{
	long fd = syscall(SYS_perf_event_open, attr, tid, cpu, group_fd,
			  flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

/* Some PMUs, such as Apple's, refuse an event that would count in guests too. */
static int try_open(const struct perf_event_attr *attr, pid_t tid, int cpu, int group_fd)
{
	struct perf_event_attr copy = *attr;
	int fd, second;

	copy.size = sizeof(copy);
	fd = pmc_perf_event_open(&copy, tid, cpu, group_fd, 0);
	if ((fd != -EOPNOTSUPP && fd != -EINVAL) || copy.exclude_guest || copy.exclude_host)
		return fd;
	copy.exclude_guest = 1;
	second = pmc_perf_event_open(&copy, tid, cpu, group_fd, 0);
	return second < 0 ? fd : second;
}

static int probe_on(struct perf_event_attr attr, pid_t tid, int cpu)
{
	int fd;

	attr.disabled = 1;
	fd = try_open(&attr, tid, cpu, -1);
	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}

int pmc_probe(const struct perf_event_attr *attr)
{
	return probe_on(*attr, 0, -1);
}

/* Levels above 2 are Debian's, and CAP_PERFMON does not lift them. */
static bool privileged(int level)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {};
	char map[64];

	/* Capabilities in a user namespace do not count. */
	if (pmc_read_text(map, sizeof(map), "/proc/self/uid_map") && !strstr(map, "4294967295"))
		return false;
	return !syscall(SYS_capget, &header, data) &&
	       ((data[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN)) ||
		(level <= 2 && data[1].effective & CAP_TO_MASK(CAPABILITY_PERFMON)));
}

/* The kernel itself rejects unknown flags before anything else. */
static bool filtered(void)
{
	return syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 && errno != EINVAL;
}

static int explain_missing_call(void)
{
	if (access("/proc/sys/kernel/perf_event_paranoid", F_OK) &&
	    !access("/proc/sys/kernel", F_OK))
		return pmc_fail(
			ENOSYS,
			"this kernel has no perf_event_open system call: it needs CONFIG_PERF_EVENTS");
	return pmc_fail(
		ENOSYS,
		"the perf_event_open system call is filtered out, as containers do by default: allow it in the seccomp profile (Docker: --cap-add PERFMON)");
}

static int explain_denial(const struct request *request)
{
	const struct perf_event_attr *attr = request->attr;
	int needed = request->tid == -1 ? 0 : attr->exclude_kernel ? 2 : 1;
	int level = (int)pmc_sysctl("perf_event_paranoid", -1);
	static const char *const what[] = { "measuring a whole CPU", "counting kernel mode",
					    "all counting" };
	const char *name = request->event->name;
	bool falls_back;

	/* Level 2 is enough for an event that names no mode, since that can fall back to user mode. */
	falls_back = level > 2 && needed == 1 && !request->event->has_mode &&
		     request->event->kind <= PMCOUNT_EVENT_CORE;
	if (level > needed && !privileged(level))
		return pmc_fail(
			EACCES,
			"no permission for '%s': kernel.perf_event_paranoid is %d, which forbids %s without %s; %srun as root, or 'sudo sysctl kernel.perf_event_paranoid=%d'%s",
			name, level, what[level > 2 ? 2 : needed],
			level > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON",
			level == 2 && needed == 1 ? "add :u to the event, " : "",
			needed + falls_back, falls_back ? " for user mode" : "");
	if (request->tid > 0 && !pmc_probe(attr))
		return pmc_fail(
			EACCES,
			"no permission to measure thread %d: it is another user's, or set-uid; run as root",
			request->tid);
	return pmc_fail(
		EACCES,
		"no permission for '%s', though kernel.perf_event_paranoid allows it: run as root, or look for a denial by SELinux, AppArmor or lockdown in the kernel's log",
		name);
}

static bool has_pmu(void)
{
	struct perf_event_attr cycles = { .type = PERF_TYPE_HARDWARE, .exclude_kernel = 1 };
	struct pmc_pmu cores[PMCOUNT_MAX_CORE_TYPES];

	return pmc_core_pmus(cores) || !pmc_probe(&cycles);
}

/* Find what the PMU objects to by asking for less. */
static int explain_refusal(const struct request *request, int code)
{
	const struct pmcount_event *event = request->event;
	struct perf_event_attr less = *request->attr;
	pid_t tid = request->tid;
	int cpu = request->cpu;

	if (event->kind == PMCOUNT_EVENT_CORE && !has_pmu())
		return pmc_fail(
			EOPNOTSUPP,
			"cannot count '%s': this machine has no hardware PMU; in a virtual machine, turn on its virtual PMU, or use software events such as task-clock",
			event->name);
	if (request->group_fd >= 0 && !probe_on(less, tid, cpu))
		return pmc_fail(
			ENOSPC,
			"'%s' cannot count together with the events before it in its braces",
			event->name);
	less.sample_period = less.freq = 0;
	if (request->attr->sample_period && !probe_on(less, tid, cpu))
		return pmc_fail(
			EOPNOTSUPP,
			"'%s' can count here, but cannot sample as asked (%s): try another period, or let a clock sample it, as in '{cpu-clock,%s}:S'",
			event->name, strerror(code), event->name);
	less.exclude_user = less.exclude_kernel = less.exclude_hv = 0;
	less.exclude_host = less.exclude_guest = less.exclude_idle = 0;
	if (event->has_modifiers && !probe_on(less, tid, cpu))
		return pmc_fail(EOPNOTSUPP,
				"the PMU of '%s' cannot tell modes apart: drop the modifiers",
				event->name);
	return pmc_fail(EOPNOTSUPP,
			"this machine does not support the event '%s': see 'pmcount list'",
			event->name);
}

static int explain_descriptors(void)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	return pmc_fail(
		EMFILE,
		"the limit of %llu open files is too low for so many events and targets: raise it with 'ulimit -n'",
		(unsigned long long)limit.rlim_cur);
}

static int explain(const struct request *request, int code)
{
	switch (code) {
	case ESRCH:
		return pmc_fail(ESRCH, "there is no thread %d", request->tid);
	case EMFILE:
		return explain_descriptors();
	case ENOSYS:
	case EPERM:
	case EACCES:
		if (filtered())
			return explain_missing_call();
		return code == ENOSYS ? explain_refusal(request, code) : explain_denial(request);
	case EBUSY:
		return pmc_fail(
			EBUSY,
			"cannot count '%s': another profiler holds its PMU exclusively; stop that one",
			request->event->name);
	case ENODEV:
	case ENOENT:
	case ENXIO:
	case EINVAL:
	case EOPNOTSUPP:
		if (request->cpu >= 0 && probe_on(pmc_dummy_attr, -1, request->cpu) == -ENODEV)
			return pmc_fail(ENODEV, "CPU %d is offline", request->cpu);
		return explain_refusal(request, code);
	}
	return pmc_fail(code, "cannot open '%s': %s", request->event->name, strerror(code));
}

int pmcount_event_open(const struct pmcount_event *event, const struct perf_event_attr *attr,
		       pid_t tid, int cpu, int group_fd)
{
	struct request request = { event, attr, tid, cpu, group_fd };
	int fd;

	if (event->kind == PMCOUNT_EVENT_UNCORE && tid != -1)
		return pmc_fail(
			EOPNOTSUPP,
			"'%s' belongs to a PMU that CPUs share, so it cannot follow a task: use -a",
			event->name);
	fd = try_open(attr, tid, cpu, group_fd);
	return fd < 0 ? explain(&request, -fd) : fd;
}

int pmc_cgroup_open(int directory)
{
	struct pmcount_event event = { .name = "cgroups" };
	struct request request = { &event, &pmc_dummy_attr, -1, sched_getcpu(), -1 };
	int fd = pmc_perf_event_open(request.attr, directory, request.cpu, -1,
				     PERF_FLAG_PID_CGROUP);

	if (fd == -EBADF)
		return pmc_fail(
			ENOENT,
			"not a cgroup: it must be a directory of the cgroup2 file system, or of the hierarchy that has the controller perf_event");
	if (fd == -ENOENT)
		return pmc_fail(
			ENOENT,
			"the cgroup has been removed, or lacks the controller perf_event; under cgroup2 it gets that once the root has enabled any controller: 'echo +pids | sudo tee /sys/fs/cgroup/cgroup.subtree_control'");
	return fd < 0 ? explain(&request, -fd) : fd;
}
