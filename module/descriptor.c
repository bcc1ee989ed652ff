// SPDX-License-Identifier: GPL-2.0-only
/*
 * Events are named by perf_event_open() descriptors. That call has validated the event
 * and made every permission check, which a module cannot. The copies are created with the
 * kernel's own credentials, so nothing may reach them that the descriptor does not have.
 * Process context.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/sched/signal.h>
#include <linux/string.h>

#include "descriptor.h"
#include "user.h"

/* Not exported, so it is taken from a descriptor. */
const struct file_operations *pmcount_perf_fops;

static bool named(const struct pmu *pmu, const char *prefix)
{
	return pmu->name && str_has_prefix(pmu->name, prefix);
}

/* Only core PMUs and software events can be read in NMI; other PMUs may take locks. */
static enum pmcount_kind kind_of(const struct perf_event *core)
{
	const struct pmu *pmu = core->pmu;

	if (named(pmu, "cpu_clock") || named(pmu, "task_clock"))
		return PMCOUNT_KIND_CLOCK;
	if (core->attr.type == PERF_TYPE_SOFTWARE) {
		if (core->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		    core->attr.config == PERF_COUNT_SW_TASK_CLOCK)
			return PMCOUNT_KIND_CLOCK;
		if (core->attr.config == PMCOUNT_SW_OFF_CPU)
			return PMCOUNT_KIND_OFF_CPU;
		return PMCOUNT_KIND_SYNCHRONOUS;
	}
	/* These are in the hardware context, and are not counters: they deliver buffered samples. */
	if (named(pmu, "ibs_") || pmu->setup_aux)
		return PMCOUNT_KIND_OTHER;
	/* s390 counts in the software context. */
	return pmu->task_ctx_nr == perf_hw_context || named(pmu, "cpum_cf") ?
		       PMCOUNT_KIND_HARDWARE :
		       PMCOUNT_KIND_OTHER;
}

/* The file operations are not exported. No user can name a file on this file system. */
static bool is_perf_file(const struct file *file)
{
	const struct dentry *dentry = file->f_path.dentry;

	return dentry->d_sb->s_magic == ANON_INODE_FS_MAGIC &&
	       !strcmp(dentry->d_name.name, "[perf_event]");
}

/*
 * A security module may let a caller have a descriptor, but not read or control it. Its
 * hooks are not exported. They come first in read() and ioctl(), so ask for nothing there.
 */
static int check_access(struct file *file)
{
	long result = file->f_op->read(file, NULL, 0, NULL);

	if (result < 0 && result != -ENOSPC)
		return result;
	result = file->f_op->unlocked_ioctl(file, 0, 0);
	/* ENODEV: the event has ended, which its state says too. */
	return result == -ENOTTY || result == -ENODEV ? 0 : result;
}

/* A reference to the file of a perf event that the caller may use. */
struct file *pmcount_descriptor_get(int fd)
{
	struct file *file = fget(fd);
	int err;

	if (!file)
		return ERR_PTR(-EBADF);
	err = is_perf_file(file) ? check_access(file) : -EBADF;
	if (err) {
		fput(file);
		return ERR_PTR(err);
	}
	WRITE_ONCE(pmcount_perf_fops, file->f_op);
	return file;
}

/* NULL if the descriptor is for a CPU. The file holds a reference to the task. */
struct task_struct *pmcount_descriptor_task(const struct file *file)
{
	const struct perf_event *core = file->private_data;

	return core->attach_state & PERF_ATTACH_TASK ? core->hw.target : NULL;
}

int pmcount_descriptor_cpu(const struct file *file)
{
	const struct perf_event *core = file->private_data;

	return core->cpu;
}

/*
 * Whether the permission that opened a task's descriptor still holds: a set-uid exec
 * takes a task's events away. The answer lasts as long as the task's exec_update_lock.
 */
bool pmcount_descriptor_alive(const struct file *file)
{
	const struct perf_event *core = file->private_data;
	bool alive;

	lockdep_assert_held(&core->hw.target->signal->exec_update_lock);
	rcu_read_lock();
	alive = READ_ONCE(core->state) > PERF_EVENT_STATE_EXIT &&
		READ_ONCE(READ_ONCE(core->ctx)->task) == core->hw.target;
	rcu_read_unlock();
	return alive;
}

/* Fill in @type, undoing what the core rewrote in the descriptor's attr. */
static int copy_type(const struct perf_event *core, u32 role, struct pmcount_event_type *type)
{
	const struct perf_event_attr *from = &core->attr;
	struct perf_event_attr *attr = &type->attr;

	memset(type, 0, sizeof(*type));
	type->pmu = core->pmu;
	type->kind = kind_of(core);
	type->role = role;

	attr->type = from->type;
	attr->size = sizeof(*attr);
	pmcount_copy_config(attr, from);
	attr->exclude_user = from->exclude_user;
	attr->exclude_kernel = from->exclude_kernel;
	attr->exclude_hv = from->exclude_hv;
	attr->exclude_idle = from->exclude_idle;
	attr->exclude_host = from->exclude_host;
	attr->exclude_guest = from->exclude_guest;

	if (type->kind == PMCOUNT_KIND_CLOCK) {
		/* While a task runs, its clock goes as the CPU's does. */
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
	} else if (type->kind == PMCOUNT_KIND_HARDWARE) {
		type->driver = pmcount_driver_find(core->pmu);
		if (!type->driver)
			return -EPROTONOSUPPORT;
		attr->config1 &= ~type->driver->user_access;
		if ((from->type == PERF_TYPE_HARDWARE || from->type == PERF_TYPE_HW_CACHE) &&
		    (core->pmu->capabilities & PERF_PMU_CAP_EXTENDED_HW_TYPE))
			attr->config |= (u64)core->pmu->type << PERF_PMU_TYPE_SHIFT;
	}
	return 0;
}

/* Add to @type its period, and what its samples are to hold. */
static int parse_sampling(const struct pmcount_config *config, const struct perf_event *core,
			  struct pmcount_event_type *type)
{
	struct perf_event_attr *attr = &type->attr;
	u64 needed = 0;

	attr->sample_period = READ_ONCE(core->attr.sample_period);
	if (!config->ring_size || core->attr.freq || !attr->sample_period)
		return -EINVAL;
	/* Intel would also turn branches with a period of 1 into a BTS trace. */
	if (type->kind == PMCOUNT_KIND_HARDWARE && attr->sample_period < PMCOUNT_MIN_HW_PERIOD)
		return -ERANGE;

	/* The core ignores the rest, since @attr has no sample_type. */
	attr->exclude_callchain_kernel = core->attr.exclude_callchain_kernel;
	attr->exclude_callchain_user = core->attr.exclude_callchain_user;
	if (config->fields & PMCOUNT_FIELD_CALLCHAIN) {
		needed |= PERF_SAMPLE_CALLCHAIN;
		attr->sample_max_stack = core->attr.sample_max_stack;
	}
	if (config->fields & PMCOUNT_FIELD_REGS_USER) {
		needed |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = core->attr.sample_regs_user;
	}
	if (config->fields & PMCOUNT_FIELD_STACK_USER) {
		needed |= PERF_SAMPLE_STACK_USER;
		attr->sample_stack_user = core->attr.sample_stack_user;
	}
	if (needed & ~core->attr.sample_type)
		return -EACCES;
	if (attr->sample_regs_user & ~PMCOUNT_USER_REGS)
		return -EOPNOTSUPP;
	return pmcount_sample_size(config, attr) > pmcount_sample_room(config) ? -EMSGSIZE : 0;
}

/* Check that the descriptor is fit for @role in a session with @config, and fill in @type. */
int pmcount_descriptor_parse(struct file *file, const struct pmcount_config *config, u32 role,
			     struct pmcount_event_type *type)
{
	const struct perf_event *core = file->private_data;
	bool independent = config->flags & PMCOUNT_CONFIG_INDEPENDENT;
	bool on_task = pmcount_descriptor_task(file);
	int err;

	if (READ_ONCE(core->state) <= PERF_EVENT_STATE_EXIT)
		return -ESRCH;
	if (kind_of(core) == PMCOUNT_KIND_OTHER || core->attr.precise_ip ||
	    pmcount_descriptor_cgroup(file))
		return -EOPNOTSUPP;
	/* The core may move an inherited event's context to a child; see pmcount_descriptor_alive(). */
	if (core->attr.inherit || !core->attr.disabled)
		return -EINVAL;
	if (on_task == !!(config->flags & PMCOUNT_CONFIG_CPUS) || (on_task && core->cpu != -1))
		return -EXDEV;
	if (role == PMCOUNT_ROLE_TRIGGER ? independent : role >= config->nr_members)
		return -EINVAL;
	err = copy_type(core, role, type);
	if (!err && (role == PMCOUNT_ROLE_TRIGGER || (independent && core->attr.sample_period)))
		err = parse_sampling(config, core, type);
	if (!err && type->kind == PMCOUNT_KIND_OFF_CPU &&
	    (role == PMCOUNT_ROLE_TRIGGER || (!on_task && !type->attr.sample_period)))
		err = -EINVAL;
	return err;
}

/* Whether @member counts just what @trigger does, on the same type of core. */
bool pmcount_event_types_match(const struct pmcount_event_type *member,
			       const struct pmcount_event_type *trigger)
{
	struct perf_event_attr counted = trigger->attr;

	counted.sample_period = 0;
	counted.exclude_callchain_kernel = 0;
	counted.exclude_callchain_user = 0;
	counted.sample_max_stack = 0;
	counted.sample_regs_user = 0;
	counted.sample_stack_user = 0;
	return member->pmu == trigger->pmu && !memcmp(&member->attr, &counted, sizeof(counted));
}
