/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What is measured: a command, running threads or CPUs. The order of calls is target_prepare(),
 * target_configure(), target_attach(), target_release(), target_run(), target_finish().
 */
#ifndef PMCOUNT_TARGET_TARGET_H
#define PMCOUNT_TARGET_TARGET_H

#include "cgroups.h"
#include "child.h"
#include "device.h"
#include "events/events.h"
#include "run.h"
#include "signals.h"

enum target_kind {
	TARGET_COMMAND, /* counted from its exec */
	TARGET_THREADS, /* -p or -t; a command, if any, only sets how long */
	TARGET_CPUS,	/* -a or -C; likewise */
};

/*
 * Called with (tid, -1) or (-1, cpu). Returns 0, or a negative errno with pmcount_error() set.
 * ESRCH and EEXIST skip a thread; other errors are fatal.
 */
typedef int target_attach_fn(void *context, pid_t tid, int cpu);

struct target {
	struct pmcount_events *events; /* from -e */
	bool wants_precision;	       /* some of them has :P */
	bool verbose, no_inherit;
	bool awaits_children; /* under -p, the run goes on while a measured child lives */
	int option;	      /* the letter that chose the targets, or 0 */
	char *option_text;
	int *ids;		/* what it listed */
	struct cgroups cgroups; /* which narrow the CPUs to their tasks */
	struct window window;

	struct child child;
	struct pmcount_session *session; /* once configured; may be NULL */
	bool rescanning; /* under -p: the threads now being attached began during the attach */

	struct task_watch *watches; /* one for each of @ids, under -p and -t */
	int signal_fd;
	uint64_t start; /* of the run's clock, on CLOCK_MONOTONIC; -D puts it off */

	target_attach_fn *attach;
	void *context;
	int *attached_cpus;
	size_t nr_present_cpus, nr_possible_cpus;
};

/* The options that stat and record share, as a child parser. Its input is a struct target. */
extern const struct argp_child target_options[];

/* Call this before changing any signal's action or any limit: the command gets those of now. */
struct target *target_new(void);
void target_free(struct target *target);
enum target_kind target_kind(const struct target *target);
/* Whether future threads and children are measured too: for a command and -p, without -i. */
bool target_inherits(const struct target *target);
/* What is measured, in words: "'ls -l'", "process id '12'". The caller frees it. */
char *target_describe(const struct target *target);

/*
 * Die if this user may not measure the CPUs that are asked for. Call it before any event is tried
 * on the tool's own thread, whose refusal would name a cure that is not enough.
 */
void target_check_rights(const struct target *target);
/*
 * Check the options, and fork @command, which may be empty. It waits before its exec, and never
 * runs if the tool dies first. This may be called again after target_finish(), for another run.
 */
void target_prepare(struct target *target, char **command);
/* Set the options of @session that follow from the kind of target. */
void target_configure(struct target *target, struct pmcount_session *session);
/* Call @attach for each thread or CPU. Under -a, also later for a CPU that comes online. */
void target_attach(struct target *target, target_attach_fn *attach, void *context);
/* Begin the run, and let the command go. Exits with 126 or 127 if the exec fails. */
void target_release(struct target *target);
/* The status to exit with. A command that is still running is sent SIGTERM and waited for. */
int target_finish(struct target *target);
/* For a result that is empty: if -p has left out some children, say how to add them. */
bool target_mention_children(const struct target *target);
/* Whether the events have counted a command all along, from its exec. */
bool target_is_whole_command(const struct target *target);
/* What such a command used, once it has ended; otherwise NULL. */
const struct rusage *target_usage(const struct target *target);

/* For the run loop: attach to the CPUs that have come online. */
void target_attach_online_cpus(struct target *target, bool running);

#endif
