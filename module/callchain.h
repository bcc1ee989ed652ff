/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_CALLCHAIN_H
#define PMCOUNT_CALLCHAIN_H

#include <linux/perf_event.h>

#include "pmcount_uapi.h"

/**
 * struct pmcount_callchain - used only by the writer of one CPU's ring
 * @max_entries: how many of @ips may be filled
 * @max_addresses: how many of those may be addresses, and not markers
 * @nr: entries
 * @nr_addresses: addresses among them
 * @truncated: there were more
 * @ips: has room beyond @max_entries for the handler's own frames, or one that does not fit
 */
struct pmcount_callchain {
	unsigned int max_entries;
	unsigned int max_addresses;
	unsigned int nr;
	unsigned int nr_addresses;
	bool truncated;
	unsigned long ips[];
};

struct pmcount_callchain *pmcount_callchain_alloc(const struct pmcount_config *config,
						  const struct perf_event_attr *attr, int cpu);
struct pt_regs *pmcount_irq_work_regs(bool kernel);
void pmcount_callchain_capture(struct pmcount_callchain *chain, const struct perf_event_attr *attr,
			       struct pt_regs *regs);

#endif
