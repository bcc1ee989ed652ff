/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libpmcount: count and sample through /dev/pmcount. libpmcount(3) is the overview.
 *
 * A function that returns int gives a negative errno on failure; one that makes
 * an object gives NULL and sets errno. Either way pmcount_error() says what went
 * wrong. The library never prints or exits. Use a session, with its reader, from
 * one thread at a time; different rings may be read from different threads.
 */
#ifndef PMCOUNT_H
#define PMCOUNT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "pmcount_uapi.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The library's release, such as "0.2.0". */
const char *pmcount_version(void);

/* This thread's latest failure, as one line that names the cause and, if there is one, the fix. */
const char *pmcount_error(void);

/*
 * Events
 */

struct pmcount_events; /* a list; it owns its events */
struct pmcount_event;

/* Make an empty list. */
struct pmcount_events *pmcount_events_new(void);
/* Free the list and its events. @events may be NULL. */
void pmcount_events_free(struct pmcount_events *events);

/* Append what @text names, in the syntax of perf's -e. On failure the list is unchanged. */
int pmcount_events_parse(struct pmcount_events *events, const char *text);
/* How many events the list has. */
size_t pmcount_events_count(const struct pmcount_events *events);
/* The event at @index, from 0, which lives as long as the list. ERANGE: there is none. */
const struct pmcount_event *pmcount_events_get(const struct pmcount_events *events, size_t index);

/* The name as perf would print it, with its modifiers. */
const char *pmcount_event_name(const struct pmcount_event *event);
/* Events in one pair of braces share a number above 0; the others have 0. */
unsigned int pmcount_event_group(const struct pmcount_event *event);
/* Whether it was given :S, which asks that its group's first event sample them all. */
bool pmcount_event_sample_read(const struct pmcount_event *event);
/* What to multiply a count by, to get it in the event's unit. */
double pmcount_event_scale(const struct pmcount_event *event);
/* Such as "Joules", or "" for a plain number. */
const char *pmcount_event_unit(const struct pmcount_event *event);

/* Sessions take the first two kinds. */
enum pmcount_event_kind {
	PMCOUNT_EVENT_SOFTWARE = 0,
	PMCOUNT_EVENT_CORE = 1, /* needs one of the CPU's own counters */
	PMCOUNT_EVENT_TRACEPOINT = 2,
	PMCOUNT_EVENT_OTHER = 3,  /* of another PMU, which can follow a task */
	PMCOUNT_EVENT_UNCORE = 4, /* of a PMU that CPUs share, which cannot */
};

/* In C++, the function below hides the enum's own name. */
typedef enum pmcount_event_kind pmcount_event_kind_t;

/* Which kind of PMU counts @event. */
enum pmcount_event_kind pmcount_event_kind(const struct pmcount_event *event);

/* An event is one attr for each type of core, or uncore unit, that has it: at least one. */
size_t pmcount_event_nr_attrs(const struct pmcount_event *event);
/* The attr at @index, from 0, which the event owns. ERANGE: there is none. */
const struct perf_event_attr *pmcount_event_attr(const struct pmcount_event *event, size_t index);
/* Whether the attr at @index is to be opened on @cpu. */
bool pmcount_event_on_cpu(const struct pmcount_event *event, size_t index, int cpu);

/*
 * How many of @events, from the first, get a counter at the same time, found by
 * running them on the calling thread. That spoils no exact count of anybody else's.
 */
int pmcount_events_fit(const struct pmcount_event *const *events, size_t count);

/*
 * perf_event_open() of @attr, which is one of @event's with the caller's
 * additions, for use without a session. Returns a close-on-exec descriptor.
 * ESRCH: the thread is gone. ENODEV: the CPU is offline. EOPNOTSUPP: this
 * machine cannot count the event, or not in that way. EACCES: the caller may not.
 */
int pmcount_event_open(const struct pmcount_event *event, const struct perf_event_attr *attr,
		       pid_t tid, int cpu, int group_fd);

/*
 * If the caller may count user mode only, add :u to the events that name no
 * mode, as perf does. Returns how many that changed.
 */
int pmcount_events_fall_back_to_user(struct pmcount_events *events);

#define PMCOUNT_NAMES_HARDWARE (1U << 0)
#define PMCOUNT_NAMES_SOFTWARE (1U << 1)
#define PMCOUNT_NAMES_CACHE (1U << 2)
#define PMCOUNT_NAMES_PMU (1U << 3) /* from sysfs, as pmu/name/ */
#define PMCOUNT_NAMES_TRACEPOINT (1U << 4)

/* @detail is another name for the event, or its encoding, or "". */
typedef void pmcount_name_fn(void *context, const char *name, const char *detail);

/* Call @visit for each name of the @sets (PMCOUNT_NAMES_*), whether or not it counts here. */
void pmcount_event_names(unsigned int sets, pmcount_name_fn *visit, void *context);

/*
 * Names from elsewhere, such as a vendor's. pmcount_resolve_fn fills in the type
 * and the config words of up to PMCOUNT_MAX_CORE_TYPES zeroed @attrs and returns
 * how many, or 0 if it does not know @name. A name comes without its modifiers,
 * but one that ends in :S or :I is offered whole first, as those are unit masks too.
 * pmcount_names_fn, which may be NULL, lists what it knows, to suggest a spelling.
 */
typedef int pmcount_resolve_fn(void *resolver, const char *name,
			       struct perf_event_attr *const *attrs);
typedef void pmcount_names_fn(void *resolver, pmcount_name_fn *visit, void *context);

/* Have later parses of @events ask @resolve about unknown names. Both callbacks get @resolver. */
void pmcount_events_set_resolver(struct pmcount_events *events, pmcount_resolve_fn *resolve,
				 pmcount_names_fn *names, void *resolver);

/*
 * A thread's own counters, read without a system call. These need no module.
 */

struct pmcount_self;

/* Count up to PMCOUNT_MAX_MEMBERS @events, as for -e, in the calling thread from now on. */
struct pmcount_self *pmcount_self_open(const char *events);
/*
 * Put each event's count so far in @values. Another thread gets the opener's counts too,
 * but cannot tell whether they are whole once the opener has ended.
 * ENOSPC: an event has gone without a counter. EBADF: the caller is a child of fork().
 */
int pmcount_self_read(struct pmcount_self *self, uint64_t *values);
/* Whether the caller's reads need no system call. */
bool pmcount_self_is_direct(const struct pmcount_self *self);
/* @self may be NULL. Keeps errno. */
void pmcount_self_close(struct pmcount_self *self);

/*
 * Sessions: open, describe, attach, start.
 */

struct pmcount_session;

/*
 * Make a session without events or targets. ENOENT: the module is not loaded.
 * EPROTO: it is older than this library.
 */
struct pmcount_session *pmcount_session_open(void);
/* End the session, and free its reader and rings. @session may be NULL. Keeps errno. */
void pmcount_session_close(struct pmcount_session *session);

/* Add a member, and return its index. The session keeps a copy of @event. */
int pmcount_session_add(struct pmcount_session *session, const struct pmcount_event *event);
/*
 * Sample all members together whenever @event has counted a period. It needs a counter of its
 * own only if no member is the same event.
 */
int pmcount_session_set_trigger(struct pmcount_session *session, const struct pmcount_event *event);
/* The same by name: add all that @text lists, and if @sample, trigger on the first. */
int pmcount_session_add_events(struct pmcount_session *session, const char *text, bool sample);

enum pmcount_option {
	PMCOUNT_OPT_INHERIT = 0, /* 1: follow future threads and children */
	PMCOUNT_OPT_ON_EXEC = 1, /* 1: a thread counts from its next exec */
	PMCOUNT_OPT_PER_THREAD =
		2,		/* 1: a reader gets each thread's counts, even without a trigger */
	PMCOUNT_OPT_PERIOD = 3, /* events between samples; replaces the frequency */
	PMCOUNT_OPT_FREQUENCY = 4,  /* samples in a second of running; 4000; replaces the period */
	PMCOUNT_OPT_THROTTLE = 5,   /* enum pmcount_throttle */
	PMCOUNT_OPT_MAX_RATE = 6,   /* samples a second on one CPU; 0: what the kernel allows */
	PMCOUNT_OPT_CLOCK = 7,	    /* enum pmcount_clock */
	PMCOUNT_OPT_FIELDS = 8,	    /* PMCOUNT_FIELD_*; freeze adds RUN_TIME */
	PMCOUNT_OPT_RING_PAGES = 9, /* of data in each ring, a power of two; 512 KiB's worth */
	PMCOUNT_OPT_WATERMARK = 10, /* unread bytes that wake a reader; 0: half a ring */
	/* Addresses in a call chain, up to kernel.perf_event_max_stack; 0: PMCOUNT_MAX_CALLCHAIN */
	PMCOUNT_OPT_MAX_STACK = 11,
	PMCOUNT_OPT_REGS_USER = 12,  /* perf's sample_regs_user; adds PMCOUNT_FIELD_REGS_USER */
	PMCOUNT_OPT_STACK_USER = 13, /* bytes, a multiple of 8; adds PMCOUNT_FIELD_STACK_USER */
	/* 1: in place of a trigger, each member samples by itself, which gives true profiles */
	PMCOUNT_OPT_INDEPENDENT = 14,
	PMCOUNT_OPT_EXCLUDE_CALLCHAIN_USER = 15, /* 1: call chains have only the kernel's frames */
};

/*
 * Set one option. EINVAL: @value is out of range. EBUSY: the session is attached,
 * which fixes its members, its trigger and its options.
 */
int pmcount_session_set(struct pmcount_session *session, enum pmcount_option option,
			uint64_t value);

/*
 * Measure the thread @tid; 0 is the caller. A session has threads or CPUs, not
 * both, and more may be added while it runs. ESRCH: the thread is gone. EEXIST:
 * it is counted already. ENOSPC: the events need more counters than there are.
 * EPROTONOSUPPORT: the module takes no hardware events from this machine's PMU driver.
 */
int pmcount_session_attach_thread(struct pmcount_session *session, pid_t tid);

/*
 * Attaches to one thread, with the results of pmcount_session_attach_thread(). A thread is @late
 * if it was not found at first, so that it may have inherited the session.
 */
typedef int pmcount_attach_fn(void *context, pid_t tid, bool late);

/*
 * Measure each thread of the running process @pid once, without stopping it; 0 is the caller's.
 * With PMCOUNT_OPT_INHERIT that includes those which it starts meanwhile. @attach may be NULL; if
 * not, it is called for each thread instead, and then @session may be NULL. ESRCH: the process is
 * gone. ETIMEDOUT: its threads come and go so fast that some may be missed; the session still works.
 */
int pmcount_session_attach_process(struct pmcount_session *session, pid_t pid,
				   pmcount_attach_fn *attach, void *context);
/*
 * A descriptor that becomes readable when the process @pid ends. If it has ended, or @pid is 0, the
 * same for some process that has inherited the session. The caller closes it, and asks again until
 * there is none: ESRCH.
 */
int pmcount_session_pidfd(struct pmcount_session *session, pid_t pid);
/* Measure all that runs on @cpu. ENODEV: it is offline. EEXIST and ENOSPC are as for a thread. */
int pmcount_session_attach_cpu(struct pmcount_session *session, int cpu);
/*
 * Before the first CPU is attached: measure only the tasks of the cgroups that are added, and of
 * their descendants. @directory is an open descriptor for the cgroup's. Returns its number, from 1,
 * which is the same each time. ENOENT: it is no cgroup. E2BIG: there are PMCOUNT_MAX_CGROUPS.
 */
int pmcount_session_add_cgroup(struct pmcount_session *session, int directory);

/* Start or resume measuring. A session begins paused. EBADFD: it has no target yet. */
int pmcount_session_start(struct pmcount_session *session);
/* Pause: nothing reaches totals or deltas until the next start. The counters stay in use. */
int pmcount_session_pause(struct pmcount_session *session);

/* Fill in what all targets have counted outside pauses. Check @totals->flags before using it. */
int pmcount_session_read(struct pmcount_session *session, struct pmcount_totals *totals);
/* The same for one CPU of a session on CPUs. ENXIO: @cpu is not attached. */
int pmcount_session_read_cpu(struct pmcount_session *session, int cpu,
			     struct pmcount_totals *totals);
/* The same for the cgroup with that number and its descendants, on @cpu or, for -1, on all. */
int pmcount_session_read_cgroup(struct pmcount_session *session, int cgroup, int cpu,
				struct pmcount_totals *totals);
/* Fill in the present time on both clocks. The session must be attached. */
int pmcount_session_clocks(struct pmcount_session *session, struct pmcount_clocks *clocks);

/* For poll() or epoll: readable while some ring is past the watermark. */
int pmcount_session_fd(const struct pmcount_session *session);
/* The loaded module's version and features. The session owns the result. */
const struct pmcount_info *pmcount_session_info(const struct pmcount_session *session);
/* What the first attach agreed with the module. The session owns the result. */
const struct pmcount_config *pmcount_session_config(const struct pmcount_session *session);

/*
 * Where an attached session's counters are, as a phrase for people. They stay on a PMU
 * between the measured threads' turns if the caller may measure whole CPUs, which is cheaper.
 */
const char *pmcount_session_placement(const struct pmcount_session *session);

/* Where @sample holds @field (one PMCOUNT_FIELD_*); NULL if the session lacks it. */
const __u64 *pmcount_sample_field(const struct pmcount_session *session,
				  const struct pmcount_sample *sample, uint64_t field);

/*
 * The reader: all rings in order of time, with deltas.
 */

struct pmcount_reader;

/**
 * struct pmcount_item - a record, and what it adds; later versions may append fields
 * @record: in place in its ring
 * @who: NULL unless the record is a sample, a thread's end or a snapshot; the
 *	fields after @flags hold only for those
 * @flags: the record's. With PMCOUNT_RECORD_F_GAP the deltas are zero: the
 *	interval was frozen or paused.
 * @run_time: the running time that @deltas cover, if samples have PMCOUNT_FIELD_RUN_TIME
 * @deltas: each member's count since the previous record of this thread or CPU. Under
 *	PMCOUNT_OPT_INDEPENDENT they are zero, but for a sample's weight in its member's place.
 * @counts: in an end or a snapshot: all that it has counted outside pauses
 * @total_run_time: the running time that @counts cover
 * @wait_time: in an end or a snapshot: the part of the thread's offcpu-time in which it waited
 *	for a CPU, and was not asleep; UINT64_MAX without that member, or if it is not known
 */
struct pmcount_item {
	const struct pmcount_record *record;
	const struct pmcount_who *who;
	uint32_t flags;
	uint64_t run_time;
	uint64_t deltas[PMCOUNT_MAX_MEMBERS];
	uint64_t counts[PMCOUNT_MAX_MEMBERS];
	uint64_t total_run_time;
	uint64_t wait_time;
};

/*
 * The session's one reader, which it owns. Ask for it after the first attach
 * and before the first start.
 */
struct pmcount_reader *pmcount_session_reader(struct pmcount_session *session);

/*
 * Return 1 and an item that holds until the next call, or 0 at the end of a
 * round: all that was older than the round's first call has been given. Never
 * blocks; between rounds, wait on pmcount_session_fd().
 *
 * Each start and pause adds a snapshot of every live thread or CPU. So to
 * finish, pause and read one more round: it ends with those snapshots and with
 * a PMCOUNT_RECORD_LOST for whatever a full ring could not report.
 */
int pmcount_reader_next(struct pmcount_reader *reader, const struct pmcount_item **item);

/*
 * Add a snapshot of every live thread or CPU to the next round. If offcpu-time samples, this and
 * each pause also add a sample of every thread that is off the CPU just then.
 */
int pmcount_reader_snapshot(struct pmcount_reader *reader);
/* The same for the counts alone: its deltas are zero, and the next record's stay whole. */
int pmcount_reader_peek(struct pmcount_reader *reader);

/*
 * Mappings and names: what turns a sample's thread and address into a name and a file.
 */

struct pmcount_mappings;

/**
 * struct pmcount_mappings_item - one change; later versions may append fields
 * @record: perf's PERF_RECORD_MMAP2, _COMM, _FORK, _EXIT, _KSYMBOL, _CGROUP or _LOST, with a
 *	sample_id of PERF_SAMPLE_TID, _TIME, _CPU and _IDENTIFIER. Skip any other type.
 * @time: on the session's clock; 0 for what was there when its thread was added
 * @pid: MMAP2, COMM, FORK and EXIT: the process
 * @tid: likewise, the thread
 * @parent_pid: FORK: whose mappings a new process begins with
 * @parent_tid: FORK: whose name the new thread begins with
 * @start: MMAP2 and KSYMBOL: the first address. A mapping replaces those that it overlaps.
 * @length: likewise, in bytes
 * @offset: MMAP2: where @start is in the file
 * @name: of the file, the thread or the kernel's symbol; otherwise NULL
 */
struct pmcount_mappings_item {
	const struct perf_event_header *record;
	uint64_t time;
	uint32_t pid, tid;
	uint32_t parent_pid, parent_tid;
	uint64_t start, length, offset;
	const char *name;
};

enum pmcount_mappings_source {
	PMCOUNT_MAPPINGS_CPUS = 0,   /* an event on each CPU, if the caller may measure CPUs */
	PMCOUNT_MAPPINGS_MODULE = 1, /* the module, which has no KSYMBOL records */
	PMCOUNT_MAPPINGS_PROC = 2,   /* /proc alone, which is too late for short-lived processes */
};

/**
 * struct pmcount_mappings_status - how complete the items are; later versions may append fields
 * @source: where changes come from
 * @unreadable: the first process whose mappings in /proc the caller was denied, or 0
 */
struct pmcount_mappings_status {
	enum pmcount_mappings_source source;
	pid_t unreadable;
};

/*
 * Follow the mappings and names of the threads that an attached @session measures. If only
 * PMCOUNT_MAPPINGS_PROC is to be had, pmcount_error() says why. Close this before the session.
 */
struct pmcount_mappings *pmcount_mappings_open(struct pmcount_session *session);
/* @mappings may be NULL. Keeps errno. */
void pmcount_mappings_close(struct pmcount_mappings *mappings);
/* Add a thread that has been attached to. Its name and mappings are read from /proc at once. */
int pmcount_mappings_add_thread(struct pmcount_mappings *mappings, pid_t tid);
/* The same for each thread of @pid, or for -1 of every process. */
int pmcount_mappings_add_process(struct pmcount_mappings *mappings, pid_t pid);

/*
 * Return 1 and an item that holds until the next call, or 0 once all up to @time has been given.
 * Never blocks. Before using a reader's item, call this until it returns 0 with that as @next, and
 * its time: a thread that is not known yet is then looked up. After the reader's round, do the same
 * with NULL, and the time at which the round began.
 */
int pmcount_mappings_next(struct pmcount_mappings *mappings, uint64_t time,
			  const struct pmcount_item *next,
			  const struct pmcount_mappings_item **item);
/* Samples of @tid that are older than this time need no such call. It holds until one is made. */
uint64_t pmcount_mappings_quiet_until(const struct pmcount_mappings *mappings, uint32_t tid);
/* For poll() or epoll: readable when a round is needed to keep items from being lost. */
int pmcount_mappings_fd(const struct pmcount_mappings *mappings);
/* @mappings owns the result, and keeps it up to date. */
const struct pmcount_mappings_status *pmcount_mappings_info(
	const struct pmcount_mappings *mappings);
/* How many of the kernel's records have been lost. Threads are then looked up in /proc again. */
uint64_t pmcount_mappings_lost(const struct pmcount_mappings *mappings);

/*
 * One ring, without copies or deltas. Use either rings or the reader.
 */

/* Public only so that the two functions below can be inline. */
struct pmcount_ring {
	const char *data;
	uint32_t mask;
	uint32_t position;
	uint32_t head;
	const struct pmcount_ring_writer *writer;
	struct pmcount_ring_reader *reader;
};

/* @cpu's ring, which the session owns. ENXIO: it has none. */
struct pmcount_ring *pmcount_session_ring(struct pmcount_session *session, int cpu);
/* A descriptor that polls @cpu's ring alone. The caller closes it. */
int pmcount_session_ring_fd(struct pmcount_session *session, int cpu);
/* A descriptor from PMCOUNT_IOC_SIDEBAND_FD. The caller closes it. ENODEV: @cpu is offline. */
int pmcount_session_sideband_fd(struct pmcount_session *session, int cpu);

/* Give the space of all records returned so far back to the module. */
inline void pmcount_ring_release(struct pmcount_ring *ring)
{
	__atomic_store_n(&ring->reader->tail, ring->position, __ATOMIC_RELEASE);
}

/* The next record, which holds until pmcount_ring_release(); NULL if there is none yet. */
inline const struct pmcount_record *pmcount_ring_next(struct pmcount_ring *ring)
{
	const struct pmcount_record *record;

	if (ring->position == ring->head) {
		ring->head = __atomic_load_n(&ring->writer->head, __ATOMIC_ACQUIRE);
		if (ring->position == ring->head)
			return NULL;
	}
	record = (const struct pmcount_record *)(ring->data + (ring->position & ring->mask));
	ring->position += record->size;
	return record;
}

/*
 * Converting between the clocks: linear between the neighbouring pairs, and at
 * one nanosecond per nanosecond beyond the first and the last.
 */

struct pmcount_clockmap;

/* Make a map without pairs. */
struct pmcount_clockmap *pmcount_clockmap_new(void);
/* Free the map. @map may be NULL. */
void pmcount_clockmap_free(struct pmcount_clockmap *map);
/* Add pairs in any order. One that would make either clock run backwards is ignored. */
int pmcount_clockmap_add(struct pmcount_clockmap *map, const struct pmcount_clocks *pair);
/* Convert a time of the cheap clock to the raw one. ENODATA: the map has no pair. */
int pmcount_clockmap_to_raw(const struct pmcount_clockmap *map, uint64_t cheap, uint64_t *raw);
/* Convert a time of the raw clock to the cheap one. ENODATA: the map has no pair. */
int pmcount_clockmap_to_cheap(const struct pmcount_clockmap *map, uint64_t raw, uint64_t *cheap);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* PMCOUNT_H */
