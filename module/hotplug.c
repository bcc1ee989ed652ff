// SPDX-License-Identifier: GPL-2.0-only
/* CPUs that come and go, and a machine that goes down. Process context. */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/reboot.h>

#include "hotplug.h"
#include "room.h"
#include "sched.h"

static enum cpuhp_state hotplug_state;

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
