// SPDX-License-Identifier: GPL-2.0-only
/*
 * Putting groups on CPUs and taking them off, while CPUs come and go and the machine may go down.
 * Process context, and the calls that it makes on other CPUs.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/reboot.h>
#include <linux/sched/signal.h>

#include "hotplug.h"
#include "room.h"
#include "sched.h"

static enum cpuhp_state hotplug_state;
/* Guards the lists of CPUs that are offline. Taken inside the CPU hotplug lock. */
static DEFINE_MUTEX(offline_lock);

static void add_this_cpu(void *info)
{
	struct pmcount_account *account = info;

	pmcount_sched_list(this_cpu_ptr(&pmcount_cpus), account);
	pmcount_sched_sync(NULL);
}

/* Count a CPU for @account from now on, whenever it is online. */
void pmcount_cpus_add(struct pmcount_account *account)
{
	struct pmcount_cpu_group *cpu_group = per_cpu_ptr(account->cpus, account->cpu);
	unsigned long deadline = jiffies + HZ / 10;

	cpus_read_lock();
	if (smp_call_function_single(account->cpu, add_this_cpu, account, true)) {
		/* It has just gone offline. */
		mutex_lock(&offline_lock);
		pmcount_sched_list(per_cpu_ptr(&pmcount_cpus, account->cpu), account);
		mutex_unlock(&offline_lock);
	}
	cpus_read_unlock();
	/* Let room be made before the session starts, unless that takes too long. */
	while (READ_ONCE(cpu_group->state) == PMCOUNT_WAITING && time_before(jiffies, deadline) &&
	       !fatal_signal_pending(current))
		schedule_timeout_killable(1);
}

static bool is_listed_on(int cpu, void *info)
{
	struct pmcount_group *group = info;

	return READ_ONCE(per_cpu_ptr(group->cpus, cpu)->listed);
}

static void remove_from_this_cpu(void *info)
{
	struct pmcount_cpu *cpu = this_cpu_ptr(&pmcount_cpus);
	struct pmcount_group *group = info;

	pmcount_sched_unlist(cpu, this_cpu_ptr(group->cpus));
	/* Another group may have been waiting for those counters. */
	if (cpu->groups)
		pmcount_sched_sync(NULL);
}

/* Take @group off every PMU, once its accounts are closed. */
void pmcount_cpus_remove(struct pmcount_group *group)
{
	unsigned int cpu;

	/* Pairs with the barrier in list_group(). */
	smp_mb();
	cpus_read_lock();
	on_each_cpu_cond(is_listed_on, remove_from_this_cpu, group, true);
	mutex_lock(&offline_lock);
	for_each_possible_cpu(cpu) {
		if (cpu_online(cpu))
			continue;
		local_irq_disable();
		pmcount_sched_unlist(per_cpu_ptr(&pmcount_cpus, cpu),
				     per_cpu_ptr(group->cpus, cpu));
		local_irq_enable();
	}
	mutex_unlock(&offline_lock);
	cpus_read_unlock();
}

/* These two run in the CPU's hotplug thread. */
static int cpu_arrives(unsigned int cpu)
{
	/* The CPU can count without that thread, so a failure must not keep it offline. */
	if (pmcount_room_start(cpu))
		pr_warn("pmcount: no thread on CPU %u: perf's events may crowd ours out\n", cpu);
	pmcount_groups_cpu_online(cpu);
	this_cpu_write(pmcount_cpus.online, true);
	pmcount_sched_sync(NULL);
	return 0;
}

static int cpu_leaves(unsigned int cpu)
{
	this_cpu_write(pmcount_cpus.online, false);
	pmcount_sched_sync(NULL);
	return 0;
}

static void halt_this_cpu(void *unused)
{
	this_cpu_write(pmcount_cpus.halted, true);
	pmcount_sched_sync(NULL);
}

/* Like the perf core, leave no counter running for a kernel that kexec starts. */
static int machine_goes_down(struct notifier_block *notifier, unsigned long action, void *data)
{
	on_each_cpu(halt_this_cpu, NULL, true);
	return NOTIFY_OK;
}

static struct notifier_block reboot_notifier = { .notifier_call = machine_goes_down };

/* Having the callbacks called would wait for a thread on each CPU, which may never get to run. */
int __init pmcount_hotplug_init(void)
{
	unsigned int cpu;
	int result = 0;

	cpu_hotplug_disable();
	for_each_online_cpu(cpu) {
		result = result ?: pmcount_room_start(cpu);
		per_cpu(pmcount_cpus.online, cpu) = true;
	}
	if (!result)
		result = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "perf/pmcount:online",
						   cpu_arrives, cpu_leaves);
	cpu_hotplug_enable();
	if (result < 0) {
		pmcount_rooms_stop();
		return result;
	}
	hotplug_state = result;
	register_reboot_notifier(&reboot_notifier);
	return 0;
}

void pmcount_hotplug_exit(void)
{
	unregister_reboot_notifier(&reboot_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
	pmcount_rooms_stop();
}
