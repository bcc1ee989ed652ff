/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting without sampling, for stat and explain. */
#ifndef PMCOUNT_STAT_COUNTERS_H
#define PMCOUNT_STAT_COUNTERS_H

#include "plan.h"
#include "target/target.h"

enum breakdown {
	BY_NOTHING,
	BY_CPU,
	BY_CORE,
	BY_SOCKET,
	BY_THREAD
};

/* One run's counters. Attach them to the prepared @target, and enable them if its window says so. */
struct counters *counters_start(const struct plan *plan, struct target *target,
				enum breakdown breakdown);
/* When this is readable, call counters_drain(). -1 if there is nothing to wait for. */
int counters_fd(const struct counters *counters);
void counters_drain(struct counters *counters);
void counters_enable(struct counters *counters, bool enable);
/* Fill @table with what was counted since the previous call, or the start. */
void counters_read(struct counters *counters, struct count_table *table);
/* Say why any count that was read is not what it should be. */
void counters_warn(const struct counters *counters);
void counters_free(struct counters *counters);

#endif
