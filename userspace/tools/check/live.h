/* SPDX-License-Identifier: GPL-2.0-only */
/* Running checks on the running kernel. */
#ifndef PMCOUNT_CHECK_LIVE_H
#define PMCOUNT_CHECK_LIVE_H

#include "checks.h"

/* Binds this thread to its CPU. @events must outlive the result. A @period of 0 is chosen. */
struct live *live_open(const struct pmcount_events *events, uint64_t period);
void live_close(struct live *live);
/* Add a finding to @outcome for each event that its check applies to. */
void live_check(struct live *live, struct outcome *outcome);

#endif
