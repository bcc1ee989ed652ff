// SPDX-License-Identifier: GPL-2.0-only
/*
 * Samples of the threads that are off the CPU now, for a wait that may never end. They go to
 * the caller's buffer, since no ring need have room for them all. Process context.
 */
#include <linux/kthread.h>
#include <linux/sched/clock.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "callchain.h"
#include "cgroup.h"
#include "clock.h"
#include "cpu.h"
#include "offcpu.h"
#include "record.h"
#include "waiters.h"

/**
 * struct waiter - a thread that is off the CPU
 * @moment: its task is a counted reference, and its sampler that of the CPU where it last ran
 * @who: as its sample shows it
 * @weight: the part of its wait that no sample has had
 */
struct waiter {
	struct pmcount_moment moment;
	struct pmcount_who who;
	u64 weight;
};

/**
 * struct capture - reading one waiter's stack
 * @work: does that in a kernel thread, which can borrow the waiter's address space. It then reads
 *	as an overflow's handler does, with no page fault that could block.
 * @moment: the waiter's
 * @mm: its address space
 * @sample: gets the fields
 */
struct capture {
	struct work_struct work;
	struct pmcount_moment *moment;
	struct mm_struct *mm;
	struct pmcount_member_sample *sample;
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
			return account->enabled ? account : NULL;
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

/* Take over @task's wait so far, unless it is just ending. The thread's next sample has the rest. */
static bool claim(struct waiter *waiter, struct pmcount_account *account, struct task_struct *task)
{
	struct pmcount_cpu_group *cpu_group = per_cpu_ptr(account->cpus, READ_ONCE(account->cpu));
	struct pmcount_session *session = cpu_group->session;
	struct pmcount_off_cpu *off_cpu = &session->off_cpu;
	struct pmcount_sampler *sampler = cpu_group->members[off_cpu->member].sampler;
	u64 *left_at = account->task ? &account->left_at : &off_cpu->left_at[task->pid];
	u64 left = READ_ONCE(*left_at), since = max(left, off_cpu->started_at), now = local_clock();

	if (!sampler || is_running(task) || since >= now || cmpxchg(left_at, left, now) != left)
		return false;
	*waiter = (struct waiter){
		.moment = { sampler, get_task_struct(task), .run_time = account->time,
			    .cheap_time = now },
		.who = { account->who.id, task_tgid_nr_ns(task, session->ns),
			 task_pid_nr_ns(task, session->ns) },
		.weight = now - since,
	};
	off_cpu->samples++;
	if (!account->task) {
		account->claimed += waiter->weight;
		cpu_group->claimed += waiter->weight;
	}
	return true;
}

/* Fill in up to @room of @waiters, and return how many. Without those, count the threads. */
static size_t collect(struct pmcount_session *session, struct waiter *waiters, size_t room)
{
	struct task_struct *process, *task;
	struct pmcount_account *account;
	size_t count = 0;

	rcu_read_lock();
	for_each_process_thread(process, task) {
		account = find_account(session, task);
		if (account && !(task->flags & PF_EXITING) && count < room)
			count += !waiters || claim(&waiters[count], account, task);
	}
	rcu_read_unlock();
	return count;
}

static void capture_in_worker(struct work_struct *work)
{
	struct capture *capture = container_of(work, struct capture, work);
	struct pmcount_moment *moment = capture->moment;

	kthread_use_mm(capture->mm);
	if (moment->chain)
		pmcount_callchain_capture(moment->chain, &moment->sampler->member->event.type->attr,
					  moment->regs);
	pmcount_record_fields(moment, &capture->sample->header, capture->sample->fields);
	kthread_unuse_mm(capture->mm);
}

/* The caller holds @task's exec_update_lock. An account that a set-uid exec ends stays in_exec. */
static bool may_read(struct pmcount_session *session, struct task_struct *task,
		     struct pt_regs *regs)
{
	struct pmcount_account *account;
	bool allowed;

	rcu_read_lock();
	account = find_account(session, task);
	allowed = account && !READ_ONCE(account->in_exec);
	rcu_read_unlock();
	/* The registers lie on the kernel stack, which is freed only after the thread begins to end. */
	if (!allowed || copy_from_kernel_nofault(regs, task_pt_regs(task), sizeof(*regs)))
		return false;
	/* Look at its flags after that. */
	smp_rmb();
	return !(READ_ONCE(task->flags) & PF_EXITING) && user_mode(regs);
}

/*
 * Add the thread's user stack to @sample, unless it is ending or beginning a new program. The
 * kernel exports no way to get another task's kernel stack.
 */
static void add_stack(struct pmcount_session *session, struct pmcount_moment moment,
		      struct pmcount_member_sample *sample)
{
	struct capture capture = { .moment = &moment, .sample = sample };
	struct pt_regs regs;

	if (moment.sampler->callchain) {
		moment.chain = pmcount_callchain_alloc(&session->config,
						       &moment.sampler->member->event.type->attr,
						       raw_smp_processor_id());
		if (!moment.chain)
			return;
	}
	if (down_read_trylock(&moment.task->signal->exec_update_lock)) {
		if (may_read(session, moment.task, &regs))
			capture.mm = get_task_mm(moment.task);
		up_read(&moment.task->signal->exec_update_lock);
	}
	if (capture.mm) {
		moment.regs = &regs;
		INIT_WORK_ONSTACK(&capture.work, capture_in_worker);
		queue_work(pmcount_queue, &capture.work);
		flush_work(&capture.work);
		destroy_work_on_stack(&capture.work);
		mmput(capture.mm);
		sample->ip = instruction_pointer(&regs);
		sample->header.size += moment.chain ? moment.chain->nr * sizeof(u64) : 0;
	}
	kvfree(moment.chain);
}

static void fill_sample(struct pmcount_session *session, const struct waiter *waiter,
			struct pmcount_member_sample *sample, u64 time)
{
	const struct pmcount_sampler *sampler = waiter->moment.sampler;

	memset(sample, 0, sampler->sample_size);
	sample->header = (struct pmcount_record){
		.type = PMCOUNT_RECORD_SAMPLE,
		.mode = PMCOUNT_MODE_USER,
		.size = sampler->sample_size,
		.cpu = sampler->cpu_group->cpu,
		.time = time,
	};
	sample->who = waiter->who;
	sample->weight = waiter->weight;
	sample->member = sampler->index;
	add_stack(session, waiter->moment, sample);
}

/* The most that one sample of a thread can take; 0 if offcpu-time does not sample. */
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
	char __user *to = u64_to_user_ptr(request->records);
	struct pmcount_member_sample *sample = NULL;
	u64 largest, time, size = request->size;
	struct waiter *waiters = NULL;
	size_t room = 0, count = 0, i;
	int err = 0;

	if (mutex_lock_killable(&session->lock))
		return -EINTR;
	largest = session->paused ? 0 : largest_sample(session);
	if (largest)
		room = collect(session, NULL, SIZE_MAX);
	request->size = room * largest;
	if (request->size > size) {
		err = -ENOSPC;
	} else if (room) {
		waiters = kvmalloc_array(room, sizeof(*waiters), GFP_KERNEL_ACCOUNT);
		sample = kvmalloc(largest, GFP_KERNEL_ACCOUNT);
		err = waiters && sample ? 0 : -ENOMEM;
		count = err ? 0 : collect(session, waiters, room);
		request->size = 0;
	}
	time = pmcount_clock_now(session);
	mutex_unlock(&session->lock);

	for (i = 0; i < count; i++) {
		if (!err) {
			fill_sample(session, &waiters[i], sample, time);
			if (copy_to_user(to + request->size, sample, sample->header.size))
				err = -EFAULT;
			else if (fatal_signal_pending(current))
				err = -EINTR;
			request->size += sample->header.size;
		}
		put_task_struct(waiters[i].moment.task);
	}
	kvfree(sample);
	kvfree(waiters);
	return err;
}
