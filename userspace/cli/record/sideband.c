// SPDX-License-Identifier: GPL-2.0-only
/* perf's rings, and the events that report mappings, names, forks and exits in them. */
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "sideband.h"
#include "util/proc.h"

/* Half of what kernel.perf_event_mlock_kb allows any user for each online CPU. */
#define RING_SIZE (256 << 10)
#define MIN_RING_SIZE (8 << 10)

bool perf_ring_map(struct perf_ring *ring, int fd, size_t size)
{
	size_t page_size = sysconf(_SC_PAGESIZE);
	void *page;

	size = MAX(size, page_size);
	page = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		return false;
	*ring = (struct perf_ring){ page, size, page_size, xcalloc(1, UINT16_MAX) };
	return true;
}

void perf_ring_unmap(struct perf_ring *ring)
{
	if (ring->page)
		munmap(ring->page, ring->page_size + ring->size);
	free(ring->record);
	*ring = (struct perf_ring){ 0 };
}

static uint64_t unread_size(const struct perf_ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) - ring->page->data_tail;
}

static void peek(const struct perf_ring *ring, void *to, size_t size)
{
	const char *data = (const char *)ring->page + ring->page_size;
	size_t offset = ring->page->data_tail & (ring->size - 1);
	size_t first = MIN(size, ring->size - offset);

	memcpy(mempcpy(to, data + offset, first), data, size - first);
}

static void take(struct perf_ring *ring, void *to, size_t size)
{
	peek(ring, to, size);
	__atomic_store_n(&ring->page->data_tail, ring->page->data_tail + size, __ATOMIC_RELEASE);
}

const struct perf_event_header *perf_ring_next(struct perf_ring *ring)
{
	if (!unread_size(ring))
		return NULL;
	peek(ring, ring->record, sizeof(*ring->record));
	take(ring, ring->record, ring->record->size);
	return ring->record;
}

struct batch *batch_new(size_t size)
{
	struct batch *batch = allocated(malloc(sizeof(*batch) + size));

	batch->next = batch->records;
	batch->end = batch->records + size;
	return batch;
}

struct sideband_ring {
	struct perf_ring map; /* none if this CPU has no event */
	int fd;
	uint64_t time_enabled; /* when last looked at */
};

static int open_event(struct perf_event_attr *attr, int cpu)
{
	long fd = syscall(SYS_perf_event_open, attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	/* The kernel counts lost records from 6.0 on, and reads build ids from 5.12 on. */
	if (fd < 0 && errno == EINVAL && (attr->read_format & PERFDATA_FORMAT_LOST)) {
		attr->read_format &= ~PERFDATA_FORMAT_LOST;
		fd = syscall(SYS_perf_event_open, attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	}
	if (fd < 0 && errno == EINVAL && attr_flags(attr)->build_id) {
		attr_flags(attr)->build_id = 0;
		fd = syscall(SYS_perf_event_open, attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	}
	return fd < 0 ? -errno : (int)fd;
}

/* Takes over @fd, and settles for a smaller ring where locked memory is short. */
static int map_ring(struct sideband *sideband, int cpu, int fd)
{
	/* An event whose CPU has gone offline may be ready for ever, so only changes may wake. */
	struct epoll_event wanted = { .events = EPOLLIN | EPOLLET };
	struct sideband_ring *ring = &sideband->rings[cpu];
	int error;

	for (size_t size = RING_SIZE; size >= MIN_RING_SIZE; size /= 2) {
		if (!perf_ring_map(&ring->map, fd, size))
			continue;
		ring->fd = fd;
		ring->time_enabled = 0;
		return epoll_ctl(sideband->epoll_fd, EPOLL_CTL_ADD, fd, &wanted) ? -errno : 0;
	}
	error = errno;
	close(fd);
	return -error;
}

static void close_ring(struct sideband_ring *ring)
{
	if (!ring->map.page)
		return;
	perf_ring_unmap(&ring->map);
	close(ring->fd);
}

static void close_rings(struct sideband *sideband)
{
	for (unsigned int cpu = 0; cpu < sideband->nr_cpus; cpu++)
		close_ring(&sideband->rings[cpu]);
}

static int add_ring(struct sideband *sideband, int cpu)
{
	int fd = sideband->mode == SIDEBAND_CPUS ?
			 open_event(&sideband->attr, cpu) :
			 pmcount_session_sideband_fd(sideband->session, cpu);

	return fd < 0 ? fd : map_ring(sideband, cpu, fd);
}

/* Skips a CPU that is offline. */
static int add_rings(struct sideband *sideband)
{
	int *online = list_cpus("online"), result = 0;

	array_for_each(cpu, online) {
		if (!result || result == -ENODEV)
			result = add_ring(sideband, *cpu);
	}
	arrfree(online);
	return result == -ENODEV ? 0 : result;
}

static void give_up(struct sideband *sideband, int error)
{
	const char *cause = error == EMFILE	? "too many open files; raise 'ulimit -n'" :
			    error == EPERM	? "too little locked memory; raise 'ulimit -l'" :
			    error == EOPNOTSUPP ? pmcount_error() :
						  strerror(error);

	close_rings(sideband);
	sideband->mode = SIDEBAND_NONE;
	notice("cannot follow mappings and names as they change (%s): reading them from /proc, so short-lived processes may lack symbols",
	       cause);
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

void sideband_open(struct sideband *sideband, struct pmcount_session *session)
{
	const struct pmcount_config *config = pmcount_session_config(session);
	unsigned int nr_cpus = pmcount_session_info(session)->nr_cpus;
	struct perf_event_attr *attr = &sideband->attr;
	int result;

	*sideband = (struct sideband){
		.mode = SIDEBAND_CPUS,
		.session = session,
		.attr = {
			.type = PERF_TYPE_SOFTWARE,
			.size = sizeof(*attr),
			.config = PERF_COUNT_SW_DUMMY,
			.sample_type = PERFDATA_SAMPLE_TYPE,
			.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERFDATA_FORMAT_LOST,
			.exclude_kernel = 1,
			.exclude_hv = 1,
			.mmap = 1,
			.mmap2 = 1,
			/* An unwinder reads its tables through mappings that are not executable. */
			.mmap_data = !!(config->fields & PMCOUNT_FIELD_STACK_USER),
			.comm = 1,
			.comm_exec = 1,
			.task = 1,
			.cgroup = !!(config->fields & PMCOUNT_FIELD_CGROUP),
			.sample_id_all = 1,
		},
		.epoll_fd = epoll_create1(EPOLL_CLOEXEC),
		.rings = xcalloc(nr_cpus, sizeof(*sideband->rings)),
		.nr_cpus = nr_cpus,
	};
	attr_flags(attr)->build_id = build_ids_stay_private();
	/* perf's own clock is the cheap one. */
	if (config->clock != PMCOUNT_CLOCK_CHEAP) {
		attr->use_clockid = 1;
		attr->clockid = config->clock == PMCOUNT_CLOCK_RAW ? CLOCK_MONOTONIC_RAW :
								     CLOCK_MONOTONIC;
	}
	result = sideband->epoll_fd < 0 ? -errno : add_rings(sideband);
	if (result == -EACCES && !(config->flags & PMCOUNT_CONFIG_CPUS)) {
		sideband->mode = SIDEBAND_MODULE;
		attr_flags(attr)->build_id = 0;
		result = add_rings(sideband);
	}
	if (result)
		give_up(sideband, -result);
}

void sideband_drain(struct sideband *sideband, void (*handle)(void *, struct batch *),
		    void *context)
{
	struct epoll_event ready[64];

	while (epoll_wait(sideband->epoll_fd, ready, ARRAY_SIZE(ready), 0) == ARRAY_SIZE(ready))
		;
	for (unsigned int cpu = 0; cpu < sideband->nr_cpus; cpu++) {
		struct perf_ring *ring = &sideband->rings[cpu].map;
		size_t size = ring->page ? unread_size(ring) : 0;
		struct batch *batch;

		if (!size)
			continue;
		batch = batch_new(size);
		take(ring, batch->records, size);
		handle(context, batch);
	}
}

/* What a side-band event's read() gives; zeros if it fails. */
struct reading {
	uint64_t count, time_enabled, lost;
};

static struct reading read_event(int fd)
{
	struct reading reading = { 0 };

	return read(fd, &reading, sizeof(reading)) > 0 ? reading : (struct reading){ 0 };
}

uint64_t sideband_lost(const struct sideband *sideband)
{
	uint64_t lost = 0;

	for (unsigned int cpu = 0; cpu < sideband->nr_cpus; cpu++) {
		if (sideband->rings[cpu].map.page)
			lost += read_event(sideband->rings[cpu].fd).lost;
	}
	return lost;
}

/* perf's event dies when its CPU goes offline. The only sign is that its enabled time stands still. */
static bool is_alive(struct sideband_ring *ring)
{
	uint64_t before = ring->time_enabled;

	ring->time_enabled = read_event(ring->fd).time_enabled;
	return ring->time_enabled > before;
}

bool sideband_revive(struct sideband *sideband)
{
	bool revived = false;

	for (unsigned int cpu = 0; sideband->mode != SIDEBAND_NONE && cpu < sideband->nr_cpus;
	     cpu++) {
		struct sideband_ring *ring = &sideband->rings[cpu];

		if (ring->map.page && (sideband->mode == SIDEBAND_MODULE || is_alive(ring)))
			continue;
		close_ring(ring);
		revived |= !add_ring(sideband, cpu);
	}
	return revived;
}

void sideband_close(struct sideband *sideband)
{
	close_rings(sideband);
	if (sideband->epoll_fd >= 0)
		close(sideband->epoll_fd);
	free(sideband->rings);
}
