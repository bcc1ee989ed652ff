// SPDX-License-Identifier: GPL-2.0-only
/*
 * Following threads' births, execs, ends and moves between cgroups. Every task on the machine
 * passes through the probes, so they are registered only while a session needs them. Each
 * runs in the task concerned, or in the one that acts on it, and may not sleep.
 */
#include <linux/binfmts.h>
#include <linux/tracepoint.h>
#ifdef CONFIG_CGROUP_PERF
#include <trace/events/cgroup.h>
#endif
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "offcpu.h"
#include "record.h"
#include "sched.h"
#include "switch.h"
#include "task.h"

static void probe_newtask(void *data, struct task_struct *child, pmcount_clone_flags_t clone_flags)
{
	struct pmcount_account *account;

	/* Whoever attaches to this thread is seen here, or then sees the child in /proc. */
	smp_mb();
	rcu_read_lock();
	pmcount_for_each_account(account, current) {
		if (account->group->session->config.flags & PMCOUNT_CONFIG_INHERIT)
			pmcount_account_inherit(account, child);
	}
	rcu_read_unlock();
}

/* An exec renames its task just after the point at which perf enables events on exec. */
static void probe_rename(void *data, struct task_struct *task, const char *comm)
{
	struct pmcount_account *account;
	bool enabled = false;

	if (task != current || !task->in_execve)
		return;
	rcu_read_lock();
	pmcount_for_each_account(account, task) {
		WRITE_ONCE(account->in_exec, true);
		enabled |= !account->enabled;
		pmcount_account_enable(account);
	}
	rcu_read_unlock();
	if (enabled)
		pmcount_sched_sync(NULL);
}

/* With interrupts off. The account is credited for the last time, and closed. */
static void end_account(struct pmcount_account *account, u16 flags)
{
	struct pmcount_session *session = account->group->session;
	u64 config = session->config.flags;

	pmcount_account_disable(account);
	if (this_cpu_ptr(account->cpus)->listed)
		pmcount_sched_sync(NULL);
	if (session->cpus && (config & PMCOUNT_CONFIG_WATCH_EXITS) &&
	    ((config & PMCOUNT_CONFIG_PER_THREAD) || account->group->samples))
		pmcount_record_thread_end(account, flags);
	pmcount_account_close(account);
}

/*
 * A set-uid program's addresses must stay secret, and no tracepoint lies between the change
 * of credentials and its first mapping. But the perf core writes PERF_RECORD_EXIT there, and
 * reads the side-band's clock for that: in the task itself, with preemption off. The clock
 * calls this, which makes the side-band stop listening.
 */
void pmcount_task_guard_exec(void)
{
	if (unlikely(current->in_execve) && pmcount_exec_is_privileged(current))
		pmcount_sched_sync(NULL);
}

/*
 * The new program has not run yet. If it is privileged, the accounts that were opened
 * before the exec end here. Later ones were checked against the new credentials.
 */
static void probe_exec(void *data, struct task_struct *task, pid_t old_pid,
		       struct linux_binprm *bprm)
{
	struct pmcount_account *account;
	unsigned long flags;

	local_irq_save(flags);
	pmcount_for_each_account(account, task) {
		if (account->in_exec && pmcount_exec_is_privileged(task)) {
			atomic_or(PMCOUNT_TOTALS_F_PARTIAL, &account->group->session->faults);
			end_account(account, PMCOUNT_RECORD_F_DETACHED);
		} else {
			account->in_exec = false;
		}
	}
	local_irq_restore(flags);
}

static void probe_exit(PMCOUNT_EXIT_ARGS(void *data, struct task_struct *task))
{
	struct pmcount_account *account;
	unsigned long flags;

	/* Whoever opens an account is seen here, or then sees PF_EXITING. */
	smp_mb();
	local_irq_save(flags);
	pmcount_for_each_account(account, task)
		end_account(account, 0);
	local_irq_restore(flags);
}

#ifdef CONFIG_CGROUP_PERF
/* With interrupts off. The task, or any thread of its process, may be running on another CPU. */
static void probe_cgroup_attach(void *data, struct cgroup *cgroup, const char *path,
				struct task_struct *task, bool threadgroup)
{
	check_trace_callback_type_cgroup_attach_task(probe_cgroup_attach);
	pmcount_sched_sync_cgroups();
}
#endif

/* These tracepoints are not exported by name. */
static struct probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint;
} probes[] = {
	{ .name = "sched_process_exit", .function = probe_exit },
	{ .name = "sched_process_exec", .function = probe_exec },
	{ .name = "task_rename", .function = probe_rename },
	{ .name = "task_newtask", .function = probe_newtask },
#ifdef CONFIG_CGROUP_PERF
	{ .name = "cgroup_attach_task", .function = probe_cgroup_attach },
#endif
	{ .name = "sched_switch", .function = pmcount_probe_switch },
};

/* Guards the probes and their count of users. */
static DEFINE_MUTEX(probes_lock);
static unsigned int nr_users;

static void find_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		if (!strcmp(tracepoint->name, probes[i].name))
			probes[i].tracepoint = tracepoint;
	}
}

static void unregister_probes(unsigned int count)
{
	while (count--)
		tracepoint_probe_unregister(probes[count].tracepoint, probes[count].function, NULL);
}

static int register_probes(void)
{
	unsigned int i;
	int err;

	check_trace_callback_type_sched_process_exit(probe_exit);
	check_trace_callback_type_sched_process_exec(probe_exec);
	check_trace_callback_type_task_rename(probe_rename);
	check_trace_callback_type_task_newtask(probe_newtask);
	check_trace_callback_type_sched_switch(pmcount_probe_switch);

	if (!probes[0].tracepoint)
		for_each_kernel_tracepoint(find_tracepoint, NULL);
	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		if (probes[i].tracepoint)
			err = tracepoint_probe_register(probes[i].tracepoint, probes[i].function,
							NULL);
		else
			err = -EOPNOTSUPP;
		if (err) {
			unregister_probes(i);
			return err;
		}
	}
	return 0;
}

/* Process context, for these three. The session holds the probes from here on. */
int pmcount_tasks_follow(struct pmcount_session *session)
{
	int err;

	if (session->follows_tasks)
		return 0;
	mutex_lock(&probes_lock);
	err = nr_users ? 0 : register_probes();
	nr_users += !err;
	mutex_unlock(&probes_lock);
	session->follows_tasks = !err;
	return err;
}

/* Register the session's own probe for offcpu-time, or unregister it. It follows tasks. */
int pmcount_tasks_watch_waits(struct pmcount_session *session, bool watch)
{
	struct tracepoint *sched_switch = probes[ARRAY_SIZE(probes) - 1].tracepoint;
	int err = 0;

	check_trace_callback_type_sched_switch(pmcount_probe_off_cpu);
	if (watch == session->off_cpu.watching)
		return 0;
	if (watch)
		err = tracepoint_probe_register(sched_switch, pmcount_probe_off_cpu, session);
	else
		tracepoint_probe_unregister(sched_switch, pmcount_probe_off_cpu, session);
	session->off_cpu.watching = watch && !err;
	return err;
}

void pmcount_tasks_unfollow(struct pmcount_session *session)
{
	if (!session->follows_tasks)
		return;
	mutex_lock(&probes_lock);
	if (!--nr_users)
		unregister_probes(ARRAY_SIZE(probes));
	mutex_unlock(&probes_lock);
}
