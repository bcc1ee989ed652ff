// SPDX-License-Identifier: GPL-2.0-only
/* Counting with plain perf_event_open(), for the events that are not in the session. */
#include <sys/ioctl.h>

#include "perf_counters.h"

struct perf_counter {
	int fd;
	size_t event; /* its index in the plan */
	bool died;
};

static int add(struct perf_counters *set, const struct target *target, size_t index,
	       struct perf_event_attr attr)
{
	int fd;

	attr.disabled = 1;
	attr.inherit = target_inherits(target);
	attr.enable_on_exec = target_is_whole_command(target);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	fd = pmcount_event_open(set->plan->events[index].event, &attr, set->tid, set->cpu, -1);
	if (fd < 0)
		return fd;
	arrput(set->list, ((struct perf_counter){ .fd = fd, .event = index }));
	return 0;
}

int perf_counters_open(struct perf_counters *set, const struct plan *plan,
		       const struct target *target, pid_t tid, int cpu)
{
	static const struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
	};
	int result = 0;

	*set = (struct perf_counters){ .plan = plan, .tid = tid, .cpu = cpu };
	for (size_t i = 0; i < plan->count; i++) {
		const struct pmcount_event *event = plan->events[i].event;

		if (plan->events[i].source != SOURCE_PERF)
			continue;
		set->has_clock |= cpu < 0 && pmcount_event_kind(event) == PMCOUNT_EVENT_CORE;
		for (size_t j = 0; j < pmcount_event_nr_attrs(event) && !result; j++) {
			if (pmcount_event_on_cpu(event, j, cpu))
				result = add(set, target, i, *pmcount_event_attr(event, j));
		}
	}
	if (!result && set->has_clock)
		result = add(set, target, 0, clock);
	return result;
}

static struct count read_one(const struct perf_counter *counter)
{
	uint64_t words[3];

	if (read(counter->fd, words, sizeof(words)) != sizeof(words))
		return (struct count){ .flags = COUNT_PRESENT | COUNT_INVALID | COUNT_EVICTED };
	return (struct count){ words[0], words[1], words[2], COUNT_PRESENT };
}

/* An event dies with its CPU and does not come back. Its clock stands still from then on. */
static bool has_died(const struct perf_counters *set, const struct perf_counter *counter)
{
	uint64_t before;

	if (set->cpu < 0 || !set->enabled)
		return counter->died;
	before = read_one(counter).enabled;
	if (read_one(counter).enabled != before)
		return false;
	/* The scheduler's clock may be as coarse as a tick. */
	usleep(10000);
	return read_one(counter).enabled == before;
}

void perf_counters_enable(struct perf_counters *set, bool enable)
{
	for (size_t i = 0; i < arrlenu(set->list); i++) {
		struct perf_counter *counter = &set->list[i];

		counter->died = (i && counter[-1].died) || has_died(set, counter);
		if (ioctl(counter->fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
			die("cannot start or stop a counter: %m");
	}
	set->enabled = enable;
}

/*
 * A task's enabled time comes from a software event. That of a hardware event can leave out time
 * on another type of core and, on 6.1, the time from its last turn on a counter to the task's end.
 */
void perf_counters_read(const struct perf_counters *set, struct count *counts)
{
	uint64_t enabled = set->has_clock ? read_one(&arrlast(set->list)).enabled : 0;
	bool died = false;

	for (size_t i = 0; i < arrlenu(set->list) - set->has_clock; i++) {
		const struct perf_counter *counter = &set->list[i];
		const struct planned *planned = &set->plan->events[counter->event];
		struct count count = read_one(counter);

		if (set->has_clock && pmcount_event_kind(planned->event) == PMCOUNT_EVENT_CORE)
			count.enabled = i && counter[-1].event == counter->event ? 0 : enabled;
		if (set->cpu >= 0 || !planned->some_cores)
			count.flags |= COUNT_SHARES;
		died = died || has_died(set, counter);
		if (died)
			count.flags |= COUNT_PARTIAL;
		count_add(&counts[counter->event], &count);
	}
}

void perf_counters_close(struct perf_counters *set)
{
	array_for_each(counter, set->list)
		close(counter->fd);
	arrfree(set->list);
}
