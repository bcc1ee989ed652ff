/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_TASK_H
#define PMCOUNT_TASK_H

#include "session.h"

int pmcount_tasks_follow(struct pmcount_session *session);
int pmcount_tasks_watch_waits(struct pmcount_session *session, bool watch);
void pmcount_tasks_unfollow(struct pmcount_session *session);
void pmcount_task_guard_exec(void);

#endif
