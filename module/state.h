/* SPDX-License-Identifier: GPL-2.0-only */
/* The states of a group on one CPU, and what leads from one to the next. sched.c acts on them. */
#ifndef PMCOUNT_STATE_H
#define PMCOUNT_STATE_H

#include <linux/bits.h>
#include <linux/types.h>

enum pmcount_state {
	PMCOUNT_OFF,	  /* none of its events is on the PMU */
	PMCOUNT_COUNTING, /* all are, and they count for an account */
	PMCOUNT_RESERVED, /* the same for nobody: in a pause, before an exec, outside its cgroups */
	PMCOUNT_KEPT,	  /* the same while unmeasured tasks run, until somebody else wants them */
	PMCOUNT_WAITING,  /* some lack counters, and there is another try before user code runs */
	PMCOUNT_EVICTED,  /* some lack counters */
};

/* The facts that decide. */
#define PMCOUNT_FACT_TARGET BIT(0)    /* the task, or this CPU, is one of the group's targets */
#define PMCOUNT_FACT_ACCOUNT BIT(1)   /* what happens now is to be counted */
#define PMCOUNT_FACT_COMPLETE BIT(2)  /* all of its events are on the PMU */
#define PMCOUNT_FACT_MAY_KEEP BIT(3)  /* it may hold counters for nobody, and nobody wants them */
#define PMCOUNT_FACT_OUTRANKED BIT(4) /* older events are about to ask for counters */
#define PMCOUNT_FACT_TRIED BIT(5)     /* the missing events have just been offered to the driver */
#define PMCOUNT_FACT_RETRY BIT(6)     /* that will be tried again before user code runs */

/* The steps that follow, in this order. */
#define PMCOUNT_STEP_DEL_HARDWARE BIT(0)
#define PMCOUNT_STEP_DEL_SOFTWARE BIT(1)
#define PMCOUNT_STEP_ADD_HARDWARE BIT(2)
#define PMCOUNT_STEP_ADD_SOFTWARE BIT(3)
#define PMCOUNT_STEP_REPORT BIT(4) /* mark the session's counts as too low */

#define PMCOUNT_STEP_DEL (PMCOUNT_STEP_DEL_HARDWARE | PMCOUNT_STEP_DEL_SOFTWARE)
#define PMCOUNT_STEP_ADD (PMCOUNT_STEP_ADD_HARDWARE | PMCOUNT_STEP_ADD_SOFTWARE)

/**
 * struct pmcount_decision - what pmcount_decide() returns
 * @state: the next one
 * @steps: PMCOUNT_STEP_*. After adding events, decide again, with PMCOUNT_FACT_TRIED.
 */
struct pmcount_decision {
	enum pmcount_state state;
	unsigned int steps;
};

static __always_inline struct pmcount_decision pmcount_decide(enum pmcount_state state,
							      unsigned int facts)
{
	bool complete = facts & PMCOUNT_FACT_COMPLETE, counts = facts & PMCOUNT_FACT_ACCOUNT;
	bool tried = facts & PMCOUNT_FACT_TRIED;

	if (!(facts & PMCOUNT_FACT_TARGET)) {
		if (state == PMCOUNT_OFF)
			return (struct pmcount_decision){ PMCOUNT_OFF, 0 };
		if (complete && (facts & PMCOUNT_FACT_MAY_KEEP))
			return (struct pmcount_decision){ PMCOUNT_KEPT, 0 };
		return (struct pmcount_decision){ PMCOUNT_OFF, PMCOUNT_STEP_DEL };
	}
	/* An event that finds no counter is not exact any more, so the older must go first. */
	if (!tried && (facts & PMCOUNT_FACT_OUTRANKED))
		return (struct pmcount_decision){
			PMCOUNT_WAITING, PMCOUNT_STEP_DEL_HARDWARE | PMCOUNT_STEP_ADD_SOFTWARE
		};
	if (complete)
		return (struct pmcount_decision){ counts ? PMCOUNT_COUNTING : PMCOUNT_RESERVED, 0 };
	if (!tried)
		return (struct pmcount_decision){ PMCOUNT_WAITING, PMCOUNT_STEP_ADD };
	if (facts & PMCOUNT_FACT_RETRY)
		return (struct pmcount_decision){ PMCOUNT_WAITING, 0 };
	return (struct pmcount_decision){ PMCOUNT_EVICTED, counts ? PMCOUNT_STEP_REPORT : 0 };
}

#endif
