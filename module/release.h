/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_RELEASE_H
#define PMCOUNT_RELEASE_H

#include "session.h"

void pmcount_release(struct pmcount_session *session);
void pmcount_release_flush(void);
void pmcount_release_exit(void);

#endif
