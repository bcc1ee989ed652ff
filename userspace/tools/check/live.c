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
	bool held, registered;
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

	if (!hold.registered && atexit(release_at_exit))
		die("out of memory");
	hold.registered = true;
	lock_limit();
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &hold.signals);
	hold.original = sysctl_read(SYSCTL_MAX_RATE, 0);
	if (!hold.original)
		die("cannot read %s", LIMIT_PATH);
	hold.held = true;
	return hold.original;
}

struct live {
	struct tested_event *events;
	size_t count;
	uint64_t period;
};

static int bind_to_cpu(void)
{
	int cpu = sched_getcpu();
	cpu_set_t *set = cpu < 0 ? NULL : CPU_ALLOC(cpu + 1);
	size_t size = CPU_ALLOC_SIZE(cpu + 1);

	if (!set)
		die("cannot tell which CPU this is: %m");
	CPU_ZERO_S(size, set);
	CPU_SET_S(cpu, size, set);
	if (sched_setaffinity(0, size, set))
		die("cannot stay on CPU %d: %m", cpu);
	CPU_FREE(set);
	return cpu;
}

static struct perf_event_attr attr_on_cpu(const struct pmcount_event *event, int cpu)
{
	for (size_t i = 0; i < pmcount_event_nr_attrs(event); i++) {
		struct perf_event_attr attr = *pmcount_event_attr(event, i);

		if (!pmcount_event_on_cpu(event, i, cpu))
			continue;
		attr.sample_period = attr.sample_type = attr.read_format = 0;
		attr.freq = attr.pinned = attr.exclusive = attr.disabled = attr.inherit = 0;
		return attr;
	}
	die("CPU %d has no event '%s': choose a CPU of the other type with taskset", cpu,
	    pmcount_event_name(event));
}

static void add_tested_event(struct live *live, const struct pmcount_event *event, int cpu)
{
	struct tested_event tested = { .event = event, .attr = attr_on_cpu(event, cpu) };
	const char *name = pmcount_event_name(event);

	if (pmcount_event_kind(event) != PMCOUNT_EVENT_CORE && !attr_is_clock(&tested.attr))
		die("'%s' does not sample by interrupt, so it cannot be made to throttle: name a hardware event, task-clock or cpu-clock",
		    name);
	if (tested.attr.precise_ip)
		die("precise groups have crashed released kernels: drop the p from '%s', and run 'pmcount check --risky precise-group'",
		    name);
	for (size_t i = 0; i < live->count; i++) {
		if (!strcmp(name, pmcount_event_name(live->events[i].event)))
			return;
	}
	live->events[live->count++] = tested;
}

struct live *live_open(const struct pmcount_events *events, uint64_t period)
{
	struct live *live = xcalloc(1, sizeof(*live));
	size_t count = pmcount_events_count(events);
	int cpu = bind_to_cpu();

	live->period = period;
	live->events = xcalloc(count, sizeof(*live->events));
	for (size_t i = 0; i < count; i++)
		add_tested_event(live, pmcount_events_get(events, i), cpu);
	return live;
}

void live_close(struct live *live)
{
	for (size_t i = 0; i < live->count; i++)
		trace_free(&live->events[i].baseline);
	free(live->events);
	free(live);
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

static double frequency_of(const struct tested_event *tested, uint64_t period)
{
	return tested->rate * NSEC_PER_SEC / (double)period;
}

static double ticks_per_second(void)
{
	return round((double)NSEC_PER_SEC / (double)tick_time());
}

static bool measure_baseline(struct tested_event *tested, struct finding *finding)
{
	double limit = limit_hold(), hz = ticks_per_second();
	struct probe probe = {
		.period = period_for(tested, fmax(fmin(limit / OVERLOAD, OVERLOAD * hz), hz / 2)),
		.ticks = BASELINE_TICKS,
	};
	bool done = probe_run(tested, &probe, &tested->baseline, finding);

	limit_release();
	return done;
}

/* An event that failed here is tried again by the next check, which needs the reason too. */
static bool prepare(struct tested_event *tested, struct finding *finding)
{
	if (tested->baseline.entries)
		return true;
	if (probe_calibrate(tested, finding) && measure_baseline(tested, finding))
		return true;
	trace_free(&tested->baseline);
	return false;
}

/* No limit allows less than one sample a tick. */
static uint64_t choose_period(const struct live *live, const struct tested_event *tested,
			      uint64_t limit)
{
	return live->period ?: period_for(tested, OVERLOAD * fmax(limit, ticks_per_second()));
}

/* How one run is to pass the limit. */
struct throttle_plan {
	uint64_t period, limit;
	bool lowered;  /* this tool has lowered the limit */
	bool refused;  /* this user may not */
	bool too_long; /* the period cannot pass even the least limit */
};

/* Prefer a short period. Lower the limit only if that is not enough, or if @insist. */
static struct throttle_plan plan_throttle(const struct live *live,
					  const struct tested_event *tested, uint64_t limit,
					  bool insist)
{
	struct throttle_plan plan = { .period = choose_period(live, tested, limit),
				      .limit = limit };
	double frequency = frequency_of(tested, plan.period), hz = ticks_per_second();
	/* At one sample a tick the NMI watchdog would be throttled too, and never restarted. */
	uint64_t low = fmax(fmin(LOW_LIMIT * hz, frequency / OVERLOAD), LEAST_LIMIT * hz);

	plan.too_long = live->period && frequency < LEAST_LIMIT * hz;
	if (low >= limit || (!insist && frequency >= LEAST_OVERLOAD * (double)limit))
		return plan;
	if (!limit_set(low)) {
		plan.refused = true;
		return plan;
	}
	plan.period = choose_period(live, tested, low);
	plan.limit = low;
	plan.lowered = true;
	return plan;
}

static void explain(const struct trace *trace, const struct throttle_plan *plan,
		    struct finding *finding)
{
	char *reason = xstrdup(finding->reason);

	if (!finding->samples && trace->run.totals[LEADER] / 2 > plan->period)
		conclude(finding, finding->verdict,
			 "it counts, but never interrupts, as with some virtual PMUs");
	else if (!finding->samples)
		conclude(finding, finding->verdict,
			 "the workload ended within two periods: choose a shorter one with -c");
	else if (plan->too_long)
		conclude(finding, finding->verdict, "%s; choose a shorter period with -c", reason);
	else if (plan->refused)
		conclude(
			finding, finding->verdict,
			"%s; run as root, so that kernel.perf_event_max_sample_rate can be lowered",
			reason);
	free(reason);
}

static void attempt(const struct live *live, const struct tested_event *tested,
		    const struct trial *trial, bool insist, struct finding *finding)
{
	struct throttle_plan plan = { .limit = limit_hold() };
	struct probe probe = { .ticks = RUN_TICKS, .flags = trial->probe_flags };
	struct trace trace;
	bool done;

	/* A throttle would blur the count of samples. */
	if (probe.flags & PROBE_REFRESH)
		plan.period = live->period ?: 2 * tick_time();
	else
		plan = plan_throttle(live, tested, plan.limit, insist);
	probe.period = plan.period;
	done = probe_run(tested, &probe, &trace, finding);
	trace.run.limit_moved = limit_release() != plan.limit;

	if (done) {
		trace.run.limit = plan.limit;
		trace.run.limit_lowered = plan.lowered;
		trace.baseline = &tested->baseline;
		judge(trial->rule, &trace, finding);
		if (finding->verdict == VERDICT_INCONCLUSIVE)
			explain(&trace, &plan, finding);
	}
	trace_free(&trace);
}

static struct finding run_trial(const struct live *live, const struct tested_event *tested,
				const struct trial *trial)
{
	for (int attempts = 1;; attempts++) {
		struct finding finding = { .trial = trial, .attr = tested->attr };

		attempt(live, tested, trial, attempts > 1, &finding);
		if (finding.verdict != VERDICT_INCONCLUSIVE || attempts == ATTEMPTS)
			return finding;
	}
}

void live_check(struct live *live, struct outcome *outcome)
{
	const struct check *check = outcome->check;

	for (size_t i = 0; i < live->count; i++) {
		struct tested_event *tested = &live->events[i];
		struct finding finding = { 0 };

		if (!check_applies(check, &tested->attr))
			continue;
		if (prepare(tested, &finding))
			finding = run_trial(live, tested, &check->trial);
		if (finding.verdict == VERDICT_PASS && check->second.rule) {
			struct finding second = run_trial(live, tested, &check->second);

			if (second.verdict != VERDICT_PASS)
				finding = second;
		}
		outcome_add(outcome, pmcount_event_name(tested->event), &finding);
	}
}
