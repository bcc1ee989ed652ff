/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_PMU_H
#define PMCOUNT_PMU_H

#include <linux/perf_event.h>

/**
 * struct pmcount_driver - a PMU driver that pmcount may call in the perf core's place
 * @matches: whether a PMU of the hardware context is this driver's
 * @readable: whether pmcount_counter_read() is meant for the counter that an event has now,
 *	which has the bits of @mask. pmcount_event_check_counter() then tries it.
 * @nr_counters: how many events are taken to fit on its PMUs, whichever they are
 * @user_access: the bits of config1 that let user code read the counter. An event on a CPU
 *	may not have them.
 */
struct pmcount_driver {
	bool (*matches)(const struct pmu *pmu);
	bool (*readable)(const struct hw_perf_event *hw, u64 mask);
	unsigned int nr_counters;
	u64 user_access;
};

const struct pmcount_driver *pmcount_driver_find(const struct pmu *pmu);

#endif
