// SPDX-License-Identifier: GPL-2.0-only
/* Attaching a session to a task or a CPU. Process context, under the session's lock. */
#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "cgroup.h"
#include "descriptor.h"
#include "hotplug.h"
#include "neighbour.h"
#include "offcpu.h"
#include "sample.h"
#include "sched.h"
#include "target.h"
#include "task.h"

/**
 * struct request - an attach in progress
 * @session: whose it is
 * @task: the target, or NULL
 * @cpu: the target, or -1
 * @sampler_kind: the session's, or this request's if it brings the first event that samples
 * @off_cpu_member: which one is offcpu-time, or -1
 * @count: of @files that are filled in
 * @nr_types: of @types
 * @files: the descriptors
 * @types: what they name
 */
struct request {
	struct pmcount_session *session;
	struct task_struct *task;
	int cpu;
	enum pmcount_kind sampler_kind;
	int off_cpu_member;
	unsigned int count;
	unsigned int nr_types;
	struct file *files[PMCOUNT_MAX_EVENT_TYPES];
	struct pmcount_event_type types[];
};

/* Check the newest descriptor against those before it. */
static int check_consistent(struct request *request)
{
	const struct pmcount_event_type *type = &request->types[request->count - 1], *other;
	struct file *file = request->files[request->count - 1];

	if (request->count == 1) {
		request->task = pmcount_descriptor_task(file);
		request->cpu = pmcount_descriptor_cpu(file);
	}
	if (pmcount_descriptor_task(file) != request->task ||
	    pmcount_descriptor_cpu(file) != request->cpu)
		return -EXDEV;
	/* Two events in one role must be for different types of core. */
	for (other = request->types; other < type; other++) {
		if (other->role == type->role &&
		    (other->pmu == type->pmu || other->kind != PMCOUNT_KIND_HARDWARE ||
		     type->kind != PMCOUNT_KIND_HARDWARE))
			return -EINVAL;
	}
	if (type->kind == PMCOUNT_KIND_OFF_CPU) {
		if (request->off_cpu_member >= 0)
			return -EINVAL;
		request->off_cpu_member = type->role;
	}
	if (type->attr.sample_period && !request->sampler_kind)
		request->sampler_kind = type->kind;
	return type->role != PMCOUNT_ROLE_TRIGGER || request->sampler_kind == type->kind ? 0 :
											   -EINVAL;
}

#define for_each_type(type, request) \
	for (type = (request)->types; type < (request)->types + (request)->nr_types; type++)

/* The type in @role that counts what @trigger does; NULL if there is none. */
static struct pmcount_event_type *find_twin(struct request *request, u32 role,
					    const struct pmcount_event_type *trigger)
{
	struct pmcount_event_type *type;

	for_each_type(type, request) {
		if (type->role == role && pmcount_event_types_match(type, trigger))
			return type;
	}
	return NULL;
}

/* Whether the member @role can sample in the trigger's place, on every type of core. */
static bool can_stand_in(struct request *request, u32 role)
{
	const struct pmcount_event_type *type;

	for_each_type(type, request) {
		/* Software events take no counter, and a clock would lose time at each reload. */
		if (type->role == PMCOUNT_ROLE_TRIGGER &&
		    (type->kind != PMCOUNT_KIND_HARDWARE || !find_twin(request, role, type)))
			return false;
	}
	return true;
}

/* Give the trigger's period to a member, or else make the trigger one more. */
static void place_trigger(struct request *request)
{
	u32 role = 0, nr_members = request->session->config.nr_members;
	struct pmcount_event_type *type, *kept = request->types;

	while (role < nr_members && !can_stand_in(request, role))
		role++;
	for_each_type(type, request) {
		if (type->role != PMCOUNT_ROLE_TRIGGER)
			continue;
		if (role < nr_members)
			find_twin(request, role, type)->attr = type->attr;
		else
			type->role = role;
	}
	for_each_type(type, request) {
		if (type->role != PMCOUNT_ROLE_TRIGGER)
			memmove(kept++, type, sizeof(*type));
	}
	request->nr_types = kept - request->types;
}

static int parse(struct request *request, const struct pmcount_descriptor *descriptors,
		 unsigned int count, s32 *culprit)
{
	const struct pmcount_config *config = &request->session->config;
	unsigned long members = 0;
	unsigned int i;
	int err;

	for (i = 0; i < count; i++) {
		struct file *file = pmcount_descriptor_get(descriptors[i].fd);
		u32 role = descriptors[i].role;

		*culprit = i;
		if (IS_ERR(file))
			return PTR_ERR(file);
		request->files[request->count++] = file;
		err = pmcount_descriptor_parse(file, config, role, &request->types[i]) ?:
			      check_consistent(request);
		if (err)
			return err;
		if (role != PMCOUNT_ROLE_TRIGGER)
			members |= BIT(role);
	}
	*culprit = -1;
	if (hweight_long(members) != config->nr_members)
		return -EINVAL;
	request->nr_types = count;
	place_trigger(request);
	return 0;
}

static int attach_task(struct request *request, struct pmcount_group *group)
{
	struct task_struct *task = request->task;
	unsigned int i;
	int err;

	err = down_read_killable(&task->signal->exec_update_lock);
	if (err)
		return err;
	for (i = 0; i < request->count && !err; i++)
		err = pmcount_descriptor_alive(request->files[i]) ? 0 : -ESRCH;
	if (!err)
		err = pmcount_account_open(group, task);
	up_read(&task->signal->exec_update_lock);
	/* If the task is not on this CPU by then, the switch that moved it has seen the account. */
	if (!err)
		smp_call_function_single(task_cpu(task), pmcount_sched_sync, NULL, true);
	return err;
}

/* Events that are there already need to be let past whenever their tasks come to run. */
static bool has_neighbours(const struct pmcount_cpu_group *cpu_group)
{
	struct pmcount_neighbours neighbours = {};

	if (!cpu_group->hardware)
		return false;
	neighbours.context = pmcount_first_hardware(cpu_group)->core->ctx;
	local_irq_disable();
	pmcount_neighbours_scan(&neighbours);
	local_irq_enable();
	return neighbours.first_for_cgroup != PMCOUNT_NO_EVENT ||
	       (list_empty(&cpu_group->group->accounts) && pmcount_tasks_have_hardware_events());
}

static int attach_cpu(struct request *request, struct pmcount_group *group)
{
	struct pmcount_cpu_group *cpu_group = per_cpu_ptr(group->cpus, request->cpu);
	struct pmcount_session *session = request->session;
	struct pmcount_account *account;
	struct pmcount_group *other;
	int err;

	list_for_each_entry(other, &session->groups, node) {
		if (per_cpu_ptr(other->cpus, request->cpu)->cpu_account)
			return -EEXIST;
	}
	err = session->cpus ? pmcount_session_add_ring(session, request->cpu) : 0;
	if (!err)
		err = pmcount_group_create_events(group, request->cpu);
	if (!err && session->nr_cgroups)
		err = pmcount_cgroups_open_accounts(cpu_group);
	if (!err && has_neighbours(cpu_group))
		WRITE_ONCE(group->watches_switches, true);
	if (!err &&
	    (group->watches_switches || session->nr_cgroups || session->off_cpu.member >= 0))
		err = pmcount_tasks_follow(session);
	if (!err && session->off_cpu.member >= 0)
		err = pmcount_off_cpu_init(session) ?: pmcount_tasks_watch_waits(session, true);
	if (err)
		return err;
	account = pmcount_account_open_cpu(group, request->cpu);
	if (!account)
		return -ENOMEM;
	pmcount_cpus_add(account);
	return 0;
}

static int attach_to_group(struct request *request, struct pmcount_group *group)
{
	if (!request->task)
		return attach_cpu(request, group);
	if (request->session->nr_cgroups)
		return -EXDEV;
	return pmcount_tasks_follow(request->session) ?: attach_task(request, group);
}

static int attach_to_new_group(struct request *request)
{
	struct pmcount_session *session = request->session;
	struct pmcount_group *group;
	unsigned long copies = request->task ? request->nr_types * num_possible_cpus() : 0;
	int err;

	err = pmcount_charge(&session->charge, PMCOUNT_CPU_EVENTS, copies);
	if (err)
		return err;
	group = pmcount_group_alloc(session, request->types, request->nr_types, pmcount_overflow);
	if (!group)
		err = -ENOMEM;
	else if (request->task)
		err = pmcount_group_create_events(group, -1);
	if (!err)
		err = attach_to_group(request, group);
	if (!err) {
		list_add_tail(&group->node, &session->groups);
		return 0;
	}

	if (group) {
		/* The probes may have seen an account that was opened for a task as it ended. */
		pmcount_accounts_close(group);
		pmcount_cpus_remove(group);
		synchronize_rcu();
		pmcount_accounts_free(group);
		pmcount_group_free(group);
	}
	pmcount_uncharge(&session->charge, PMCOUNT_CPU_EVENTS, copies);
	return err;
}

static int init_budget(struct request *request)
{
	unsigned long limited = 0, synchronous = 0;
	const struct pmcount_event_type *type;

	for_each_type(type, request) {
		if (type->attr.sample_period)
			__set_bit(type->role,
				  type->kind >= PMCOUNT_KIND_SYNCHRONOUS ? &synchronous : &limited);
	}
	return pmcount_budget_init(&request->session->budget, &request->session->config,
				   hweight_long(limited), hweight_long(synchronous));
}

/* Targets with like descriptors share a group, so its events stay on the PMU between them. */
static int attach(struct request *request)
{
	struct pmcount_session *session = request->session;
	size_t size = request->nr_types * sizeof(*request->types);
	struct pmcount_group *group;

	/* The probe of an attach that failed later on is still there. */
	if (list_empty(&session->groups) && !session->off_cpu.watching) {
		session->rank = pmcount_descriptor_id(request->files[0]);
		session->off_cpu.member = request->off_cpu_member;
	}
	if (session->off_cpu.member != request->off_cpu_member)
		return -EINVAL;
	if (request->sampler_kind && !session->sampler_kind) {
		int err = init_budget(request);

		if (err)
			return err;
	}
	list_for_each_entry(group, &session->groups, node) {
		if (group->nr_types == request->nr_types &&
		    !memcmp(group->types, request->types, size))
			return attach_to_group(request, group);
	}
	return attach_to_new_group(request);
}

int pmcount_target_attach(struct pmcount_session *session,
			  const struct pmcount_descriptor *descriptors, unsigned int count,
			  s32 *culprit)
{
	struct request *request;
	int err;

	lockdep_assert_held(&session->lock);
	request = kzalloc(struct_size(request, types, count), GFP_KERNEL);
	if (!request)
		return -ENOMEM;
	request->session = session;
	request->off_cpu_member = -1;
	request->sampler_kind = session->sampler_kind;

	err = pmcount_charge(&session->charge, PMCOUNT_COUNTERS, count);
	if (!err) {
		err = parse(request, descriptors, count, culprit) ?: attach(request);
		if (err)
			pmcount_uncharge(&session->charge, PMCOUNT_COUNTERS, count);
		else
			session->sampler_kind = request->sampler_kind;
	}
	while (request->count)
		fput(request->files[--request->count]);
	kfree(request);
	return err;
}

/* Counters that stay on the PMU are kept from others, as a pinned event on that CPU would be. */
int pmcount_target_keep_counters(struct pmcount_session *session, int fd)
{
	struct file *file = pmcount_descriptor_get(fd);
	bool on_cpu;

	if (IS_ERR(file))
		return PTR_ERR(file);
	on_cpu = !pmcount_descriptor_task(file);
	fput(file);
	if (!on_cpu)
		return -EXDEV;
	WRITE_ONCE(session->keep_counters, true);
	return 0;
}
