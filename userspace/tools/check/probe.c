// SPDX-License-Identifier: GPL-2.0-only
/* One run of a perf_event_open group of two identical events, on a loop in this thread. */
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "probe.h"
#include "recording.h"
#include "util/proc.h"

/* A whole number of pages of any size, and small enough for any user's limit on locked memory. */
#define RING_BYTES (256 * 1024)
/* Signals wait while a run lasts, so it must end even if the tick stands still. */
#define LONGEST_RUN (3 * NSEC_PER_SEC)
#define MAX_EVENTS (DISABLED + 1)

struct group {
	const struct tested_event *tested;
	unsigned int flags; /* PROBE_* */
	int fds[MAX_EVENTS];
	size_t count;
	struct perf_event_attr attr; /* the leader's */
	struct perf_event_mmap_page *ring;
	struct trace *trace;
	bool throttled;
};

uint64_t tick_time(void)
{
	return clock_resolution(CLOCK_MONOTONIC_COARSE);
}

double ticks_per_second(void)
{
	return round((double)NSEC_PER_SEC / (double)tick_time());
}

/* A time namespace shifts this process's raw clock, and not the samples'. */
static uint64_t namespace_offset(void)
{
	int64_t seconds, rest;
	char line[128];

	if (!read_line(line, sizeof(line), "/proc/self/timens_offsets") ||
	    sscanf(line, "%*s %" SCNd64 " %" SCNd64, &seconds, &rest) != 2)
		return 0;
	return (uint64_t)seconds * NSEC_PER_SEC + (uint64_t)rest;
}

static uint64_t context_switches(void)
{
	struct rusage usage;

	return getrusage(RUSAGE_THREAD, &usage) ? 0 : usage.ru_nvcsw + usage.ru_nivcsw;
}

/* A record may wrap around the ring, but none of its words does. */
static struct cursor take_record(struct perf_event_mmap_page *ring)
{
	static uint8_t copy[UINT16_MAX + 1];
	const char *data = (const char *)ring + ring->data_offset;
	const struct perf_event_header *header =
		(const void *)(data + ring->data_tail % RING_BYTES);
	struct cursor record = { .at = copy, .left = header->size };

	for (size_t i = 0; i < record.left; i += sizeof(uint64_t))
		memcpy(copy + i, data + (ring->data_tail + i) % RING_BYTES, sizeof(uint64_t));
	__atomic_store_n(&ring->data_tail, ring->data_tail + record.left, __ATOMIC_RELEASE);
	return record;
}

static void drain(struct group *group)
{
	struct perfdata_record record;
	struct entry entry;

	while (group && __atomic_load_n(&group->ring->data_head, __ATOMIC_ACQUIRE) !=
				group->ring->data_tail) {
		if (!perfdata_decode(&group->attr, take_record(group->ring), &record) ||
		    !entry_from_record(&record, LEADER, MEMBER, &entry))
			continue;
		arrput(group->trace->entries, entry);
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
static void run_workload(struct group *group, unsigned int ticks)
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
			nap = seen > ticks / 2 && seen % 2;
			if (group)
				arrput(group->trace->entries, (struct entry){ .kind = ENTRY_TICK });
		} else if (nap && group && (group->flags & PROBE_NAPS) && group->throttled) {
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

	if (fd < 0) {
		conclude(finding, VERDICT_SKIP, "%s", pmcount_error());
		return false;
	}
	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		uint64_t begin = clock_ns(CLOCK_THREAD_CPUTIME_ID), first = 0, last = 0;

		counting &= read_counter(fd, &first);
		run_workload(NULL, 2);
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

static bool add_event(struct group *group, const struct perf_event_attr *attr)
{
	int fd = pmcount_event_open(group->tested->event, attr, 0, -1,
				    group->count ? group->fds[0] : -1);

	if (fd >= 0)
		group->fds[group->count++] = fd;
	return fd >= 0;
}

/*
 * The group is pinned and comes before the reference, so it is never multiplexed
 * and its leader gets the best counter.
 */
static bool open_group(struct group *group)
{
	struct perf_event_attr *leader = &group->attr, member = group->tested->attr;

	member.use_clockid = 1;
	member.clockid = CLOCK_MONOTONIC_RAW;
	*leader = member;
	leader->disabled = leader->pinned = 1;
	leader->sample_period = group->trace->run.period;
	leader->sample_type = PERF_SAMPLE_TIME |
			      (group->flags & PROBE_UNREAD ? 0 : PERF_SAMPLE_READ);
	leader->read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			      PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (group->flags & PROBE_PRECISE)
		leader->precise_ip = 1;
	if (group->flags & PROBE_TWO_SAMPLERS)
		member.sample_period = leader->sample_period;

	if (!add_event(group, leader) || !add_event(group, &member))
		return false;
	member.disabled = 1;
	return !(group->flags & PROBE_DISABLED_MEMBER) || add_event(group, &member);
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
	memcpy(run->totals, totals.values, sizeof(run->totals));
	return true;
}

static void control(const struct group *group, unsigned long request, unsigned long argument)
{
	if (ioctl(group->fds[0], request, argument))
		die("the kernel refuses to start or stop a group: %m");
}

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

/* The true count, from the module's @session or else the counter @fd. Neither is ever throttled. */
static void read_reference(struct pmcount_session *session, int fd, struct run *run)
{
	struct pmcount_totals totals = { .cpu = -1 };

	if (session && pmcount_session_read(session, &totals) >= 0 &&
	    !(totals.flags & (PMCOUNT_TOTALS_F_INVALID | PMCOUNT_TOTALS_F_PARTIAL))) {
		run->reference = totals.members[0].value;
		run->reference_source = "module";
	} else if (fd >= 0 && read_counter(fd, &run->reference)) {
		run->reference_source = "perf_event_open";
	}
}

static bool measure(struct group *group, unsigned int ticks)
{
	struct pmcount_session *session = start_session(group->tested->event);
	int counter = session ? -1 : open_counter(group->tested);
	uint64_t offset = namespace_offset(), switches = context_switches();
	struct run *run = &group->trace->run;
	bool counting;

	run->begin = clock_ns(CLOCK_MONOTONIC_RAW) - offset;
	if (group->flags & PROBE_REFRESH)
		control(group, PERF_EVENT_IOC_REFRESH, REFRESH_COUNT);
	else
		control(group, PERF_EVENT_IOC_ENABLE, 0);
	run_workload(group, ticks);
	control(group, PERF_EVENT_IOC_DISABLE, 0);
	run->end = clock_ns(CLOCK_MONOTONIC_RAW) - offset;
	run->switches = context_switches() - switches;
	counting = read_totals(group, run);
	read_reference(session, counter, run);
	pmcount_session_close(session);
	if (counter >= 0)
		close(counter);
	drain(group);
	return counting;
}

static bool map_and_measure(struct group *group, unsigned int ticks, struct finding *finding)
{
	size_t size = getpagesize() + RING_BYTES;
	bool done;

	group->ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, group->fds[0], 0);
	if (group->ring == MAP_FAILED) {
		conclude(finding, VERDICT_SKIP,
			 "cannot map a ring (%m): raise kernel.perf_event_mlock_kb or 'ulimit -l'");
		return false;
	}
	done = measure(group, ticks) || no_counter(finding);
	munmap(group->ring, size);
	return done;
}

bool probe_run(const struct tested_event *tested, unsigned int flags, unsigned int ticks,
	       struct trace *trace, struct finding *finding)
{
	struct group group = { tested, flags, .trace = trace };
	bool done = false;

	trace->attr = tested->attr;
	trace->paired = !(flags & PROBE_TWO_SAMPLERS);
	trace->run.tick = tick_time();
	trace->run.period_time = fmin((double)trace->run.period / tested->rate, LONGEST_RUN);
	if (open_group(&group))
		done = map_and_measure(&group, ticks, finding);
	else
		conclude(finding, VERDICT_SKIP, "%s", pmcount_error());
	while (group.count)
		close(group.fds[--group.count]);
	return done;
}
