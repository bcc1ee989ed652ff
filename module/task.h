/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_TASK_H
#define PMCOUNT_TASK_H

int pmcount_tasks_follow(void);
void pmcount_tasks_unfollow(void);
void pmcount_task_guard_exec(void);

#endif
