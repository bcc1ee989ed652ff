// SPDX-License-Identifier: GPL-2.0-only
/* One run of a perf_event_open group of two identical events, on a loop in this thread. */
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "probe.h"
#include "perf_ring.h"
#include "recording.h"
#include "rules.h"
#include "util/proc.h"

/* Small enough for any user's limit on locked memory. */
#define RING_BYTES (256 * 1024)
/* Signals wait while a run lasts, so it must end even if the tick stands still. */
#define LONGEST_RUN (3 * NSEC_PER_SEC)

enum {
	DISABLED = NR_ROLES,
	MAX_EVENTS
};

struct group {
	int fds[MAX_EVENTS];
	size_t count;
	struct perf_event_attr attr; /* the leader's */
	struct perf_ring ring;
	struct trace *trace;
	bool throttled;
};

uint64_t tick_time(void)
{
	return clock_resolution(CLOCK_MONOTONIC_COARSE);
}

/* A time namespace shifts this process's raw clock, and not the samples'. */
static uint64_t namespace_offset(void)
{
	FILE *file = fopen("/proc/self/timens_offsets", "re");
	int64_t seconds = 0, rest = 0;

	if (!file)
		return 0;
	if (fscanf(file, "%*s %" SCNd64 " %" SCNd64, &seconds, &rest) != 2)
		seconds = rest = 0;
	fclose(file);
	return (uint64_t)seconds * NSEC_PER_SEC + (uint64_t)rest;
}

static uint64_t context_switches(void)
{
	struct rusage usage;

	return getrusage(RUSAGE_THREAD, &usage) ? 0 : usage.ru_nvcsw + usage.ru_nivcsw;
}

static void drain(struct group *group)
{
	const struct perf_event_header *bytes;
	struct perfdata_record record;
	struct entry entry;

	while (group && (bytes = perf_ring_next(&group->ring))) {
		if (!perfdata_decode(
			    &group->attr,
			    (struct cursor){ (const uint8_t *)bytes, bytes->size, false, false },
			    &record) ||
		    !entry_from_record(&record, LEADER, MEMBER, &entry))
			continue;
		trace_add(group->trace, entry);
		group->trace->run.lost += record.lost;
		if (entry.kind == ENTRY_THROTTLE || entry.kind == ENTRY_UNTHROTTLE)
			group->throttled = entry.kind == ENTRY_THROTTLE;
	}
}

/* Some microseconds of loads, stores and branches, so that most events have something to count. */
static void work(void)
{
	static volatile uint32_t cells[64];
	uint32_t state = cells[0];

	for (int i = 0; i < 4096; i++) {
		state = state * 1664525 + 1013904223;
		if (state >> 31)
			cells[i % ARRAY_SIZE(cells)] += state;
	}
}

/*
 * The workload's length is counted in the ticks that it sees, so time in which it is preempted does
 * not count. It sleeps only in its second half, since waking up would also restart a group that
 * the tick fails to restart.
 */
static void run_workload(struct group *group, unsigned int ticks, bool naps)
{
	uint64_t coarse = clock_ns(CLOCK_MONOTONIC_COARSE);
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC_RAW) + LONGEST_RUN;
	bool nap = false;

	for (unsigned int seen = 0; seen < ticks && clock_ns(CLOCK_MONOTONIC_RAW) < deadline;) {
		uint64_t before = coarse;

		work();
		coarse = clock_ns(CLOCK_MONOTONIC_COARSE);
		drain(group);
		if (coarse != before) {
			seen++;
			nap = naps && seen > ticks / 2 && seen % 2;
			if (group)
				trace_add(group->trace, (struct entry){ .kind = ENTRY_TICK });
		} else if (nap && group && group->throttled) {
			usleep(100);
			nap = false;
		}
	}
}

/* A pinned event that only counts. */
static int open_counter(const struct tested_event *tested)
{
	struct perf_event_attr attr = tested->attr;

	attr.pinned = 1;
	return pmcount_event_open(tested->event, &attr, 0, -1, -1);
}

/* False if it has lost its counter. */
static bool read_counter(int fd, uint64_t *count)
{
	return read(fd, count, sizeof(*count)) == sizeof(*count);
}

static uint64_t shortest_read(int fd)
{
	uint64_t shortest = UINT64_MAX, count;

	for (int i = 0; i < 16; i++) {
		uint64_t begin = clock_ns(CLOCK_MONOTONIC_RAW), end;

		read_counter(fd, &count);
		end = clock_ns(CLOCK_MONOTONIC_RAW);
		shortest = MIN(shortest, end - begin);
	}
	return shortest;
}

static bool unusable(struct finding *finding, const char *reason)
{
	conclude(finding, VERDICT_SKIP, "%s", reason);
	return false;
}

static bool no_counter(struct finding *finding)
{
	conclude(finding, VERDICT_SKIP, "too few counters are free: stop other profilers%s",
		 watchdog_hint(1));
	return false;
}

/* The median of three, since a single count can be thrown off by the machine. */
bool probe_calibrate(struct tested_event *tested, struct finding *finding)
{
	int fd = open_counter(tested);
	bool counting = true;
	double rates[3];

	if (fd < 0)
		return unusable(finding, pmcount_error());
	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		uint64_t begin = clock_ns(CLOCK_THREAD_CPUTIME_ID), first = 0, last = 0;

		counting &= read_counter(fd, &first);
		run_workload(NULL, 2, false);
		counting &= read_counter(fd, &last);
		rates[i] = (double)(last - first) /
			   (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - begin + 1);
	}
	tested->read_time = shortest_read(fd);
	close(fd);
	if (!counting)
		return no_counter(finding);

	tested->rate = fmax(fmin(rates[0], rates[1]), fmin(fmax(rates[0], rates[1]), rates[2]));
	if (!tested->rate)
		conclude(
			finding, VERDICT_INCONCLUSIVE,
			"its counter stays at 0: the PMU is a virtual one that counts nothing, or a busy loop never causes this event");
	return tested->rate;
}

static bool add_event(struct group *group, const struct tested_event *tested,
		      const struct perf_event_attr *attr)
{
	int fd = pmcount_event_open(tested->event, attr, 0, -1, group->count ? group->fds[0] : -1);

	if (fd >= 0)
		group->fds[group->count++] = fd;
	return fd >= 0;
}

/*
 * The group is pinned and comes before the reference, so it is never multiplexed
 * and its leader gets the best counter.
 */
static bool open_group(struct group *group, const struct tested_event *tested,
		       const struct probe *probe, struct finding *finding)
{
	struct perf_event_attr *leader = &group->attr, member = tested->attr;

	member.use_clockid = 1;
	member.clockid = CLOCK_MONOTONIC_RAW;
	*leader = member;
	leader->disabled = leader->pinned = 1;
	leader->sample_period = probe->period;
	leader->sample_type = PERF_SAMPLE_TIME |
			      (probe->flags & PROBE_UNREAD ? 0 : PERF_SAMPLE_READ);
	leader->read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			      PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (probe->flags & PROBE_PRECISE)
		leader->precise_ip = 1;
	if (probe->flags & PROBE_TWO_SAMPLERS)
		member.sample_period = probe->period;

	if (!add_event(group, tested, leader) || !add_event(group, tested, &member))
		return unusable(finding, pmcount_error());
	member.disabled = 1;
	if ((probe->flags & PROBE_DISABLED_MEMBER) && !add_event(group, tested, &member))
		return unusable(finding, pmcount_error());
	if (perf_ring_map(&group->ring, group->fds[0], RING_BYTES))
		return true;
	conclude(finding, VERDICT_SKIP,
		 "cannot map a ring (%m): raise kernel.perf_event_mlock_kb or 'ulimit -l'");
	return false;
}

static void close_group(struct group *group)
{
	perf_ring_unmap(&group->ring);
	while (group->count)
		close(group->fds[--group->count]);
}

static bool read_totals(const struct group *group, struct run *run)
{
	struct {
		uint64_t count, enabled, running, values[MAX_EVENTS];
	} totals = { 0 };

	if (read(group->fds[0], &totals, sizeof(totals)) <= 0)
		return false;
	run->enabled = totals.enabled;
	run->running = totals.running;
	run->totals[LEADER] = totals.values[LEADER];
	run->totals[MEMBER] = totals.values[MEMBER];
	run->disabled_total = totals.values[DISABLED];
	return true;
}

static void control(const struct group *group, unsigned long request, unsigned long argument)
{
	if (ioctl(group->fds[0], request, argument))
		die("the kernel refuses to start or stop a group: %m");
}

/* The true count, from a counter that never samples and so is never throttled. */
struct reference {
	struct pmcount_session *session; /* if the module is there */
	int fd;				 /* otherwise */
};

/* The module is never loaded for this: the kernel under test stays as it is. */
static struct pmcount_session *start_session(const struct pmcount_event *event)
{
	struct pmcount_session *session = pmcount_session_open();

	if (session &&
	    (pmcount_session_add(session, event) < 0 ||
	     pmcount_session_attach_thread(session, 0) < 0 || pmcount_session_start(session) < 0)) {
		pmcount_session_close(session);
		return NULL;
	}
	return session;
}

static void reference_finish(struct reference *reference, struct run *run)
{
	struct pmcount_totals totals = { .cpu = -1 };

	if (reference->session) {
		if (pmcount_session_read(reference->session, &totals) >= 0 &&
		    !(totals.flags & (PMCOUNT_TOTALS_F_INVALID | PMCOUNT_TOTALS_F_PARTIAL))) {
			run->reference = totals.members[0].value;
			run->reference_source = "module";
		}
		pmcount_session_close(reference->session);
	} else if (reference->fd >= 0) {
		if (read_counter(reference->fd, &run->reference))
			run->reference_source = "perf_event_open";
		close(reference->fd);
	}
}

static bool measure(struct group *group, const struct tested_event *tested,
		    const struct probe *probe)
{
	struct run *run = &group->trace->run;
	uint64_t offset = namespace_offset(), switches;
	struct reference reference;
	bool counting;

	reference.session = start_session(tested->event);
	reference.fd = reference.session ? -1 : open_counter(tested);
	switches = context_switches();
	run->begin = clock_ns(CLOCK_MONOTONIC_RAW) - offset;
	if (probe->flags & PROBE_REFRESH)
		control(group, PERF_EVENT_IOC_REFRESH, REFRESH_COUNT);
	else
		control(group, PERF_EVENT_IOC_ENABLE, 0);
	run_workload(group, probe->ticks, probe->flags & PROBE_NAPS);
	control(group, PERF_EVENT_IOC_DISABLE, 0);
	run->end = clock_ns(CLOCK_MONOTONIC_RAW) - offset;
	run->switches = context_switches() - switches;
	counting = read_totals(group, run);
	reference_finish(&reference, run);
	drain(group);
	return counting;
}

bool probe_run(const struct tested_event *tested, const struct probe *probe, struct trace *trace,
	       struct finding *finding)
{
	struct group group = { .trace = trace };
	bool done;

	trace_init(trace, &tested->attr, !(probe->flags & PROBE_TWO_SAMPLERS));
	trace->run.tick = tick_time();
	trace->run.period = probe->period;
	trace->run.period_time = fmin((double)probe->period / tested->rate, LONGEST_RUN);
	done = open_group(&group, tested, probe, finding) &&
	       (measure(&group, tested, probe) || no_counter(finding));
	close_group(&group);
	return done;
}
