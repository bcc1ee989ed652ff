/* SPDX-License-Identifier: GPL-2.0-only */
/* An account holds all that one session knows of one thread, one CPU, or one cgroup on a CPU. */
#ifndef PMCOUNT_ACCOUNT_H
#define PMCOUNT_ACCOUNT_H

#include <linux/hash.h>
#include <linux/rculist.h>

#include "group.h"

#define PMCOUNT_ACCOUNT_HASH_BITS 13

/**
 * struct pmcount_account - one thread's, or one CPU's, counts in one session
 * @node: in the hash table, if this is its thread's first account
 * @next: the same thread's account in another session
 * @task: a thread's, or NULL. Not a counted reference: the account closes before it is freed.
 * @cpus: @group's
 * @open: lookups find it; under the accounts' lock
 * @enabled: it is neither waiting for an exec, nor has it ended
 * @in_exec: the thread has begun a new program, which may turn out to be privileged
 * @ran_paused: the thread has run in a pause
 * @gap: the trigger has not seen all that the thread did since its latest sample
 * @throttled: sampling has been throttled since then
 * @cpu: where it last ran
 * @time: how long it had run when it was last credited
 * @left_at: when that was; for a thread that is waiting, up to where its wait has been sampled
 * @claimed: of a CPU's offcpu-time, what waiters.c has counted; under the session's lock
 * @born: for offcpu-time: how long the session had run when the thread began to be counted
 * @wait_time: the part of that member in which it waited for a CPU
 * @run_delay: the scheduler's sum of such waits, when the thread last came to run
 * @period_left: how far it is from its trigger's next sample; 0 if that is not decided
 * @sampled_at: its running time at its latest sample, under freeze
 * @starts: the session's, at that sample
 * @pid: of the task that @who names, in the initial namespace
 * @first_tid: what the thread began with. An exec gives it its leader's.
 * @who: as samples show it
 * @group: its events
 * @sibling: in @group's list
 * @rcu: frees it
 * @values: each member's count when it was last credited
 *
 * The CPU on which the thread runs writes the counts, with interrupts off; others read
 * them under that CPU's sequence count. Whoever closes the account frees it: the thread
 * as it ends, or the session's release.
 */
struct pmcount_account {
	struct hlist_node node;
	struct pmcount_account __rcu *next;
	struct task_struct *task;
	struct pmcount_cpu_group __percpu *cpus;
	bool open;
	bool enabled;
	bool in_exec;
	bool ran_paused;
	bool gap;
	bool throttled;
	int cpu;
	u64 time;
	u64 left_at;
	u64 claimed;
	u64 born;
	u64 wait_time;
	u64 run_delay;
	u64 period_left;
	u64 sampled_at;
	u32 starts;
	pid_t pid;
	u32 first_tid;
	struct pmcount_who who;
	struct pmcount_group *group;
	struct list_head sibling;
	struct rcu_head rcu;
	u64 values[];
};

extern struct hlist_head pmcount_accounts[1 << PMCOUNT_ACCOUNT_HASH_BITS];

/*
 * Lookups need the RCU read lock, or interrupts off.
 */

static __always_inline struct hlist_head *pmcount_account_bucket(const struct task_struct *task)
{
	return &pmcount_accounts[hash_32((unsigned long)task, PMCOUNT_ACCOUNT_HASH_BITS)];
}

static __always_inline struct pmcount_account *pmcount_account_first(const struct task_struct *task)
{
	struct hlist_node *node =
		rcu_dereference_raw(hlist_first_rcu(pmcount_account_bucket(task)));

	for (; node; node = rcu_dereference_raw(hlist_next_rcu(node))) {
		struct pmcount_account *account = hlist_entry(node, struct pmcount_account, node);

		if (account->task == task)
			return account;
	}
	return NULL;
}

static __always_inline struct pmcount_account *pmcount_account_next(struct pmcount_account *account)
{
	return rcu_dereference_raw(account->next);
}

#define pmcount_for_each_account(account, task)              \
	for (account = pmcount_account_first(task); account; \
	     account = pmcount_account_next(account))

/*
 * Whether records may show what the account's thread does now. One that is ending has its last
 * record to come, and one that has begun a privileged program is about to lose its account. The
 * thread is running on this CPU, or is next to. May run in NMI.
 */
static __always_inline bool pmcount_account_may_observe(const struct pmcount_account *account)
{
	return likely(!(account->task->flags & PF_EXITING)) &&
	       (likely(!account->in_exec) || !pmcount_exec_is_privileged(account->task));
}

void pmcount_account_identify(struct pmcount_account *account, struct task_struct *task);
void pmcount_account_enable(struct pmcount_account *account);
void pmcount_account_disable(struct pmcount_account *account);
int pmcount_account_open(struct pmcount_group *group, struct task_struct *task);
struct pmcount_account *pmcount_account_open_cpu(struct pmcount_group *group, int cpu);
void pmcount_account_inherit(const struct pmcount_account *parent, struct task_struct *child);
void pmcount_account_close(struct pmcount_account *account);
void pmcount_accounts_close(struct pmcount_group *group);
void pmcount_accounts_free(struct pmcount_group *group);
void pmcount_accounts_exit(void);

static inline u32 pmcount_thread_record_size(const struct pmcount_session *session)
{
	u32 words = session->config.nr_members + (session->off_cpu.member >= 0);

	return sizeof(struct pmcount_thread_record) + words * sizeof(u64);
}

void pmcount_account_describe(const struct pmcount_account *account,
			      struct pmcount_thread_record *record);

#endif
