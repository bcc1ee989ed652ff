// SPDX-License-Identifier: GPL-2.0-only
/* The cgroups that a session measures, and which of them a task is in. */
#include <linux/cgroup.h>
#include <linux/slab.h>

#include "cgroup.h"
#include "descriptor.h"

/* The table is at most half full. */
#define TABLE_BITS (const_ilog2(PMCOUNT_MAX_CGROUPS) + 1)

/**
 * struct relatives - a cgroup's nearest among the session's, by number; 0 for none
 * @parent: the nearest one that contains it
 * @child: the first that has it as @parent
 * @sibling: the next that has the same @parent
 */
struct relatives {
	u16 parent;
	u16 child;
	u16 sibling;
};

/**
 * struct pmcount_cgroups - a session's cgroups; fixed before any CPU counts for them
 * @numbers: a hash table with linear probing; 0 is a free slot
 * @states: by number, from 1. Each is a counted reference, so it outlives an rmdir().
 * @tree: by number
 * @linked: how many cgroups there were when @tree was filled in
 */
struct pmcount_cgroups {
	u16 numbers[1 << TABLE_BITS];
	struct cgroup_subsys_state *states[PMCOUNT_MAX_CGROUPS + 1];
	struct relatives tree[PMCOUNT_MAX_CGROUPS + 1];
	u32 linked;
};

/* The slot that has the number of @css, or else the free one where it belongs. */
static u16 *find_slot(struct pmcount_cgroups *cgroups, const struct cgroup_subsys_state *css)
{
	u32 i = hash_ptr(css, TABLE_BITS);

	while (cgroups->numbers[i] && cgroups->states[cgroups->numbers[i]] != css)
		i = (i + 1) % ARRAY_SIZE(cgroups->numbers);
	return &cgroups->numbers[i];
}

/* The number of @css, or else of the nearest cgroup that contains it; 0 if there is none. */
static u16 find_nearest(struct pmcount_cgroups *cgroups, const struct cgroup_subsys_state *css)
{
	u16 number = 0;

	for (; css && !number; css = css->parent)
		number = *find_slot(cgroups, css);
	return number;
}

static void link_tree(struct pmcount_cgroups *cgroups, u32 count)
{
	struct relatives *tree = cgroups->tree;
	u32 i;

	if (cgroups->linked == count)
		return;
	memset(tree, 0, (count + 1) * sizeof(*tree));
	for (i = 1; i <= count; i++) {
		tree[i].parent = find_nearest(cgroups, cgroups->states[i]->parent);
		tree[i].sibling = tree[tree[i].parent].child;
		tree[tree[i].parent].child = i;
	}
	cgroups->linked = count;
}

/* Returns the number of the cgroup that @descriptor is for. */
int pmcount_cgroup_add(struct pmcount_session *session, struct file *descriptor)
{
	struct cgroup_subsys_state *css = pmcount_descriptor_cgroup(descriptor);
	u16 *slot;

	lockdep_assert_held(&session->lock);
	if (!css)
		return -EXDEV;
	if (!list_empty(&session->groups))
		return -EBUSY;
	if (!session->cgroups)
		session->cgroups = kvzalloc(sizeof(*session->cgroups), GFP_KERNEL_ACCOUNT);
	if (!session->cgroups)
		return -ENOMEM;

	slot = find_slot(session->cgroups, css);
	if (*slot)
		return *slot;
	if (session->nr_cgroups == PMCOUNT_MAX_CGROUPS)
		return -E2BIG;
	css_get(css);
	*slot = ++session->nr_cgroups;
	session->cgroups->states[*slot] = css;
	return *slot;
}

/* What a failure leaves is used by the next call, and freed with the group. */
int pmcount_cgroups_open_accounts(struct pmcount_cpu_group *cpu_group)
{
	u32 count = cpu_group->session->nr_cgroups, i;
	struct pmcount_account **accounts = cpu_group->cgroup_accounts;

	link_tree(cpu_group->session->cgroups, count);
	if (!accounts)
		accounts = kvcalloc(count + 1, sizeof(*accounts), GFP_KERNEL_ACCOUNT);
	if (!accounts)
		return -ENOMEM;
	cpu_group->cgroup_accounts = accounts;
	for (i = 1; i <= count; i++) {
		if (!accounts[i])
			accounts[i] = pmcount_account_open_cpu(cpu_group->group, cpu_group->cpu);
		if (!accounts[i])
			return -ENOMEM;
	}
	return 0;
}

/* From @root through all the cgroups that it contains: the one after @number, or 0. */
u32 pmcount_cgroup_next(const struct pmcount_session *session, u32 root, u32 number)
{
	const struct relatives *tree = session->cgroups->tree;

	if (tree[number].child)
		return tree[number].child;
	while (number != root && !tree[number].sibling)
		number = tree[number].parent;
	return number == root ? 0 : tree[number].sibling;
}

/* NULL if @task is in none of the cgroups. */
struct pmcount_account *pmcount_cgroup_account(const struct pmcount_cpu_group *cpu_group,
					       struct task_struct *task)
{
	u16 number = find_nearest(cpu_group->session->cgroups, pmcount_task_cgroup(task));

	return cpu_group->cgroup_accounts[number];
}

void pmcount_cgroups_free(struct pmcount_session *session)
{
	while (session->nr_cgroups)
		css_put(session->cgroups->states[session->nr_cgroups--]);
	kvfree(session->cgroups);
}
