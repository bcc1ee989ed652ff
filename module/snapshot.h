/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_SNAPSHOT_H
#define PMCOUNT_SNAPSHOT_H

#include <linux/types.h>

struct pmcount_session;

void *pmcount_snapshot_take(struct pmcount_session *session, bool all, u64 *size);

#endif
