/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_HOTPLUG_H
#define PMCOUNT_HOTPLUG_H

int pmcount_hotplug_init(void);
void pmcount_hotplug_exit(void);

#endif
