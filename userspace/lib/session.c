// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opening and describing a session, and driving it once it is attached. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "event.h"
#include "reader.h"
#include "session.h"

#define DEFAULT_FREQUENCY 4000
#define DEFAULT_RING_SIZE (512L * 1024)
/* perf's limit */
#define MAX_STACK_USER 65528

/* ioctl(), with the error set to "cannot @what" and the reason. */
static int session_ioctl(const struct pmcount_session *session, unsigned long command,
			 void *argument, const char *what)
{
	int result = ioctl(session->fd, command, argument);

	if (result >= 0)
		return result;
	if (errno == EBADFD)
		return pmc_fail(errno, "cannot %s: attach the session to a thread or a CPU first",
				what);
	return pmc_fail(errno, "cannot %s: %m", what);
}

static void explain_open(int code)
{
	if (code == ENOENT || code == ENODEV || code == ENXIO)
		pmc_set_error(ENOENT, "%s is not there: run 'sudo modprobe pmcount'",
			      PMCOUNT_DEVICE);
	else if (code == EACCES)
		pmc_set_error(code,
			      "%s is for root and the group pmcount: run "
			      "'sudo usermod -aG pmcount $USER' and log in again",
			      PMCOUNT_DEVICE);
	else if (code == EUSERS)
		pmc_set_error(code,
			      "this user has as many pmcount sessions as one may: close some");
	else if (code == EMFILE)
		pmc_set_error(code, "cannot open %s: too many open files; raise 'ulimit -n'",
			      PMCOUNT_DEVICE);
	else
		pmc_set_error(code, "cannot open %s: %s", PMCOUNT_DEVICE, strerror(code));
}

static int query_module(struct pmcount_session *session)
{
	const char *version = session->info.version;
	int result = session_ioctl(session, PMCOUNT_IOC_INFO, &session->info,
				   "query " PMCOUNT_DEVICE);

	if (result || strverscmp(version, PMCOUNT_VERSION) >= 0)
		return result;
	return pmc_fail(EPROTO,
			"the loaded module is version %s, older than libpmcount " PMCOUNT_VERSION
			": reload it with 'sudo modprobe -r pmcount && sudo modprobe pmcount'",
			version);
}

struct pmcount_session *pmcount_session_open(void)
{
	struct pmcount_session *session = pmc_calloc(1, sizeof(*session));

	if (!session)
		return NULL;
	session->options[PMCOUNT_OPT_FREQUENCY] = DEFAULT_FREQUENCY;
	session->options[PMCOUNT_OPT_RING_PAGES] = DEFAULT_RING_SIZE / sysconf(_SC_PAGESIZE);
	session->fd = open(PMCOUNT_DEVICE, O_RDWR | O_CLOEXEC);
	if (session->fd < 0)
		explain_open(errno);
	else if (!query_module(session))
		return session;
	pmcount_session_close(session);
	return NULL;
}

void pmcount_session_close(struct pmcount_session *session)
{
	int saved = errno;

	if (!session)
		return;
	pmc_reader_free(session->reader);
	pmc_rings_unmap(session);
	if (session->fd >= 0)
		close(session->fd);
	for (size_t i = 0; i < session->nr_members; i++)
		pmc_event_free(session->members[i]);
	pmc_event_free(session->trigger);
	free(session);
	errno = saved;
}

static int too_late(void)
{
	return pmc_fail(EBUSY, "a session's events and options must be set before it is attached");
}

int pmcount_session_add(struct pmcount_session *session, const struct pmcount_event *event)
{
	if (session->configured)
		return too_late();
	if (session->nr_members == PMCOUNT_MAX_MEMBERS)
		return pmc_fail(E2BIG, "too many events: a group takes at most %d",
				PMCOUNT_MAX_MEMBERS);
	session->members[session->nr_members] = pmc_event_copy(event);
	if (!session->members[session->nr_members])
		return -errno;
	if (pmc_event_on_some_cores(event))
		session->some_cores |= 1U << session->nr_members;
	session->off_cpu |= (uint32_t)pmc_event_is_off_cpu(event) << session->nr_members;
	return (int)session->nr_members++;
}

int pmcount_session_set_trigger(struct pmcount_session *session, const struct pmcount_event *event)
{
	struct pmcount_event *copy;

	if (session->configured)
		return too_late();
	copy = pmc_event_copy(event);
	if (!copy)
		return -errno;
	pmc_event_free(session->trigger);
	session->trigger = copy;
	return 0;
}

int pmcount_session_add_events(struct pmcount_session *session, const char *text, bool sample)
{
	struct pmcount_events *events = pmcount_events_new();
	size_t count;
	int result;

	if (!events)
		return -errno;
	result = pmcount_events_parse(events, text);
	count = pmcount_events_count(events);
	if (session->nr_members + count > PMCOUNT_MAX_MEMBERS)
		result = pmc_fail(E2BIG, "too many events: %zu, and a group takes at most %d",
				  session->nr_members + count, PMCOUNT_MAX_MEMBERS);
	for (size_t i = 0; i < count && result >= 0; i++)
		result = pmcount_session_add(session, pmcount_events_get(events, i));
	if (sample && count && result >= 0)
		result = pmcount_session_set_trigger(session, pmcount_events_get(events, 0));
	pmcount_events_free(events);
	return result < 0 ? result : 0;
}

static const struct {
	const char *name;
	uint64_t min, max;
} ranges[PMC_NR_OPTIONS] = {
	[PMCOUNT_OPT_INHERIT] = { "inherit", 0, 1 },
	[PMCOUNT_OPT_ON_EXEC] = { "on-exec", 0, 1 },
	[PMCOUNT_OPT_PER_THREAD] = { "per-thread", 0, 1 },
	[PMCOUNT_OPT_PERIOD] = { "the period", 1, INT64_MAX },
	[PMCOUNT_OPT_FREQUENCY] = { "the frequency", 1, PMCOUNT_MAX_RATE },
	[PMCOUNT_OPT_THROTTLE] = { "the throttle policy", 0, PMCOUNT_THROTTLE_FREEZE },
	[PMCOUNT_OPT_MAX_RATE] = { "the highest rate", 0, PMCOUNT_MAX_RATE },
	[PMCOUNT_OPT_CLOCK] = { "the clock", 0, PMCOUNT_CLOCK_MONOTONIC },
	[PMCOUNT_OPT_FIELDS] = { "the mask of fields", 0, UINT64_MAX },
	[PMCOUNT_OPT_RING_PAGES] = { "the number of pages in a ring", 1, UINT32_MAX },
	[PMCOUNT_OPT_WATERMARK] = { "the watermark", 0, PMCOUNT_MAX_RING_SIZE / 2 },
	[PMCOUNT_OPT_MAX_STACK] = { "the depth of call chains", 0, UINT16_MAX },
	[PMCOUNT_OPT_REGS_USER] = { "the mask of user registers", 0, UINT64_MAX },
	[PMCOUNT_OPT_INDEPENDENT] = { "independent sampling", 0, 1 },
	[PMCOUNT_OPT_STACK_USER] = { "the size of the user stack", 0, MAX_STACK_USER },
	[PMCOUNT_OPT_EXCLUDE_CALLCHAIN_USER] = { "exclude_callchain_user", 0, 1 },
};

int pmcount_session_set(struct pmcount_session *session, enum pmcount_option option, uint64_t value)
{
	uint64_t max;

	if (session->configured)
		return too_late();
	if ((unsigned int)option >= PMC_NR_OPTIONS)
		return pmc_fail(EINVAL, "libpmcount %s has no option %d", PMCOUNT_VERSION, option);
	max = ranges[option].max;
	if (option == PMCOUNT_OPT_RING_PAGES)
		max = PMCOUNT_MAX_RING_SIZE / sysconf(_SC_PAGESIZE);
	if (value < ranges[option].min || value > max)
		return pmc_fail(EINVAL, "%s must be from %" PRIu64 " to %" PRIu64 ", not %" PRIu64,
				ranges[option].name, ranges[option].min, max, value);
	if (option == PMCOUNT_OPT_RING_PAGES && (value & (value - 1)))
		return pmc_fail(EINVAL, "%s must be a power of two, not %" PRIu64,
				ranges[option].name, value);
	if (option == PMCOUNT_OPT_STACK_USER && value % sizeof(uint64_t))
		return pmc_fail(EINVAL, "%s must be a multiple of 8, not %" PRIu64,
				ranges[option].name, value);

	if (option == PMCOUNT_OPT_PERIOD)
		session->options[PMCOUNT_OPT_FREQUENCY] = 0;
	if (option == PMCOUNT_OPT_FREQUENCY)
		session->options[PMCOUNT_OPT_PERIOD] = 0;
	session->options[option] = value;
	return 0;
}

/* The snapshots are taken while the session is paused, when the counts stand still. */
static int set_running(struct pmcount_session *session, bool running)
{
	int result = 0;

	if (session->configured && session->running == running)
		return 0;
	if (session->reader)
		result = running ? pmc_reader_snapshot(session->reader, PMC_SNAPSHOT_START) :
				   pmc_reader_sample_waiters(session->reader);
	if (!result)
		result = session_ioctl(session, running ? PMCOUNT_IOC_START : PMCOUNT_IOC_PAUSE,
				       NULL, running ? "start" : "pause");
	if (result)
		return result;
	if (!running && session->reader)
		result = pmc_reader_snapshot(session->reader, PMC_SNAPSHOT_PLAIN);
	session->running = running;
	session->started = true;
	return result;
}

int pmcount_session_start(struct pmcount_session *session)
{
	return set_running(session, true);
}

int pmcount_session_pause(struct pmcount_session *session)
{
	return set_running(session, false);
}

/* @totals is all or part of @argument. */
static int read_totals(struct pmcount_session *session, unsigned long command, void *argument,
		       int cpu, struct pmcount_totals *totals)
{
	int result;

	memset(totals, 0, offsetof(struct pmcount_totals, members));
	totals->cpu = cpu;
	result = session_ioctl(session, command, argument, "read the totals");
	if (result == -ENXIO)
		return pmc_fail(ENXIO, "the session is not attached to CPU %d", cpu);
	/* A thread that ends on another type of core may not pass its enabled time on. */
	for (uint32_t left = result ? 0 : session->some_cores; left; left &= left - 1)
		totals->members[__builtin_ctz(left)].time_enabled = totals->time_enabled;
	return result;
}

int pmcount_session_read_cpu(struct pmcount_session *session, int cpu,
			     struct pmcount_totals *totals)
{
	return read_totals(session, PMCOUNT_IOC_READ, totals, cpu, totals);
}

int pmcount_session_read_cgroup(struct pmcount_session *session, int cgroup, int cpu,
				struct pmcount_totals *totals)
{
	struct pmcount_cgroup_totals request = { .cgroup = (uint32_t)cgroup };
	int result = read_totals(session, PMCOUNT_IOC_READ_CGROUP, &request, cpu, &request.totals);

	*totals = request.totals;
	return result == -EINVAL ? pmc_fail(EINVAL, "the session has no cgroup %d", cgroup) :
				   result;
}

int pmcount_session_read(struct pmcount_session *session, struct pmcount_totals *totals)
{
	return pmcount_session_read_cpu(session, -1, totals);
}

int pmc_session_fetch(const struct pmcount_session *session, unsigned long command, uint64_t flags,
		      struct pmc_buffer *records, const char *what)
{
	struct pmcount_snapshot request = { .size = 4096, .flags = flags };
	int result;

	do {
		request.records = (uintptr_t)pmc_buffer_reserve(records, request.size);
		if (!request.records)
			return -ENOMEM;
		request.size = records->capacity - records->size;
		result = session_ioctl(session, command, &request, what);
	} while (result == -ENOSPC);
	if (result)
		return result;
	records->size += request.size;
	return (int)request.size;
}

int pmcount_session_clocks(struct pmcount_session *session, struct pmcount_clocks *clocks)
{
	return session_ioctl(session, PMCOUNT_IOC_CLOCKS, clocks, "read the clocks");
}

int pmc_session_now(struct pmcount_session *session, uint64_t *now)
{
	struct pmcount_clocks clocks = { 0 };
	int result = pmcount_session_clocks(session, &clocks);

	*now = session->config.clock == PMCOUNT_CLOCK_CHEAP ? clocks.cheap : clocks.raw;
	return result;
}

int pmcount_session_fd(const struct pmcount_session *session)
{
	return session->fd;
}

const struct pmcount_info *pmcount_session_info(const struct pmcount_session *session)
{
	return &session->info;
}

const struct pmcount_config *pmcount_session_config(const struct pmcount_session *session)
{
	return &session->config;
}

const char *pmcount_session_placement(const struct pmcount_session *session)
{
	if (session->config.flags & PMCOUNT_CONFIG_CPUS)
		return "on each measured CPU throughout";
	if (session->keeps_counters)
		return "on each CPU, and kept there between the measured threads' turns";
	return "on each CPU only while a measured thread runs there, since keeping them there "
	       "takes the right to measure whole CPUs";
}

const __u64 *pmcount_sample_field(const struct pmcount_session *session,
				  const struct pmcount_sample *sample, uint64_t field)
{
	uint64_t fields = session->config.fields, before = fields & (field - 1);
	size_t words = __builtin_popcountll(before);

	if (!(fields & field) || (field & (field - 1)))
		return NULL;
	if (before & PMCOUNT_FIELD_REGS_USER)
		words += __builtin_popcountll(session->options[PMCOUNT_OPT_REGS_USER]);
	if (before & PMCOUNT_FIELD_STACK_USER)
		words += session->options[PMCOUNT_OPT_STACK_USER] / sizeof(uint64_t);
	if (session->config.flags & PMCOUNT_CONFIG_INDEPENDENT)
		return &((const struct pmcount_member_sample *)sample)->fields[words];
	return &sample->values[session->nr_members + words];
}
