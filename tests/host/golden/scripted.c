// SPDX-License-Identifier: GPL-2.0-only
/*
 * A machine that follows a script, so that stat and record give the same bytes on any host.
 * The linker puts each __wrap_NAME below in place of NAME; the rest of the tool is the real one.
 *
 * The PMU has four counters and lacks stalled-cycles-backend. Every run lasts 1.2 s, and wakes
 * the tool once, halfway. $FAULT may be "evicted", "partial" or "stuck".
 */
#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "event_private.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define MS 1000000ULL
#define HALF_RUN (600 * MS)
#define CHEAP_LAG (3000 * MS)
#define NR_COUNTERS 4
#define PID 4194300
#define TID 4194301

static uint64_t now = 5000 * MS;

static bool fault_is(const char *name)
{
	return !strcmp(getenv("FAULT") ?: "", name);
}

/*
 * The system
 */

pid_t __real_wait4(pid_t pid, int *status, int options, struct rusage *usage);

__attribute__((constructor)) static void hide_host(void)
{
	pmc_pmu_directory = "/nonexistent";
	unsetenv("HOME"); /* and with it the build-id cache */
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	*time = (struct timespec){ now / (1000 * MS), now % (1000 * MS) };
	return 0;
}

int __wrap_clock_getres(clockid_t clock, struct timespec *time)
{
	*time = (struct timespec){ 0, 1 };
	return 0;
}

int __wrap_uname(struct utsname *names)
{
	*names =
		(struct utsname){ .nodename = "scripted", .release = "7.3.0", .machine = "x86_64" };
	return 0;
}

int __wrap_sysinfo(struct sysinfo *info)
{
	*info = (struct sysinfo){ .totalram = 1 << 20, .mem_unit = 1024 };
	return 0;
}

int __wrap_get_nprocs(void)
{
	return 1;
}

FILE *__real_fopen64(const char *path, const char *mode);

/* The one CPU is a socket and a core of its own, and there are no dies or NUMA nodes. */
FILE *__wrap_fopen64(const char *path, const char *mode)
{
	static char cpuinfo[] = "vendor_id\t: Scripted\ncpu family\t: 6\nmodel\t\t: 85\n"
				"model name\t: A scripted CPU\nstepping\t: 4\n";
	static char zero[] = "0\n";

	if (!strcmp(path, "/proc/cpuinfo"))
		return fmemopen(cpuinfo, strlen(cpuinfo), "r");
	if (strstr(path, "/topology/die_") || strstr(path, "/regs/") || strstr(path, "/node/"))
		return NULL;
	if (strstr(path, "/topology/"))
		return fmemopen(zero, strlen(zero), "r");
	return __real_fopen64(path, mode);
}

/* Without /proc/self, the tool takes nothing from the host's /proc. */
ssize_t __wrap_readlink(const char *path, char *text, size_t size)
{
	errno = ENOENT;
	return -1;
}

/* The host's CPU must not add vendor events. */
void *__wrap_dlopen(const char *name, int flags)
{
	return NULL;
}

int __wrap_poll(struct pollfd *fds, nfds_t count, int timeout)
{
	now += HALF_RUN;
	for (size_t i = 0; i < count; i++)
		fds[i].revents = fds[i].fd >= 0 ? POLLIN : 0;
	return 1;
}

/* The command is still running when the tool first looks, and has ended the next time. */
pid_t __wrap_wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
	static pid_t seen;

	if (pid != seen && (options & WNOHANG)) {
		seen = pid;
		return 0;
	}
	*usage = (struct rusage){ .ru_utime = { 0, 900000 }, .ru_stime = { 0, 300000 } };
	return __real_wait4(pid, status, 0, NULL);
}

int __wrap_timerfd_create(int clock, int flags)
{
	return eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK);
}

int __wrap_timerfd_settime(int fd, int flags, const void *setting, void *old)
{
	return 0;
}

int __wrap_epoll_ctl(int epoll_fd, int operation, int fd, struct epoll_event *event)
{
	return 0;
}

int __wrap_ioctl(int fd, unsigned long request, ...)
{
	return 0;
}

/*
 * perf_event_open()
 */

static bool is_unsupported(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE &&
	       attr->config == PERF_COUNT_HW_STALLED_CYCLES_BACKEND;
}

/* Append a side-band record to the ring in @fd, and return its size. */
static size_t put_record(int fd, uint32_t type, uint16_t misc, const void *body, size_t size)
{
	struct {
		uint32_t pid, tid;
		uint64_t time, cpu, id;
	} id = { PID, TID, now + 50 * MS, 0, 9 };
	struct perf_event_header header = { type, misc, sizeof(header) + size + sizeof(id) };

	if (write(fd, &header, sizeof(header)) < 0 || write(fd, body, size) < 0 ||
	    write(fd, &id, sizeof(id)) < 0)
		abort();
	return header.size;
}

static void fill_sideband_ring(int fd)
{
	const uint32_t task[] = { PID, PID, TID, PID, 0, 0 };
	const uint64_t lost[] = { 9, 2 };
	const struct {
		uint32_t pid, tid;
		char name[8];
	} comm = { PID, TID, "worker" };
	const struct {
		uint32_t pid, tid;
		uint64_t start, length, offset;
		uint8_t id_size, id[23];
		uint32_t prot, flags;
		char name[16];
	} map = { PID, PID, 0x400000, 0x1000, 0, 4, { [3] = 0xfe, 0xed }, 5, 2, "/bin/program" };
	struct perf_event_mmap_page page = {};

	lseek(fd, sysconf(_SC_PAGESIZE), SEEK_SET);
	page.data_head += put_record(fd, PERF_RECORD_FORK, 0, task, sizeof(task));
	page.data_head += put_record(fd, PERF_RECORD_COMM, 0, &comm, sizeof(comm));
	page.data_head += put_record(fd, PERF_RECORD_MMAP2, 1 << 14 | PERF_RECORD_MISC_USER, &map,
				     sizeof(map));
	page.data_head += put_record(fd, PERF_RECORD_LOST, 0, lost, sizeof(lost));
	page.data_head += put_record(fd, PERF_RECORD_EXIT, 0, task, sizeof(task));
	/* A read() begins here, and finds a time that is not 0: the event is alive. */
	page.index = 1;
	if (pwrite(fd, &page, sizeof(page), 0) < 0 || ftruncate(fd, 1 << 20))
		abort();
}

/* Every read gives the same count, of which a hardware event has had a counter half the time. */
static void fill_counter(int fd, const struct perf_event_attr *attr)
{
	uint64_t values[] = { 1000 * (attr->config % 100 + 1), 2 * HALF_RUN,
			      attr->type == PERF_TYPE_SOFTWARE ? 2 * HALF_RUN : HALF_RUN };

	for (int i = 0; i < 100; i++) {
		if (write(fd, values, sizeof(values)) < 0)
			abort();
	}
}

long __wrap_syscall(long number, const struct perf_event_attr *attr, int tid, int cpu)
{
	int fd;

	if (number != SYS_perf_event_open || !attr || cpu > 0 || is_unsupported(attr)) {
		errno = number != SYS_perf_event_open ? EPERM : cpu > 0 ? ENODEV : ENOENT;
		return -1;
	}
	fd = memfd_create("event", MFD_CLOEXEC);
	if (attr->mmap2)
		fill_sideband_ring(fd);
	else
		fill_counter(fd, attr);
	lseek(fd, 0, SEEK_SET);
	return fd;
}

int __wrap_pmcount_events_fit(const struct pmcount_event *const *events, size_t count)
{
	for (size_t i = 0; i < count && i < NR_COUNTERS; i++) {
		if (is_unsupported(pmcount_event_attr(events[i], 0)))
			return -EOPNOTSUPP;
	}
	return count < NR_COUNTERS ? (int)count : NR_COUNTERS;
}

/*
 * The session
 */

static struct pmcount_session {
	struct pmcount_info info;
	struct pmcount_config config;
	uint64_t per_ms[PMCOUNT_MAX_MEMBERS]; /* what each member counts */
	uint64_t start;
	bool sampling, independent;
	size_t next_step;
} session;

/* The reader's records. A type of 0 ends a round. */
static const struct step {
	uint8_t type;
	uint16_t flags;
	uint32_t tid;
	uint64_t ms;
} steps[] = {
	{ 0 },
	{ PMCOUNT_RECORD_CLOCKS, 0, 0, 90 },
	{ PMCOUNT_RECORD_SAMPLE, 0, PID, 100 },
	{ PMCOUNT_RECORD_SAMPLE, 0, TID, 200 },
	{ PMCOUNT_RECORD_THROTTLE, PMCOUNT_RECORD_F_BY_KERNEL, TID, 250 },
	{ PMCOUNT_RECORD_SAMPLE, PMCOUNT_RECORD_F_GAP, TID, 300 },
	{ PMCOUNT_RECORD_UNTHROTTLE, 0, TID, 350 },
	{ PMCOUNT_RECORD_LOST, 0, 0, 380 },
	{ PMCOUNT_RECORD_THREAD_END, 0, TID, 400 },
	{ 0 },
	{ PMCOUNT_RECORD_SAMPLE, 0, PID, 700 },
	{ PMCOUNT_RECORD_SNAPSHOT, 0, PID, 1200 },
	{ 0 },
};

struct pmcount_session *__wrap_pmcount_session_open(void)
{
	session = (struct pmcount_session){ .info = { .version = "999", .nr_cpus = 1 } };
	session.info.features = ~0ULL;
	session.config.flags = PMCOUNT_CONFIG_WATCH_EXITS;
	return &session;
}

void __wrap_pmcount_session_close(struct pmcount_session *unused)
{
}

/* Runs differ a little, and the fourth by half, so that -r has a spread and an outlier. */
int __wrap_pmcount_session_add(struct pmcount_session *unused, const struct pmcount_event *event)
{
	const struct perf_event_attr *attr = pmcount_event_attr(event, 0);
	uint64_t run = now / (2 * HALF_RUN) - 4, *rate = &session.per_ms[session.config.nr_members];

	if (attr->type == PERF_TYPE_SOFTWARE)
		*rate = attr->config <= PERF_COUNT_SW_TASK_CLOCK ? MS : attr->config;
	else if (!fault_is("stuck"))
		*rate = (run == 3 ? 4500000 : 3000000 + 1000 * run) / (attr->config % 97 + 1);
	return (int)session.config.nr_members++;
}

int __wrap_pmcount_session_set_trigger(struct pmcount_session *unused,
				       const struct pmcount_event *event)
{
	session.sampling = true;
	return 0;
}

int __wrap_pmcount_session_set(struct pmcount_session *unused, enum pmcount_option option,
			       uint64_t value)
{
	if (option == PMCOUNT_OPT_INHERIT && value)
		session.config.flags |= PMCOUNT_CONFIG_INHERIT;
	else if (option == PMCOUNT_OPT_ON_EXEC && value)
		session.config.flags |= PMCOUNT_CONFIG_ON_EXEC;
	else if (option == PMCOUNT_OPT_INDEPENDENT)
		session.sampling = session.independent = value;
	else if (option == PMCOUNT_OPT_CLOCK)
		session.config.clock = value;
	else if (option == PMCOUNT_OPT_FIELDS)
		session.config.fields = value;
	return 0;
}

int __wrap_pmcount_session_attach_thread(struct pmcount_session *unused, pid_t tid)
{
	return 0;
}

int __wrap_pmcount_session_attach_cpu(struct pmcount_session *unused, int cpu)
{
	session.config.flags = PMCOUNT_CONFIG_CPUS;
	return 0;
}

int __wrap_pmcount_session_start(struct pmcount_session *unused)
{
	session.start = now;
	return 0;
}

int __wrap_pmcount_session_pause(struct pmcount_session *unused)
{
	return 0;
}

int __wrap_pmcount_session_read(struct pmcount_session *unused, struct pmcount_totals *totals)
{
	uint64_t time = session.start ? now - session.start : 0;

	*totals = (struct pmcount_totals){ .max_rate = 2000, .time_enabled = time };
	totals->time_running = time;
	if (time && session.sampling) {
		totals->time_throttled = 80 * MS;
		totals->samples = 7;
		totals->lost_samples = 3;
		totals->skipped = 2;
		totals->throttles = 1;
	}
	for (size_t i = 0; i < session.config.nr_members; i++)
		totals->members[i] = (struct pmcount_count){ session.per_ms[i] * (time / MS), time,
							     time, 0, 0 };
	if (fault_is("partial"))
		totals->flags = PMCOUNT_TOTALS_F_PARTIAL;
	if (fault_is("evicted")) {
		totals->flags = PMCOUNT_TOTALS_F_INVALID;
		totals->members[0].flags = PMCOUNT_COUNT_F_EVICTED;
	}
	return 0;
}

int __wrap_pmcount_session_read_cpu(struct pmcount_session *unused, int cpu,
				    struct pmcount_totals *totals)
{
	return __wrap_pmcount_session_read(unused, totals);
}

static uint64_t on_session_clock(uint64_t raw)
{
	return session.config.clock == PMCOUNT_CLOCK_CHEAP ? raw - CHEAP_LAG : raw;
}

int __wrap_pmcount_session_clocks(struct pmcount_session *unused, struct pmcount_clocks *clocks)
{
	*clocks = (struct pmcount_clocks){ now, now - CHEAP_LAG };
	return 0;
}

int __wrap_pmc_session_now(struct pmcount_session *unused, uint64_t *time)
{
	*time = on_session_clock(now);
	return 0;
}

int __wrap_pmcount_session_fd(const struct pmcount_session *unused)
{
	return STDIN_FILENO;
}

const struct pmcount_info *__wrap_pmcount_session_info(const struct pmcount_session *unused)
{
	return &session.info;
}

const struct pmcount_config *__wrap_pmcount_session_config(const struct pmcount_session *unused)
{
	return &session.config;
}

const __u64 *__wrap_pmcount_sample_field(const struct pmcount_session *unused,
					 const struct pmcount_sample *sample, uint64_t field)
{
	static const __u64 chain[] = { 3, PERF_CONTEXT_USER, 0x400100, 0x400200 };
	static __u64 cheap;

	cheap = sample->header.time - CHEAP_LAG;
	if (!(session.config.fields & field))
		return NULL;
	return field == PMCOUNT_FIELD_CALLCHAIN ? chain : &cheap;
}

/* stat has no round at the start. */
struct pmcount_reader *__wrap_pmcount_session_reader(struct pmcount_session *unused)
{
	session.next_step = !session.sampling;
	return (struct pmcount_reader *)unused;
}

int __wrap_pmcount_reader_snapshot(struct pmcount_reader *unused)
{
	return 0;
}

static const struct pmcount_record *make_record(const struct step *step)
{
	static union {
		struct pmcount_record header;
		struct pmcount_sample sample;
		struct pmcount_thread_record thread;
		struct pmcount_throttle_record throttle;
		struct pmcount_lost_record lost;
		struct pmcount_clocks_record clocks;
	} record;
	uint64_t raw = session.start + step->ms * MS;

	memset(&record, 0, sizeof(record));
	record.header = (struct pmcount_record){ .type = step->type, .flags = step->flags };
	record.header.time = on_session_clock(raw);
	record.sample.who = (struct pmcount_who){ step->tid, PID, step->tid };
	if (step->type == PMCOUNT_RECORD_SAMPLE) {
		record.header.mode = PMCOUNT_MODE_USER;
		record.sample.ip = 0x400100;
	} else if (step->type == PMCOUNT_RECORD_UNTHROTTLE) {
		record.throttle.duration = 80 * MS;
	} else if (step->type == PMCOUNT_RECORD_LOST) {
		record.lost.samples = 3;
	} else if (step->type == PMCOUNT_RECORD_CLOCKS) {
		record.clocks.clocks = (struct pmcount_clocks){ raw, raw - CHEAP_LAG };
	} else if (step->type != PMCOUNT_RECORD_THROTTLE) {
		memcpy(record.thread.comm, step->tid == PID ? "program" : "=a,\"b\033 ", 8);
	}
	return &record.header;
}

int __wrap_pmcount_reader_next(struct pmcount_reader *unused, const struct pmcount_item **result)
{
	static struct pmcount_item item;
	const struct step *step;

	if (session.config.flags & PMCOUNT_CONFIG_CPUS)
		session.next_step += steps[session.next_step].type == PMCOUNT_RECORD_THREAD_END;
	step = &steps[session.next_step];
	session.next_step += session.next_step + 1 < PMC_COUNT_OF(steps);
	if (!step->type)
		return 0;
	item = (struct pmcount_item){ .record = make_record(step), .flags = step->flags };
	item.who = &((const struct pmcount_sample *)item.record)->who;
	item.total_run_time = (step->tid == PID ? 900 : 300) * MS;
	for (size_t i = 0; i < session.config.nr_members; i++) {
		/* Members that sample by themselves take turns. */
		if (!session.independent || (step->type == PMCOUNT_RECORD_SAMPLE &&
					     step->ms / 100 % session.config.nr_members == i))
			item.deltas[i] = 100 * session.per_ms[i];
		item.counts[i] = item.total_run_time / MS * session.per_ms[i];
	}
	*result = &item;
	return 1;
}
