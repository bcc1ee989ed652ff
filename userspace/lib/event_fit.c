// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * How many events get a counter at once. Only running them tells: the number of
 * counters says nothing of constraints, or of what others hold.
 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "event_private.h"
#include "session.h"

struct trial {
	const struct pmcount_event *const *events;
	size_t count;
	const struct pmc_pmu *core; /* NULL if there is one type of core */
	int result;
	char error[512];
};

static const struct perf_event_attr *attr_on(const struct pmcount_event *event,
					     const struct pmc_pmu *core)
{
	for (size_t i = 0; event->kind == PMCOUNT_EVENT_CORE && i < event->nr_variants; i++) {
		const struct pmc_variant *variant = &event->variants[i];

		if (!core || !*variant->pmu.name || variant->pmu.type == core->type)
			return &variant->attr;
	}
	return NULL;
}

static bool all_counting(const int *fds, size_t count)
{
	struct {
		uint64_t value, time_enabled, time_running;
	} reading;

	for (size_t i = 0; i < count; i++) {
		if (read(fds[i], &reading, sizeof(reading)) <= 0 || !reading.time_running ||
		    reading.time_running != reading.time_enabled)
			return false;
	}
	return true;
}

/* Flexible events on a task take only the counters that nobody uses. */
static int try_on_free_counters(const struct trial *trial)
{
	int *fds = calloc(trial->count, sizeof(*fds)), fd = 0;
	size_t fit, nr_fds = 0;

	if (!fds)
		return pmc_no_memory();
	for (fit = 0; fit < trial->count; fit++) {
		const struct perf_event_attr *attr = attr_on(trial->events[fit], trial->core);
		struct perf_event_attr flexible;

		if (!attr)
			continue;
		flexible = *attr;
		flexible.pinned = 0;
		flexible.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
				       PERF_FORMAT_TOTAL_TIME_RUNNING;
		fd = pmcount_event_open(trial->events[fit], &flexible, 0, -1, -1);
		if (fd < 0)
			break;
		fds[nr_fds++] = fd;
		if (!all_counting(fds, nr_fds))
			break;
	}
	while (nr_fds)
		close(fds[--nr_fds]);
	free(fds);
	return fd < 0 ? fd : (int)fit;
}

/*
 * A session also gets the counters that another is only keeping, and those of perf's events that are
 * multiplexed already. Returns 0 if the module cannot be asked.
 */
static int try_in_session(const struct trial *trial)
{
	struct pmcount_session *session = pmcount_session_open();
	int fit = 0, members[PMCOUNT_MAX_MEMBERS], result = 0;
	struct pmcount_totals totals;
	size_t count = 0;

	if (!session)
		return 0;
	session->is_trial = true;
	for (size_t i = 0; i < trial->count && count < PMCOUNT_MAX_MEMBERS && result >= 0; i++) {
		if (!attr_on(trial->events[i], trial->core))
			continue;
		members[count++] = (int)i;
		result = pmcount_session_add(session, trial->events[i]);
	}
	if (result >= 0 && !pmcount_session_attach_thread(session, 0) &&
	    !pmcount_session_start(session) && !pmcount_session_read(session, &totals)) {
		fit = count < PMCOUNT_MAX_MEMBERS ? (int)trial->count : members[count - 1] + 1;
		while (count--) {
			if (totals.members[count].flags & PMCOUNT_COUNT_F_EVICTED)
				fit = members[count];
		}
	}
	pmcount_session_close(session);
	return fit;
}

static int run_trial(const struct trial *trial)
{
	int fit = try_on_free_counters(trial), more;

	if (fit < 0 || (size_t)fit == trial->count)
		return fit;
	more = try_in_session(trial);
	return MAX(fit, more);
}

static bool move_to(const struct pmc_pmu *core)
{
	long nr_cpus = sysconf(_SC_NPROCESSORS_CONF);
	cpu_set_t set;

	CPU_ZERO(&set);
	for (int cpu = 0; cpu < nr_cpus && cpu < CPU_SETSIZE; cpu++) {
		if (pmc_pmu_has_cpu(core, cpu))
			CPU_SET(cpu, &set);
	}
	return !sched_setaffinity(0, sizeof(set), &set);
}

static void *trial_thread(void *argument)
{
	struct trial *trial = argument;

	/* A type of core that is offline, or outside the cpuset, cannot be tried. */
	trial->result = move_to(trial->core) ? run_trial(trial) : (int)trial->count;
	snprintf(trial->error, sizeof(trial->error), "%s", pmcount_error());
	return NULL;
}

/* A thread of its own leaves the caller's affinity alone, and takes none of its signals. */
static int run_trial_on_core(struct trial *trial)
{
	sigset_t all, old;
	pthread_t thread;
	int failed;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	failed = pthread_create(&thread, NULL, trial_thread, trial);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (failed)
		return run_trial(trial);
	pthread_join(thread, NULL);
	return trial->result < 0 ? pmc_fail(-trial->result, "%s", trial->error) : trial->result;
}

int pmcount_events_fit(const struct pmcount_event *const *events, size_t count)
{
	struct trial trial = { .events = events, .count = count };
	struct pmc_pmu cores[PMCOUNT_MAX_CORE_TYPES];
	bool hardware = false;
	size_t nr_cores;

	for (size_t i = 0; i < count; i++)
		hardware |= events[i]->kind == PMCOUNT_EVENT_CORE;
	if (!hardware)
		return (int)count;
	nr_cores = pmc_core_pmus(cores);
	if (nr_cores < 2)
		return run_trial(&trial);
	for (size_t i = 0; i < nr_cores && trial.count; i++) {
		int fit;

		trial.core = &cores[i];
		fit = run_trial_on_core(&trial);
		if (fit < 0)
			return fit;
		trial.count = fit;
	}
	return (int)trial.count;
}
