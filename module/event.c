// SPDX-License-Identifier: GPL-2.0-only
/*
 * All that pmcount asks of the perf core and of the PMU's driver.
 *
 * An event is created on a CPU and then taken out of that CPU's context, so the perf
 * core never schedules it, rotates it or ends it when the CPU goes offline. pmcount calls
 * the driver for it, in the order in which the core would. The driver still shares the
 * counters out among all its users, and the core still throttles the overflows.
 */
#include <linux/cred.h>
#include <linux/sched/task.h>

#include "event.h"

static struct cred *creator_cred;

int __init pmcount_events_init(void)
{
	creator_cred = prepare_kernel_cred(&init_task);
	return creator_cred ? 0 : -ENOMEM;
}

void pmcount_events_exit(void)
{
	put_cred(creator_cred);
}

/*
 * The kernel raises these two for the outgoing task, but after the sched_switch
 * tracepoint, when its account has been credited. switch.c counts them instead.
 */
bool pmcount_event_counts_switches(const struct pmcount_event_type *type)
{
	return type->kind == PMCOUNT_KIND_SYNCHRONOUS && !type->attr.exclude_kernel &&
	       (type->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		type->attr.config == PMCOUNT_SW_CGROUP_SWITCHES);
}

/* The core asks for the right to measure a CPU, which one who measures a task may lack. */
struct perf_event *pmcount_core_create(struct perf_event_attr *attr, int cpu,
				       perf_overflow_handler_t handler, void *context)
{
	const struct cred *caller_cred = override_creds(creator_cred);
	struct perf_event *core;

	core = perf_event_create_kernel_counter(attr, cpu, NULL, handler, context);
	revert_creds(caller_cred);
	return core;
}

/*
 * Leaves @event empty if @cpu is of another type of core than @type is for. A software
 * event works on any CPU, so @cpu may be offline for it; creating one takes the CPU
 * hotplug lock. For a hardware event the caller holds that lock, and @cpu is online.
 */
int pmcount_event_create(struct pmcount_event *event, const struct pmcount_event_type *type,
			 int cpu, perf_overflow_handler_t handler, void *context)
{
	bool hardware = type->kind == PMCOUNT_KIND_HARDWARE;
	struct perf_event_attr attr = type->attr;
	struct perf_event *core;

	attr.disabled = 1;
	if (pmcount_event_counts_switches(type))
		attr.config = PERF_COUNT_SW_DUMMY;
	do {
		if (!hardware && !cpu_active(cpu))
			cpu = cpumask_any(cpu_active_mask);
		core = pmcount_core_create(&attr, cpu, handler, context);
	} while (!hardware && core == ERR_PTR(-ENODEV) && !cpu_active(cpu));
	if (IS_ERR(core))
		return hardware && PTR_ERR(core) == -ENOENT ? 0 : PTR_ERR(core);
	if (hardware && core->pmu != type->pmu)
		return perf_event_release_kernel(core);

	/* Releasing it is the one exported way out of the context. A reference keeps it alive. */
	atomic_long_inc(&core->refcount);
	perf_event_release_kernel(core);
	*event = (struct pmcount_event){ .core = core, .type = type, .checked = -1 };
	return 0;
}

/*
 * KVM's mediated PMU hands the counters to a guest, and saves only the perf core's events.
 * The core allows either such guests or events that count guests. So unless @event is one
 * of those, create one in @guard. Fails with EBUSY if there is such a guest already.
 */
int pmcount_event_guard_pmu(struct pmcount_event *guard, const struct pmcount_event *event)
{
	struct pmcount_event_type type = *event->type;
	int err;

	if (guard->core || !type.attr.exclude_guest ||
	    !(event->core->pmu->capabilities & PERF_PMU_CAP_MEDIATED_VPMU))
		return 0;
	type.attr.exclude_guest = 0;
	type.attr.sample_period = 0;
	err = pmcount_event_create(guard, &type, event->core->cpu, NULL, NULL);
	guard->type = NULL;
	return err == -EOPNOTSUPP ? -EBUSY : err;
}

/*
 * An event that counts nothing, and is not listening yet. It asks for no build ids: on most
 * kernels that would spoil the records of the listeners that come after it.
 */
int pmcount_event_create_sideband(struct pmcount_event *event, const struct pmcount_config *config,
				  int cpu, u64 (*clock)(void), void *context)
{
	struct pmcount_event_type type = {
		.kind = PMCOUNT_KIND_SYNCHRONOUS,
		.attr = {
			.type = PERF_TYPE_SOFTWARE,
			.size = sizeof(type.attr),
			.config = PERF_COUNT_SW_DUMMY,
			.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
				       PERF_SAMPLE_IDENTIFIER,
			.mmap = 1,
			.mmap2 = 1,
			.mmap_data = !!(config->fields & PMCOUNT_FIELD_STACK_USER),
			.comm = 1,
			.comm_exec = 1,
			.task = 1,
			.cgroup = !!(config->fields & PMCOUNT_FIELD_CGROUP),
			.sample_id_all = 1,
		},
	};
	int err = cpu_active(cpu) ? pmcount_event_create(event, &type, cpu, NULL, NULL) : -ENODEV;

	if (err)
		return err;
	/* Only the CPU that it was created on writes to it. */
	if (event->core->cpu != cpu) {
		pmcount_event_release(event);
		return -ENODEV;
	}
	event->type = NULL;
	event->core->overflow_handler_context = context;
	/* perf_event_open() fills these in, and perf_event_create_kernel_counter() does not. */
	event->core->clock = clock;
	event->core->id_header_size = hweight64(type.attr.sample_type) * sizeof(u64);
	pmcount_event_listen(event, false);
	return 0;
}

/* The event must be off the PMU. This second release only drops the reference taken above. */
void pmcount_event_release(struct pmcount_event *event)
{
	if (!event->core)
		return;
	WRITE_ONCE(event->core->state, PERF_EVENT_STATE_DEAD);
	perf_event_release_kernel(event->core);
	event->core = NULL;
}

/* Add the event and start it. Returns false if the PMU has no counter for it. */
bool pmcount_event_add(struct pmcount_event *event)
{
	struct perf_event *core = event->core;
	int err;

	/* Like the core, lift a throttle when the event comes back. */
	if (pmcount_event_throttled(event))
		core->hw.interrupts = 0;
	/* The core throttles, and software events overflow, only in this state. */
	WRITE_ONCE(core->state, PERF_EVENT_STATE_ACTIVE);
	if (event->type->kind == PMCOUNT_KIND_HARDWARE) {
		err = core->pmu->add(core, PERF_EF_START);
	} else {
		/* perf_swevent_add() asserts this lock. */
		raw_spin_lock(&core->ctx->lock);
		err = core->pmu->add(core, PERF_EF_START);
		raw_spin_unlock(&core->ctx->lock);
	}
	if (err)
		WRITE_ONCE(core->state, PERF_EVENT_STATE_DEAD);
	return !err;
}

void pmcount_event_del(struct pmcount_event *event)
{
	struct perf_event *core = event->core;

	core->pmu->del(core, 0);
	WRITE_ONCE(core->state, PERF_EVENT_STATE_DEAD);
}

/*
 * Decide whether the counter that a hardware event has just got may be read directly. The
 * driver's own reading must lie between two of ours.
 */
void pmcount_event_check_counter(struct pmcount_event *event)
{
	struct perf_event *core = event->core;
	u64 first, theirs, last, mask;

	event->mask = 0;
	/* Without an interrupt, only the driver's own reads keep up with a counter that wraps. */
	if (core->hw.state || (core->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT))
		return;

	/* A counter is loaded with a negative number, so until it overflows it shows its width. */
	core->pmu->read(core);
	theirs = local64_read(&core->hw.prev_count);
	if (theirs < BIT_ULL(31))
		return;
	mask = GENMASK_ULL(__fls(theirs), 0);
	event->checked = core->hw.idx;
	if (!event->type->driver->readable(&core->hw, mask))
		return;

	first = pmcount_counter_read(&core->hw) & mask;
	core->pmu->read(core);
	theirs = local64_read(&core->hw.prev_count) & mask;
	last = pmcount_counter_read(&core->hw) & mask;
	if (first > mask / 2 && first <= theirs && theirs <= last)
		event->mask = mask;
	else
		event->checked = -1;
}

/* How far an event that is stopped, or not added, will be from its overflow when it starts. */
void pmcount_event_set_left(struct pmcount_event *event, u64 left)
{
	/* A synchronous event counts up to zero; the others count down. */
	local64_set(&event->core->hw.period_left,
		    event->type->kind == PMCOUNT_KIND_SYNCHRONOUS ? -left : left);
}

/*
 * An NMI can come late, while the driver is stopping the event. If the core throttled the
 * event then, x86's handler would stop it too, and the driver would warn. The core ignores
 * the overflows of an event without a period, so that is hidden meanwhile. The handler still
 * reloads period_left, so the distance to the overflow is taken from the count instead.
 */
static s64 stop_hardware(struct pmcount_event *event)
{
	struct perf_event *core = event->core;
	u64 period = core->attr.sample_period, due = pmcount_event_due(event);

	WRITE_ONCE(core->attr.sample_period, 0);
	core->pmu->stop(core, PERF_EF_UPDATE);
	WRITE_ONCE(core->attr.sample_period, period);
	return due - local64_read(&core->count);
}

/*
 * Stop a sampling event, which must then be started or deleted before the PMU is enabled.
 * Returns how far it was from its overflow: 0 or less if that had come and was not handled.
 */
s64 pmcount_event_stop(struct pmcount_event *event)
{
	struct perf_event *core = event->core;
	s64 left;

	if (event->type->kind == PMCOUNT_KIND_HARDWARE)
		return stop_hardware(event);
	core->pmu->stop(core, PERF_EF_UPDATE);
	left = local64_read(&core->hw.period_left);
	return event->type->kind == PMCOUNT_KIND_SYNCHRONOUS ? -left : left;
}

/* Do for an event that counts switches what perf_swevent_event() would. */
void pmcount_event_count_switch(struct pmcount_event *event, struct task_struct *next,
				struct pt_regs *regs)
{
	struct perf_event *core = event->core;

	if (event->type->attr.config == PMCOUNT_SW_CGROUP_SWITCHES && !pmcount_changes_cgroup(next))
		return;
	local64_inc(&core->count);
	if (is_sampling_event(core) && !local64_add_negative(1, &core->hw.period_left)) {
		local64_set(&core->hw.period_left, -core->hw.sample_period);
		core->overflow_handler(core, NULL, regs);
	}
}

/* May run in NMI. */
u64 pmcount_event_read_by_driver(const struct pmcount_event *event)
{
	struct perf_event *core = event->core;

	if (!core)
		return 0;
	if (core->state == PERF_EVENT_STATE_ACTIVE && !core->hw.state)
		core->pmu->read(core);
	return local64_read(&core->count);
}
