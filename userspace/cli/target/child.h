/* SPDX-License-Identifier: GPL-2.0-only */
/* The measured command's process. */
#ifndef PMCOUNT_TARGET_CHILD_H
#define PMCOUNT_TARGET_CHILD_H

#include <sys/resource.h>

#include "util/util.h"

struct child {
	char **argv;
	pid_t pid;  /* 0 if there is no command */
	int socket; /* -1 once released */
	bool ended;
	int status;
	struct rusage usage;
};

/* Raise the tool's own limits as far as it may: once, before any fork. Children get the old ones. */
void child_raise_limits(void);
/* Fork a child that waits before its exec. */
void child_fork(struct child *child, char **argv);
/* Let it exec. If that fails, say why and exit with 126 or 127. */
void child_release(struct child *child);
/* The status that a shell would give. */
int child_status(int wait_status);
/* Whether it has ended; with @block, wait until it has. */
bool child_reap(struct child *child, bool block);
/* End it if it is still there, and reap it. */
void child_finish(struct child *child);

#endif
