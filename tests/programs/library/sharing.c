// SPDX-License-Identifier: GPL-2.0-only
/* Sessions of pmcount and of perf come and go at random, around work of known length. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fixture.h"
#include "seeded.h"

#define NR_WORKERS 2
#define NR_SLOTS 4
#define MAX_EVENTS 4
#define NR_STEPS 150
/* In each round, each worker runs this twice, with a sleep in between. */
#define WORK 500000
/* What a round runs in user mode besides: in a worker, and in this process. */
#define WORKER_EXTRA 3000
#define OWN_EXTRA 300000

enum tool {
	PMCOUNT,
	PINNED,
	FLEXIBLE,
	NR_TOOLS
};
enum target {
	TASK,
	CPU,
	CGROUP,
	NR_TARGETS
};

/* Each worker has a cgroup of its own. */
static struct worker {
	pid_t pid;
	int cgroup, orders[2], answers[2];
} workers[NR_WORKERS];

static struct slot {
	enum tool tool;
	enum target target;
	unsigned int worker, nr_events, rounds;
	struct pmcount_session *session;
	int fds[MAX_EVENTS], guard;
	bool exact; /* by its own account, after the latest round */
} slots[NR_SLOTS];

static uint64_t seed;
static int empty_cgroup;

static _Noreturn void work(const struct worker *worker)
{
	char byte;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (read(worker->orders[0], &byte, 1) == 1) {
		loop(WORK);
		usleep(byte ? 6000 : 100);
		loop(WORK);
		if (write(worker->answers[1], &byte, 1) != 1)
			break;
	}
	_exit(1);
}

static void hire(struct worker *worker)
{
	char path[64];
	int procs;

	snprintf(path, sizeof(path), "/sys/fs/cgroup/worker%td", worker - workers);
	mkdir(path, 0755);
	worker->cgroup = open(path, O_RDONLY);
	assert_false(pipe(worker->orders) || pipe(worker->answers));
	worker->pid = fork();
	if (!worker->pid)
		work(worker);
	procs = openat(worker->cgroup, "cgroup.procs", O_WRONLY);
	assert_true(dprintf(procs, "%d", worker->pid) > 0);
	close(procs);
}

static void run_round(void)
{
	char byte = (char)seeded_below(&seed, 2);

	for (int i = 0; i < NR_WORKERS; i++)
		assert_int_equal(write(workers[i].orders[1], &byte, 1), 1);
	for (int i = 0; i < NR_WORKERS; i++)
		assert_int_equal(read(workers[i].answers[0], &byte, 1), 1);
}

static bool open_pmcount(struct slot *slot, const struct worker *worker)
{
	int result;

	describe("instructions:u", 0);
	for (unsigned int i = 1; i < slot->nr_events; i++)
		ok(pmcount_session_add_events(session, "instructions:u", false));
	if (slot->target == CGROUP)
		ok(pmcount_session_add_cgroup(session, worker->cgroup));
	result = slot->target == TASK ? pmcount_session_attach_thread(session, worker->pid) :
					pmcount_session_attach_cpu(session, 0);
	slot->session = session;
	if (result != -ENOSPC) {
		ok(result);
		start();
	}
	session = NULL;
	return !result;
}

static void open_perf(struct slot *slot, const struct worker *worker)
{
	const int ids[] = { [TASK] = worker->pid, [CPU] = -1, [CGROUP] = worker->cgroup };
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.pinned = slot->tool == PINNED,
		.exclude_kernel = 1,
	};

	for (unsigned int i = 0; i < slot->nr_events; i++) {
		slot->fds[i] = (int)syscall(SYS_perf_event_open, &attr, ids[slot->target],
					    slot->target == TASK ? -1 : 0, -1,
					    slot->target == CGROUP ? PERF_FLAG_PID_CGROUP : 0);
		assert_true(slot->fds[i] >= 0);
	}
	/* The kernel can leave its PMU disabled if no event for any cgroup survives a switch. */
	attr.pinned = 0;
	if (slot->tool == PINNED && slot->target == CGROUP)
		slot->guard = (int)syscall(SYS_perf_event_open, &attr, empty_cgroup, 0, -1,
					   PERF_FLAG_PID_CGROUP);
}

static void close_slot(struct slot *slot)
{
	for (unsigned int i = 0; i < slot->nr_events && slot->tool != PMCOUNT; i++)
		close(slot->fds[i]);
	if (slot->guard)
		close(slot->guard);
	pmcount_session_close(slot->session);
	*slot = (struct slot){};
}

static void open_slot(struct slot *slot)
{
	const struct worker *worker = &workers[seeded_below(&seed, NR_WORKERS)];

	slot->worker = worker - workers;
	slot->tool = seeded_one_in(&seed, 3) ? PMCOUNT : seeded_below(&seed, NR_TOOLS);
	slot->target = seeded_below(&seed, NR_TARGETS);
	slot->nr_events = 1 + seeded_below(&seed, MAX_EVENTS);
	if (slot->tool != PMCOUNT)
		open_perf(slot, worker);
	else if (!open_pmcount(slot, worker))
		close_slot(slot);
}

/* Whether the slot calls its counts exact. If it does, they must be. */
static bool check(const struct slot *slot)
{
	uint64_t least = 2ULL * WORK * (slot->target == CPU ? NR_WORKERS : 1);
	uint64_t most = least + (slot->target == CPU ? OWN_EXTRA : WORKER_EXTRA);
	struct pmcount_totals result = {};

	if (slot->session)
		ok(pmcount_session_read(slot->session, &result));
	for (unsigned int i = 0; i < slot->nr_events; i++) {
		struct pmcount_count *count = &result.members[i];

		/* A pinned event that has gone without a counter reads as the end of a file. */
		if (!slot->session && read(slot->fds[i], count, 3 * sizeof(uint64_t)) <= 0)
			return false;
		if (result.flags || count->time_running != count->time_enabled)
			return false;
	}
	for (unsigned int i = 0; i < slot->nr_events; i++) {
		const struct pmcount_count *count = &result.members[i];

		if (count->value < least * slot->rounds || count->value > most * slot->rounds)
			fail_msg("tool %d on target %d counted %llu in %u rounds and %llu ns",
				 slot->tool, slot->target, count->value, slot->rounds,
				 count->time_running);
	}
	return true;
}

static void print_slots(void)
{
	for (const struct slot *slot = slots; slot < slots + NR_SLOTS; slot++)
		print_error("tool %d, target %d, worker %u, %u events, %u rounds, %s\n", slot->tool,
			    slot->target, slot->worker, slot->nr_events, slot->rounds,
			    slot->exact ? "exact" : "not exact");
}

/* Whether the slots want more counters at once than the environment's COUNTERS. */
static bool is_crowded(void)
{
	unsigned long counters = strtoul(getenv("COUNTERS") ?: "6", NULL, 0);
	unsigned int wanted[NR_WORKERS] = {};

	for (unsigned int i = 0; i < NR_WORKERS; i++) {
		for (const struct slot *slot = slots; slot < slots + NR_SLOTS; slot++)
			wanted[i] += slot->target == CPU || slot->worker == i ? slot->nr_events : 0;
		if (wanted[i] > counters)
			return true;
	}
	return false;
}

/*
 * Run a round and check every slot. Returns whether one has ceased to be exact. On a PMU that was
 * @crowded already, perf's own rotation does that to flexible events sooner or later.
 */
static bool spoils_any(unsigned int seen[NR_TOOLS][2], bool crowded)
{
	bool spoilt = false;

	run_round();
	for (struct slot *slot = slots; slot < slots + NR_SLOTS; slot++) {
		bool was_exact = slot->exact;

		if (!slot->nr_events)
			continue;
		slot->rounds++;
		slot->exact = check(slot);
		seen[slot->tool][slot->exact]++;
		spoilt |= was_exact && !slot->exact && !(crowded && slot->tool == FLEXIBLE);
	}
	return spoilt;
}

TEST(first_come_first_served)
{
	unsigned int seen[NR_TOOLS][2] = {};

	seed = strtoull(getenv("SEED") ?: "1", NULL, 0);
	mkdir("/sys/fs/cgroup/empty", 0755);
	empty_cgroup = open("/sys/fs/cgroup/empty", O_RDONLY);
	for (int i = 0; i < NR_WORKERS; i++)
		hire(&workers[i]);
	run_round();
	for (int step = 0; step < NR_STEPS; step++) {
		struct slot *changed = &slots[seeded_below(&seed, NR_SLOTS)];
		bool crowded;

		/* A slot's end can let an older one take a younger one's counters. */
		close_slot(changed);
		crowded = is_crowded();
		spoils_any(seen, crowded);
		open_slot(changed);
		/* A session that was refused has left its slot empty, and must do no harm either. */
		if (spoils_any(seen, crowded) && changed->tool == PMCOUNT) {
			print_slots();
			fail_msg("step %d: the session in slot %td spoilt an older one", step,
				 changed - slots);
		}
	}
	for (int tool = 0; tool < NR_TOOLS; tool++)
		assert_true(seen[tool][false] > 0 && seen[tool][true] > 10);
}

static unsigned long interrupts_of_cpu_1(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	unsigned long count = 0;
	char line[256], *end;

	assert_non_null(file);
	while (fgets(line, sizeof(line), file)) {
		if (!strstr(line, "Function call"))
			continue;
		strtoul(strchr(line, ':') + 1, &end, 10);
		count += strtoul(end, NULL, 10);
	}
	fclose(file);
	assert_true(count > 0);
	return count;
}

/* CPU 1 is busy with something else. */
TEST(other_cpus_are_left_alone)
{
	unsigned long before;

	pin_to(0);
	describe("cycles:u", 10 * MILLION);
	attach();
	before = interrupts_of_cpu_1();
	for (int i = 0; i < 100; i++) {
		start();
		usleep(100);
		totals();
		finish();
	}
	/* The kernel has a few of its own. */
	assert_in_range(interrupts_of_cpu_1() - before, 0, 10);
}
