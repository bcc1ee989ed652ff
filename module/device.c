// SPDX-License-Identifier: GPL-2.0-only
/*
 * /dev/pmcount. mmap() runs under the caller's mmap_lock, so the session's lock is
 * never held while user memory is touched, and mmap() and poll() do without it.
 */
#include <linux/anon_inodes.h>
#include <linux/compat.h>
#include <linux/file.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "cgroup.h"
#include "clock.h"
#include "descriptor.h"
#include "device.h"
#include "pause.h"
#include "release.h"
#include "sideband.h"
#include "snapshot.h"
#include "target.h"
#include "totals.h"
#include "waiters.h"

union argument {
	struct pmcount_info info;
	struct pmcount_config config;
	struct pmcount_attach attach;
	struct pmcount_totals totals;
	struct pmcount_cgroup_totals cgroup;
	struct pmcount_snapshot snapshot;
	struct pmcount_clocks clocks;
};

#define reserved_is_zero(argument) \
	(!memchr_inv((argument).reserved, 0, sizeof((argument).reserved)))

static int get_info(struct pmcount_session *session, union argument *argument)
{
	argument->info = (struct pmcount_info){
		.version = PMCOUNT_VERSION,
		.features = PMCOUNT_FEATURE_WATCH_EXITS | PMCOUNT_FEATURE_KEEP_COUNTERS |
			    PMCOUNT_FEATURE_CLOCK_MONOTONIC | PMCOUNT_FEATURE_SIDEBAND |
			    (IS_ENABLED(CONFIG_CGROUP_PERF) ? PMCOUNT_FEATURE_CGROUPS : 0) |
			    (IS_ENABLED(CONFIG_STACKTRACE) ? PMCOUNT_FEATURE_KERNEL_CALLCHAIN : 0) |
			    (PMCOUNT_USER_REGS ? PMCOUNT_FEATURE_USER_CALLCHAIN : 0),
		.flags = PMCOUNT_CONFIG_ALL,
		.fields = PMCOUNT_FIELD_ALL,
		.nr_cpus = nr_cpu_ids,
		.hz = HZ,
	};
	return 0;
}

static int configure(struct pmcount_session *session, union argument *argument)
{
	return pmcount_session_configure(session, &argument->config);
}

static int attach(struct pmcount_session *session, union argument *argument)
{
	struct pmcount_attach *request = &argument->attach;
	unsigned int count = request->nr_descriptors;
	struct pmcount_descriptor *descriptors;
	int err;

	request->culprit = -1;
	if (!count || count > PMCOUNT_MAX_EVENT_TYPES || !reserved_is_zero(*request))
		return -EINVAL;
	descriptors = memdup_user(u64_to_user_ptr(request->descriptors),
				  count * sizeof(*descriptors));
	if (IS_ERR(descriptors))
		return PTR_ERR(descriptors);
	err = mutex_lock_killable(&session->lock);
	if (!err) {
		err = pmcount_target_attach(session, descriptors, count, &request->culprit);
		mutex_unlock(&session->lock);
	}
	kfree(descriptors);
	return err;
}

static int start(struct pmcount_session *session, union argument *argument)
{
	pmcount_set_paused(session, false);
	return 0;
}

static int pause(struct pmcount_session *session, union argument *argument)
{
	pmcount_set_paused(session, true);
	return 0;
}

static int read_totals(struct pmcount_session *session, union argument *argument)
{
	if (!reserved_is_zero(argument->totals))
		return -EINVAL;
	return pmcount_totals_read(session, 0, &argument->totals);
}

static int read_cgroup(struct pmcount_session *session, union argument *argument)
{
	struct pmcount_cgroup_totals *request = &argument->cgroup;

	if (!request->cgroup || !reserved_is_zero(*request) || !reserved_is_zero(request->totals))
		return -EINVAL;
	return pmcount_totals_read(session, request->cgroup, &request->totals);
}

static int take_snapshot(struct pmcount_session *session, union argument *argument)
{
	struct pmcount_snapshot *request = &argument->snapshot;
	void *records;
	int err = 0;

	if (!reserved_is_zero(*request) || (request->flags & ~(u64)PMCOUNT_SNAPSHOT_F_ALL))
		return -EINVAL;
	if (mutex_lock_killable(&session->lock))
		return -EINTR;
	records = pmcount_snapshot_take(session, request->flags & PMCOUNT_SNAPSHOT_F_ALL,
					&request->size);
	mutex_unlock(&session->lock);
	if (IS_ERR(records))
		return PTR_ERR(records);
	if (copy_to_user(u64_to_user_ptr(request->records), records, request->size))
		err = -EFAULT;
	kvfree(records);
	return err;
}

static int sample_waiters(struct pmcount_session *session, union argument *argument)
{
	if (!reserved_is_zero(argument->snapshot) || argument->snapshot.flags)
		return -EINVAL;
	return pmcount_waiters_sample(session, &argument->snapshot);
}

static int get_clocks(struct pmcount_session *session, union argument *argument)
{
	local_irq_disable();
	pmcount_clock_pair(session, &argument->clocks);
	local_irq_enable();
	return 0;
}

#define BEFORE_CONFIGURE BIT(0) /* it may come before PMCOUNT_IOC_CONFIGURE */
#define LOCKED BIT(1)		/* it touches no user memory, and runs under the session's lock */

/* @command has this module's size, which is also the first that was released. */
static const struct operation {
	unsigned int command;
	unsigned int flags;
	int (*run)(struct pmcount_session *session, union argument *argument);
} operations[] = {
	{ PMCOUNT_IOC_READ, LOCKED, read_totals },
	{ PMCOUNT_IOC_READ_CGROUP, LOCKED, read_cgroup },
	{ PMCOUNT_IOC_START, LOCKED, start },
	{ PMCOUNT_IOC_PAUSE, LOCKED, pause },
	{ PMCOUNT_IOC_CLOCKS, 0, get_clocks },
	{ PMCOUNT_IOC_SNAPSHOT, 0, take_snapshot },
	{ PMCOUNT_IOC_ATTACH, 0, attach },
	{ PMCOUNT_IOC_CONFIGURE, BEFORE_CONFIGURE | LOCKED, configure },
	{ PMCOUNT_IOC_INFO, BEFORE_CONFIGURE, get_info },
	{ PMCOUNT_IOC_SAMPLE_WAITERS, 0, sample_waiters },
};

static long run_operation(struct pmcount_session *session, const struct operation *operation,
			  void __user *address, size_t user_size)
{
	size_t size = _IOC_SIZE(operation->command);
	union argument argument;
	int err;

	if (user_size < size || (user_size && !size))
		return -EINVAL;
	if (!(operation->flags & BEFORE_CONFIGURE) && !pmcount_session_configured(session))
		return -EBADFD;
	if (_IOC_DIR(operation->command) & _IOC_WRITE) {
		err = copy_struct_from_user(&argument, size, address, user_size);
		if (err)
			return err;
	}
	if ((operation->flags & LOCKED) && mutex_lock_killable(&session->lock))
		return -EINTR;
	err = operation->run(session, &argument);
	if (operation->flags & LOCKED)
		mutex_unlock(&session->lock);
	/* A failure has output too: the culprit, or the size that is needed. */
	if (size && (copy_to_user(address, &argument, size) ||
		     clear_user(address + size, user_size - size)))
		return -EFAULT;
	return err;
}

static __poll_t ring_poll(struct file *file, poll_table *table)
{
	struct pmcount_ring *ring = file->private_data;

	poll_wait(file, &ring->wait, table);
	return pmcount_ring_readable(ring) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int ring_release(struct inode *inode, struct file *file)
{
	fput(container_of(file->private_data, struct pmcount_session_cpu, ring)->session->file);
	return 0;
}

static const struct file_operations ring_fops = {
	.owner = THIS_MODULE,
	.poll = ring_poll,
	.release = ring_release,
};

static long open_ring(struct file *file, unsigned long cpu)
{
	struct pmcount_ring *ring = pmcount_session_ring(file->private_data, cpu);
	int fd;

	if (!ring)
		return -ENXIO;
	get_file(file);
	fd = anon_inode_getfd("[pmcount-ring]", &ring_fops, ring, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		fput(file);
	return fd;
}

static long add_cgroup(struct pmcount_session *session, int fd)
{
	struct file *descriptor = pmcount_descriptor_get(fd);
	int result;

	if (IS_ERR(descriptor))
		return PTR_ERR(descriptor);
	result = mutex_lock_killable(&session->lock);
	if (!result) {
		result = pmcount_cgroup_add(session, descriptor);
		mutex_unlock(&session->lock);
	}
	fput(descriptor);
	return result;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	const struct operation *operation;

	if (command == PMCOUNT_IOC_RING_FD)
		return open_ring(file, argument);
	if (command == PMCOUNT_IOC_SIDEBAND_FD)
		return pmcount_sideband_open(file->private_data, argument);
	if (command == PMCOUNT_IOC_KEEP_COUNTERS)
		return pmcount_target_keep_counters(file->private_data, argument);
	if (command == PMCOUNT_IOC_ADD_CGROUP)
		return add_cgroup(file->private_data, argument);
	for (operation = operations; operation < operations + ARRAY_SIZE(operations); operation++) {
		if (!((operation->command ^ command) & ~IOCSIZE_MASK))
			return run_operation(file->private_data, operation, (void __user *)argument,
					     _IOC_SIZE(command));
	}
	return -ENOTTY;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct pmcount_session *session = file->private_data;
	struct pmcount_ring *ring;
	unsigned long stride;

	if (!pmcount_session_configured(session))
		return -EBADFD;
	stride = session->config.ring_stride >> PAGE_SHIFT;
	ring = pmcount_session_ring(session, vma->vm_pgoff / stride);
	return ring ? pmcount_ring_mmap(ring, vma, vma->vm_pgoff % stride) : -ENXIO;
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct pmcount_session *session = file->private_data;
	struct pmcount_ring *ring;
	unsigned int cpu;

	poll_wait(file, &session->wait, table);
	for_each_possible_cpu(cpu) {
		ring = pmcount_session_ring(session, cpu);
		if (ring && pmcount_ring_readable(ring))
			return EPOLLIN | EPOLLRDNORM;
	}
	return 0;
}

static int device_open(struct inode *inode, struct file *file)
{
	file->private_data = pmcount_session_create(file, pmcount_release_flush);
	return PTR_ERR_OR_ZERO(file->private_data) ?: nonseekable_open(inode, file);
}

/* Every mapping and ring descriptor holds the file, so they have all gone. */
static int device_release(struct inode *inode, struct file *file)
{
	pmcount_release(file->private_data);
	return 0;
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = device_mmap,
	.poll = device_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &device_fops,
	.mode = 0600,
};

int __init pmcount_device_register(void)
{
	return misc_register(&device);
}

void pmcount_device_unregister(void)
{
	misc_deregister(&device);
}
