/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_SESSION_H
#define PMCOUNT_SESSION_H

#include <asm/local64.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "pmcount_uapi.h"

#include "event.h"
#include "limit.h"
#include "ring.h"
#include "throttle.h"
#include "user.h"

/**
 * struct pmcount_throttling - how much a session has been throttled on one CPU
 * @announced: a THROTTLE record has not had its UNTHROTTLE yet
 * @span: the running time that has been throttled since then
 * @time_throttled: the same, since the session began
 * @time_kept: the running time outside the gaps of freeze
 * @throttles: THROTTLE records
 */
struct pmcount_throttling {
	bool announced;
	u64 span;
	u64 time_throttled;
	u64 time_kept;
	u64 throttles;
};

/**
 * struct pmcount_session_cpu - a session's output on one CPU
 * @ring: where records go
 * @samples: written or lost
 * @time: of the newest record
 * @throttle: throttling
 * @clocks_due: when the two clocks are next to be paired
 * @skipped: overflows that made no sample
 * @session: the owner
 * @group: in a session on CPUs, the one that counts this CPU
 * @sideband: hears of the measured threads' mappings and names, if the user has asked for that
 * @sideband_group: the latest group to have had an account here
 *
 * Only this CPU writes here: the last three with interrupts off, and the rest between
 * pmcount_ring_enter() and pmcount_ring_leave(). Others may read the statistics.
 */
struct pmcount_session_cpu {
	struct pmcount_ring ring;
	u64 samples;
	u64 time;
	struct pmcount_throttling throttle;
	u64 clocks_due;
	local64_t skipped;
	struct pmcount_session *session;
	struct pmcount_cpu_group *group;
	struct pmcount_event sideband;
	const struct pmcount_cpu_group *sideband_group;
};

/**
 * struct pmcount_off_cpu - what a session needs for offcpu-time; times are the scheduler's
 * @member: which one that is, or -1
 * @origin: when the session would have begun if it had never paused
 * @paused_at: how long it had run by this pause; U64_MAX while it runs
 * @started_at: when it last started; no wait reaches back further
 * @lock: guards the next two
 * @nr_alive: threads that are being counted
 * @lives: how long the session had run at each thread's end, less the same at each one's start
 * @total: the most that has been read; under the session's lock
 * @samples: taken of waits that had not ended; under the session's lock
 * @left_at: in a session on CPUs, when each thread last left one, by its id
 * @watching: the probe that fills that in is registered
 */
struct pmcount_off_cpu {
	int member;
	u64 origin;
	u64 paused_at;
	u64 started_at;
	raw_spinlock_t lock;
	u64 nr_alive;
	u64 lives;
	u64 total;
	u64 samples;
	u64 *left_at;
	bool watching;
};

/**
 * struct pmcount_session - all that hangs off one open file
 * @cpus: NULL without rings
 * @config: fixed once @configured is set
 * @cgroups: NULL unless some were added
 * @nr_cgroups: how many
 * @budget: how often a CPU may be sampled
 * @off_cpu: for that member
 * @sampler_kind: of the first event that samples, and so of every trigger; PMCOUNT_KIND_OTHER
 *	until one is attached
 * @rank: the id of its first descriptor. Counters go to the lower rank.
 * @record_flags: PMCOUNT_RECORD_F_INVALID once any member has been evicted
 * @paused: its groups count for nobody
 * @keep_counters: the events may stay on a PMU while unmeasured tasks run there
 * @configured: set once, with release
 * @follows_tasks: the session holds a reference on the tracepoints' probes
 * @starts: how often it has been started, so that freeze keeps no interval that spans a pause
 * @faults: PMCOUNT_TOTALS_F_* that have been noticed, for good
 * @evicted: a bit for each member that has gone without a counter
 * @threads: how many there have been, for their ids
 * @lock: serialises ioctls and guards @groups. Never held across a user access.
 * @groups: they stay until the session ends
 * @ns: the PID namespace of records
 * @wait: pollers of all rings
 * @file: not counted; ring descriptors take their references on it
 * @charge: what the user's limits hold for this session
 * @free: runs a grace period after the last account has gone
 *
 * The file owns the session. Handlers and probes find it through an account or an
 * event, in NMI or with interrupts off, which is why it outlives those by a grace period.
 */
struct pmcount_session {
	struct pmcount_session_cpu __percpu *cpus;
	struct pmcount_config config;
	struct pmcount_cgroups *cgroups;
	u32 nr_cgroups;
	struct pmcount_budget budget;
	struct pmcount_off_cpu off_cpu;
	enum pmcount_kind sampler_kind;
	u64 rank;
	u16 record_flags;
	bool paused;
	bool keep_counters;
	bool configured;
	bool follows_tasks;
	u32 starts;
	atomic_t faults;
	atomic_t evicted;
	atomic64_t threads;
	struct mutex lock; /* serialises ioctls */
	struct list_head groups;
	struct pid_namespace *ns;
	wait_queue_head_t wait;
	struct file *file;
	struct pmcount_charge charge;
	struct rcu_work free;
};

#define PMCOUNT_CONFIG_ALL                                                                   \
	(PMCOUNT_CONFIG_CPUS | PMCOUNT_CONFIG_INHERIT | PMCOUNT_CONFIG_ON_EXEC |             \
	 PMCOUNT_CONFIG_PER_THREAD | PMCOUNT_CONFIG_WATCH_EXITS | PMCOUNT_CONFIG_MAX_STACK | \
	 PMCOUNT_CONFIG_INDEPENDENT)
#define PMCOUNT_FIELD_ALL                                                                        \
	(PMCOUNT_FIELD_RUN_TIME | PMCOUNT_FIELD_CHEAP_TIME | PMCOUNT_FIELD_PERIOD |              \
	 (IS_ENABLED(CONFIG_CGROUP_PERF) ? PMCOUNT_FIELD_CGROUP : 0) | PMCOUNT_FIELD_CALLCHAIN | \
	 PMCOUNT_FIELD_USER_STATE)

static inline bool pmcount_session_configured(const struct pmcount_session *session)
{
	/* Pairs with the release in pmcount_session_configure(). */
	return smp_load_acquire(&session->configured);
}

static inline bool pmcount_session_on_cpus(const struct pmcount_session *session)
{
	return session->config.flags & PMCOUNT_CONFIG_CPUS;
}

struct pmcount_session *pmcount_session_create(struct file *file, void (*reclaim)(void));
void pmcount_session_free(struct pmcount_session *session);
int pmcount_session_configure(struct pmcount_session *session, struct pmcount_config *config);
int pmcount_session_add_ring(struct pmcount_session *session, unsigned int cpu);
struct pmcount_ring *pmcount_session_ring(struct pmcount_session *session, unsigned long cpu);

#endif
