/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Side-band records: mappings, names, forks and exits. They come from perf events that count
 * nothing, and from /proc for what existed before.
 */
#ifndef PMCOUNT_MEASURE_SIDEBAND_H
#define PMCOUNT_MEASURE_SIDEBAND_H

#include "perfdata/writer.h"

/* The ring of a perf_event_open() descriptor. All zero is none. */
struct perf_ring {
	struct perf_event_mmap_page *page; /* the control page, which the data follows */
	size_t size, page_size;
	struct perf_event_header *record; /* a copy of the latest, since it may wrap around */
};

/* Map @size bytes of data, a power of two, or one page if that is more. False with errno. */
bool perf_ring_map(struct perf_ring *ring, int fd, size_t size);
void perf_ring_unmap(struct perf_ring *ring);
/* The next record, valid until the next call; NULL if there is none yet. */
const struct perf_event_header *perf_ring_next(struct perf_ring *ring);

/* Records in order of time. Free it with free(). */
struct batch {
	char *next, *end;
	char records[];
};

/* With room for @size bytes of them. */
struct batch *batch_new(size_t size);

/* @record is laid out as in the file, and lasts for the call. */
typedef void sideband_fn(void *context, const struct perf_event_header *record);

/* The word of flags in a perf_event_attr, with the one that headers before Linux 5.12 lack. */
struct __attribute__((may_alias)) attr_flags {
	uint64_t older : 34, build_id : 1, newer : 29;
};

static inline struct attr_flags *attr_flags(struct perf_event_attr *attr)
{
	return (void *)((char *)attr + offsetof(struct perf_event_attr, read_format) + 8);
}

enum sideband_mode {
	SIDEBAND_CPUS,	 /* an event on each CPU, which hears of every task */
	SIDEBAND_MODULE, /* without the right to those: the module's, for measured threads only */
	SIDEBAND_NONE,
};

struct sideband {
	enum sideband_mode mode;
	struct pmcount_session *session;
	struct perf_event_attr attr;
	int epoll_fd;		     /* readable when some ring is half full */
	struct sideband_ring *rings; /* by CPU */
	unsigned int nr_cpus;
};

/* Begin in the best mode that is allowed, with the clock of @session. */
void sideband_open(struct sideband *sideband, struct pmcount_session *session);
/* Give @handle all that the rings hold, a batch for each. */
void sideband_drain(struct sideband *sideband, void (*handle)(void *, struct batch *),
		    void *context);
/* Cover the CPUs that have come online. Returns whether any had, so that records were missed. */
bool sideband_revive(struct sideband *sideband);
/* The records that were dropped, even if no LOST record says so yet. Always 0 before 6.0. */
uint64_t sideband_lost(const struct sideband *sideband);
void sideband_close(struct sideband *sideband);

#define KERNEL_DSO "[kernel.kallsyms]"
#define KERNEL_PID UINT32_MAX

/* Where synthesized records go, and the time that they get. */
struct synthesizer {
	sideband_fn *handle;
	void *context;
	uint64_t time;
};

void synthesize_name(const struct synthesizer *out, uint32_t pid, uint32_t tid, const char *name);
void synthesize_mapping(const struct synthesizer *out, struct perfdata_mmap2 *map,
			const char *name);
void synthesize_exit(const struct synthesizer *out, uint32_t pid, uint32_t tid);
/* A cgroup_fn, whose context is the synthesizer. */
void synthesize_cgroup(void *out, const char *path, uint64_t id);
/* Names and mappings from /proc. */
void synthesize_comm(const struct synthesizer *out, pid_t pid, pid_t tid);
void synthesize_mappings(const struct synthesizer *out, pid_t pid, pid_t tid);
/* The kernel and its modules. Returns false if their addresses are hidden. */
bool synthesize_kernel(const struct synthesizer *out);

struct build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[PERFDATA_BUILD_ID_MAX];
};

/* The build id of the ELF file that @fd reads. */
struct build_id build_id_of_elf(int fd);
/* The one in a file of bare ELF notes, as sysfs has for the kernel and its modules. */
struct build_id build_id_of_notes(const char *path);
/* Put @id, if there is one, in place of @map's device and inode. */
void build_id_set(struct perfdata_mmap2 *map, const struct build_id *id);
/*
 * Give @map the id of the file called @name, as that process sees it, if it can be found. A file
 * is looked at once for each @round of reading the rings.
 */
void build_id_find(struct perfdata_mmap2 *map, const char *name, uint64_t round);

struct build_id_table {
	void *tree;
	size_t count;
	const struct table_entry *recent[256]; /* by the first byte of their id */
};

/* If perf will not find the file whose name follows @map, say so, and return true. */
bool build_id_hint(const struct perfdata_mmap2 *map);

/* Returns false if the table has that name already. */
bool build_id_table_add(struct build_id_table *table, const struct perfdata_mmap2 *map);
/* Empty the table, and return the section of PERFDATA_FEATURE_BUILD_ID. */
struct buffer build_id_table_finish(struct build_id_table *table);

#define PID_LIMIT (1U << 22) /* the kernel's PID_MAX_LIMIT */

/* What is known of an id. The FORK that reuses the id overwrites it, so nothing expires. */
enum task_fact {
	THREAD_MEASURED,
	THREAD_NAMED, /* the recording has its name */
	PROCESS_MEASURED,
	PROCESS_MAPPED, /* the recording has its mappings */
	NR_TASK_FACTS,
};

/* Chooses the records of the measured threads, and writes them in order of time. */
struct tasks {
	struct sideband sideband;
	struct write_queue *queue;
	struct build_id_table build_ids;
	uint8_t *facts[NR_TASK_FACTS]; /* a bit for each id */
	uint64_t config_flags;
	int64_t clock_offset;
	bool has_proc, has_hinted;
	uint64_t lost, nr_rounds;
	struct order pending; /* of batches, by the time of their next record */
};

/* Start following, once @session has its first target. */
void tasks_open(struct tasks *tasks, struct pmcount_session *session, struct write_queue *queue);
void tasks_add_thread(struct tasks *tasks, pid_t tid);
void tasks_add_everything(struct tasks *tasks);
void tasks_add_cgroups(struct tasks *tasks);
void tasks_add_kernel(struct tasks *tasks);
/* Read the rings, for tasks_write(). */
void tasks_collect(struct tasks *tasks);
/* Write all that was collected, up to @time. */
void tasks_write(struct tasks *tasks, uint64_t time);
/* Write what /proc has on a thread that has a sample but no name yet. */
void tasks_synthesize(struct tasks *tasks, const struct pmcount_who *who, uint64_t time);
/* Learn from one of the module's THREAD_END records. */
void tasks_end_thread(struct tasks *tasks, const struct pmcount_item *end);
/* Catch up with CPUs that came online. Call it now and then, just after tasks_collect(). */
void tasks_refresh(struct tasks *tasks);
/* Stop, and return the section of PERFDATA_FEATURE_BUILD_ID. */
struct buffer tasks_close(struct tasks *tasks);

static inline bool tasks_know(const struct tasks *tasks, enum task_fact fact, uint32_t id)
{
	return tasks->facts[fact][id % PID_LIMIT / 8] >> id % 8 & 1;
}

#endif
