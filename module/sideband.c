// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf's side-band records of the measured threads: their mappings, names and forks.
 *
 * A user without the right to measure a CPU could get them only from an inherited event,
 * which slows every context switch and fork. Instead each CPU has an event that listens
 * only while a measured thread runs there, and the user maps that event's ring.
 */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/pid_namespace.h>
#include <linux/sched/clock.h>
#include <linux/uaccess.h>

#include "descriptor.h"
#include "sched.h"
#include "sideband.h"
#include "task.h"

/* The event's clocks. They are the only code of ours that the perf core calls for it. */
static u64 guarded_raw_clock(void)
{
	pmcount_task_guard_exec();
	return ktime_get_raw_fast_ns();
}

static u64 guarded_cheap_clock(void)
{
	pmcount_task_guard_exec();
	return local_clock();
}

static u64 guarded_monotonic_clock(void)
{
	pmcount_task_guard_exec();
	return ktime_get_mono_fast_ns();
}

static u64 (*const clocks[])(void) = {
	[PMCOUNT_CLOCK_RAW] = guarded_raw_clock,
	[PMCOUNT_CLOCK_CHEAP] = guarded_cheap_clock,
	[PMCOUNT_CLOCK_MONOTONIC] = guarded_monotonic_clock,
};

/**
 * struct new_event - one that is on its way to its CPU
 * @out: where it belongs
 * @event: the event
 */
struct new_event {
	struct pmcount_session_cpu *out;
	struct pmcount_event event;
};

static void install(void *info)
{
	struct new_event *new = info;

	new->out->sideband = new->event;
	pmcount_sched_sync(NULL);
}

static int create(struct pmcount_session *session, unsigned int cpu)
{
	struct new_event new = { .out = per_cpu_ptr(session->cpus, cpu) };
	int err;

	lockdep_assert_held(&session->lock);
	if (list_empty(&session->groups))
		return -EBADFD;
	if (new.out->sideband.core)
		return 0;
	err = pmcount_event_create_sideband(&new.event, &session->config, cpu,
					    clocks[session->config.clock], session);
	if (err)
		return err;
	if (smp_call_function_single(cpu, install, &new, true)) {
		pmcount_event_release(&new.event);
		return -ENODEV;
	}
	return 0;
}

/* perf's own read() would hold the CPU's context locked for as long as the user's page faults. */
static ssize_t sideband_read(struct file *file, char __user *buffer, size_t size, loff_t *at)
{
	u64 values[] = { 0, 0, pmcount_lost_records(file->private_data) };

	if (size < sizeof(values))
		return -ENOSPC;
	return copy_to_user(buffer, values, sizeof(values)) ? -EFAULT : sizeof(values);
}

static __poll_t sideband_poll(struct file *file, struct poll_table_struct *table)
{
	return READ_ONCE(pmcount_perf_fops)->poll(file, table);
}

static int sideband_mmap(struct file *file, struct vm_area_struct *vma)
{
	return READ_ONCE(pmcount_perf_fops)->mmap(file, vma);
}

static int sideband_release(struct inode *inode, struct file *file)
{
	struct pmcount_session *session = pmcount_event_context(file->private_data);

	fput(session->file);
	return 0;
}

/* There is no ioctl(), and the perf core does not take such a file for one of its own. */
static const struct file_operations sideband_fops = {
	.owner = THIS_MODULE,
	.read = sideband_read,
	.poll = sideband_poll,
	.mmap = sideband_mmap,
	.release = sideband_release,
};

/* Process context. Returns a descriptor, which holds the session. The session owns the event. */
int pmcount_sideband_open(struct pmcount_session *session, unsigned long cpu)
{
	int result;

	if (!pmcount_session_configured(session))
		return -EBADFD;
	/* The event names tasks as its creator's PID namespace does. */
	if (pmcount_session_on_cpus(session) || task_active_pid_ns(current) != session->ns)
		return -EXDEV;
	if (!session->cpus || cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return -ENXIO;
	cpu = array_index_nospec(cpu, nr_cpu_ids);

	if (mutex_lock_killable(&session->lock))
		return -EINTR;
	result = create(session, cpu);
	mutex_unlock(&session->lock);
	if (result)
		return result;

	get_file(session->file);
	result = anon_inode_getfd("[pmcount-sideband]", &sideband_fops,
				  per_cpu_ptr(session->cpus, cpu)->sideband.core,
				  O_RDWR | O_CLOEXEC);
	if (result < 0)
		fput(session->file);
	return result;
}
