/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_HOTPLUG_H
#define PMCOUNT_HOTPLUG_H

#include "account.h"

void pmcount_cpus_add(struct pmcount_account *account);
void pmcount_cpus_remove(struct pmcount_group *group);

int pmcount_hotplug_init(void);
void pmcount_hotplug_exit(void);

#endif
