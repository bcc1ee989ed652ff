/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_TOTALS_H
#define PMCOUNT_TOTALS_H

#include "session.h"

int pmcount_totals_read(struct pmcount_session *session, u32 cgroup, struct pmcount_totals *totals);

#endif
