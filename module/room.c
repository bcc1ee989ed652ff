// SPDX-License-Identifier: GPL-2.0-only
/*
 * Making room on a PMU that flexible perf events have filled. The perf core takes those off
 * for a pinned event, and puts them back only when it next rotates. So each CPU has a thread
 * that pins events like the waiting ones for a moment. It has real-time priority, in order
 * to run before the measured thread gets back to user mode. A task of higher priority can keep
 * it from running for ever, so no wait for it may be without an end.
 */
#include <linux/kfifo.h>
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
/* There are at most so many, and as many again that are still to be released. */
#define MAX_PINS BITS_PER_LONG

/**
 * struct pin - a pinned event
 * @attr: like that of an event that has needed a counter
 * @event: made from @attr
 */
struct pin {
	struct perf_event_attr attr;
	struct perf_event *event;
};

/**
 * struct room - one CPU's
 * @cpu: which CPU
 * @thread: that CPU's
 * @requested: the next two belong to the thread; otherwise to that CPU, with interrupts off
 * @nr_wanted: of @wanted
 * @wanted: the request
 * @nr_pins: of @pins
 * @pins: those of recent requests, the oldest first; the thread's
 * @lock: for @old
 * @old: events that the thread has put aside
 * @release: releases them, on PREEMPT_RT
 */
struct room {
	int cpu;
	struct task_struct *thread;
	bool requested;
	unsigned int nr_wanted;
	struct perf_event_attr wanted[MAX_EVENTS];
	unsigned int nr_pins;
	struct pin pins[MAX_PINS];
	spinlock_t lock;
	DECLARE_KFIFO(old, struct perf_event *, MAX_PINS);
	struct work_struct release;
};

/* Set before that CPU first counts, and kept while it is offline. */
static DEFINE_PER_CPU(struct room *, rooms);

static void add_wanted(struct room *room, struct pmcount_cpu_group *cpu_group, u32 events)
{
	struct pmcount_member *member;

	events &= cpu_group->hardware;
	pmcount_for_each_member(member, cpu_group, events) {
		struct perf_event_attr *attr = &room->wanted[room->nr_wanted];

		if (room->nr_wanted == MAX_EVENTS)
			return;
		*attr = member->event.type->attr;
		attr->sample_period = 0;
		attr->pinned = 1;
		attr->disabled = 1;
		room->nr_wanted++;
	}
}

/* Releasing an event can sleep, which would let the measured thread run, so that comes later. */
static void put_pins_aside(struct room *room)
{
	while (room->nr_pins) {
		struct perf_event *event = room->pins[--room->nr_pins].event;

		if (!kfifo_in_spinlocked(&room->old, &event, 1, &room->lock))
			perf_event_release_kernel(event);
	}
}

/* It leaves those that come meanwhile, so that a wait for it has an end. */
static void release_old(struct work_struct *work)
{
	struct room *room = container_of(work, struct room, release);
	unsigned int count = kfifo_len(&room->old);
	struct perf_event *event;

	while (count-- && kfifo_out_spinlocked(&room->old, &event, 1, &room->lock))
		perf_event_release_kernel(event);
}

/*
 * On PREEMPT_RT each release waits for a grace period, in which the thread would miss requests.
 * Elsewhere a worker would be worse: it could be preempted with a mutex that the thread needs.
 */
static void start_release(struct room *room)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		release_old(&room->release);
	else if (!kfifo_is_empty(&room->old))
		queue_work(pmcount_queue, &room->release);
}

/* The core serves pinned events by age, so ours must be younger than all others on the CPU. */
static bool can_reuse(const struct room *room)
{
	const struct perf_event *first = room->nr_pins ? room->pins[0].event : NULL;

	return first && (first->attach_state & PERF_ATTACH_CONTEXT) &&
	       READ_ONCE(first->ctx->pinned_groups.index) - first->group_index < room->nr_pins &&
	       room->nr_pins + room->nr_wanted <= MAX_PINS;
}

/* The bit of a pin with @attr that is not among those @taken, or 0 if none can be made. */
static unsigned long find_pin(struct room *room, struct perf_event_attr *attr, unsigned long taken)
{
	struct perf_event *event;
	unsigned int i;

	for_each_clear_bit(i, &taken, room->nr_pins) {
		if (!memcmp(&room->pins[i].attr, attr, sizeof(*attr)))
			return BIT(i);
	}
	event = pmcount_core_create(attr, room->cpu, NULL, NULL);
	if (IS_ERR(event))
		return 0;
	room->pins[room->nr_pins] = (struct pin){ *attr, event };
	return BIT(room->nr_pins++);
}

static void make_room(struct room *room)
{
	unsigned long taken = 0;
	unsigned int i;

	if (!can_reuse(room))
		put_pins_aside(room);
	for (i = 0; i < room->nr_wanted; i++)
		taken |= find_pin(room, &room->wanted[i], taken);
	for_each_set_bit(i, &taken, MAX_PINS)
		perf_event_enable(room->pins[i].event);
	for_each_set_bit(i, &taken, MAX_PINS)
		perf_event_disable(room->pins[i].event);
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
	room->nr_wanted = 0;
	for (each = cpu->groups; each; each = each->next) {
		each->has_way = (each->facts & PMCOUNT_FACT_TARGET) && may_push(cpu, each);
		if (each->has_way)
			add_wanted(room, each,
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

	/* Once no session is left, the room may have been freed. */
	if (!cpu->groups || task == room->thread || READ_ONCE(room->requested))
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
	long timeout = MAX_SCHEDULE_TIMEOUT;
	struct room *room = data;

	for (;;) {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		if (!READ_ONCE(room->requested)) {
			timeout = schedule_timeout(timeout);
			if (!timeout) {
				put_pins_aside(room);
				start_release(room);
				timeout = MAX_SCHEDULE_TIMEOUT;
			}
			continue;
		}
		__set_current_state(TASK_RUNNING);
		make_room(room);
		timeout = REUSE_TIME;

		local_irq_disable();
		/* Pairs with the acquire in pmcount_room_ask(). */
		smp_store_release(&room->requested, false);
		pmcount_cpu_sync_soon();
		local_irq_enable();
		start_release(room);
	}
	__set_current_state(TASK_RUNNING);
	cancel_work_sync(&room->release);
	put_pins_aside(room);
	release_old(&room->release);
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
	spin_lock_init(&room->lock);
	INIT_KFIFO(room->old);
	INIT_WORK(&room->release, release_old);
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
