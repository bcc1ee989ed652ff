/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_RELEASE_H
#define PMCOUNT_RELEASE_H

#include "session.h"

/* Its work may run on any CPU, so that none that is hogged can hold it up. */
extern struct workqueue_struct *pmcount_queue;

void pmcount_release(struct pmcount_session *session);
void pmcount_release_flush(void);

int pmcount_release_init(void);
void pmcount_release_exit(void);

#endif
