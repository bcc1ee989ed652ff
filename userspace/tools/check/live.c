// SPDX-License-Identifier: GPL-2.0-only
/* Making the running kernel throttle: choosing the period, and lowering the limit if need be. */
#include <sched.h>
#include <signal.h>
#include <sys/file.h>

#include "live.h"
#include "util/proc.h"

#define LIMIT_PATH SYSCTL_DIRECTORY SYSCTL_MAX_RATE
#define DEFAULT_PERCENT 25
#define LOCK_SECONDS 30
#define BASELINE_TICKS 16
#define RUN_TICKS 32
/* An inconclusive run is repeated, under a lowered limit. */
#define ATTEMPTS 3
/* Samples are asked for at this many times the limit. */
#define OVERLOAD 4
/* Below this many times the limit, a throttle is unlikely. */
#define LEAST_OVERLOAD 1.5
/* A lowered limit, in samples a tick. It leaves some samples unthrottled, to compare with. */
#define LOW_LIMIT 8
#define LEAST_LIMIT 2
/* The kernel's floor for clocks, and the one that some Intel PMUs have. */
#define LEAST_CLOCK_PERIOD 10000
#define LEAST_HARDWARE_PERIOD 128

static struct {
	bool held;
	int lock;
	uint64_t original;
	sigset_t signals;
} hold;

/* The kernel refuses a new limit while perf_cpu_time_max_percent is 0 or 100. */
static bool limit_set(uint64_t limit)
{
	uint64_t percent = sysctl_read(SYSCTL_PERCENT, DEFAULT_PERCENT);
	bool done;

	if (percent != 0 && percent != 100)
		return sysctl_write(SYSCTL_MAX_RATE, limit);
	if (!sysctl_write(SYSCTL_PERCENT, DEFAULT_PERCENT))
		return false;
	done = sysctl_write(SYSCTL_MAX_RATE, limit);
	if (!sysctl_write(SYSCTL_PERCENT, percent))
		notice("cannot put a sysctl back: run 'sysctl kernel.perf_cpu_time_max_percent=%" PRIu64
		       "'",
		       percent);
	return done;
}

/* Without a lock, a second check would take the first one's limit for the original. */
static void lock_limit(void)
{
	hold.lock = open(LIMIT_PATH, O_RDONLY | O_CLOEXEC);
	if (hold.lock < 0)
		die("cannot read %s: %m; it takes /proc and CONFIG_PERF_EVENTS", LIMIT_PATH);
	for (int tries = 0; flock(hold.lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK; tries++) {
		if (tries == LOCK_SECONDS * 100)
			die("another 'pmcount check' has held %s for %d s: see 'lslocks'",
			    LIMIT_PATH, LOCK_SECONDS);
		usleep(10000);
	}
}

/* Restore the limit, and return what it had become. */
static uint64_t limit_release(void)
{
	uint64_t found = sysctl_read(SYSCTL_MAX_RATE, 0);

	if (found != hold.original && !limit_set(hold.original))
		notice("the sample rate limit fell to %" PRIu64
		       ": to put it back, run 'sysctl kernel.perf_event_max_sample_rate=%" PRIu64
		       "' as root",
		       found, hold.original);
	hold.held = false;
	close(hold.lock);
	sigprocmask(SIG_SETMASK, &hold.signals, NULL);
	return found;
}

static void release_at_exit(void)
{
	if (hold.held)
		limit_release();
}

/* Call this before any sampling, since the kernel also lowers the limit by itself. */
static uint64_t limit_hold(void)
{
	sigset_t all;

	lock_limit();
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &hold.signals);
	hold.original = sysctl_read(SYSCTL_MAX_RATE, 0);
	if (!hold.original)
		die("cannot read %s", LIMIT_PATH);
	hold.held = true;
	return hold.original;
}

static int bind_to_cpu(void)
{
	cpu_set_t set[IDS_MAX_CPU / CPU_SETSIZE + 1] = {};
	int cpu = sched_getcpu();

	if (cpu < 0)
		die("cannot tell which CPU this is: %m");
	CPU_SET_S(cpu, sizeof(set), set);
	if (sched_setaffinity(0, sizeof(set), set))
		die("cannot stay on CPU %d: %m", cpu);
	return cpu;
}

static struct perf_event_attr attr_to_test(const struct pmcount_event *event, int cpu)
{
	const char *name = pmcount_event_name(event);
	struct perf_event_attr attr;
	size_t index = 0;

	while (!pmcount_event_on_cpu(event, index, cpu)) {
		if (++index == pmcount_event_nr_attrs(event))
			die("CPU %d has no event '%s': choose a CPU of the other type with taskset",
			    cpu, name);
	}
	attr = *pmcount_event_attr(event, index);
	if (pmcount_event_kind(event) != PMCOUNT_EVENT_CORE && !attr_is_clock(&attr))
		die("'%s' does not sample by interrupt, so it cannot be made to throttle: name a hardware event, task-clock or cpu-clock",
		    name);
	if (attr.precise_ip)
		die("precise groups have crashed released kernels: drop the p from '%s', and run 'pmcount check --risky precise-group'",
		    name);
	attr.sample_period = attr.sample_type = attr.read_format = 0;
	attr.freq = attr.pinned = attr.exclusive = attr.disabled = attr.inherit = 0;
	return attr;
}

struct tested_event *live_open(const struct pmcount_events *events, uint64_t period)
{
	struct tested_event *list = NULL;
	int cpu = bind_to_cpu();

	if (atexit(release_at_exit))
		die("out of memory");
	for (size_t i = 0; i < pmcount_events_count(events); i++) {
		const struct pmcount_event *event = pmcount_events_get(events, i);
		struct tested_event tested = { event, attr_to_test(event, cpu), .period = period };
		bool repeated = false;

		array_for_each(other, list)
			repeated |= !strcmp(pmcount_event_name(event),
					    pmcount_event_name(other->event));
		if (!repeated)
			arrput(list, tested);
	}
	return list;
}

void live_close(struct tested_event *events)
{
	array_for_each(tested, events)
		arrfree(tested->baseline.entries);
	arrfree(events);
}

/*
 * The period that gives @frequency samples in a second of the workload. A
 * sample costs about as much as a read(), and must leave the workload time to run.
 */
static uint64_t period_for(const struct tested_event *tested, double frequency)
{
	double time = fmax(NSEC_PER_SEC / frequency, 2.0 * (double)tested->read_time);

	if (attr_is_clock(&tested->attr))
		return fmax(time, LEAST_CLOCK_PERIOD);
	return fmax(tested->rate * time, LEAST_HARDWARE_PERIOD);
}

/* An event that failed here is tried again by the next check, which needs the reason too. */
static bool prepare(struct tested_event *tested, struct finding *finding)
{
	double hz = ticks_per_second(), frequency;
	bool done;

	if (tested->baseline.entries)
		return true;
	if (!probe_calibrate(tested, finding))
		return false;
	frequency = fmax(fmin((double)limit_hold() / OVERLOAD, OVERLOAD * hz), hz / 2);
	tested->baseline.run = (struct run){ .period = period_for(tested, frequency) };
	done = probe_run(tested, 0, BASELINE_TICKS, &tested->baseline, finding);
	limit_release();
	if (!done)
		arrfree(tested->baseline.entries);
	return done;
}

/* No limit allows less than one sample a tick. */
static uint64_t choose_period(const struct tested_event *tested, uint64_t limit)
{
	return tested->period ?: period_for(tested, OVERLOAD * fmax(limit, ticks_per_second()));
}

/*
 * Choose how @run is to pass its limit. Prefer a short period. Lower the limit only if that is not
 * enough, or if @insist. Returns advice to add to the reason if the run is inconclusive.
 */
static const char *plan_throttle(const struct tested_event *tested, struct run *run, bool insist)
{
	double frequency = tested->rate * NSEC_PER_SEC / (double)choose_period(tested, run->limit);
	double hz = ticks_per_second();
	/* At one sample a tick the NMI watchdog would be throttled too, and never restarted. */
	uint64_t low = fmax(fmin(LOW_LIMIT * hz, frequency / OVERLOAD), LEAST_LIMIT * hz);
	bool lower = low < run->limit &&
		     (insist || frequency < LEAST_OVERLOAD * (double)run->limit);

	run->limit_lowered = lower && limit_set(low);
	if (run->limit_lowered)
		run->limit = low;
	run->period = choose_period(tested, run->limit);
	if (tested->period && frequency < LEAST_LIMIT * hz)
		return "; choose a shorter period with -c";
	if (lower && !run->limit_lowered)
		return "; run as root, so that kernel.perf_event_max_sample_rate can be lowered";
	return "";
}

static void explain(struct finding *finding, const char *advice)
{
	size_t used = strlen(finding->reason);

	if (finding->samples)
		snprintf(finding->reason + used, sizeof(finding->reason) - used, "%s", advice);
	else if (finding->run.totals[LEADER] / 2 > finding->run.period)
		conclude(finding, finding->verdict,
			 "it counts, but never interrupts, as with some virtual PMUs");
	else
		conclude(finding, finding->verdict,
			 "the workload ended within two periods: choose a shorter one with -c");
}

static struct finding attempt(const struct tested_event *tested, const struct trial *trial,
			      bool insist)
{
	struct trace trace = { .run.limit = limit_hold(), .baseline = &tested->baseline };
	struct finding finding = { .trial = trial };
	const char *advice = "";
	bool done;

	/* A throttle would blur the count of samples. */
	if (trial->probe_flags & PROBE_REFRESH)
		trace.run.period = tested->period ?: 2 * tick_time();
	else
		advice = plan_throttle(tested, &trace.run, insist);
	done = probe_run(tested, trial->probe_flags, RUN_TICKS, &trace, &finding);
	trace.run.limit_moved = limit_release() != trace.run.limit;
	if (done)
		judge(trial->rule, &trace, &finding);
	if (finding.verdict == VERDICT_INCONCLUSIVE)
		explain(&finding, advice);
	arrfree(trace.entries);
	return finding;
}

static struct finding run_trial(const struct tested_event *tested, const struct trial *trial)
{
	struct finding finding = attempt(tested, trial, false);

	for (int i = 1; i < ATTEMPTS && finding.verdict == VERDICT_INCONCLUSIVE; i++)
		finding = attempt(tested, trial, true);
	return finding;
}

void live_check(struct tested_event *events, struct outcome *outcome)
{
	const struct check *check = outcome->check;

	array_for_each(tested, events) {
		struct finding finding = { 0 };

		if (!check_applies(check, &tested->attr))
			continue;
		if (prepare(tested, &finding))
			finding = run_trial(tested, &check->trial);
		if (finding.verdict == VERDICT_PASS && check->second.rule) {
			struct finding second = run_trial(tested, &check->second);

			if (second.verdict != VERDICT_PASS)
				finding = second;
		}
		outcome_add(outcome, pmcount_event_name(tested->event), &finding);
	}
}
