// SPDX-License-Identifier: GPL-2.0-only
/*
 * Samples of the threads that are off the CPU now, for a wait that may never end. They go to
 * the caller's buffer, since no ring need have room for them all. Process context.
 */
#include <linux/sched/clock.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "callchain.h"
#include "cgroup.h"
#include "clock.h"
#include "offcpu.h"
#include "record.h"
#include "waiters.h"

/**
 * struct waiter - a thread that is off the CPU
 * @task: a counted reference
 * @sampler: that of the CPU where it last ran
 * @id: of the account that it is counted in
 * @run_time: that account's
 * @weight: the part of its wait that has not been reported
 */
struct waiter {
	struct task_struct *task;
	const struct pmcount_sampler *sampler;
	u64 id;
	u64 run_time;
	u64 weight;
};

/* Where @task is counted in @session; NULL if nowhere. Under RCU. */
static struct pmcount_account *find_account(struct pmcount_session *session,
					    struct task_struct *task)
{
	struct pmcount_cpu_group *cpu_group = per_cpu_ptr(session->cpus, task_cpu(task))->group;
	struct pmcount_account *account;

	if (pmcount_session_on_cpus(session))
		return cpu_group && pmcount_off_cpu_covers(task) ?
			       pmcount_account_on_cpu(cpu_group, task) :
			       NULL;
	pmcount_for_each_account(account, task) {
		if (account->group->session == session)
			return account->enabled && !account->in_exec ? account : NULL;
	}
	return NULL;
}

static bool is_running(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	return READ_ONCE(task->on_cpu);
#else
	return task == current;
#endif
}

/* Fill in up to @room of @waiters. Returns how many there are. */
static size_t collect(struct pmcount_session *session, struct waiter *waiters, size_t room, u64 now)
{
	const struct pmcount_off_cpu *off_cpu = &session->off_cpu;
	struct task_struct *process, *task;
	struct pmcount_account *account;
	size_t count = 0;
	u64 since;

	rcu_read_lock();
	for_each_process_thread(process, task) {
		account = find_account(session, task);
		if (!account || is_running(task) || (task->flags & PF_EXITING))
			continue;
		since = READ_ONCE(
			*(account->task ? &account->credited_at : &off_cpu->left_at[task->pid]));
		if (since >= now || count++ >= room)
			continue;
		*waiters++ = (struct waiter){
			.task = get_task_struct(task),
			.sampler = per_cpu_ptr(account->cpus, READ_ONCE(account->cpu))
					   ->members[off_cpu->member]
					   .sampler,
			.id = account->who.id,
			.run_time = account->time,
			.weight = now - max(since, off_cpu->reported_at),
		};
	}
	rcu_read_unlock();
	return count;
}

/*
 * Returns the size of the sample, which has no kernel frames, since the kernel exports no way to
 * get another task's. A thread that is ending, or beginning a new program, gets none.
 */
static u32 write_sample(struct pmcount_session *session, const struct waiter *waiter,
			struct pmcount_callchain *chain, struct pmcount_member_sample *sample)
{
	struct task_struct *task = waiter->task;
	struct pmcount_moment moment = {
		.sampler = waiter->sampler,
		.task = task,
		.chain = chain,
		.run_time = waiter->run_time,
		.cheap_time = local_clock(),
	};
	struct pt_regs regs;
	bool measured;

	/* These lie on the thread's kernel stack, which is freed only after it has begun to end. */
	if (copy_from_kernel_nofault(&regs, task_pt_regs(task), sizeof(regs)))
		return 0;
	/* Look at its flags after that. */
	smp_rmb();
	if (READ_ONCE(task->flags) & PF_EXITING)
		return 0;
	if (!user_mode(&regs) || !down_read_trylock(&task->signal->exec_update_lock))
		return 0;
	rcu_read_lock();
	measured = find_account(session, task);
	rcu_read_unlock();

	moment.regs = &regs;
	memset(sample, 0, waiter->sampler->sample_size);
	if (measured) {
		if (chain)
			pmcount_callchain_capture(chain, &waiter->sampler->member->event.type->attr,
						  task, &regs);
		pmcount_record_fields(&moment, &sample->header, sample->fields);
	}
	up_read(&task->signal->exec_update_lock);

	sample->header.type = PMCOUNT_RECORD_SAMPLE;
	sample->header.mode = PMCOUNT_MODE_USER;
	sample->header.size = waiter->sampler->sample_size + (chain ? chain->nr * sizeof(u64) : 0);
	sample->header.cpu = waiter->sampler->cpu_group->cpu;
	sample->who = (struct pmcount_who){ waiter->id, task_tgid_nr_ns(task, session->ns),
					    task_pid_nr_ns(task, session->ns) };
	sample->ip = instruction_pointer(&regs);
	sample->weight = waiter->weight;
	sample->member = session->off_cpu.member;
	return measured ? sample->header.size : 0;
}

/* @request->size is what the caller has room for, and becomes what was written. */
static int write_samples(struct pmcount_session *session, const struct waiter *waiters,
			 size_t count, struct pmcount_snapshot *request, u64 time)
{
	struct pmcount_member_sample *sample = kvmalloc(U16_MAX, GFP_KERNEL_ACCOUNT);
	char __user *to = u64_to_user_ptr(request->records);
	struct pmcount_callchain *chain = NULL;
	const struct waiter *waiter;
	int err = sample ? 0 : -ENOMEM;
	u32 size;

	request->size = 0;
	for (waiter = waiters; waiter < waiters + count && !err; waiter++) {
		const struct pmcount_sampler *sampler = waiter->sampler;

		if (!sampler)
			continue;
		if (sampler->callchain) {
			chain = pmcount_callchain_alloc(&session->config,
							&sampler->member->event.type->attr,
							raw_smp_processor_id());
			err = chain ? 0 : -ENOMEM;
		}
		size = err ? 0 : write_sample(session, waiter, chain, sample);
		kvfree(chain);
		chain = NULL;
		if (!size)
			continue;
		sample->header.time = time;
		if (copy_to_user(to + request->size, sample, size))
			err = -EFAULT;
		else if (fatal_signal_pending(current))
			err = -EINTR;
		request->size += size;
		atomic64_inc(&session->off_cpu.samples);
		atomic64_add(waiter->weight, &session->off_cpu.reported);
	}
	kvfree(sample);
	return err;
}

/* The most that one sample of a thread can take. */
static u32 largest_sample(struct pmcount_session *session)
{
	const struct pmcount_event_type *type;
	struct pmcount_group *group;
	u32 largest = 0, entries;

	list_for_each_entry(group, &session->groups, node) {
		for (type = group->types; type < group->types + group->nr_types; type++) {
			if (type->kind != PMCOUNT_KIND_OFF_CPU || !type->attr.sample_period)
				continue;
			entries = PMCOUNT_MAX_CALLCHAIN + type->attr.sample_max_stack;
			largest = max_t(u32, largest,
					entries * sizeof(u64) +
						pmcount_sample_size(&session->config, &type->attr));
		}
	}
	return min_t(u32, largest, U16_MAX);
}

/* The caller does not hold the session's lock, since this touches user memory. */
int pmcount_waiters_sample(struct pmcount_session *session, struct pmcount_snapshot *request)
{
	size_t room = 0, count = 0, i;
	struct waiter *waiters = NULL;
	u64 largest, now, time;
	int err = 0;

	if (mutex_lock_killable(&session->lock))
		return -EINTR;
	largest = session->paused ? 0 : largest_sample(session);
	if (largest) {
		/* More threads may have left their CPUs by the second look. */
		room = collect(session, NULL, 0, U64_MAX) + 2 * num_online_cpus();
		if (room * largest > request->size)
			err = -ENOSPC;
		else
			waiters = kvmalloc_array(room, sizeof(*waiters), GFP_KERNEL_ACCOUNT);
		err = err ?: waiters ? 0 : -ENOMEM;
	}
	time = pmcount_clock_now(session);
	if (waiters) {
		now = local_clock();
		count = min(collect(session, waiters, room, now), room);
		WRITE_ONCE(session->off_cpu.reported_at, now);
	}
	mutex_unlock(&session->lock);

	request->size = room * largest;
	if (waiters)
		err = write_samples(session, waiters, count, request, time);
	for (i = 0; i < count; i++)
		put_task_struct(waiters[i].task);
	kvfree(waiters);
	return err;
}
