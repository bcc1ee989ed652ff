// SPDX-License-Identifier: GPL-2.0-only
/* Opening and closing accounts. */
#include <linux/sched.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "account.h"
#include "offcpu.h"

/* A context switch may add or delete all of a thread's events, with interrupts off. */
#define MAX_EVENTS_ON_TASK 512
/* How many accounts are kept ready for new threads on PREEMPT_RT. */
#define NR_SPARES 512

struct hlist_head pmcount_accounts[1 << PMCOUNT_ACCOUNT_HASH_BITS] __read_mostly;

/* Guards changes to that table, to groups' lists of accounts, and to the spares. */
static DEFINE_RAW_SPINLOCK(accounts_lock);
static LIST_HEAD(spares);
static unsigned int nr_spares;

static struct pmcount_account *alloc_account(unsigned int nr_members, gfp_t gfp)
{
	struct pmcount_account *account;

	return kzalloc(struct_size(account, values, nr_members), gfp);
}

/* On PREEMPT_RT, a tracepoint's probe cannot call the allocator at all. */
static void refill_spares(struct work_struct *work)
{
	struct pmcount_account *account;

	while (READ_ONCE(nr_spares) < NR_SPARES) {
		account = alloc_account(PMCOUNT_MAX_EVENTS, GFP_KERNEL);
		if (!account)
			return;
		raw_spin_lock_irq(&accounts_lock);
		list_add(&account->sibling, &spares);
		nr_spares++;
		raw_spin_unlock_irq(&accounts_lock);
	}
}

static DECLARE_WORK(refill_work, refill_spares);

static struct pmcount_account *alloc_account_atomic(unsigned int nr_members)
{
	struct pmcount_account *account;
	unsigned long flags;

	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return alloc_account(nr_members, GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN);

	raw_spin_lock_irqsave(&accounts_lock, flags);
	account = list_first_entry_or_null(&spares, struct pmcount_account, sibling);
	if (account) {
		list_del(&account->sibling);
		nr_spares--;
	}
	raw_spin_unlock_irqrestore(&accounts_lock, flags);
	if (READ_ONCE(nr_spares) < NR_SPARES * 3 / 4)
		queue_work(system_highpri_wq, &refill_work);
	return account;
}

void pmcount_accounts_exit(void)
{
	struct pmcount_account *account, *next;

	cancel_work_sync(&refill_work);
	list_for_each_entry_safe(account, next, &spares, sibling)
		kfree(account);
}

/* Name @task in the account's samples. May run in NMI. */
void pmcount_account_identify(struct pmcount_account *account, struct task_struct *task)
{
	struct pid_namespace *ns = account->group->session->ns;

	account->pid = task->pid;
	account->who.pid = task_tgid_nr_ns(task, ns);
	account->who.tid = task_pid_nr_ns(task, ns);
}

/* Whether @task is new to @group's session, and has room for its events. */
static int check_task(const struct pmcount_group *group, struct task_struct *task)
{
	unsigned int nr_events = group->nr_types;
	struct pmcount_account *account;

	pmcount_for_each_account(account, task) {
		if (account->group->session == group->session)
			return -EEXIST;
		nr_events += account->group->nr_types;
	}
	return nr_events > MAX_EVENTS_ON_TASK ? -ETOOMANYREFS : 0;
}

/* A thread is hashed once, so that its sessions do not slow the lookups of other threads. */
static void hash_account(struct pmcount_account *account)
{
	struct pmcount_account *first = pmcount_account_first(account->task);

	lockdep_assert_held(&accounts_lock);
	account->open = true;
	if (first) {
		RCU_INIT_POINTER(account->next, pmcount_account_next(first));
		rcu_assign_pointer(first->next, account);
	} else {
		hlist_add_head_rcu(&account->node, pmcount_account_bucket(account->task));
	}
}

static void unhash_account(struct pmcount_account *account)
{
	struct pmcount_account *next = pmcount_account_next(account), *prev;

	lockdep_assert_held(&accounts_lock);
	account->open = false;
	prev = pmcount_account_first(account->task);
	if (prev != account) {
		while (pmcount_account_next(prev) != account)
			prev = pmcount_account_next(prev);
		rcu_assign_pointer(prev->next, next);
	} else if (next) {
		hlist_replace_rcu(&account->node, &next->node);
	} else {
		hlist_del_rcu(&account->node);
	}
}

static void remove_account(struct pmcount_account *account)
{
	unhash_account(account);
	list_del_rcu(&account->sibling);
}

/* Readers hash an id by dropping its lowest bit. */
static u64 new_id(struct pmcount_session *session)
{
	return atomic64_inc_return(&session->threads) << 1 | 1;
}

/* Its thread is counted from here on. */
void pmcount_account_enable(struct pmcount_account *account)
{
	if (!account->enabled)
		pmcount_off_cpu_count_life(account, true);
	/* Pairs with the barrier in pmcount_off_cpu_end_wait(). */
	smp_store_release(&account->enabled, true);
}

/* By the account's own thread, with interrupts off. An attach may be just enabling it. */
void pmcount_account_disable(struct pmcount_account *account)
{
	raw_spin_lock(&accounts_lock);
	if (account->enabled)
		pmcount_off_cpu_count_life(account, false);
	account->enabled = false;
	raw_spin_unlock(&accounts_lock);
}

/* Takes @account over, also if it fails. @parent may be NULL. Not in NMI or the scheduler. */
static int insert(struct pmcount_account *account, struct pmcount_group *group,
		  struct task_struct *task, const struct pmcount_account *parent)
{
	bool on_exec = group->session->config.flags & PMCOUNT_CONFIG_ON_EXEC;
	unsigned long flags;
	int err;

	account->task = task;
	account->group = group;
	account->cpus = group->cpus;
	account->cpu = task_cpu(task);
	account->who.id = new_id(group->session);
	pmcount_account_identify(account, task);
	account->first_tid = account->who.tid;

	raw_spin_lock_irqsave(&accounts_lock, flags);
	err = group->closed ? -EBADFD : check_task(group, task);
	if (!err) {
		hash_account(account);
		list_add_tail_rcu(&account->sibling, &group->accounts);
		/*
		 * The exit probe finds the account, or this sees that the task may be past it.
		 * No CPU counts for the account before it is enabled, so it can just be dropped.
		 */
		smp_mb();
		if (READ_ONCE(task->flags) & PF_EXITING) {
			remove_account(account);
			err = -ESRCH;
		} else {
			/* Under the lock, since @parent may itself be just opening. */
			if (parent ? parent->enabled : !on_exec)
				pmcount_account_enable(account);
		}
	}
	raw_spin_unlock_irqrestore(&accounts_lock, flags);
	if (err)
		kfree_rcu(account, rcu);
	return err;
}

/* Process context. The caller has a reference to @task. */
int pmcount_account_open(struct pmcount_group *group, struct task_struct *task)
{
	struct pmcount_account *account;

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		refill_spares(NULL);
	account = alloc_account(group->nr_members, GFP_KERNEL_ACCOUNT);
	if (!account)
		return -ENOMEM;
	return insert(account, group, task, NULL);
}

/* Process context. */
struct pmcount_account *pmcount_account_open_cpu(struct pmcount_group *group, int cpu)
{
	struct pmcount_account *account;

	account = alloc_account(group->nr_members, GFP_KERNEL_ACCOUNT);
	if (!account)
		return NULL;
	account->group = group;
	account->cpus = group->cpus;
	account->cpu = cpu;
	account->who.id = group->session->nr_cgroups ? new_id(group->session) : cpu + 1;
	raw_spin_lock_irq(&accounts_lock);
	list_add_tail_rcu(&account->sibling, &group->accounts);
	raw_spin_unlock_irq(&accounts_lock);
	return account;
}

/* In the parent, before @child first runs. It may not sleep. */
void pmcount_account_inherit(const struct pmcount_account *parent, struct task_struct *child)
{
	struct pmcount_session *session = parent->group->session;
	struct pmcount_account *account = alloc_account_atomic(parent->group->nr_members);
	int err = account ? insert(account, parent->group, child, parent) : -ENOMEM;

	if (err == -ENOMEM || err == -ETOOMANYREFS)
		atomic_or(PMCOUNT_TOTALS_F_PARTIAL | PMCOUNT_TOTALS_F_NO_MEMORY, &session->faults);
}

/* By the account's own thread, with interrupts off. Its session may be closing it too. */
void pmcount_account_close(struct pmcount_account *account)
{
	bool open;

	raw_spin_lock(&accounts_lock);
	open = account->open;
	if (open)
		remove_account(account);
	raw_spin_unlock(&accounts_lock);
	if (open)
		kfree_rcu(account, rcu);
}

/*
 * Process context. Hides all of @group's accounts from the probes, and lets it have no
 * more. They stay in its list, since a CPU may still be counting for one.
 */
void pmcount_accounts_close(struct pmcount_group *group)
{
	struct pmcount_account *account;
	LIST_HEAD(closed);

	raw_spin_lock_irq(&accounts_lock);
	WRITE_ONCE(group->closed, true);
	while (!list_empty(&group->accounts)) {
		account = list_first_entry(&group->accounts, struct pmcount_account, sibling);
		if (account->open)
			unhash_account(account);
		list_move(&account->sibling, &closed);
		raw_spin_unlock_irq(&accounts_lock);
		cond_resched();
		raw_spin_lock_irq(&accounts_lock);
	}
	list_splice(&closed, &group->accounts);
	raw_spin_unlock_irq(&accounts_lock);
}

/* Process context. No CPU counts for any of them, and no probe can still see one. */
void pmcount_accounts_free(struct pmcount_group *group)
{
	struct pmcount_account *account, *next;

	list_for_each_entry_safe(account, next, &group->accounts, sibling) {
		kfree(account);
		cond_resched();
	}
}

static void describe_off_cpu(const struct pmcount_account *account,
			     struct pmcount_thread_record *record)
{
	const struct pmcount_session *session = account->group->session;
	u64 wait_time = account->wait_time;

	record->values[session->off_cpu.member] += account->claimed;
	if (account->task && account->enabled)
		record->values[session->off_cpu.member] =
			pmcount_off_cpu_read(account, local_clock(), &wait_time);
	record->values[session->config.nr_members] =
		account->task && IS_ENABLED(CONFIG_SCHED_INFO) ? wait_time : U64_MAX;
}

/* Fill in the body of @record from what was last credited, and add to its flags. */
void pmcount_account_describe(const struct pmcount_account *account,
			      struct pmcount_thread_record *record)
{
	const struct pmcount_session *session = account->group->session;

	memcpy(record->values, account->values, session->config.nr_members * sizeof(u64));
	if (session->off_cpu.member >= 0)
		describe_off_cpu(account, record);
	record->run_time = account->time;
	record->header.flags |= READ_ONCE(session->record_flags);
	record->who = (struct pmcount_who){ .id = account->who.id };
	memset(record->comm, 0, sizeof(record->comm));
	if (account->task) {
		record->who.pid = account->who.pid;
		record->who.tid = account->first_tid;
		strscpy(record->comm, account->task->comm, sizeof(record->comm));
	}
}
