// SPDX-License-Identifier: GPL-2.0-only
/*
 * The PMU drivers that pmcount takes hardware events from. It calls them in the perf core's
 * place, which no driver has promised to allow, so each must have been read. To add one, check
 * in its source that:
 *
 * - event_init() may run under the CPU hotplug lock, and in a hotplug callback;
 * - add(), del(), start(), stop() and read() use nothing of the event's context;
 * - pmu_disable() and pmu_enable() work without the core's count of them;
 * - hw.state is 0 while the event counts, and otherwise only while it keeps its counter;
 * - hw.period_left counts down, and the next period comes from hw.sample_period, which the
 *   interrupt handler loads before it calls perf_event_overflow().
 */
#include <linux/string.h>
#ifdef CONFIG_X86
#include <asm/cpufeature.h>
#endif

#include "compat.h"
#include "pmu.h"

#if defined(CONFIG_ARM64)

/* Apple's cores have another driver, whose PMUs are named apple_*. */
static bool is_pmuv3(const struct pmu *pmu)
{
	return str_has_prefix(pmu->name, "armv8_") || str_has_prefix(pmu->name, "armv9_");
}

/* A 64-bit event may be two counters, chained. The instruction counter of Armv9.4 is number 32. */
static bool pmuv3_readable(const struct hw_perf_event *hw, u64 mask)
{
	return mask == U32_MAX && pmcount_arm_counter(hw->idx) <= 31;
}

#elif defined(CONFIG_X86_64)

static bool is_x86_core(const struct pmu *pmu)
{
	return !strcmp(pmu->name, "cpu") || str_has_prefix(pmu->name, "cpu_");
}

/* The Pentium 4, Knights Corner and Zhaoxin's cores have other drivers, under the same name. */
static bool is_intel(const struct pmu *pmu)
{
	return is_x86_core(pmu) && boot_cpu_data.x86_vendor == X86_VENDOR_INTEL &&
	       boot_cpu_has(X86_FEATURE_ARCH_PERFMON);
}

static bool is_amd(const struct pmu *pmu)
{
	return is_x86_core(pmu) && (boot_cpu_data.x86_vendor == X86_VENDOR_AMD ||
				    boot_cpu_data.x86_vendor == X86_VENDOR_HYGON);
}

/*
 * Some of Intel's events, such as r1b00, take no counter, and their number for RDPMC is then
 * that of somebody else's. Xen's paravirtual guests must ask the hypervisor.
 */
static bool x86_readable(const struct hw_perf_event *hw, u64 mask)
{
	return hw->event_base && !boot_cpu_has(X86_FEATURE_XENPV);
}

#endif

static const struct pmcount_driver drivers[] = {
#if defined(CONFIG_ARM64)
	/*
	 * arm_pmu.c with PMUv3, read in 6.1 and 7.3. It gives an event its counter in add(). It
	 * stops and starts all events around a deep idle state. It forgets an overflow that is
	 * pending when the event stops. BRBE is used only for branch stacks, which no copy has.
	 */
	{
		.matches = is_pmuv3,
		.readable = pmuv3_readable,
		.nr_counters = 6,
		.user_access = BIT(1),
	},
#elif defined(CONFIG_X86_64)
	/*
	 * arch/x86/events/core.c with intel/core.c, read in 6.1 and 7.3. It assigns counters only
	 * in pmu_enable(), and may then move other events. Its NMI can come late, inside stop().
	 * From 6.18.2 to 6.18.19 it loses track of an event that it placed while that was stopped.
	 */
	{ .matches = is_intel, .readable = x86_readable, .nr_counters = 4 },
	/*
	 * The same with amd/core.c. Before Zen 4 the counters run on during the interrupt handler,
	 * so one that samples and counts kernel mode misses the instructions that reload it.
	 */
	{ .matches = is_amd, .readable = x86_readable, .nr_counters = 6 },
#endif
	{}
};

/* NULL if @pmu's driver is not in the table. */
const struct pmcount_driver *pmcount_driver_find(const struct pmu *pmu)
{
	const struct pmcount_driver *driver;

	if (!pmu->name || pmu->task_ctx_nr != perf_hw_context)
		return NULL;
	for (driver = drivers; driver->matches; driver++) {
		if (driver->matches(pmu))
			return driver;
	}
	return NULL;
}
