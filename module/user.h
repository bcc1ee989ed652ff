/* SPDX-License-Identifier: GPL-2.0-only */
/* The running task's user registers and stack. All of this may run in NMI. */
#ifndef PMCOUNT_USER_H
#define PMCOUNT_USER_H

#include <linux/perf_regs.h>
#include <linux/ptrace.h>

#include "pmcount_uapi.h"

/* The bits of sample_regs_user that can be served; 0 where user stacks are not understood. */
#if defined(CONFIG_ARM64)
#define PMCOUNT_USER_REGS GENMASK_ULL(PERF_REG_ARM64_PC, 0)
#elif defined(CONFIG_X86_64)
#define PMCOUNT_USER_REGS GENMASK_ULL(PERF_REG_X86_R15, 0)
#else
#define PMCOUNT_USER_REGS 0ULL
#endif

#define PMCOUNT_FIELD_USER_STATE \
	(PMCOUNT_USER_REGS ? PMCOUNT_FIELD_REGS_USER | PMCOUNT_FIELD_STACK_USER : 0)

/**
 * struct pmcount_frame - what a frame pointer leads to
 * @next: the caller's frame pointer
 * @return_address: into the caller
 */
struct pmcount_frame {
	unsigned long next;
	unsigned long return_address;
};

struct pt_regs *pmcount_user_regs(struct pt_regs *interrupted);
unsigned int pmcount_user_callers(struct pt_regs *regs, unsigned long *ips, unsigned int room);

/* These write one field of a sample, and return its end. */
u64 *pmcount_user_write_regs(u64 *field, struct pt_regs *interrupted, u64 mask);
u64 *pmcount_user_write_stack(u64 *field, const struct task_struct *task,
			      struct pt_regs *interrupted, u32 size);

#endif
