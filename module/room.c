// SPDX-License-Identifier: GPL-2.0-only
/*
 * Making room on a PMU that flexible perf events have filled. The perf core takes those off
 * for a pinned event, and puts them back only when it next rotates. So each CPU has a thread
 * that pins events like the waiting ones for a moment. It has real-time priority, in order
 * to run before the measured thread gets back to user mode. Nothing ever waits for it.
 */
#include <linux/kthread.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "cpu.h"
#include "room.h"

/* No PMU has more counters. */
#define MAX_EVENTS 33
/* After so many failed attempts to make room on a PMU, the next is that many jiffies later. */
#define MAX_TRIES 3
#define RETRY_TIME (HZ / 10)
/* Creating the pinned events costs most, so they are kept for this long, disabled. */
#define KEEP_TIME HZ

/**
 * struct room - the events to make room for, on one CPU
 * @cpu: which CPU
 * @thread: that CPU's
 * @requested: the rest belongs to the thread; otherwise @count and @attrs belong to that CPU,
 *	with interrupts off
 * @count: of @attrs
 * @attrs: the events that need counters
 * @pinned: events that were made from @made, or NULL
 * @made: @attrs as it was then
 */
struct room {
	int cpu;
	struct task_struct *thread;
	bool requested;
	unsigned int count;
	struct perf_event_attr attrs[MAX_EVENTS];
	struct perf_event *pinned[MAX_EVENTS];
	struct perf_event_attr made[MAX_EVENTS];
};

/* Set before that CPU first counts, and kept while it is offline. */
static DEFINE_PER_CPU(struct room *, rooms);

static void add_to_room(struct room *room, struct pmcount_cpu_group *cpu_group, u32 events)
{
	struct pmcount_member *member;

	events &= cpu_group->hardware;
	pmcount_for_each_member(member, cpu_group, events) {
		struct perf_event_attr *attr = &room->attrs[room->count];

		if (room->count == MAX_EVENTS)
			return;
		*attr = member->event.type->attr;
		attr->sample_period = 0;
		attr->pinned = 1;
		attr->disabled = 1;
		room->count++;
	}
}

static void release_event(struct room *room, unsigned int i)
{
	if (room->pinned[i])
		perf_event_release_kernel(room->pinned[i]);
	room->pinned[i] = NULL;
}

static void release_events(struct room *room)
{
	unsigned int i;

	for (i = 0; i < MAX_EVENTS; i++)
		release_event(room, i);
}

static void make_room(struct room *room)
{
	struct perf_event *event;
	unsigned int i;

	for (i = 0; i < room->count; i++) {
		if (memcmp(&room->made[i], &room->attrs[i], sizeof(room->made[i])))
			release_event(room, i);
		/* The perf core ends a CPU's events when that goes offline. */
		if (room->pinned[i] && room->pinned[i]->attach_state & PERF_ATTACH_CONTEXT)
			continue;
		release_event(room, i);
		room->made[i] = room->attrs[i];
		event = pmcount_core_create(&room->attrs[i], room->cpu, NULL, NULL);
		room->pinned[i] = IS_ERR(event) ? NULL : event;
	}
	for (i = 0; i < room->count; i++) {
		if (room->pinned[i])
			perf_event_enable(room->pinned[i]);
	}
	for (i = 0; i < room->count; i++) {
		if (room->pinned[i])
			perf_event_disable(room->pinned[i]);
	}
}

static void sync_soon(void *unused)
{
	pmcount_cpu_sync_soon();
}

/* Make room for a group on a CPU from any other. The caller holds the CPU hotplug lock. */
void pmcount_room_make_for(struct pmcount_cpu_group *cpu_group)
{
	struct room *room = kvzalloc(sizeof(*room), GFP_KERNEL);

	if (!room)
		return;
	room->cpu = cpu_group->cpu;
	add_to_room(room, cpu_group, pmcount_missing_events(cpu_group));
	make_room(room);
	smp_call_function_single(room->cpu, sync_soon, NULL, true);
	release_events(room);
	kvfree(room);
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
 * @cpu_group, in this CPU's list of @groups, lacks counters that flexible events may hold.
 * Returns whether those will be out of the way before user code runs. Not in the scheduler.
 */
bool pmcount_room_ask(struct pmcount_cpu_group *groups, struct pmcount_cpu_group *cpu_group)
{
	struct room *room = this_cpu_read(rooms);

	if (!room || !this_cpu_read(pmcount_cpus.online))
		return false;
	/* Pairs with the release in serve(). */
	if (smp_load_acquire(&room->requested))
		return current == room->thread || need_resched();
	if (!may_try(cpu_group))
		return false;

	/* A thread's events will all be off the PMU while room is made, and a CPU's will stay on. */
	room->count = 0;
	for (; groups; groups = groups->next) {
		if (groups->facts & PMCOUNT_FACT_TARGET)
			add_to_room(room, groups,
				    groups->cpu_account ? pmcount_missing_events(groups) : ~0U);
	}
	WRITE_ONCE(room->requested, true);
	wake_up_process(room->thread);
	return current == room->thread || need_resched();
}

/*
 * @cpu_group has all its counters as @task runs, so next time it may ask for room at once. That
 * proves nothing if @task is the thread that makes room, or if the counts are too low anyway.
 */
void pmcount_room_done(struct pmcount_cpu_group *cpu_group, const struct task_struct *task)
{
	if (task != this_cpu_read(rooms)->thread && !atomic_read(&cpu_group->session->evicted))
		cpu_group->tries = 0;
}

static int serve(void *data)
{
	long timeout = MAX_SCHEDULE_TIMEOUT;
	struct room *room = data;

	for (;;) {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		if (!READ_ONCE(room->requested)) {
			timeout = schedule_timeout(timeout);
			if (!timeout) {
				release_events(room);
				timeout = MAX_SCHEDULE_TIMEOUT;
			}
			continue;
		}
		__set_current_state(TASK_RUNNING);
		make_room(room);
		timeout = KEEP_TIME;

		local_irq_disable();
		/* Pairs with the acquire in pmcount_room_ask(). */
		smp_store_release(&room->requested, false);
		pmcount_cpu_sync_soon();
		local_irq_enable();
	}
	__set_current_state(TASK_RUNNING);
	release_events(room);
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
