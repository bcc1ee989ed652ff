/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_WAITERS_H
#define PMCOUNT_WAITERS_H

#include "session.h"

int pmcount_waiters_sample(struct pmcount_session *session, struct pmcount_snapshot *request);

#endif
