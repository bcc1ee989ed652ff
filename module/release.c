// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ending a session: its accounts are hidden from the probes, its events come off every
 * PMU, and a grace period later, when no handler or probe can be left, all is freed.
 * Process context.
 */
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "cgroup.h"
#include "cpu.h"
#include "hotplug.h"
#include "release.h"
#include "task.h"

static void free_session(struct work_struct *work)
{
	struct pmcount_session *session = container_of(to_rcu_work(work), typeof(*session), free);
	struct pmcount_group *group, *next_group;

	list_for_each_entry_safe(group, next_group, &session->groups, node) {
		pmcount_accounts_free(group);
		pmcount_group_free(group);
	}
	pmcount_tasks_unfollow(session);
	pmcount_cgroups_free(session);
	pmcount_session_free(session);
}

/* The counters are free for others when this returns; close() need not wait for the memory. */
void pmcount_release(struct pmcount_session *session)
{
	struct pmcount_group *group;

	list_for_each_entry(group, &session->groups, node) {
		pmcount_accounts_close(group);
		pmcount_cpus_remove(group);
	}
	pmcount_tasks_watch_waits(session, false);
	INIT_RCU_WORK(&session->free, free_session);
	queue_rcu_work(pmcount_queue, &session->free);
}

/* Wait for the sessions that are closed and not yet freed. */
void pmcount_release_flush(void)
{
	rcu_barrier();
	flush_workqueue(pmcount_queue);
}

void pmcount_release_exit(void)
{
	pmcount_release_flush();
	tracepoint_synchronize_unregister();
}
