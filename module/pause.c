// SPDX-License-Identifier: GPL-2.0-only
/* Starting and pausing. A paused session keeps its counters, and they count for nobody. */
#include "offcpu.h"
#include "pause.h"
#include "record.h"
#include "sched.h"

/* Other CPUs are left in peace, and see the change when a measured thread next comes. */
static bool is_affected(int cpu, void *info)
{
	struct pmcount_session *session = info;
	struct pmcount_group *group;

	list_for_each_entry(group, &session->groups, node) {
		/* Pairs with the release in sched.c, so that a CPU's last THROTTLE is seen below. */
		if (smp_load_acquire(&per_cpu_ptr(group->cpus, cpu)->listed))
			return true;
	}
	return session->cpus && READ_ONCE(per_cpu_ptr(session->cpus, cpu)->throttle.announced);
}

/* With interrupts off. */
static void apply(void *info)
{
	struct pmcount_session *session = info;

	pmcount_sched_sync(NULL);
	if (session->paused && session->cpus)
		pmcount_record_pause(session);
}

/* Process context. Nothing is counted or sampled after a pause has returned. */
void pmcount_set_paused(struct pmcount_session *session, bool paused)
{
	lockdep_assert_held(&session->lock);
	if (session->paused == paused)
		return;
	if (!paused)
		WRITE_ONCE(session->starts, session->starts + 1);
	pmcount_off_cpu_set_paused(session, paused);
	WRITE_ONCE(session->paused, paused);
	/* Pairs with the barrier in list_group(). */
	smp_mb();
	on_each_cpu_cond(is_affected, apply, session, true);
}
