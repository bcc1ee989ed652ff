/* SPDX-License-Identifier: GPL-2.0-only */
/* Opening /dev/pmcount. */
#ifndef PMCOUNT_TARGET_DEVICE_H
#define PMCOUNT_TARGET_DEVICE_H

#include "util/util.h"

/* Open a session, loading the module if need be, or die with the command that fixes the cause. */
struct pmcount_session *device_open(void);

#endif
