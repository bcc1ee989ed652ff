// SPDX-License-Identifier: GPL-2.0-only
/*
 * stress SEED SECONDS MODULE_FILE
 *
 * Round after round, a process uses the device at random and is killed. Its targets
 * outlive it, while CPUs come and go or are hogged, perf takes counters, and the module is
 * removed whenever nobody holds it. The seed fixes every thread's choices, not their interleaving. The verdict is
 * mostly the kernel's, so run this on the debug kernel. It goes on past SECONDS until
 * each kind of operation has succeeded, and prints how often they did.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "stress.h"
#include "programs/workloads/loop.h"

#define MILLISECOND 1000
#define SECOND 1000000000ULL

struct world *world;
__thread uint64_t seed;

static int module_file;

pid_t spawn(void)
{
	uint64_t childs = seeded_next(&seed);
	pid_t parent = getpid(), pid = fork();

	if (pid)
		return pid;
	seed = childs;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(0);
	return 0;
}

void expect(bool holds, const char *promise)
{
	if (holds)
		return;
	warnx("broken: %s", promise);
	world->broken = true;
}

static pid_t must_spawn(void)
{
	pid_t pid = spawn();

	if (pid < 0)
		err(2, "fork");
	return pid;
}

static void end(pid_t pid)
{
	int status;

	kill(pid, SIGKILL);
	waitpid(pid, &status, 0);
	expect(!WIFSIGNALED(status) || WTERMSIG(status) == SIGKILL, "no process crashes");
}

const char *random_cgroup(void)
{
	static const char *const paths[] = { "/sys/fs/cgroup", "/sys/fs/cgroup/a",
					     "/sys/fs/cgroup/b", "/sys/fs/cgroup/a/c" };
	const char *path = paths[below(ARRAY_SIZE(paths))];

	if (one_in(8))
		rmdir(path);
	else
		mkdir(path, 0755);
	return path;
}

bool write_number(const char *path, unsigned int number)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool written = fd >= 0 && dprintf(fd, "%u", number) > 0;

	close(fd);
	return written;
}

static bool set_online(unsigned int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/online", cpu);
	return write_number(path, online);
}

static _Noreturn void run_hotplug(void)
{
	for (;;) {
		unsigned int cpu = 1 + below(world->nr_cpus - 1);

		usleep(below(4000) * MILLISECOND);
		if (!set_online(cpu, false))
			continue;
		usleep(below(200) * MILLISECOND);
		tally(hotplugs, set_online(cpu, true));
	}
}

/* An emulated CPU spends all its time in interrupts at a few thousand a second. */
static void choose_kernel_rate(void)
{
	write_number("/proc/sys/kernel/perf_cpu_time_max_percent", 25);
	write_number("/proc/sys/kernel/perf_event_max_sample_rate", 250 * (1 + below(3)));
	write_number("/proc/sys/kernel/perf_cpu_time_max_percent", 0);
}

static bool try_reload(void)
{
	if (syscall(SYS_delete_module, "pmcount", O_NONBLOCK))
		return false;
	tally(unloads, 1);
	if (syscall(SYS_finit_module, module_file, "", 0))
		err(1, "cannot load the module again");
	return true;
}

static void replace_storm(unsigned int index)
{
	pid_t pid;

	if (world->storms[index])
		end(world->storms[index]);
	pid = must_spawn();
	if (!pid)
		run_storm(index);
	world->storms[index] = pid;
}

static void run_round(void)
{
	uint64_t deadline = now(CLOCK_MONOTONIC) + below(8000) * (SECOND / 1000);
	siginfo_t ended = {};
	pid_t pid;

	choose_kernel_rate();
	pid = must_spawn();
	if (!pid)
		run_callers();
	while (!ended.si_pid && now(CLOCK_MONOTONIC) < deadline) {
		usleep(below(100) * MILLISECOND);
		if (one_in(60))
			replace_storm(below(NR_STORMS));
		try_reload();
		waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOHANG | WNOWAIT);
	}
	tally(kills, !ended.si_pid);
	kill(pid, SIGKILL);
	/* Race with its last close. */
	for (int tries = 0; tries < 200 && !try_reload(); tries++)
		usleep(below(20) * MILLISECOND);
	end(pid);
	/* On a slow host, that close and those of its children may outlast the race. */
	while (!world->unloads && !try_reload())
		usleep(100 * MILLISECOND);
	tally(rounds, 1);
}

/* The first and the last event of each kind patch the kernel, which would take most of the run. */
static void keep_perf_enabled(void)
{
	raw_event(raw_software(PERF_COUNT_SW_PAGE_FAULTS, 0), -1, 0);
	raw_event(raw_software(PERF_COUNT_SW_CONTEXT_SWITCHES, 0), -1, 0);
	raw_event(raw_software(PERF_COUNT_SW_CPU_MIGRATIONS, 0), 0, -1);
}

/* The first kind of operation that has not succeeded yet, or NULL. */
static const char *not_exercised(void)
{
#define MISSING(name) !world->name ? #name:
	return TALLIES(MISSING) NULL;
}

int main(int argc, char **argv)
{
	static void (*const disturbers[])(void) = { run_hotplug, run_rivals, run_hog };
	pid_t pids[ARRAY_SIZE(disturbers)];
	uint64_t deadline;

	if (argc != 4)
		return argc == 1 ? 0 : 2; /* without arguments, it is what storms exec */
	seed = strtoull(argv[1], NULL, 0);
	deadline = now(CLOCK_MONOTONIC) + strtoull(argv[2], NULL, 0) * SECOND;
	module_file = open(argv[3], O_RDONLY | O_CLOEXEC);
	world = mmap(NULL, sizeof(*world), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	if (module_file < 0 || world == MAP_FAILED)
		err(2, "%s", argv[3]);
	world->nr_cpus = (unsigned int)sysconf(_SC_NPROCESSORS_CONF);
	if (world->nr_cpus < 2)
		errx(2, "needs two CPUs or more");

	keep_perf_enabled();
	for (unsigned int i = 0; i < NR_STORMS; i++)
		replace_storm(i);
	for (size_t i = 0; i < ARRAY_SIZE(pids); i++) {
		pids[i] = must_spawn();
		if (!pids[i])
			disturbers[i]();
	}
	while (!world->broken && now(CLOCK_MONOTONIC) < deadline)
		run_round();
	while (!world->broken && not_exercised()) {
		warnx("going on, for lack of %s", not_exercised());
		run_round();
	}

	for (size_t i = 0; i < ARRAY_SIZE(pids); i++)
		end(pids[i]);
	for (unsigned int i = 0; i < NR_STORMS; i++)
		end(world->storms[i]);
	for (unsigned int cpu = 1; cpu < world->nr_cpus; cpu++)
		set_online(cpu, true);
#define PRINT(name) printf("%s %lu\n", #name, world->name);
	TALLIES(PRINT)
	return world->broken;
}
