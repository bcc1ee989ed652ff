// SPDX-License-Identifier: GPL-2.0-only
/*
 * The present values of every live thread, or every CPU. Process context, under the
 * session's lock. Readers merge these records with samples by time, so no sample of an
 * account may fall between the reading of its values and of the clock.
 */
#include <linux/slab.h>
#include <linux/smp.h>

#include "clock.h"
#include "cpu.h"
#include "sched.h"
#include "snapshot.h"

/* A thread would have to be switched in or out this many times, each at the wrong moment. */
#define MAX_TRIES 10000

/**
 * struct snapshot - one in progress
 * @session: whose it is
 * @all: threads that have not run are wanted too
 * @account: being read, under RCU
 * @record: for @account
 * @done: @record is filled in
 * @records: the buffer
 * @capacity: its size
 * @size: of the records so far, also those that did not fit
 */
struct snapshot {
	struct pmcount_session *session;
	bool all;
	struct pmcount_account *account;
	struct pmcount_thread_record *record;
	bool done;
	void *records;
	size_t capacity;
	size_t size;
};

static void write_record(struct snapshot *snapshot, int cpu)
{
	struct pmcount_session *session = snapshot->session;

	snapshot->record->header = (struct pmcount_record){
		.type = PMCOUNT_RECORD_SNAPSHOT,
		.size = pmcount_thread_record_size(session),
		.flags = session->budget.freeze ? PMCOUNT_RECORD_F_GAP : 0,
		.cpu = cpu,
		.time = pmcount_clock_now(session),
	};
	pmcount_account_describe(snapshot->account, snapshot->record);
}

/* With interrupts off, where the account was last seen running. Holding the ring keeps NMIs out. */
static void read_running(void *info)
{
	struct snapshot *snapshot = info;
	struct pmcount_cpu_group *cpu_group = this_cpu_ptr(snapshot->account->cpus);
	struct pmcount_session_cpu *out = cpu_group->out;

	if (cpu_group->account != snapshot->account ||
	    (out && WARN_ON_ONCE(!pmcount_ring_enter(&out->ring))))
		return;
	pmcount_sched_sync(NULL);
	write_record(snapshot, cpu_group->cpu);
	snapshot->done = true;
	if (out)
		pmcount_ring_leave(&out->ring);
}

static void try_account(struct snapshot *snapshot)
{
	struct pmcount_account *account = snapshot->account;
	int cpu = READ_ONCE(account->cpu);
	seqcount_t *seq = per_cpu_ptr(&pmcount_cpus.seq, cpu);
	unsigned int begin = raw_read_seqcount_begin(seq);

	if (READ_ONCE(per_cpu_ptr(account->cpus, cpu)->account) == account) {
		smp_call_function_single(cpu, read_running, snapshot, true);
		return;
	}
	preempt_disable();
	write_record(snapshot, cpu);
	preempt_enable();
	snapshot->done = !read_seqcount_retry(seq, begin) && READ_ONCE(account->cpu) == cpu;
}

/* A thread or a cgroup that has not run in the session gets no record, unless its wait counts. */
static bool has_run(const struct pmcount_account *account)
{
	if (!account->task && !account->group->session->nr_cgroups)
		return true;
	if (account->enabled && account->group->session->off_cpu.member >= 0)
		return true;
	return READ_ONCE(account->time) || READ_ONCE(account->ran_paused) ||
	       READ_ONCE(per_cpu_ptr(account->cpus, READ_ONCE(account->cpu))->account) == account;
}

static int add_account(struct snapshot *snapshot)
{
	unsigned int tries;

	snapshot->record = snapshot->records + snapshot->size;
	snapshot->size += pmcount_thread_record_size(snapshot->session);
	snapshot->done = snapshot->size > snapshot->capacity;
	for (tries = 0; !snapshot->done && tries < MAX_TRIES; tries++)
		try_account(snapshot);
	return snapshot->done ? 0 : -EAGAIN;
}

static int fill(struct snapshot *snapshot, size_t capacity)
{
	struct pmcount_group *group;
	int err = 0;

	kvfree(snapshot->records);
	snapshot->records = kvmalloc(capacity, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!snapshot->records)
		return -ENOMEM;
	snapshot->capacity = capacity;
	snapshot->size = 0;
	list_for_each_entry(group, &snapshot->session->groups, node) {
		/* A task is freed a grace period after its account has left the list. */
		rcu_read_lock();
		list_for_each_entry_rcu(snapshot->account, &group->accounts, sibling) {
			if (!err && (snapshot->all || has_run(snapshot->account)))
				err = add_account(snapshot);
		}
		rcu_read_unlock();
	}
	return err;
}

/*
 * Returns the records, for kvfree(). *@size is the most that the caller can take,
 * and becomes their size, also with -ENOSPC. Memory follows the threads, not *@size.
 */
void *pmcount_snapshot_take(struct pmcount_session *session, bool all, u64 *size)
{
	struct snapshot snapshot = { .session = session, .all = all };
	int err;

	lockdep_assert_held(&session->lock);
	do {
		err = fill(&snapshot, max_t(size_t, 2 * snapshot.size, PAGE_SIZE));
		if (!err && snapshot.size > *size)
			err = -ENOSPC;
	} while (!err && snapshot.size > snapshot.capacity);

	*size = snapshot.size;
	if (err) {
		kvfree(snapshot.records);
		return ERR_PTR(err);
	}
	return snapshot.records;
}
