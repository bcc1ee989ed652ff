/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * perf.data as pmcount writes it: first what perf defines and installs no header
 * for, then pmcount's conventions. pmcount-data(5) describes the whole.
 *
 * Numbers are in the recording machine's byte order. Recordings outlive releases,
 * so nothing here may change its place or meaning.
 */
#ifndef PMCOUNT_CLI_PERFDATA_FORMAT_H
#define PMCOUNT_CLI_PERFDATA_FORMAT_H

#include <linux/perf_event.h>
#include <stdint.h>

#define PERFDATA_MAGIC 0x32454c4946524550ULL /* "PERFILE2" when little-endian */

struct perfdata_section {
	uint64_t offset;
	uint64_t size;
};

/* A pipe has only the first two fields, and @size says so. */
struct perfdata_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_size; /* of a perf_event_attr and the section of its ids */
	struct perfdata_section attrs;
	struct perfdata_section data;
	struct perfdata_section event_types;
	uint64_t features[4]; /* a bit for each section in the table that follows the data */
};

#define PERFDATA_PIPE_HEADER_SIZE 16

/* The record types that perf adds to the kernel's. They have no struct perfdata_sample_id. */
enum perfdata_record_type {
	PERFDATA_RECORD_ATTR = 64, /* a perf_event_attr, then its ids */
	PERFDATA_RECORD_TRACING_DATA = 66,
	PERFDATA_RECORD_BUILD_ID = 67,
	PERFDATA_RECORD_FINISHED_ROUND = 68,
	PERFDATA_RECORD_AUXTRACE = 71,
	PERFDATA_RECORD_STAT_CONFIG = 75,
	PERFDATA_RECORD_EVENT_UPDATE = 78,
	PERFDATA_RECORD_FEATURE = 80,
	PERFDATA_RECORD_COMPRESSED = 81,  /* the next bytes of one zstd stream; any size */
	PERFDATA_RECORD_COMPRESSED2 = 83, /* the same, after their length and before padding */
};

enum perfdata_feature {
	PERFDATA_FEATURE_BUILD_ID = 2,
	PERFDATA_FEATURE_HOSTNAME = 3,
	PERFDATA_FEATURE_OSRELEASE = 4,
	PERFDATA_FEATURE_VERSION = 5,
	PERFDATA_FEATURE_ARCH = 6,
	PERFDATA_FEATURE_NRCPUS = 7,
	PERFDATA_FEATURE_CPUDESC = 8,
	PERFDATA_FEATURE_CPUID = 9,
	PERFDATA_FEATURE_TOTAL_MEM = 10,
	PERFDATA_FEATURE_CMDLINE = 11,
	PERFDATA_FEATURE_EVENT_DESC = 12,
	PERFDATA_FEATURE_CPU_TOPOLOGY = 13,
	PERFDATA_FEATURE_NUMA_TOPOLOGY = 14,
	PERFDATA_FEATURE_GROUP_DESC = 17,
	PERFDATA_FEATURE_SAMPLE_TIME = 21,
	PERFDATA_FEATURE_CLOCKID = 23,
	PERFDATA_FEATURE_DIR_FORMAT = 24,
	PERFDATA_FEATURE_COMPRESSED = 27,
	PERFDATA_FEATURE_CLOCK_DATA = 29,
};

/* The feature's section follows. */
struct perfdata_feature_record {
	struct perf_event_header header;
	uint64_t feature;
};

#define PERFDATA_UPDATE_UNIT 0
#define PERFDATA_UPDATE_NAME 2

/* The unit or the name follows, with a NUL. */
struct perfdata_event_update {
	struct perf_event_header header;
	uint64_t type;
	uint64_t id;
};

#define PERFDATA_BUILD_ID_MAX 20
#define PERFDATA_MISC_BUILD_ID_SIZE (1 << 15)

/* The file's name follows. */
struct perfdata_build_id {
	struct perf_event_header header;
	int32_t pid;
	uint8_t bytes[PERFDATA_BUILD_ID_MAX];
	uint8_t size;
	uint8_t reserved[3];
};

/*
 * The kernel's records, as pmcount's choice of fields lays them out
 */

/*
 * To these, -g adds PERF_SAMPLE_CALLCHAIN and on arm64 _REGS_USER, --call-graph dwarf also
 * _STACK_USER, --clock both _WEIGHT, and --all-cgroups _CGROUP.
 */
#define PERFDATA_SAMPLE_TYPE                                                            \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define PERFDATA_READ_FORMAT \
	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID)

/* PERF_SAMPLE_DATA_PAGE_SIZE and _CODE_PAGE_SIZE, which headers before 5.11 lack. */
#define PERFDATA_SAMPLE_PAGE_SIZES (3ULL << 22)
/* All fields up to PERF_SAMPLE_WEIGHT_STRUCT. */
#define PERFDATA_SAMPLE_KNOWN ((1ULL << 25) - 1)

/* PERF_FORMAT_LOST, which headers before 6.0 lack. */
#define PERFDATA_FORMAT_LOST (1U << 4)

/* perf refuses an attr that is longer than its own, so they are cut to the size of Linux 5.5. */
#define PERFDATA_ATTR_SIZE PERF_ATTR_SIZE_VER6

/* Members are numbered from 0, and to perf an id of 0 means none. */
#define PERFDATA_MEMBER_ID(index) ((uint64_t)(index) + 1)

/* Then the call chain, the registers, the stack, the weight (the cheap time) and the cgroup. */
struct perfdata_sample {
	struct perf_event_header header;
	uint64_t id;
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, reserved;
	uint64_t period; /* the member's weight or delta; from version 2, never 0 */
};

/* How each of the kernel's other records ends. */
struct perfdata_sample_id {
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, reserved;
	uint64_t id;
};

/* The name follows, padded with NULs to a multiple of 8 bytes. */
struct perfdata_comm {
	struct perf_event_header header;
	uint32_t pid, tid;
};

/* FORK and EXIT. */
struct perfdata_task {
	struct perf_event_header header;
	uint32_t pid, ppid;
	uint32_t tid, ptid;
	uint64_t time;
};

/* The file's name follows, likewise. */
struct perfdata_mmap2 {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start;
	uint64_t length;
	uint64_t offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode;
			uint64_t generation;
		};
		struct { /* with PERFDATA_MISC_MMAP_BUILD_ID */
			uint8_t build_id_size;
			uint8_t reserved[3];
			uint8_t build_id[PERFDATA_BUILD_ID_MAX];
		};
	};
	uint32_t prot, flags;
};

#define PERFDATA_MISC_MMAP_BUILD_ID (1 << 14)

/* The path follows, likewise. */
struct perfdata_cgroup {
	struct perf_event_header header;
	uint64_t id;
};

/* THROTTLE and UNTHROTTLE. */
struct perfdata_throttle {
	struct perf_event_header header;
	uint64_t time;
	uint64_t id;
	uint64_t stream_id;
};

struct perfdata_lost {
	struct perf_event_header header;
	uint64_t id; /* the first member's for samples; 0 for mappings, names, forks and exits */
	uint64_t lost;
};

struct perfdata_lost_samples {
	struct perf_event_header header;
	uint64_t lost;
};

struct perfdata_read {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t value;
	uint64_t time_enabled;
	uint64_t time_running;
	uint64_t id;
};

/*
 * Notes: what perf has no record for
 *
 * A note is an EVENT_UPDATE that sets the first member's unit to "", which it is
 * already. perf stops at that NUL, and the note is in what follows. Past the mark,
 * all but a thread's name is 64-bit words. Skip a kind that you do not know, and
 * bytes past the end of one that you do.
 */

/* Raised only by a change that readers of the version before would misread. */
#define PERFDATA_VERSION 3
/*
 * Version 3 adds PERFDATA_START_F_INDEPENDENT. Without that flag, a group is still written as
 * version 2, and a lone event as 1.
 */
#define PERFDATA_VERSION_FOR(nr_members) ((nr_members) > 1 ? 2 : 1)

#define PERFDATA_NOTE_MARK "\0pmcount"

enum perfdata_note_kind {
	PERFDATA_NOTE_START = 1,
	PERFDATA_NOTE_CLOCKS = 2,
	PERFDATA_NOTE_SPAN = 3,
	PERFDATA_NOTE_THREAD = 4,
	PERFDATA_NOTE_TOTALS = 5,
};

struct perfdata_note {
	struct perfdata_event_update update;
	char mark[8];
	uint64_t kind;
	uint64_t time; /* on the samples' clock, as are all times unless they say otherwise */
};

enum perfdata_target {
	PERFDATA_TARGET_COMMAND = 0,
	PERFDATA_TARGET_THREADS = 1,
	PERFDATA_TARGET_CPUS = 2, /* deltas and THREAD notes are CPUs', not threads' */
};

enum perfdata_clock {
	PERFDATA_CLOCK_RAW = 0,
	PERFDATA_CLOCK_CHEAP = 1,
	PERFDATA_CLOCK_BOTH = 2,      /* times are raw, and a sample's weight is its cheap time */
	PERFDATA_CLOCK_MONOTONIC = 3, /* which also takes the place of raw in CLOCKS notes */
};

/* perfdata_start.flags */
#define PERFDATA_START_F_NO_THREAD_ENDS (1U << 0) /* the module could not report them */
#define PERFDATA_START_F_NO_SIDEBAND (1U << 1)	  /* no forks or exits; the rest is from /proc */
#define PERFDATA_START_F_WINDOWS (1U << 2)	  /* -D or --control could disable the events */
#define PERFDATA_START_F_CGROUPS (1U << 3)	  /* the CPUs counted only for some cgroups */
/* Each member samples by itself, and a sample's period is its weight, not a delta. */
#define PERFDATA_START_F_INDEPENDENT (1U << 4)

/* The first note, never compressed. Its time is when counting began. */
struct perfdata_start {
	struct perfdata_note note;
	uint64_t version; /* at most PERFDATA_VERSION */
	uint64_t flags;
	uint64_t nr_members;
	uint64_t target;       /* enum perfdata_target */
	uint64_t clock;	       /* enum perfdata_clock */
	uint64_t throttle;     /* enum pmcount_throttle */
	uint64_t period;       /* as asked; 0 with a frequency */
	uint64_t frequency;    /* as asked; 0 with a period */
	uint64_t max_rate;     /* the budget in force; 0 for none */
	uint64_t trigger_type; /* as in perf_event_attr; the first member's */
	uint64_t trigger_config;
	uint64_t wall_time; /* CLOCK_REALTIME at the note's time */
};

/* One instant on both clocks. */
struct perfdata_clocks {
	struct perfdata_note note;
	uint64_t raw;
	uint64_t cheap;
};

/* A throttled span on one CPU, which ends at the note's time. It follows its UNTHROTTLE. */
struct perfdata_span {
	struct perfdata_note note;
	uint64_t cpu;
	uint64_t begin;	   /* the time of its THROTTLE; the end less @duration if that was lost */
	uint64_t duration; /* how much of the span targets ran throttled */
	uint64_t flags;	   /* its THROTTLE's PMCOUNT_RECORD_F_BY_KERNEL */
};

/*
 * A thread that ended, or a thread or CPU that was still there when counting
 * stopped. Each member's struct perfdata_thread_value follows, at @values_offset.
 */
struct perfdata_thread {
	struct perfdata_note note;
	uint64_t values_offset; /* from the start of the record */
	uint64_t ended;		/* 1, or 0 if it was still there */
	uint64_t flags;		/* PMCOUNT_RECORD_F_GAP, _THROTTLED, _INVALID and _DETACHED */
	uint64_t pid, tid;	/* 0 for a CPU */
	uint64_t cpu;
	uint64_t run_time; /* its whole time on a CPU while it was counted */
	char comm[16];	   /* with a NUL; empty for a CPU */
	/* With offcpu-time, its two parts: waiting for a CPU, and asleep. Both 0 if not known. */
	uint64_t wait_time, sleep_time;
};

struct perfdata_thread_value {
	uint64_t count; /* all that it counted: exact under either policy */
	uint64_t delta; /* what this note adds to its samples' deltas; 0 after a gap */
};

/*
 * The session so far, as struct pmcount_totals has it; the latest replaces the
 * others. Each member's struct perfdata_total follows, at @values_offset.
 */
struct perfdata_totals {
	struct perfdata_note note;
	uint64_t values_offset; /* from the start of the record */
	uint64_t final; /* 1 in the last note of a complete recording, whose time is the end */
	uint64_t flags; /* PMCOUNT_TOTALS_F_INVALID, _TRIGGER_EVICTED, _PARTIAL, _NO_MEMORY */
	uint64_t max_rate;
	uint64_t time_enabled;
	uint64_t time_running;
	uint64_t time_throttled;
	uint64_t samples;  /* produced, including @left_out and @lost_samples */
	uint64_t left_out; /* samples that ended a gap, and were not written */
	uint64_t lost_samples;
	uint64_t lost_records;	/* throttles, threads' ends and clock pairs */
	uint64_t lost_sideband; /* mappings, names, forks and exits */
	uint64_t skipped;
	uint64_t throttles;
	/* If @final, for a command and the children that it waited for: its rusage. Otherwise 0. */
	uint64_t user_time;
	uint64_t system_time;
};

struct perfdata_total {
	uint64_t value;
	uint64_t time_enabled;
	uint64_t time_running;
	uint64_t flags; /* PMCOUNT_COUNT_F_* */
};

#endif
