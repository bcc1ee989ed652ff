/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_RECORD_H
#define PMCOUNT_RECORD_H

#include "sampler.h"

/**
 * struct pmcount_moment - what a sample's optional fields are taken from
 * @sampler: whose sample it is
 * @task: the running one, or one whose address space the running one has borrowed
 * @regs: where that was
 * @chain: its call chain, or NULL
 * @run_time: of the account
 * @cheap_time: on the scheduler's clock
 */
struct pmcount_moment {
	const struct pmcount_sampler *sampler;
	struct task_struct *task;
	struct pt_regs *regs;
	struct pmcount_callchain *chain;
	u64 run_time;
	u64 cheap_time;
};

void pmcount_record_fields(const struct pmcount_moment *moment, struct pmcount_record *header,
			   u64 *field);

/* In an overflow's handler, which holds the ring. The group has an account. */
bool pmcount_record_sample(struct pmcount_sampler *sampler, struct pt_regs *regs, u64 weight,
			   u64 now);
void pmcount_record_throttle(struct pmcount_sampler *sampler,
			     const struct pmcount_overflow *overflow);

/* With interrupts off. */
void pmcount_record_thread_end(struct pmcount_account *account, u16 flags);
void pmcount_record_pause(struct pmcount_session *session);

#endif
