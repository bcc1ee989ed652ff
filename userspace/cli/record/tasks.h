/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing the measured threads' mappings, names, forks and exits among their samples. */
#ifndef PMCOUNT_RECORD_TASKS_H
#define PMCOUNT_RECORD_TASKS_H

#include "buildid_table.h"
#include "perfdata/writer.h"

struct tasks {
	struct pmcount_mappings *mappings;
	struct write_queue *queue;
	struct build_id_table build_ids;
	bool has_kernel;      /* some event is sampled there */
	bool said_unreadable; /* see pmcount_mappings_info */
	uint64_t lost;	      /* records of the kernel's */
	uint64_t nr_rounds;   /* see build_id_find() */
	uint64_t quiet_until; /* older samples of a known thread need no tasks_write_for() */
	uint32_t known_tid;   /* one such thread, if @quiet_until is not 0 */
};

/* Start following, once @session has its first target. Nothing is written before tasks_begin(). */
void tasks_open(struct tasks *tasks, struct pmcount_session *session, struct write_queue *queue);
/* Write what is there already: the threads that were added, and the @kernel and @cgroups if set. */
void tasks_begin(struct tasks *tasks, bool kernel, bool cgroups);
/* Write all up to @time. */
void tasks_write(struct tasks *tasks, uint64_t time);
/* Write all that goes with the reader's @item: before a sample, or after a thread's end. */
void tasks_write_for(struct tasks *tasks, const struct pmcount_item *item);
/* Whether the recording has that thread's name and mappings. */
bool tasks_look_up(struct tasks *tasks, const struct pmcount_who *who);

static inline bool tasks_know(struct tasks *tasks, const struct pmcount_who *who)
{
	return who->tid == tasks->known_tid || tasks_look_up(tasks, who);
}

/* Stop following, and fill the build-id cache. */
void tasks_close(struct tasks *tasks);

#endif
