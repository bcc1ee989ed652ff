// SPDX-License-Identifier: LGPL-2.1-or-later
/* The events that report mappings, names, forks and exits, and merging their rings by time. */
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <time.h>

#include "event.h"
#include "sideband.h"

/* Half of what kernel.perf_event_mlock_kb allows any user for each online CPU. */
#define RING_SIZE (256 << 10)
#define MIN_RING_SIZE (8 << 10)

/* Headers before Linux 6.0 lack the first of these, and those before 5.12 the others. */
#define FORMAT_LOST (1U << 4)
#define MISC_MMAP_BUILD_ID (1U << 14)

struct __attribute__((may_alias)) attr_flags {
	uint64_t older : 34, build_id : 1, newer : 29;
};

/**
 * struct pmc_sideband_ring - one CPU's event
 * @page: the control page, which the data follows; NULL if this CPU has no event
 * @data: of @size bytes, a power of two
 * @size: of @data
 * @fd: the event
 * @time: of the next record, while the ring is in the queue
 * @time_enabled: the event's, when last looked at
 */
struct pmc_sideband_ring {
	struct perf_event_mmap_page *page;
	char *data;
	size_t size;
	int fd;
	uint64_t time;
	uint64_t time_enabled;
};

static struct attr_flags *attr_flags(struct perf_event_attr *attr)
{
	return (void *)((char *)attr + offsetof(struct perf_event_attr, read_format) + 8);
}

static int open_event(struct perf_event_attr *attr, int cpu)
{
	int fd = pmc_perf_event_open(attr, -1, cpu, -1, 0);

	if (fd != -EINVAL || !(attr->read_format & FORMAT_LOST))
		return fd;
	/* The kernel counts lost records from 6.0 on. */
	attr->read_format &= ~FORMAT_LOST;
	return pmc_perf_event_open(attr, -1, cpu, -1, 0);
}

/* This takes over @fd, and settles for a smaller ring where locked memory is short. */
static int map_ring(struct pmc_sideband *sideband, int cpu, int fd)
{
	/* An event whose CPU has gone offline may be ready for ever, so only changes may wake. */
	struct epoll_event wanted = { .events = EPOLLIN | EPOLLET };
	size_t page_size = sysconf(_SC_PAGESIZE);
	int error;

	for (size_t most = RING_SIZE; most >= MIN_RING_SIZE; most /= 2) {
		size_t size = MAX(most, page_size);
		char *page = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
				  0);

		if (page == MAP_FAILED)
			continue;
		sideband->rings[cpu] = (struct pmc_sideband_ring){
			.page = (void *)page, .data = page + page_size, .size = size, .fd = fd
		};
		return epoll_ctl(sideband->epoll_fd, EPOLL_CTL_ADD, fd, &wanted) ? -errno : 0;
	}
	error = errno;
	close(fd);
	return -error;
}

static void close_ring(struct pmc_sideband_ring *ring)
{
	if (!ring->page)
		return;
	munmap(ring->page, ring->data + ring->size - (char *)ring->page);
	close(ring->fd);
	ring->page = NULL;
}

static void close_rings(struct pmc_sideband *sideband)
{
	for (unsigned int cpu = 0; sideband->rings && cpu < sideband->nr_cpus; cpu++)
		close_ring(&sideband->rings[cpu]);
}

static int add_ring(struct pmc_sideband *sideband, int cpu)
{
	int fd = sideband->source == PMCOUNT_MAPPINGS_CPUS ?
			 open_event(&sideband->attr, cpu) :
			 pmcount_session_sideband_fd(sideband->session, cpu);

	return fd < 0 ? fd : map_ring(sideband, cpu, fd);
}

/* A CPU that is offline, or whose number is not in use, is skipped. */
static int add_rings(struct pmc_sideband *sideband)
{
	for (unsigned int cpu = 0; cpu < sideband->nr_cpus; cpu++) {
		int result = add_ring(sideband, (int)cpu);

		if (result && result != -ENODEV && result != -ENXIO)
			return result;
	}
	return 0;
}

static void give_up(struct pmc_sideband *sideband, int error)
{
	close_rings(sideband);
	sideband->source = PMCOUNT_MAPPINGS_PROC;
	pmc_set_error(error, "cannot follow mappings and names as they change (%s)",
		      error == EMFILE ? "too many open files; raise 'ulimit -n'" :
		      error == EPERM  ? "too little locked memory; raise 'ulimit -l'" :
					strerror(error));
}

/*
 * Older kernels leave the flag of a build id set in every later listener's record
 * of that mapping. Asking for them on whole CPUs would ruin other people's recordings.
 */
static bool build_ids_stay_private(void)
{
	struct utsname name;

	return !uname(&name) && strverscmp(name.release, "7.3") >= 0;
}

static void describe(struct perf_event_attr *attr, const struct pmcount_config *config)
{
	*attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(*attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_IDENTIFIER,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | FORMAT_LOST,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = !!(config->fields & PMCOUNT_FIELD_STACK_USER),
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.ksymbol = 1,
		.cgroup = !!(config->fields & PMCOUNT_FIELD_CGROUP),
		.sample_id_all = 1,
	};
	attr_flags(attr)->build_id = build_ids_stay_private();
	/* perf's own clock is the cheap one. */
	if (config->clock != PMCOUNT_CLOCK_CHEAP) {
		attr->use_clockid = 1;
		attr->clockid = config->clock == PMCOUNT_CLOCK_RAW ? CLOCK_MONOTONIC_RAW :
								     CLOCK_MONOTONIC;
	}
}

int pmc_sideband_open(struct pmc_sideband *sideband, struct pmcount_session *session)
{
	const struct pmcount_config *config = pmcount_session_config(session);
	unsigned int nr_cpus = pmcount_session_info(session)->nr_cpus;
	int result;

	*sideband = (struct pmc_sideband){
		.source = PMCOUNT_MAPPINGS_CPUS,
		.session = session,
		.clock_offset = config->clock != PMCOUNT_CLOCK_CHEAP ? config->clock_offset : 0,
		.epoll_fd = -1,
		.rings = calloc(nr_cpus, sizeof(*sideband->rings)),
		.nr_cpus = nr_cpus,
		.queue = calloc(nr_cpus, sizeof(struct pmc_sideband_ring *)),
		.record = malloc(UINT16_MAX),
	};
	if (!sideband->rings || !sideband->queue || !sideband->record)
		return pmc_no_memory();
	describe(&sideband->attr, config);
	sideband->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	result = sideband->epoll_fd < 0 ? -errno : add_rings(sideband);
	if (result == -EACCES && !(config->flags & PMCOUNT_CONFIG_CPUS)) {
		sideband->source = PMCOUNT_MAPPINGS_MODULE;
		attr_flags(&sideband->attr)->build_id = 0;
		result = add_rings(sideband);
	}
	if (result)
		give_up(sideband, -result);
	return 0;
}

void pmc_sideband_close(struct pmc_sideband *sideband)
{
	close_rings(sideband);
	if (sideband->epoll_fd >= 0)
		close(sideband->epoll_fd);
	free(sideband->rings);
	free(sideband->queue);
	free(sideband->record);
}

static bool has_record(const struct pmc_sideband_ring *ring)
{
	return ring->page &&
	       __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) != ring->page->data_tail;
}

/* The word at @offset in the ring's next record. Records are aligned, so a word never wraps. */
static const void *word_at(const struct pmc_sideband_ring *ring, size_t offset)
{
	return ring->data + ((ring->page->data_tail + offset) & (ring->size - 1));
}

static size_t next_size(const struct pmc_sideband_ring *ring)
{
	return ((const struct perf_event_header *)word_at(ring, 0))->size;
}

static void enqueue(struct pmc_sideband *sideband, struct pmc_sideband_ring *ring)
{
	size_t at = sideband->queue_size, id;

	if (!has_record(ring))
		return;
	id = next_size(ring) - sizeof(struct pmc_sample_id);
	ring->time = *(const uint64_t *)word_at(ring, id + offsetof(struct pmc_sample_id, time)) +
		     sideband->clock_offset;
	for (; at && sideband->queue[at - 1]->time < ring->time; at--)
		sideband->queue[at] = sideband->queue[at - 1];
	sideband->queue[at] = ring;
	sideband->queue_size++;
}

void pmc_sideband_scan(struct pmc_sideband *sideband)
{
	struct epoll_event ready[64];

	while (epoll_wait(sideband->epoll_fd, ready, 64, 0) == 64)
		;
	sideband->queue_size = 0;
	for (unsigned int cpu = 0; cpu < sideband->nr_cpus; cpu++)
		enqueue(sideband, &sideband->rings[cpu]);
}

uint64_t pmc_sideband_next_time(const struct pmc_sideband *sideband)
{
	return sideband->queue_size ? sideband->queue[sideband->queue_size - 1]->time : UINT64_MAX;
}

struct perf_event_header *pmc_sideband_take(struct pmc_sideband *sideband)
{
	struct pmc_sideband_ring *ring = sideband->queue[--sideband->queue_size];
	struct perf_event_header *record = sideband->record;
	const char *start = word_at(ring, 0);
	size_t size = next_size(ring), first = MIN(size, (size_t)(ring->data + ring->size - start));

	memcpy(mempcpy(record, start, first), ring->data, size - first);
	__atomic_store_n(&ring->page->data_tail, ring->page->data_tail + size, __ATOMIC_RELEASE);
	enqueue(sideband, ring);

	pmc_sample_id(record)->time += sideband->clock_offset;
	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
		((struct pmc_task_record *)record)->time += sideband->clock_offset;
	/* The flag may be left over from another listener; see build_ids_stay_private(). */
	if (record->type == PERF_RECORD_MMAP2 && !attr_flags(&sideband->attr)->build_id)
		record->misc &= ~MISC_MMAP_BUILD_ID;
	return record;
}

/* What an event's read() gives, or zeros if it fails. */
struct reading {
	uint64_t count, time_enabled, lost;
};

static struct reading read_event(int fd)
{
	struct reading reading = { 0 };

	return read(fd, &reading, sizeof(reading)) > 0 ? reading : (struct reading){ 0 };
}

uint64_t pmc_sideband_lost(const struct pmc_sideband *sideband)
{
	uint64_t lost = 0;

	for (unsigned int cpu = 0; cpu < sideband->nr_cpus; cpu++) {
		if (sideband->rings[cpu].page)
			lost += read_event(sideband->rings[cpu].fd).lost;
	}
	return lost;
}

/* perf's event dies when its CPU goes offline. The only sign is that its enabled time stands still. */
static bool is_alive(struct pmc_sideband_ring *ring)
{
	uint64_t before = ring->time_enabled;

	ring->time_enabled = read_event(ring->fd).time_enabled;
	return ring->time_enabled > before;
}

bool pmc_sideband_revive(struct pmc_sideband *sideband)
{
	bool revived = false;

	if (sideband->source == PMCOUNT_MAPPINGS_PROC)
		return false;
	for (unsigned int cpu = 0; cpu < sideband->nr_cpus; cpu++) {
		struct pmc_sideband_ring *ring = &sideband->rings[cpu];

		if (ring->page && (sideband->source == PMCOUNT_MAPPINGS_MODULE || is_alive(ring) ||
				   has_record(ring)))
			continue;
		close_ring(ring);
		revived |= !add_ring(sideband, (int)cpu);
	}
	return revived;
}
