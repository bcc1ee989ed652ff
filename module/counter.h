/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reading a counter's register, which takes a fifth of the instructions of pmu->read().
 * All of this may run in NMI.
 */
#ifndef PMCOUNT_COUNTER_H
#define PMCOUNT_COUNTER_H

#include <linux/perf_event.h>

#include "compat.h"

#if defined(CONFIG_ARM64)

#define PMCOUNT_ARM_COUNTERS \
	"0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30"

/*
 * The register is part of the instruction, so jump into a table of them, 16 bytes apart.
 * Selecting the counter in PMSELR_EL0 would be simpler, but user code may be using that.
 */
static __always_inline u64 pmcount_counter_read(const struct hw_perf_event *hw)
{
	u64 value;

	asm volatile("	adr	%0, 1f\n"
		     "	add	%0, %0, %w1, uxtw #4\n"
		     "	br	%0\n"
		     "1:\n"
		     ".irp n, " PMCOUNT_ARM_COUNTERS "\n"
		     "	hint	#36 // bti j\n"
		     "	mrs	%0, pmevcntr\\n\\()_el0\n"
		     "	b	2f\n"
		     "	nop\n"
		     ".endr\n"
		     "	hint	#36\n"
		     "	mrs	%0, pmccntr_el0\n"
		     "2:\n"
		     : "=&r"(value)
		     : "r"(pmcount_arm_counter(hw->idx))
		     : "memory");
	return value;
}

#elif defined(CONFIG_X86_64)

static __always_inline u64 pmcount_counter_read(const struct hw_perf_event *hw)
{
	u32 low, high;

	asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(hw->event_base_rdpmc) : "memory");
	return (u64)high << 32 | low;
}

#else

static inline u64 pmcount_counter_read(const struct hw_perf_event *hw)
{
	return 0;
}

#endif

#endif
