/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_RECORD_H
#define PMCOUNT_RECORD_H

#include "sampler.h"

/* In an overflow's handler, which holds the ring. The group has an account. */
bool pmcount_record_sample(struct pmcount_sampler *sampler, struct pt_regs *regs, u64 weight,
			   u64 now);
void pmcount_record_throttle(struct pmcount_sampler *sampler,
			     const struct pmcount_overflow *overflow);

/* With interrupts off. */
void pmcount_record_thread_end(struct pmcount_account *account, u16 flags);
void pmcount_record_pause(struct pmcount_session *session);

#endif
