/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_PAUSE_H
#define PMCOUNT_PAUSE_H

#include "session.h"

void pmcount_set_paused(struct pmcount_session *session, bool paused);

#endif
