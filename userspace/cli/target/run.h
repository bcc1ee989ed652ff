/* SPDX-License-Identifier: GPL-2.0-only */
/* The run loop: waiting for the target to end, and waking the command meanwhile. */
#ifndef PMCOUNT_TARGET_RUN_H
#define PMCOUNT_TARGET_RUN_H

#include "window.h"

struct target;

/* What a command does while the target runs. */
struct run_hooks {
	int fds[2];	   /* @wake is called when one is readable; -1 for none */
	uint64_t interval; /* and so often, with @tick set; 0 for never */
	bool (*wake)(void *context, bool tick); /* returns false to leave the loop */
	window_enable_fn *enable;
	void *context;
};

/*
 * The one run loop. It ends when the window says so or the command ends or, without one, when the
 * threads do or a signal comes. Returns false if a hook left it early. @hooks may be NULL.
 */
bool target_run(struct target *target, const struct run_hooks *hooks);

/* Begin and stop watching the running threads or processes for their end. */
void target_watch_tasks(struct target *target);
void target_unwatch_tasks(struct target *target);

#endif
