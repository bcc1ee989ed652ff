/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_SWITCH_H
#define PMCOUNT_SWITCH_H

#include "compat.h"

void pmcount_probe_switch(PMCOUNT_SWITCH_ARGS(void *data, bool preempt, struct task_struct *prev,
					      struct task_struct *next));

#endif
