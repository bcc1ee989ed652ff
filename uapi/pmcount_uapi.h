/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The interface of /dev/pmcount.
 *
 * One open file is one session: CONFIGURE it once, ATTACH it to tasks or to
 * CPUs, map its rings, START it.
 *
 * Every struct has one layout for 32- and 64-bit callers. An ioctl's number
 * carries the size of the caller's struct, which may grow: the module refuses
 * input that it does not know unless it is zero, and zeroes output that it does
 * not know. Reserved fields must be zero. Times are in nanoseconds.
 */
#ifndef _UAPI_PMCOUNT_H
#define _UAPI_PMCOUNT_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PMCOUNT_DEVICE "/dev/pmcount"

#define PMCOUNT_MAX_MEMBERS 16
/* A member or a trigger is one event for each type of core. */
#define PMCOUNT_MAX_CORE_TYPES 4
/* The least period of a hardware event. */
#define PMCOUNT_MIN_HW_PERIOD 128
/* The most entries in a call chain, markers included, without PMCOUNT_CONFIG_MAX_STACK. */
#define PMCOUNT_MAX_CALLCHAIN 128
#define PMCOUNT_MAX_CGROUPS 4096
#define PMCOUNT_MAX_RING_SIZE (1U << 30)
#define PMCOUNT_MAX_RATE 1000000000U

/* pmcount_info.features */
#define PMCOUNT_FEATURE_WATCH_EXITS (1U << 0)
#define PMCOUNT_FEATURE_KERNEL_CALLCHAIN (1U << 1)
#define PMCOUNT_FEATURE_USER_CALLCHAIN (1U << 2)
#define PMCOUNT_FEATURE_KEEP_COUNTERS (1U << 3)
#define PMCOUNT_FEATURE_CLOCK_MONOTONIC (1U << 4)
#define PMCOUNT_FEATURE_CGROUPS (1U << 5)
#define PMCOUNT_FEATURE_SIDEBAND (1U << 6)

/**
 * struct pmcount_info - what this module offers; all output
 * @version: the module's release, as a string
 * @features: PMCOUNT_FEATURE_*
 * @flags: the pmcount_config.flags that it knows
 * @fields: the pmcount_config.fields that it knows
 * @nr_cpus: one more than the highest CPU number there can be
 * @hz: ticks per second; the kernel enforces its sample rate limit per tick
 * @reserved: zero
 */
struct pmcount_info {
	char version[16];
	__aligned_u64 features;
	__aligned_u64 flags;
	__aligned_u64 fields;
	__u32 nr_cpus;
	__u32 hz;
	__aligned_u64 reserved[2];
};

/* pmcount_config.flags. A session on CPUs takes none of the others but the last two. */
#define PMCOUNT_CONFIG_CPUS (1U << 0)	 /* the targets are CPUs, not tasks */
#define PMCOUNT_CONFIG_INHERIT (1U << 1) /* follow future threads and children */
#define PMCOUNT_CONFIG_ON_EXEC (1U << 2) /* a target counts from its next exec */
/* Threads' own values are wanted, and not only totals. Sampling implies it. */
#define PMCOUNT_CONFIG_PER_THREAD (1U << 3)
/* With rings and PER_THREAD, write each thread's final values as it ends. */
#define PMCOUNT_CONFIG_WATCH_EXITS (1U << 4)
/* A call chain has up to the event's sample_max_stack addresses, as far as a record has room. */
#define PMCOUNT_CONFIG_MAX_STACK (1U << 5)
/*
 * There is no trigger: each member whose descriptor has a sample_period samples by itself, and a
 * sample is a struct pmcount_member_sample. Not with PMCOUNT_THROTTLE_FREEZE.
 */
#define PMCOUNT_CONFIG_INDEPENDENT (1U << 6)

/* pmcount_config.fields: what follows the fixed part of a sample, in this order. */
#define PMCOUNT_FIELD_RUN_TIME (1U << 0)   /* __u64: the time that the values cover */
#define PMCOUNT_FIELD_CHEAP_TIME (1U << 1) /* __u64: the scheduler clock */
#define PMCOUNT_FIELD_PERIOD (1U << 2)	   /* __u64: the event's mean period from here on */
#define PMCOUNT_FIELD_CGROUP (1U << 3)	   /* __u64: the id of the running task's cgroup */
/*
 * As in perf: __u64 abi, then a __u64 for each bit of the event's sample_regs_user. They are
 * there, and zero, if abi is PERF_SAMPLE_REGS_ABI_NONE.
 */
#define PMCOUNT_FIELD_REGS_USER (1ULL << 61)
/* __u64 size, then the event's sample_stack_user bytes. The first size of those are the stack. */
#define PMCOUNT_FIELD_STACK_USER (1ULL << 62)
/* Always last: __u64 nr, then __u64 ips[nr] with PERF_CONTEXT_* markers, as in perf. */
#define PMCOUNT_FIELD_CALLCHAIN (1ULL << 63)

enum pmcount_throttle {
	/* Lengthen the period to fit the budget. Samples cover the whole count. */
	PMCOUNT_THROTTLE_STRETCH = 0,
	/* Keep the period, and mark what falls between bursts with PMCOUNT_RECORD_F_GAP. */
	PMCOUNT_THROTTLE_FREEZE = 1,
};

enum pmcount_clock {
	/* CLOCK_MONOTONIC_RAW, in the time namespace that configured the session. */
	PMCOUNT_CLOCK_RAW = 0,
	/* The scheduler clock. PMCOUNT_RECORD_CLOCKS pairs it with the raw one. */
	PMCOUNT_CLOCK_CHEAP = 1,
	/* CLOCK_MONOTONIC, in that time namespace. Just-in-time compilers' logs use it. */
	PMCOUNT_CLOCK_MONOTONIC = 2,
};

/**
 * struct pmcount_config - the shape of a session
 * @flags: PMCOUNT_CONFIG_*
 * @fields: PMCOUNT_FIELD_*
 * @nr_members: 1 to PMCOUNT_MAX_MEMBERS
 * @throttle: enum pmcount_throttle
 * @clock: enum pmcount_clock, for the time of every record
 * @max_rate: the budget in samples per second on one CPU, which the members that
 *	sample share equally; 0 for as many as the kernel allows
 * @kernel_rate: kernel.perf_event_max_sample_rate, which a module cannot read.
 *	If it is 0 or too high the module learns it by being throttled.
 * @frequency: if not 0, adapt each period to give this many samples in a second
 *	of running; the descriptor's period is where each CPU begins.
 *	Not with PMCOUNT_THROTTLE_FREEZE.
 * @ring_size: bytes of data in each ring: a power of two, at least a page; or
 *	0 for no rings
 * @watermark: unread bytes in a ring that make poll() return; at most, and by
 *	default, half the ring
 * @ring_stride: output: CPU n's mmap offsets are n * @ring_stride plus the next two
 * @reader_offset: output: one writable page, holding struct pmcount_ring_reader
 * @writer_offset: output: a read-only area of @writer_size bytes that begins
 *	with struct pmcount_ring_writer
 * @writer_size: output
 * @data_offset: output: where in that area the data begins
 * @clock_offset: output: what the time namespace adds to the raw clock
 * @reserved: zero
 */
struct pmcount_config {
	__aligned_u64 flags;
	__aligned_u64 fields;
	__u32 nr_members;
	__u32 throttle;
	__u32 clock;
	__u32 max_rate;
	__u32 kernel_rate;
	__u32 frequency;
	__u32 ring_size;
	__u32 watermark;
	__aligned_u64 ring_stride;
	__aligned_u64 reader_offset;
	__aligned_u64 writer_offset;
	__aligned_u64 writer_size;
	__aligned_u64 data_offset;
	__s64 clock_offset;
	__aligned_u64 reserved[4];
};

/*
 * The event whose overflows sample all members together. It gives its period to the member
 * that is the same hardware event. If there is none, it is counted and not reported.
 */
#define PMCOUNT_ROLE_TRIGGER 0xffffffffU

/*
 * offcpu-time: the nanoseconds for which threads were asleep or waiting for a CPU. As in perf, its
 * descriptor is for PERF_COUNT_SW_BPF_OUTPUT. At most one member may be that, the same in every
 * attach, and no trigger. With a period, each wait makes a sample as it ends, with a chance in
 * proportion to its length. On CPUs it needs a period, and leaves out the kernel's own threads.
 */
#define PMCOUNT_SW_OFF_CPU 10

/**
 * struct pmcount_descriptor - one event, named by example
 * @fd: from perf_event_open(), disabled, not inherited, for one task on any CPU
 *	or for one CPU. The module copies its target, its event, its exclude
 *	bits and what it samples, so the session may do what that call
 *	allowed and no more. It can be closed after ATTACH.
 * @role: the member's index, or PMCOUNT_ROLE_TRIGGER
 */
struct pmcount_descriptor {
	__s32 fd;
	__u32 role;
};

/**
 * struct pmcount_attach - add one task or one CPU to a session
 * @descriptors: address of an array of struct pmcount_descriptor, all for the
 *	same target. Every member needs one; events of different PMUs in one
 *	role are the same thing on different types of core, and are summed. For a
 *	member that a CPU lacks, give PERF_COUNT_SW_DUMMY, which never runs.
 * @nr_descriptors: the array's length
 * @culprit: output on failure: the index of the descriptor at fault, or -1
 * @reserved: zero
 */
struct pmcount_attach {
	__aligned_u64 descriptors;
	__u32 nr_descriptors;
	__s32 culprit;
	__aligned_u64 reserved[2];
};

/* pmcount_count.flags */
#define PMCOUNT_COUNT_F_EVICTED (1U << 0) /* it found no counter, so its value is too low */

/**
 * struct pmcount_count - one member's total
 * @value: the count, never scaled
 * @time_enabled: how long the targets ran
 * @time_running: how much of that the member counted; less if it exists on
 *	only some types of core, or stood still in kernel mode while it waited for
 *	a counter or was throttled by the kernel
 * @flags: PMCOUNT_COUNT_F_*
 * @reserved: zero
 */
struct pmcount_count {
	__aligned_u64 value;
	__aligned_u64 time_enabled;
	__aligned_u64 time_running;
	__u32 flags;
	__u32 reserved;
};

/* pmcount_totals.flags */
#define PMCOUNT_TOTALS_F_PAUSED (1U << 0)
/* Some member was evicted: the members no longer cover the same time. */
#define PMCOUNT_TOTALS_F_INVALID (1U << 1)
/* An event that samples was evicted: samples are missing. The flag above covers the totals. */
#define PMCOUNT_TOTALS_F_TRIGGER_EVICTED (1U << 2)
/* Something that ran is missing: what followed a set-uid exec, unless the next flag is set. */
#define PMCOUNT_TOTALS_F_PARTIAL (1U << 3)
/* There was no memory to count a new thread, or a CPU that came online. */
#define PMCOUNT_TOTALS_F_NO_MEMORY (1U << 4)

/**
 * struct pmcount_totals - what a session has counted while not paused
 * @cpu: input: -1 for everything, or one CPU of a session on CPUs
 * @flags: PMCOUNT_TOTALS_F_*
 * @nr_members: how many of @members are filled in
 * @max_rate: the budget in force, in samples per second; 0 for none
 * @time_enabled: how long the targets ran, summed over threads or CPUs
 * @time_running: how much of that the deltas cover: all of it, but for the gaps
 *	of PMCOUNT_THROTTLE_FREEZE
 * @time_throttled: how much of it was sampled less often than asked
 * @samples: samples produced: written to a ring, or lost
 * @lost_samples: samples that found their ring full
 * @lost_records: other records that did
 * @skipped: overflows that made no sample because they came in a context switch or
 *	in another sample; with a trigger, the next sample covers their counts
 * @throttles: how often throttling began on some CPU
 * @reserved: zero
 * @members: exact under either throttle policy. One that samples and counts kernel mode
 *	can miss part of its own interrupts' work: when the kernel throttles it, which
 *	pmcount_count.time_running shows but for a cgroup's, and on AMD before Zen 4.
 */
struct pmcount_totals {
	__s32 cpu;
	__u32 flags;
	__u32 nr_members;
	__u32 max_rate;
	__aligned_u64 time_enabled;
	__aligned_u64 time_running;
	__aligned_u64 time_throttled;
	__aligned_u64 samples;
	__aligned_u64 lost_samples;
	__aligned_u64 lost_records;
	__aligned_u64 skipped;
	__aligned_u64 throttles;
	__aligned_u64 reserved[6];
	struct pmcount_count members[PMCOUNT_MAX_MEMBERS];
};

/**
 * struct pmcount_cgroup_totals - what a cgroup and its descendants have counted
 * @cgroup: input: the number that PMCOUNT_IOC_ADD_CGROUP gave it
 * @reserved: zero
 * @totals: the counts and times are the cgroup's, and the flags the session's. What
 *	describes sampling is not kept by cgroup: it is as in a session that only counts.
 */
struct pmcount_cgroup_totals {
	__u32 cgroup;
	__u32 reserved[1];
	struct pmcount_totals totals;
};

/* Also show the threads that have not run in the session yet, such as a new child. */
#define PMCOUNT_SNAPSHOT_F_ALL (1U << 0)

/**
 * struct pmcount_snapshot - the present values of every live thread, or every CPU
 * @records: address of a buffer for PMCOUNT_RECORD_SNAPSHOT records, or for waiters' samples
 * @size: its size in bytes. Output: the bytes written or, with ENOSPC, needed.
 * @flags: PMCOUNT_SNAPSHOT_F_*; zero for waiters' samples
 * @reserved: zero
 */
struct pmcount_snapshot {
	__aligned_u64 records;
	__aligned_u64 size;
	__aligned_u64 flags;
	__aligned_u64 reserved[1];
};

/**
 * struct pmcount_clocks - one instant on both clocks; all output
 * @raw: PMCOUNT_CLOCK_RAW, or PMCOUNT_CLOCK_MONOTONIC in a session on that clock
 * @cheap: PMCOUNT_CLOCK_CHEAP
 */
struct pmcount_clocks {
	__aligned_u64 raw;
	__aligned_u64 cheap;
};

#define PMCOUNT_IOC_TYPE 0xb9

#define PMCOUNT_IOC_INFO _IOR(PMCOUNT_IOC_TYPE, 0x40, struct pmcount_info)
#define PMCOUNT_IOC_CONFIGURE _IOWR(PMCOUNT_IOC_TYPE, 0x41, struct pmcount_config)
#define PMCOUNT_IOC_ATTACH _IOWR(PMCOUNT_IOC_TYPE, 0x42, struct pmcount_attach)
/*
 * A session begins paused. In a pause there are no samples, and totals and the
 * values in records stand still. The session keeps its counters.
 */
#define PMCOUNT_IOC_START _IO(PMCOUNT_IOC_TYPE, 0x43)
#define PMCOUNT_IOC_PAUSE _IO(PMCOUNT_IOC_TYPE, 0x44)
#define PMCOUNT_IOC_READ _IOWR(PMCOUNT_IOC_TYPE, 0x45, struct pmcount_totals)
#define PMCOUNT_IOC_SNAPSHOT _IOWR(PMCOUNT_IOC_TYPE, 0x46, struct pmcount_snapshot)
#define PMCOUNT_IOC_CLOCKS _IOR(PMCOUNT_IOC_TYPE, 0x47, struct pmcount_clocks)
/* The argument is a CPU's number. Returns a descriptor that polls that ring alone. */
#define PMCOUNT_IOC_RING_FD _IO(PMCOUNT_IOC_TYPE, 0x48)
/*
 * Let a session on tasks keep its counters on a PMU while other tasks run there, which
 * makes sleeping and waking much cheaper. It counts no more than before. That takes the
 * right to measure a whole CPU, so the argument is a perf_event_open() descriptor for
 * any event on any one CPU.
 */
#define PMCOUNT_IOC_KEEP_COUNTERS _IO(PMCOUNT_IOC_TYPE, 0x49)
/*
 * Make a session on CPUs measure only the tasks of the cgroups that are added, and of their
 * descendants. Call it before the first ATTACH. The argument is a perf_event_open()
 * descriptor for any event with PERF_FLAG_PID_CGROUP. Returns the cgroup's number, from 1.
 */
#define PMCOUNT_IOC_ADD_CGROUP _IO(PMCOUNT_IOC_TYPE, 0x4a)
#define PMCOUNT_IOC_READ_CGROUP _IOWR(PMCOUNT_IOC_TYPE, 0x4b, struct pmcount_cgroup_totals)
/*
 * perf's MMAP2, COMM and FORK records of the measured threads, for a session on tasks that has
 * rings and is attached. The argument is an online CPU's number. Returns a descriptor to mmap(),
 * poll() and read() like one from perf_event_open() for that CPU, with these attributes:
 *
 *	sample_id_all, with PERF_SAMPLE_TID, _TIME, _CPU and _IDENTIFIER
 *	the session's clock, but without pmcount_config.clock_offset
 *	PERF_FORMAT_TOTAL_TIME_ENABLED, always 0, and PERF_FORMAT_LOST, 0 before Linux 6.0
 *	mmap_data with PMCOUNT_FIELD_STACK_USER, and cgroup with PMCOUNT_FIELD_CGROUP
 *
 * Most EXIT records are missing: go by PMCOUNT_RECORD_THREAD_END.
 */
#define PMCOUNT_IOC_SIDEBAND_FD _IO(PMCOUNT_IOC_TYPE, 0x4c)
/*
 * If offcpu-time samples, write a sample into the buffer for each measured thread that is off the
 * CPU now, with its user stack. Its weight is the part of that wait which no sample has had yet.
 * Call it before a pause, or else a wait that does not end is in no sample.
 */
#define PMCOUNT_IOC_SAMPLE_WAITERS _IOWR(PMCOUNT_IOC_TYPE, 0x4d, struct pmcount_snapshot)

/*
 * The rings
 *
 * A session on tasks has a ring for every CPU that is present when it is configured;
 * a session on CPUs, for each one attached. Records on other CPUs count as lost.
 *
 * @head and @tail count bytes and wrap at 2^32. A record starts at
 * data[position % ring_size], and since the data is mapped twice in a row it is
 * never split.
 *
 *	module				reader
 *
 *	load-acquire tail	(A)	load-acquire head	(C)
 *	store the record		load the records
 *	store-release head	(B)	store-release tail	(D)
 *
 * B pairs with C: the reader sees whole records. D pairs with A: the module
 * overwrites nothing that is still being read. A full ring drops the new record.
 * A wrong @tail costs the reader its records and harms nobody else.
 *
 * Times never fall within a ring. To merge rings, read the clock, then for each
 * ring wait until @busy is 0 or @head moves, and load @head: every record that
 * is older than that reading, by more than a store takes to cross between CPUs,
 * has then been seen. One thread's records are in order without that margin.
 */

/**
 * struct pmcount_ring_writer - the module's side of a ring
 * @head: where the next record will go
 * @busy: 1 from before a record is stamped until @head has passed it
 * @lost_samples: all that this ring has dropped, reported or not
 * @lost_records: the same, for records that are not samples
 */
struct pmcount_ring_writer {
	__u32 head;
	__u32 busy;
	__aligned_u64 lost_samples;
	__aligned_u64 lost_records;
};

/**
 * struct pmcount_ring_reader - the reader's side of a ring
 * @tail: the first byte that the reader still needs
 */
struct pmcount_ring_reader {
	__u32 tail;
};

/* Skip a record whose type you do not know. Any record may grow at its end. */
enum pmcount_record_type {
	PMCOUNT_RECORD_SAMPLE = 1,     /* struct pmcount_sample, or pmcount_member_sample */
	PMCOUNT_RECORD_THROTTLE = 2,   /* struct pmcount_throttle_record */
	PMCOUNT_RECORD_UNTHROTTLE = 3, /* struct pmcount_throttle_record */
	PMCOUNT_RECORD_LOST = 4,       /* struct pmcount_lost_record */
	PMCOUNT_RECORD_THREAD_END = 5, /* struct pmcount_thread_record */
	PMCOUNT_RECORD_SNAPSHOT = 6,   /* struct pmcount_thread_record; never in a ring */
	PMCOUNT_RECORD_CLOCKS = 7,     /* struct pmcount_clocks_record */
};

/* The values are those of PERF_RECORD_MISC_KERNEL and PERF_RECORD_MISC_USER. */
enum pmcount_mode {
	PMCOUNT_MODE_NONE = 0,
	PMCOUNT_MODE_KERNEL = 1,
	PMCOUNT_MODE_USER = 2,
};

/* pmcount_record.flags */
/* Under freeze: leave out what was counted since this thread's previous record. */
#define PMCOUNT_RECORD_F_GAP (1U << 0)
/* The interval that ends here was throttled. */
#define PMCOUNT_RECORD_F_THROTTLED (1U << 1)
/* Some member has been evicted; trust none of the values. */
#define PMCOUNT_RECORD_F_INVALID (1U << 2)
/* THREAD_END: the session was paused. */
#define PMCOUNT_RECORD_F_PAUSED (1U << 3)
/* THREAD_END: the thread lives on, uncounted, after a set-uid exec. */
#define PMCOUNT_RECORD_F_DETACHED (1U << 4)
/* THROTTLE: the kernel's limit was reached; otherwise the budget ran out. */
#define PMCOUNT_RECORD_F_BY_KERNEL (1U << 5)
/* SAMPLE: the call chain had more frames than there was room for. */
#define PMCOUNT_RECORD_F_TRUNCATED (1U << 6)
/* THREAD_END: an exec has since given the thread its process's id. */
#define PMCOUNT_RECORD_F_BECAME_LEADER (1U << 7)

/**
 * struct pmcount_record - how every record begins
 * @type: enum pmcount_record_type
 * @mode: enum pmcount_mode, in a sample
 * @size: of the whole record, a multiple of 8
 * @flags: PMCOUNT_RECORD_F_*
 * @cpu: where it happened
 * @time: when, on the session's clock
 */
struct pmcount_record {
	__u8 type;
	__u8 mode;
	__u16 size;
	__u16 flags;
	__u16 cpu;
	__aligned_u64 time;
};

/**
 * struct pmcount_who - whose values a record holds
 * @id: the thread, the CPU, or an added cgroup on one CPU. Never 0. Unlike a tid it
 *	is not reused within a session, and an exec does not change it.
 * @pid: the running process, in the PID namespace that configured the session;
 *	0 if it is not visible there
 * @tid: the running thread, likewise. A second thread that execs takes its leader's tid;
 *	THREAD_END and SNAPSHOT records keep the one that it began with.
 */
struct pmcount_who {
	__aligned_u64 id;
	__u32 pid;
	__u32 tid;
};

/**
 * struct pmcount_sample - one overflow of the trigger
 * @header: PMCOUNT_RECORD_SAMPLE
 * @who: the owner of @values
 * @ip: the interrupted instruction. If the trigger excludes the kernel and the
 *	interrupt came late, where user code entered the kernel, or 0.
 * @values: each member's count since it was attached to this thread or CPU, so
 *	a lost sample loses no counts. The chosen PMCOUNT_FIELD_* follow.
 */
struct pmcount_sample {
	struct pmcount_record header;
	struct pmcount_who who;
	__aligned_u64 ip;
	__aligned_u64 values[];
};

/**
 * struct pmcount_member_sample - one overflow of a member, under PMCOUNT_CONFIG_INDEPENDENT
 * @header: PMCOUNT_RECORD_SAMPLE
 * @who: the thread, the CPU or the cgroup that was counted for
 * @ip: as in struct pmcount_sample
 * @weight: how many events the sample stands for. Periods are drawn at random, and
 *	this is the mean for the one that ended, plus any that a late interrupt passed
 *	over. So the weights in any piece of code add up, on average, to its count.
 * @member: its index
 * @reserved: zero
 * @fields: the chosen PMCOUNT_FIELD_*
 */
struct pmcount_member_sample {
	struct pmcount_record header;
	struct pmcount_who who;
	__aligned_u64 ip;
	__aligned_u64 weight;
	__u32 member;
	__u32 reserved;
	__aligned_u64 fields[];
};

/**
 * struct pmcount_thread_record - a thread's final values, or its present ones
 * @header: PMCOUNT_RECORD_THREAD_END or PMCOUNT_RECORD_SNAPSHOT
 * @who: the owner of @values. A snapshot that races with the thread's end may
 *	be younger than its THREAD_END, and so may a sample if it was DETACHED.
 * @run_time: the time that @values cover
 * @comm: the thread's name, NUL-terminated; empty for a CPU
 * @values: as in a sample. If a member is offcpu-time, a __u64 follows them: the part of
 *	it in which the thread waited for a CPU, or ~0 if that is not known.
 */
struct pmcount_thread_record {
	struct pmcount_record header;
	struct pmcount_who who;
	__aligned_u64 run_time;
	char comm[16];
	__aligned_u64 values[];
};

/**
 * struct pmcount_throttle_record - sampling on this CPU became, or ceased to be, throttled
 * @header: PMCOUNT_RECORD_THROTTLE or PMCOUNT_RECORD_UNTHROTTLE; the two alternate
 * @who: the thread that was running
 * @period: from here on, of the event that overflowed; 0 if none did
 * @duration: UNTHROTTLE: how long targets ran throttled in this span. The span
 *	itself ends only at this CPU's next unthrottled sample, a thread's end
 *	or a pause, so it may include time in which no target ran.
 */
struct pmcount_throttle_record {
	struct pmcount_record header;
	struct pmcount_who who;
	__aligned_u64 period;
	__aligned_u64 duration;
};

/**
 * struct pmcount_lost_record - what this ring dropped since its previous record
 * @header: PMCOUNT_RECORD_LOST
 * @samples: samples
 * @records: other records
 */
struct pmcount_lost_record {
	struct pmcount_record header;
	__aligned_u64 samples;
	__aligned_u64 records;
};

/**
 * struct pmcount_clocks_record - under PMCOUNT_CLOCK_CHEAP, ahead of a sample, 10 ms or more apart
 * @header: PMCOUNT_RECORD_CLOCKS
 * @clocks: one instant on this CPU
 */
struct pmcount_clocks_record {
	struct pmcount_record header;
	struct pmcount_clocks clocks;
};

#endif /* _UAPI_PMCOUNT_H */
