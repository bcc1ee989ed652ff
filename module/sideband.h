/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_SIDEBAND_H
#define PMCOUNT_SIDEBAND_H

#include "session.h"

int pmcount_sideband_open(struct pmcount_session *session, unsigned long cpu);

#endif
