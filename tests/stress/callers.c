// SPDX-License-Identifier: GPL-2.0-only
/*
 * The measuring side. Threads share a few sessions and do anything to any of them,
 * with no locking: a session's descriptor and configuration may change under a call.
 */
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include "stress.h"

#define NR_THREADS 5
#define NR_SLOTS 4
#define FIRST_SLOT_FD 500

struct slot {
	int fd;
	int trigger_kind;
	bool off_cpu;
	struct pmcount_config config;
};

static struct slot slots[NR_SLOTS];
static int epoll_fd;

/* What this thread holds on to, often for longer than the session's descriptor lives. */
static __thread struct {
	struct pmcount_ring_writer *writer;
	struct pmcount_ring_reader *reader;
	struct pmcount_config config;
	int ring_fd;
	void *sideband;
} held = { .ring_fd = -1 };

static void fill_randomly(void *buffer, size_t size)
{
	memset(buffer, 0, size);
	for (unsigned int bytes = below(6); bytes--;)
		((char *)buffer)[below((uint32_t)size)] = (char)below(256);
}

static void configure(struct slot *slot)
{
	struct pmcount_config config = {
		.flags = one_in(3) ? PMCOUNT_CONFIG_CPUS : below(16) << 1,
		.fields = one_in(2) ? 0 : below(16) | (one_in(2) ? PMCOUNT_FIELD_CALLCHAIN : 0),
		.nr_members = 1 + below(one_in(8) ? PMCOUNT_MAX_MEMBERS : 3),
		.throttle = below(2),
		.clock = below(3),
		.max_rate = one_in(2) ? 0 : 1 + below(1000),
		.kernel_rate = one_in(2) ? 0 : 1 + below(100000),
		.ring_size = one_in(6) ? 0 : (uint32_t)getpagesize() << below(3),
	};

	if (!(config.flags & PMCOUNT_CONFIG_CPUS) && one_in(2))
		config.flags = PMCOUNT_CONFIG_INHERIT | PMCOUNT_CONFIG_WATCH_EXITS;
	config.flags |= one_in(4) ? PMCOUNT_CONFIG_MAX_STACK : 0;
	config.fields |= one_in(4) ? PMCOUNT_FIELD_REGS_USER | PMCOUNT_FIELD_STACK_USER : 0;
	if (config.throttle == PMCOUNT_THROTTLE_STRETCH && one_in(3))
		config.frequency = 1 + below(1000);
	if (config.throttle == PMCOUNT_THROTTLE_STRETCH && config.ring_size && !one_in(3))
		config.flags |= PMCOUNT_CONFIG_INDEPENDENT;
	config.watermark = below(config.ring_size / 2 + 1);
	if (raw_ioctl(slot->fd, PMCOUNT_IOC_CONFIGURE, &config))
		return;
	slot->config = config;
	slot->trigger_kind = (int)below(3);
	slot->off_cpu = one_in(3);
	tally(configures, 1);
}

static struct perf_event_attr random_event(int kind, bool samples)
{
	static const int synchronous[] = { PERF_COUNT_SW_PAGE_FAULTS,
					   PERF_COUNT_SW_CONTEXT_SWITCHES,
					   PERF_COUNT_SW_CPU_MIGRATIONS };
	/* An emulated CPU can stand only a few events that overflow as often as they may. */
	uint64_t period = samples ? (one_in(8) ? 20000ULL : 4000000ULL) << below(4) : 0;
	struct perf_event_attr attr;

	if (kind == 0)
		attr = raw_cycles(period);
	else if (kind == 1)
		attr = raw_software(one_in(2) ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_TASK_CLOCK,
				    period);
	else if (kind == 3)
		attr = raw_software(PMCOUNT_SW_OFF_CPU, samples ? 10000ULL << below(12) : 0);
	else
		attr = raw_software(synchronous[below(3)], samples ? 1 + below(8) : 0);
	attr.exclude_kernel = one_in(3);
	if (samples) {
		attr.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
				   PERF_SAMPLE_STACK_USER;
		attr.sample_max_stack = (uint16_t)below(8);
		attr.sample_regs_user = 1 + below(1 << 12);
		attr.sample_stack_user = 8 * below(256);
	}
	return attr;
}

static pid_t random_task(void)
{
	if (one_in(4))
		return 0;
	return (one_in(3) ? world->newest : world->storms)[below(NR_STORMS)];
}

static void attach(struct slot *slot)
{
	struct pmcount_descriptor descriptors[PMCOUNT_MAX_MEMBERS + 1];
	struct pmcount_config config = slot->config;
	int cpu = config.flags & PMCOUNT_CONFIG_CPUS ? (int)below(world->nr_cpus) : -1;
	pid_t tid = cpu < 0 ? random_task() : -1;
	bool independent = config.flags & PMCOUNT_CONFIG_INDEPENDENT;
	unsigned int count;

	for (count = 0; count < config.nr_members; count++) {
		bool samples = independent && count < 3 && !one_in(4);
		int kind = !count && slot->off_cpu ? 3 : (int)below(3);

		descriptors[count].fd = raw_event(random_event(kind, samples), tid, cpu);
		descriptors[count].role = count;
	}
	if (config.ring_size && !independent && !one_in(8)) {
		descriptors[count].fd = raw_event(random_event(slot->trigger_kind, true), tid, cpu);
		descriptors[count++].role = PMCOUNT_ROLE_TRIGGER;
	}
	if (count && one_in(16))
		descriptors[below(count)].role = below(PMCOUNT_MAX_MEMBERS + 2) - 1;
	tally(attaches, !raw_attach(slot->fd, descriptors, count));
	raw_close_all(descriptors, count);
}

/* Half of all sessions on threads have this right, as when root runs the tool. */
static void keep_counters(struct slot *slot)
{
	int fd = raw_event(raw_software(PERF_COUNT_SW_DUMMY, 0), -1, 0);

	tally(keeps, !ioctl(slot->fd, PMCOUNT_IOC_KEEP_COUNTERS, (unsigned long)fd));
	close(fd);
}

static void add_cgroup(struct slot *slot)
{
	tally(cgroups, raw_add_cgroup(slot->fd, random_cgroup()) > 0);
}

static void read_cgroup(struct slot *slot)
{
	struct pmcount_cgroup_totals request = { .cgroup = below(4), .totals.cpu = -1 };

	if (!raw_ioctl(slot->fd, PMCOUNT_IOC_READ_CGROUP, &request))
		tally(cgroup_counts, request.totals.time_enabled > 0);
}

static void start(struct slot *slot)
{
	tally(starts, !raw_ioctl(slot->fd, PMCOUNT_IOC_START, NULL));
}

static void pause_session(struct slot *slot)
{
	tally(pauses, !raw_ioctl(slot->fd, PMCOUNT_IOC_PAUSE, NULL));
}

/* Closes the slot's session, unless something else holds it, and usually sets up the next. */
static void reopen(struct slot *slot)
{
	int fd = raw_open();

	if (fd < 0)
		return;
	dup3(fd, slot->fd, O_CLOEXEC);
	close(fd);
	if (one_in(4))
		return;
	configure(slot);
	if (one_in(2))
		keep_counters(slot);
	while ((slot->config.flags & PMCOUNT_CONFIG_CPUS) && !one_in(3))
		add_cgroup(slot);
	attach(slot);
	start(slot);
}

static void read_totals(struct slot *slot)
{
	struct pmcount_totals totals = { .cpu = one_in(2) ? -1 : (int)below(world->nr_cpus + 1) };

	if (raw_ioctl(slot->fd, PMCOUNT_IOC_READ, &totals))
		return;
	expect(totals.time_running <= totals.time_enabled, "running <= enabled");
	for (unsigned int i = 0; i < totals.nr_members; i++)
		expect((int64_t)totals.members[i].value >= 0 &&
			       (int64_t)totals.members[i].time_enabled >= 0,
		       "no total is negative");
	tally(reads, 1);
}

static void snapshot(struct slot *slot)
{
	uint64_t buffer[1024] = { 0 };
	struct pmcount_snapshot request = {
		.records = one_in(16) ? 0 : (uintptr_t)buffer,
		.size = one_in(4) ? below(256) : sizeof(buffer),
	};
	const struct pmcount_record *record;

	if (raw_ioctl(slot->fd, PMCOUNT_IOC_SNAPSHOT, &request))
		return;
	for (size_t done = 0; done < request.size && !world->broken; done += record->size) {
		record = (const void *)&buffer[done / 8];
		expect(record->type == PMCOUNT_RECORD_SNAPSHOT && record->size &&
			       done + record->size <= request.size,
		       "a snapshot is whole records");
	}
	tally(snapshots, request.size > 0);
}

static void sample_waiters(struct slot *slot)
{
	size_t size = one_in(4) ? 4096 : 16 << 20;
	void *buffer = mmap(NULL, size, one_in(8) ? PROT_READ : PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct pmcount_snapshot request = { .records = (uintptr_t)buffer, .size = size };

	if (!raw_ioctl(slot->fd, PMCOUNT_IOC_SAMPLE_WAITERS, &request))
		tally(waiters, request.size > 0);
	munmap(buffer, size);
}

/* Any number, size and direction, with bytes that are mostly zero, or with no memory. */
static void nonsense(struct slot *slot)
{
	unsigned int sizes[] = { 0, 16, 32, 64, 128, 640, 648, below(1024) };
	uint64_t buffer[128];
	int result;

	fill_randomly(buffer, sizeof(buffer));
	result = raw_ioctl(slot->fd,
			   _IOC(below(4), PMCOUNT_IOC_TYPE, 0x40 + below(14), sizes[below(8)]),
			   one_in(8) ? NULL : buffer);
	if (result > 0)
		close(result);
}

static void unmap(struct slot *slot __attribute__((unused)))
{
	if (held.writer)
		munmap(held.writer, held.config.writer_size);
	if (held.reader)
		munmap(held.reader, sizeof(*held.reader));
	held.writer = NULL;
	held.reader = NULL;
}

static void map(struct slot *slot)
{
	unsigned int cpu = below(world->nr_cpus + 1);

	unmap(slot);
	held.config = slot->config;
	held.writer = raw_map_writer(slot->fd, &held.config, cpu);
	held.reader = raw_map_reader(slot->fd, &held.config, cpu);
	if (held.writer == MAP_FAILED)
		held.writer = NULL;
	if (held.reader == MAP_FAILED)
		held.reader = NULL;
	tally(maps, held.writer && held.reader);
}

/* Any range with any rights, then split, dropped, made writable or grown. */
static void map_oddly(struct slot *slot)
{
	size_t page = (size_t)getpagesize(), size = (1 + below(6)) * page;
	char *area = mmap(NULL, size, (int)below(8), one_in(8) ? MAP_PRIVATE : MAP_SHARED, slot->fd,
			  (off_t)(below(24) * page));
	char *moved;

	if (area == MAP_FAILED)
		return;
	mprotect(area, page, (int)below(4));
	madvise(area, page, one_in(2) ? MADV_DONTNEED : MADV_DONTFORK);
	moved = mremap(area, size, size + page, MREMAP_MAYMOVE);
	expect(moved == MAP_FAILED, "a mapping cannot grow");
	munmap(area, size);
}

static void drain(struct slot *slot)
{
	struct pmcount_totals totals = { .cpu = -1 };

	if (held.writer && held.reader)
		held.reader->tail = __atomic_load_n(&held.writer->head, __ATOMIC_ACQUIRE);
	if (!raw_ioctl(slot->fd, PMCOUNT_IOC_READ, &totals))
		tally(samples, totals.samples > 0);
}

static void scribble(struct slot *slot __attribute__((unused)))
{
	if (!held.writer || !held.reader)
		return;
	for (unsigned int times = 1 + below(2000); times--;)
		__atomic_store_n(&held.reader->tail,
				 one_in(2) ? (uint32_t)seeded_next(&seed) :
					     held.writer->head + 64 - below(20000),
				 __ATOMIC_RELAXED);
	tally(scribbles, 1);
}

static void open_ring(struct slot *slot)
{
	close(held.ring_fd);
	held.ring_fd = ioctl(slot->fd, PMCOUNT_IOC_RING_FD,
			     (unsigned long)below(world->nr_cpus + 1));
	tally(ring_descriptors, held.ring_fd >= 0);
}

/* The mapping is never read, so the ring fills up. */
static void open_sideband(struct slot *slot)
{
	size_t size = 2 * (size_t)getpagesize();
	uint64_t values[4];

	if (held.sideband)
		munmap(held.sideband, size);
	close(held.ring_fd);
	held.ring_fd = ioctl(slot->fd, PMCOUNT_IOC_SIDEBAND_FD,
			     (unsigned long)below(world->nr_cpus + 1));
	held.sideband = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, held.ring_fd, 0);
	if (held.sideband == MAP_FAILED)
		held.sideband = NULL;
	else
		tally(sidebands, read(held.ring_fd, values, sizeof(values)) > 0);
}

static void wait_for_data(struct slot *slot)
{
	struct pollfd fds[] = { { slot->fd, POLLIN, 0 }, { held.ring_fd, POLLIN, 0 } };
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fds[below(2)].fd, &event);
	poll(fds, 2, (int)below(20));
	epoll_wait(epoll_fd, &event, 1, (int)below(20));
}

/* The child has the sessions, the mappings and, if this thread is a target, its counters. */
static void fork_caller(struct slot *slot)
{
	pid_t pid = spawn();

	if (!pid) {
		scribble(slot);
		attach(slot);
		snapshot(slot);
		_exit(0);
	}
	if (pid < 0)
		return;
	tally(forks, 1);
	if (one_in(2))
		reopen(slot);
	waitpid(pid, NULL, 0);
}

static void leave(struct slot *slot __attribute__((unused)))
{
	if (!one_in(8))
		return;
	if (one_in(2))
		execl("/proc/self/exe", "stress", NULL);
	_exit(0);
}

static const struct {
	void (*run)(struct slot *slot);
	unsigned int weight;
} actions[] = {
	{ reopen, 4 },	     { configure, 4 },	   { attach, 12 },
	{ start, 12 },	     { pause_session, 6 }, { read_totals, 8 },
	{ snapshot, 12 },    { nonsense, 6 },	   { map, 8 },
	{ unmap, 2 },	     { map_oddly, 4 },	   { drain, 8 },
	{ scribble, 6 },     { open_ring, 4 },	   { wait_for_data, 8 },
	{ fork_caller, 2 },  { leave, 1 },	   { add_cgroup, 1 },
	{ read_cgroup, 12 }, { open_sideband, 6 }, { sample_waiters, 10 },
};

static _Noreturn void *run_thread(void *childs_seed)
{
	seed = (uintptr_t)childs_seed;
	for (;;) {
		unsigned int i = below(ARRAY_SIZE(actions));

		if (below(12) < actions[i].weight)
			actions[i].run(&slots[below(NR_SLOTS)]);
	}
}

void run_callers(void)
{
	pthread_t thread;

	epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	while (access(PMCOUNT_DEVICE, F_OK))
		usleep(1000);
	for (int i = 0; i < NR_SLOTS; i++) {
		slots[i].fd = FIRST_SLOT_FD + i;
		reopen(&slots[i]);
	}
	for (int i = 1; i < NR_THREADS; i++)
		pthread_create(&thread, NULL, run_thread, (void *)(uintptr_t)seeded_next(&seed));
	run_thread((void *)(uintptr_t)seeded_next(&seed));
}
