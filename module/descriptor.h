/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_DESCRIPTOR_H
#define PMCOUNT_DESCRIPTOR_H

#include <linux/fs.h>

#include "event.h"

/* The operations of a perf event's file. NULL until some descriptor has been seen. */
extern const struct file_operations *pmcount_perf_fops;

struct file *pmcount_descriptor_get(int fd);
int pmcount_descriptor_parse(struct file *file, const struct pmcount_config *config, u32 role,
			     struct pmcount_event_type *type);
struct task_struct *pmcount_descriptor_task(const struct file *file);
int pmcount_descriptor_cpu(const struct file *file);
bool pmcount_descriptor_alive(const struct file *file);
bool pmcount_event_types_match(const struct pmcount_event_type *member,
			       const struct pmcount_event_type *trigger);

/* The perf core numbers all events on the machine in the order in which they were opened. */
static inline u64 pmcount_descriptor_id(const struct file *file)
{
	const struct perf_event *core = file->private_data;

	return core->id;
}

/* NULL if the descriptor is for no cgroup. The file holds a reference. */
static inline struct cgroup_subsys_state *pmcount_descriptor_cgroup(const struct file *file)
{
	return pmcount_core_cgroup(file->private_data);
}

#endif
