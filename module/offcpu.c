// SPDX-License-Identifier: GPL-2.0-only
/*
 * A thread's time off the CPU is its life in the session less its running time, so counting it
 * takes no event. A wait is sampled as it ends, with a chance in proportion to its length: the
 * cost does not grow with the rate of switches, and short waits weigh as truly as long ones.
 *
 * A session on CPUs has no account for each thread. It has a probe of its own, which notes in
 * a table when each thread on the machine last left a CPU.
 */
#include <linux/sched/clock.h>
#include <linux/threads.h>
#include <linux/vmalloc.h>

#include "cgroup.h"
#include "cpu.h"
#include "offcpu.h"
#include "sampler.h"

/* Samples over which their rate is measured. */
#define WINDOW 256

int pmcount_off_cpu_init(struct pmcount_session *session)
{
	struct pmcount_off_cpu *off_cpu = &session->off_cpu;

	if (off_cpu->left_at)
		return 0;
	off_cpu->left_at = __vmalloc(PID_MAX_LIMIT * sizeof(*off_cpu->left_at),
				     GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	off_cpu->started_at = local_clock();
	return off_cpu->left_at ? 0 : -ENOMEM;
}

/* How long the session had run by @now, without its pauses. */
static __always_inline u64 session_time(const struct pmcount_off_cpu *off_cpu, u64 now)
{
	/* Pairs with the release in pmcount_off_cpu_set_paused(). */
	u64 paused_at = smp_load_acquire(&off_cpu->paused_at);

	return min(now - READ_ONCE(off_cpu->origin), paused_at);
}

void pmcount_off_cpu_set_paused(struct pmcount_session *session, bool paused)
{
	struct pmcount_off_cpu *off_cpu = &session->off_cpu;
	u64 now = local_clock();

	if (!paused) {
		WRITE_ONCE(off_cpu->origin, now - off_cpu->paused_at);
		WRITE_ONCE(off_cpu->started_at, now);
	}
	/* Whoever sees the session's time run again must see its new origin. */
	smp_store_release(&off_cpu->paused_at, paused ? now - off_cpu->origin : U64_MAX);
}

/* How long the scheduler has kept @task waiting for a CPU, in all its life. */
static __always_inline u64 run_delay(const struct task_struct *task, u64 now)
{
#ifdef CONFIG_SCHED_INFO
	u64 queued = READ_ONCE(task->sched_info.last_queued);

	return READ_ONCE(task->sched_info.run_delay) + (queued ? now - queued : 0);
#else
	return 0;
#endif
}

/* The account's thread begins to be counted, or ceases to be. */
void pmcount_off_cpu_count_life(struct pmcount_account *account, bool begins)
{
	struct pmcount_off_cpu *off_cpu = &account->group->session->off_cpu;
	unsigned long flags;
	u64 now, time;

	if (off_cpu->member < 0)
		return;
	raw_spin_lock_irqsave(&off_cpu->lock, flags);
	now = local_clock();
	time = session_time(off_cpu, now);
	off_cpu->nr_alive += begins ? 1 : -1;
	off_cpu->lives += begins ? -time : time;
	raw_spin_unlock_irqrestore(&off_cpu->lock, flags);
	if (begins) {
		account->born = time;
		account->left_at = now;
		account->run_delay = run_delay(account->task, now);
	}
}

/* How long the session's threads have lived in it, in all. */
u64 pmcount_off_cpu_lives(struct pmcount_session *session)
{
	struct pmcount_off_cpu *off_cpu = &session->off_cpu;
	u64 lives;

	raw_spin_lock_irq(&off_cpu->lock);
	lives = off_cpu->lives + off_cpu->nr_alive * session_time(off_cpu, local_clock());
	raw_spin_unlock_irq(&off_cpu->lock);
	return lives;
}

/* Add to the thread's @count and @wait_time what they have gained by @now, when it has @delay. */
static __always_inline void advance(const struct pmcount_off_cpu *off_cpu,
				    const struct pmcount_account *account, u64 now, u64 delay,
				    u64 *count, u64 *wait_time)
{
	s64 gain = session_time(off_cpu, now) - account->born - account->time - *count;

	gain = max_t(s64, gain, 0);
	*wait_time += clamp_t(s64, delay - account->run_delay, 0, gain);
	*count += gain;
}

/*
 * The count of a thread that is not running, or has just been credited. Adds to @wait_time what
 * the account lacks of that.
 */
u64 pmcount_off_cpu_read(const struct pmcount_account *account, u64 now, u64 *wait_time)
{
	const struct pmcount_off_cpu *off_cpu = &account->group->session->off_cpu;
	u64 count = account->values[off_cpu->member];

	advance(off_cpu, account, now, run_delay(account->task, now), &count, wait_time);
	return count;
}

/* Keep the samples on this CPU to the frequency, or else to the budget, in elapsed time. */
static void pace(struct pmcount_sampler *sampler, u64 now)
{
	const struct pmcount_budget *budget = &sampler->cpu_group->session->budget;
	u64 interval = max3(budget->synchronous_interval, READ_ONCE(budget->interval),
			    (u64)budget->wanted);
	struct pmcount_period *period = &sampler->period;
	u64 elapsed = now - period->adjusted.time;

	if (elapsed > 3 * WINDOW * interval)
		period->mean = max(period->mean / 2, period->least);
	else if (++sampler->samples < WINDOW)
		return;
	else if (elapsed < WINDOW * interval)
		period->mean = min(period->mean * 2, PMCOUNT_MAX_PERIOD);
	period->adjusted.time = now;
	sampler->samples = 0;
}

static noinline void ask_for_sample(struct pmcount_sampler *sampler, u64 weight, u64 now)
{
	sampler->cpu_group->wait_weight = weight;
	pace(sampler, now);
	irq_work_queue(this_cpu_ptr(&pmcount_cpus.woken));
}

/*
 * The wait that began at @left_at ends. Its sample is taken once interrupts are on, in the thread
 * itself, whose user stack has not changed meanwhile. Returns what waiters.c has not claimed of it.
 */
static __always_inline u64 end_wait(struct pmcount_cpu_group *cpu_group,
				    const struct pmcount_off_cpu *off_cpu, u64 *left_at, u64 now)
{
	struct pmcount_sampler *sampler = cpu_group->members[off_cpu->member].sampler;
	u64 since = xchg_relaxed(left_at, now), wait, mean;

	wait = max_t(s64, now - max(since, READ_ONCE(off_cpu->started_at)), 0);
	if (!sampler)
		return wait;
	mean = sampler->period.mean;
	if (unlikely(mul_u64_u32_shr(mean, pmcount_period_random(&sampler->period), 32) < wait))
		ask_for_sample(sampler, max(wait, mean), now);
	return wait;
}

/* The thread of @account, which is enabled, is about to run. */
void pmcount_off_cpu_end_wait(struct pmcount_cpu_group *cpu_group, struct pmcount_account *account,
			      u64 now)
{
	const struct pmcount_off_cpu *off_cpu = &cpu_group->session->off_cpu;
	u64 delay = run_delay(account->task, now);

	/* Pairs with the release in pmcount_account_enable(). */
	smp_rmb();
	advance(off_cpu, account, now, delay, &account->values[off_cpu->member],
		&account->wait_time);
	account->run_delay = delay;
	if (likely(cpu_group->account))
		end_wait(cpu_group, off_cpu, &account->left_at, now);
}

/* The probe on sched_switch of the session @data, which is on CPUs. */
void pmcount_probe_off_cpu(PMCOUNT_SWITCH_ARGS(void *data, bool preempt, struct task_struct *prev,
					       struct task_struct *next))
{
	struct pmcount_session *session = data;
	struct pmcount_cpu_group *cpu_group = this_cpu_ptr(session->cpus)->group;
	u64 *left_at = session->off_cpu.left_at, now = local_clock(), wait;
	int member = session->off_cpu.member;
	struct pmcount_account *account;

	if (prev->pid)
		WRITE_ONCE(left_at[prev->pid], now);
	if (!cpu_group || !cpu_group->listed || READ_ONCE(session->paused) ||
	    !pmcount_off_cpu_covers(next))
		return;
	account = pmcount_account_on_cpu(cpu_group, next);
	if (!account)
		return;
	wait = end_wait(cpu_group, &session->off_cpu, &left_at[next->pid], now);
	WRITE_ONCE(account->values[member], account->values[member] + wait);
	WRITE_ONCE(cpu_group->members[member].total, cpu_group->members[member].total + wait);
}
