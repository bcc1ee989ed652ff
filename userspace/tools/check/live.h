/* SPDX-License-Identifier: GPL-2.0-only */
/* Running checks on the running kernel. */
#ifndef PMCOUNT_CHECK_LIVE_H
#define PMCOUNT_CHECK_LIVE_H

#include "checks.h"

/* Binds this thread to its CPU. @events must outlive the result. A @period of 0 is chosen. */
struct tested_event *live_open(const struct pmcount_events *events, uint64_t period);
void live_close(struct tested_event *events);
/* Add a finding to @outcome for each event that its check applies to. */
void live_check(struct tested_event *events, struct outcome *outcome);

#endif
