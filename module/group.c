// SPDX-License-Identifier: GPL-2.0-only
/*
 * Creating and freeing groups' events. Process context.
 *
 * A thread must be counted from its first moment on a CPU that comes online, so that
 * CPU's events have to exist before it takes tasks. Software events cannot be created
 * in a hotplug callback, and are made for every possible CPU beforehand. Hardware events
 * depend on the type of core, and are made in the callback.
 */
#include <linux/cpu.h>
#include <linux/percpu.h>
#include <linux/slab.h>

#include "cpu.h"
#include "group.h"
#include "sampler.h"

DEFINE_PER_CPU(struct pmcount_cpu, pmcount_cpus);

/* Guards the list. Taken inside the CPU hotplug lock. */
static DEFINE_MUTEX(hotplug_groups_lock);
static LIST_HEAD(hotplug_groups);

struct pmcount_group *pmcount_group_alloc(struct pmcount_session *session,
					  const struct pmcount_event_type *types,
					  unsigned int nr_types, perf_overflow_handler_t handler)
{
	struct pmcount_cpu_group *cpu_group;
	struct pmcount_group *group;
	unsigned int i;

	group = kzalloc(struct_size(group, types, nr_types), GFP_KERNEL_ACCOUNT);
	if (!group)
		return NULL;
	for (i = 0; i < nr_types; i++) {
		group->nr_members = max(group->nr_members, types[i].role + 1);
		group->samples |= !!types[i].attr.sample_period;
		group->watches_switches |= pmcount_event_counts_switches(&types[i]);
	}
	group->cpus = __alloc_percpu_gfp(struct_size(cpu_group, members, group->nr_members),
					 __alignof__(*cpu_group), GFP_KERNEL_ACCOUNT);
	if (!group->cpus) {
		kfree(group);
		return NULL;
	}
	group->session = session;
	group->handler = handler;
	group->nr_types = nr_types;
	INIT_LIST_HEAD(&group->hotplug_node);
	INIT_LIST_HEAD(&group->accounts);
	memcpy(group->types, types, nr_types * sizeof(*types));

	for_each_possible_cpu(i) {
		cpu_group = per_cpu_ptr(group->cpus, i);
		cpu_group->session = session;
		cpu_group->out = session->cpus ? per_cpu_ptr(session->cpus, i) : NULL;
		cpu_group->nr_members = group->nr_members;
		cpu_group->cpu = i;
		cpu_group->group = group;
	}
	return group;
}

static int create_event(struct pmcount_cpu_group *cpu_group, const struct pmcount_event_type *type)
{
	struct pmcount_member *member = &cpu_group->members[type->role];
	struct pmcount_event *event = &member->event;
	struct pmcount_sampler *sampler = NULL;
	u32 bit = BIT(type->role);
	int err;

	/* The role is filled already, by the event for this type of core. */
	if (event->type)
		return 0;
	if (type->attr.sample_period) {
		sampler = pmcount_sampler_alloc(cpu_group, type);
		if (!sampler)
			return -ENOMEM;
	}
	if (type->kind == PMCOUNT_KIND_OFF_CPU) {
		event->type = type;
		member->sampler = sampler;
		cpu_group->off_cpu = true;
		return 0;
	}
	err = pmcount_event_create(event, type, cpu_group->cpu, cpu_group->group->handler, sampler);
	if (err || !event->core) {
		pmcount_sampler_free(sampler);
		return err;
	}
	member->sampler = sampler;
	if (sampler)
		cpu_group->samplers |= bit;
	if (type->kind == PMCOUNT_KIND_HARDWARE) {
		cpu_group->pmu = event->core->pmu;
		cpu_group->hardware |= bit;
	}
	if (pmcount_event_counts_switches(type))
		cpu_group->counts_switches |= bit;
	cpu_group->present |= bit;
	return pmcount_event_guard_pmu(&cpu_group->group->guard, event);
}

/* Create those of @cpu's hardware events, or of its software events, that it lacks. */
static int create_events(struct pmcount_group *group, unsigned int cpu, bool hardware)
{
	struct pmcount_cpu_group *cpu_group = per_cpu_ptr(group->cpus, cpu);
	unsigned int i;
	int err = 0;

	for (i = 0; i < group->nr_types && !err; i++) {
		if ((group->types[i].kind == PMCOUNT_KIND_HARDWARE) == hardware)
			err = create_event(cpu_group, &group->types[i]);
	}
	return err;
}

/* On @cpu, which must be online; or if that is -1, on all CPUs now and later. */
int pmcount_group_create_events(struct pmcount_group *group, int cpu)
{
	const struct cpumask *cpus = cpu < 0 ? cpu_possible_mask : cpumask_of(cpu);
	unsigned int i;
	int err = 0;

	for_each_cpu(i, cpus)
		err = err ?: create_events(group, i, false);

	cpus_read_lock();
	if (cpu >= 0 && !cpu_online(cpu))
		err = err ?: -ENODEV;
	for_each_cpu_and(i, cpus, cpu_online_mask)
		err = err ?: create_events(group, i, true);
	if (cpu < 0 && !err) {
		mutex_lock(&hotplug_groups_lock);
		list_add(&group->hotplug_node, &hotplug_groups);
		mutex_unlock(&hotplug_groups_lock);
	}
	cpus_read_unlock();
	return err;
}

/* In the hotplug callback, before @cpu counts for anybody. */
void pmcount_groups_cpu_online(unsigned int cpu)
{
	struct pmcount_group *group;

	mutex_lock(&hotplug_groups_lock);
	list_for_each_entry(group, &hotplug_groups, hotplug_node) {
		if (create_events(group, cpu, true))
			atomic_or(PMCOUNT_TOTALS_F_PARTIAL | PMCOUNT_TOTALS_F_NO_MEMORY,
				  &group->session->faults);
	}
	mutex_unlock(&hotplug_groups_lock);
}

/* No CPU has the group in its list, and no handler is still running. */
void pmcount_group_free(struct pmcount_group *group)
{
	unsigned int cpu, i;

	mutex_lock(&hotplug_groups_lock);
	list_del(&group->hotplug_node);
	mutex_unlock(&hotplug_groups_lock);

	for_each_possible_cpu(cpu) {
		struct pmcount_cpu_group *cpu_group = per_cpu_ptr(group->cpus, cpu);

		kvfree(cpu_group->cgroup_accounts);
		for (i = 0; i < cpu_group->nr_members; i++) {
			pmcount_event_release(&cpu_group->members[i].event);
			pmcount_sampler_free(cpu_group->members[i].sampler);
		}
		cond_resched();
	}
	pmcount_event_release(&group->guard);
	free_percpu(group->cpus);
	kfree(group);
}
