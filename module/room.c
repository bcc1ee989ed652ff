// SPDX-License-Identifier: GPL-2.0-only
/*
 * Making room on a PMU that flexible perf events have filled. The perf core takes those off
 * for a pinned event, and puts them back only when it next rotates. So each CPU has a thread
 * that pins events like the waiting ones for a moment. It has real-time priority, in order
 * to run before the measured thread gets back to user mode. A task of higher priority can keep
 * it from running for ever, so no wait for it may be without an end.
 */
#include <linux/kthread.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "room.h"

/* No PMU has more counters. */
#define MAX_EVENTS 33
/* After so many failed attempts to make room on a PMU, the next is that many jiffies later. */
#define MAX_TRIES 3
#define RETRY_TIME (HZ / 10)
/* Creating the pinned events costs most, so they are kept for this long, disabled. */
#define REUSE_TIME HZ

/**
 * struct pins - pinned events for one CPU
 * @count: of the arrays
 * @attrs: like those of the events that need counters
 * @events: made from @attrs, or NULL
 */
struct pins {
	unsigned int count;
	struct perf_event_attr attrs[MAX_EVENTS];
	struct perf_event *events[MAX_EVENTS];
};

/**
 * struct room - one CPU's
 * @cpu: which CPU
 * @thread: that CPU's
 * @requested: @wanted belongs to the thread; otherwise to that CPU, with interrupts off
 * @wanted: the request
 * @made: the events of the latest request; the thread's
 */
struct room {
	int cpu;
	struct task_struct *thread;
	bool requested;
	struct pins wanted;
	struct pins made;
};

/* Set before that CPU first counts, and kept while it is offline. */
static DEFINE_PER_CPU(struct room *, rooms);

static void add_pins(struct pins *pins, struct pmcount_cpu_group *cpu_group, u32 events)
{
	struct pmcount_member *member;

	events &= cpu_group->hardware;
	pmcount_for_each_member(member, cpu_group, events) {
		struct perf_event_attr *attr = &pins->attrs[pins->count];

		if (pins->count == MAX_EVENTS)
			return;
		*attr = member->event.type->attr;
		attr->sample_period = 0;
		attr->pinned = 1;
		attr->disabled = 1;
		pins->count++;
	}
}

static void release_events(struct perf_event **events)
{
	unsigned int i;

	for (i = 0; i < MAX_EVENTS; i++) {
		if (events[i])
			perf_event_release_kernel(events[i]);
		events[i] = NULL;
	}
}

/* The core serves pinned events by age, so ours must be younger than all others on the CPU. */
static bool can_reuse(const struct room *room)
{
	const struct pins *made = &room->made;
	const struct perf_event *last = made->count ? made->events[made->count - 1] : NULL;

	return last && (last->attach_state & PERF_ATTACH_CONTEXT) &&
	       READ_ONCE(last->ctx->pinned_groups.index) == last->group_index &&
	       made->count == room->wanted.count &&
	       !memcmp(made->attrs, room->wanted.attrs, made->count * sizeof(*made->attrs));
}

/* Releasing an event can sleep, which would let the measured thread run, so @old gets those. */
static void make_room(struct room *room, struct perf_event **old)
{
	struct pins *made = &room->made;
	struct perf_event *event;
	unsigned int i;

	if (!can_reuse(room)) {
		memcpy(old, made->events, sizeof(made->events));
		*made = room->wanted;
		for (i = 0; i < made->count; i++) {
			event = pmcount_core_create(&made->attrs[i], room->cpu, NULL, NULL);
			if (IS_ERR(event))
				break;
			made->events[i] = event;
		}
	}
	for (i = 0; i < made->count && made->events[i]; i++)
		perf_event_enable(made->events[i]);
	while (i--)
		perf_event_disable(made->events[i]);
}

static bool may_push(const struct pmcount_cpu *cpu, const struct pmcount_cpu_group *cpu_group)
{
	return pmcount_neighbours_share(&cpu->neighbours, cpu_group->session->rank) ==
	       PMCOUNT_SHARE_FLEXIBLE;
}

static bool may_try(struct pmcount_cpu_group *cpu_group)
{
	if (cpu_group->tries >= MAX_TRIES && !time_after(jiffies, cpu_group->retry_at))
		return false;
	cpu_group->tries++;
	cpu_group->retry_at = jiffies + RETRY_TIME;
	return true;
}

/*
 * @cpu_group, in this CPU's list, lacks counters that flexible events may hold.
 * Returns whether those will be out of the way before user code runs. Not in the scheduler.
 */
bool pmcount_room_ask(struct pmcount_cpu *cpu, struct pmcount_cpu_group *cpu_group)
{
	struct room *room = this_cpu_read(rooms);
	struct pmcount_cpu_group *each;

	if (!room || !cpu->online)
		return false;
	/* Pairs with the release in serve(). */
	if (smp_load_acquire(&room->requested))
		return current == room->thread || need_resched();
	if (!may_push(cpu, cpu_group) || !may_try(cpu_group))
		return false;

	/* A thread's events will all be off the PMU while room is made, and a CPU's will stay on. */
	room->wanted.count = 0;
	for (each = cpu->groups; each; each = each->next) {
		each->has_way = (each->facts & PMCOUNT_FACT_TARGET) && may_push(cpu, each);
		if (each->has_way)
			add_pins(&room->wanted, each,
				 each->cpu_account ? pmcount_missing_events(each) : ~0U);
	}
	cpu->asked_for_room = true;
	WRITE_ONCE(room->requested, true);
	wake_up_process(room->thread);
	return current == room->thread || need_resched();
}

/*
 * A group that has its counters as @task runs may ask for room at once next time. That must wait
 * until no older one can take them again, or else @task might never get to run.
 */
void pmcount_room_review(struct pmcount_cpu *cpu, const struct task_struct *task)
{
	const struct room *room = this_cpu_read(rooms);
	struct pmcount_cpu_group *each;
	bool settled = true;

	if (task == room->thread || READ_ONCE(room->requested))
		return;
	for (each = cpu->groups; each; each = each->next) {
		each->has_way &= each->state == PMCOUNT_WAITING || each->state == PMCOUNT_OFF;
		settled &= each->state != PMCOUNT_WAITING && each->state != PMCOUNT_EVICTED;
		/* Once the counts are too low, it is not worth trying often. */
		if (settled && each->state != PMCOUNT_OFF && !atomic_read(&each->session->evicted))
			each->tries = 0;
	}
}

static int serve(void *data)
{
	struct perf_event *old[MAX_EVENTS] = {};
	long timeout = MAX_SCHEDULE_TIMEOUT;
	struct room *room = data;

	for (;;) {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		if (!READ_ONCE(room->requested)) {
			timeout = schedule_timeout(timeout);
			if (!timeout) {
				release_events(room->made.events);
				timeout = MAX_SCHEDULE_TIMEOUT;
			}
			continue;
		}
		__set_current_state(TASK_RUNNING);
		make_room(room, old);
		timeout = REUSE_TIME;

		local_irq_disable();
		/* Pairs with the acquire in pmcount_room_ask(). */
		smp_store_release(&room->requested, false);
		pmcount_cpu_sync_soon();
		local_irq_enable();
		release_events(old);
	}
	__set_current_state(TASK_RUNNING);
	release_events(room->made.events);
	return 0;
}

/* @cpu is online, and stays so meanwhile. */
int pmcount_room_start(unsigned int cpu)
{
	struct room *room = per_cpu(rooms, cpu);
	struct task_struct *thread;

	/* The scheduler may have moved the thread while its CPU was offline. */
	if (room)
		return set_cpus_allowed_ptr(room->thread, cpumask_of(cpu));

	room = kvzalloc_node(sizeof(*room), GFP_KERNEL, cpu_to_node(cpu));
	if (!room)
		return -ENOMEM;
	thread = kthread_create_on_node(serve, room, cpu_to_node(cpu), "pmcount/%u", cpu);
	if (IS_ERR(thread)) {
		kvfree(room);
		return PTR_ERR(thread);
	}
	room->cpu = cpu;
	room->thread = thread;
	kthread_bind(thread, cpu);
	sched_set_fifo(thread);
	per_cpu(rooms, cpu) = room;
	wake_up_process(thread);
	return 0;
}

/* No session is left. */
void pmcount_rooms_stop(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct room *room = per_cpu(rooms, cpu);

		if (!room)
			continue;
		/* A real-time task may be hogging the thread's CPU, but cannot be hogging this one. */
		set_cpus_allowed_ptr(room->thread, cpumask_of(raw_smp_processor_id()));
		kthread_stop(room->thread);
		kvfree(room);
	}
}
