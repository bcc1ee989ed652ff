// SPDX-License-Identifier: LGPL-2.1-or-later
/* From a session's description to the module's configuration and descriptors. */
#include <sched.h>
#include <sys/ioctl.h>

#include "event.h"
#include "proc.h"
#include "reader.h"
#include "session.h"

/* Where each CPU's period begins when a frequency is asked for. */
#define FIRST_HARDWARE_PERIOD 4096
#define MAX_DESCRIPTORS ((PMCOUNT_MAX_MEMBERS + 1) * PMCOUNT_MAX_CORE_TYPES)

struct request {
	pid_t tid;
	int cpu;
	unsigned int count;
	struct pmcount_descriptor descriptors[MAX_DESCRIPTORS];
	const struct pmcount_event *events[MAX_DESCRIPTORS];
};

static bool is_software(const struct pmcount_event *event)
{
	return pmcount_event_attr(event, 0)->type == PERF_TYPE_SOFTWARE;
}

static bool is_clock(const struct pmcount_event *event)
{
	uint64_t config = pmcount_event_attr(event, 0)->config;

	return is_software(event) &&
	       (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK);
}

static bool samples(const struct pmcount_session *session)
{
	return session->trigger || session->options[PMCOUNT_OPT_INDEPENDENT];
}

static bool are_same(const struct pmcount_event *a, const struct pmcount_event *b)
{
	size_t count = pmcount_event_nr_attrs(a);
	bool same = count == pmcount_event_nr_attrs(b);

	for (size_t i = 0; i < count && same; i++)
		same = !memcmp(pmcount_event_attr(a, i), pmcount_event_attr(b, i),
			       sizeof(struct perf_event_attr));
	return same;
}

static bool trigger_needs_counter(const struct pmcount_session *session)
{
	bool needs = session->trigger && !is_software(session->trigger);

	for (size_t i = 0; i < session->nr_members && needs; i++)
		needs = !are_same(session->trigger, session->members[i]);
	return needs;
}

static int check_fit(const struct pmcount_session *session)
{
	const struct pmcount_event *events[PMCOUNT_MAX_MEMBERS + 1];
	bool trigger = trigger_needs_counter(session);
	size_t count = 0;
	int fit;

	if (trigger)
		events[count++] = session->trigger;
	for (size_t i = 0; i < session->nr_members; i++) {
		if (!is_software(session->members[i]))
			events[count++] = session->members[i];
	}
	fit = count ? pmcount_events_fit(events, count) : 0;
	if (fit < 0 || (size_t)fit == count)
		return fit < 0 ? fit : 0;

	return pmc_fail(ENOSPC,
			"only %d of the %zu hardware events fit on the free counters%s: "
			"count fewer together%s",
			fit ? fit - trigger : 0, count - trigger,
			trigger ? ", beside the trigger" : "",
			count - fit == 1 && pmc_sysctl("nmi_watchdog", 0) ?
				", or free the NMI watchdog's counter with "
				"'sudo sysctl kernel.nmi_watchdog=0'" :
				"");
}

/* The period that was asked for or, under a frequency, where each CPU begins. */
static uint64_t first_period(const struct pmcount_session *session,
			     const struct pmcount_event *event)
{
	uint64_t frequency = session->options[PMCOUNT_OPT_FREQUENCY];

	if (!frequency)
		return session->options[PMCOUNT_OPT_PERIOD];
	if (is_clock(event) || pmc_event_is_off_cpu(event))
		return 1000000000 / frequency;
	return is_software(event) ? 1 : FIRST_HARDWARE_PERIOD;
}

static int check_period(const struct pmcount_session *session, const struct pmcount_event *event)
{
	if (is_software(event) || first_period(session, event) >= PMCOUNT_MIN_HW_PERIOD)
		return 0;
	return pmc_fail(ERANGE, "the period of %s must be at least %d, not %" PRIu64,
			pmcount_event_name(event), PMCOUNT_MIN_HW_PERIOD,
			first_period(session, event));
}

static int check_sampling(const struct pmcount_session *session, struct pmcount_config *config)
{
	bool freeze = config->throttle == PMCOUNT_THROTTLE_FREEZE;
	const struct pmcount_event *trigger = session->trigger;
	int result = 0;

	/* A clock's rate is known, so as a trigger its frequency is simply a period. */
	if (!trigger || !is_clock(trigger))
		config->frequency = (uint32_t)session->options[PMCOUNT_OPT_FREQUENCY];
	if (session->options[PMCOUNT_OPT_INDEPENDENT]) {
		if (trigger || freeze)
			return pmc_fail(EINVAL, "members that sample by themselves take neither a "
						"trigger nor freeze");
		for (size_t i = 0; i < session->nr_members && !result; i++)
			result = check_period(session, session->members[i]);
		return result;
	}
	if (freeze && config->frequency)
		return pmc_fail(EINVAL,
				"freeze keeps the period of %s fixed: give a period, "
				"not a frequency",
				pmcount_event_name(trigger));
	return check_period(session, trigger);
}

static uint64_t choose_flags(const struct pmcount_session *session, const struct request *request)
{
	const uint64_t *options = session->options;
	uint64_t flags = 0;

	if (request->cpu >= 0)
		return PMCOUNT_CONFIG_CPUS;
	if (options[PMCOUNT_OPT_INHERIT])
		flags |= PMCOUNT_CONFIG_INHERIT;
	if (options[PMCOUNT_OPT_ON_EXEC])
		flags |= PMCOUNT_CONFIG_ON_EXEC;
	if (options[PMCOUNT_OPT_PER_THREAD] || samples(session))
		flags |= PMCOUNT_CONFIG_PER_THREAD;
	/* A thread that only counts itself reads its totals before it ends. */
	if (flags || request->tid)
		flags |= PMCOUNT_CONFIG_WATCH_EXITS;
	return flags;
}

static int describe(struct pmcount_session *session, const struct request *request,
		    struct pmcount_config *config)
{
	const uint64_t *options = session->options;

	*config = (struct pmcount_config){
		.flags = choose_flags(session, request),
		.nr_members = (uint32_t)session->nr_members,
		.clock = (uint32_t)options[PMCOUNT_OPT_CLOCK],
	};
	if (samples(session) || (config->flags & PMCOUNT_CONFIG_PER_THREAD)) {
		config->ring_size = options[PMCOUNT_OPT_RING_PAGES] * sysconf(_SC_PAGESIZE);
		config->watermark = (uint32_t)options[PMCOUNT_OPT_WATERMARK];
		if (config->watermark > config->ring_size / 2)
			return pmc_fail(EINVAL,
					"the watermark can be at most half a ring: %u bytes",
					config->ring_size / 2);
	}
	if (!samples(session))
		return 0;
	config->flags |= options[PMCOUNT_OPT_INDEPENDENT] ? PMCOUNT_CONFIG_INDEPENDENT : 0;
	config->fields = options[PMCOUNT_OPT_FIELDS];
	config->fields |= options[PMCOUNT_OPT_REGS_USER] ? PMCOUNT_FIELD_REGS_USER : 0;
	config->fields |= options[PMCOUNT_OPT_STACK_USER] ? PMCOUNT_FIELD_STACK_USER : 0;
	config->flags |= options[PMCOUNT_OPT_MAX_STACK] ? PMCOUNT_CONFIG_MAX_STACK : 0;
	config->throttle = (uint32_t)options[PMCOUNT_OPT_THROTTLE];
	config->max_rate = (uint32_t)options[PMCOUNT_OPT_MAX_RATE];
	if (options[PMCOUNT_OPT_MAX_STACK] > (uint64_t)pmc_sysctl("perf_event_max_stack", 0))
		return pmc_fail(EOVERFLOW,
				"call chains of %" PRIu64
				" frames are deeper than the kernel allows: "
				"run 'sudo sysctl kernel.perf_event_max_stack=%" PRIu64 "'",
				options[PMCOUNT_OPT_MAX_STACK], options[PMCOUNT_OPT_MAX_STACK]);
	config->kernel_rate = pmc_sysctl("perf_event_max_sample_rate", 0);
	if (config->throttle == PMCOUNT_THROTTLE_FREEZE)
		config->fields |= PMCOUNT_FIELD_RUN_TIME;
	return check_sampling(session, config);
}

/* The failures that both CONFIGURE and ATTACH have. */
static int explain(int code, const struct pmcount_config *config, const char *what)
{
	if (code == EDQUOT)
		return pmc_fail(code,
				"rings of %u KiB for each CPU are more than this user may "
				"lock: use smaller rings, or raise 'ulimit -l'",
				config->ring_size / 1024);
	if (code == ENOMEM && config->ring_size)
		return pmc_fail(code, "not enough memory for rings of %u KiB for each CPU",
				config->ring_size / 1024);
	return pmc_fail(code, "cannot %s: %s", what, strerror(code));
}

/* Without the right to measure a whole CPU, the session merely costs more. */
static void keep_counters(struct pmcount_session *session)
{
	int fd = pmc_perf_event_open(&pmc_dummy_attr, -1, sched_getcpu(), -1, 0);

	if (fd < 0)
		return;
	session->keeps_counters = !ioctl(session->fd, PMCOUNT_IOC_KEEP_COUNTERS, fd);
	close(fd);
}

static int check_off_cpu(const struct pmcount_session *session, const struct request *request)
{
	if (session->trigger && pmc_event_is_off_cpu(session->trigger))
		return pmc_fail(EINVAL,
				"offcpu-time cannot sample other events: put another first");
	if (__builtin_popcount(session->off_cpu) > 1)
		return pmc_fail(EINVAL, "offcpu-time is given twice: drop one");
	if (session->off_cpu && request->cpu >= 0 && !session->options[PMCOUNT_OPT_INDEPENDENT])
		return pmc_fail(EINVAL,
				"on CPUs, offcpu-time can only sample by itself: count it for "
				"threads instead");
	return 0;
}

static int configure(struct pmcount_session *session, const struct request *request)
{
	struct pmcount_config config;
	int result;

	if (!session->nr_members)
		return pmc_fail(EINVAL, "a session needs at least one event");
	result = check_off_cpu(session, request) ?: describe(session, request, &config);
	if (!result && !session->is_trial)
		result = check_fit(session);
	if (result)
		return result;
	if (config.fields & ~session->info.fields)
		return pmc_fail(EOPNOTSUPP,
				"samples cannot have the fields %#llx on this kernel and machine",
				(unsigned long long)(config.fields & ~session->info.fields));
	if (ioctl(session->fd, PMCOUNT_IOC_CONFIGURE, &config))
		return explain(errno, &config, "configure the session");
	session->config = config;
	session->configured = true;
	if (request->cpu < 0)
		keep_counters(session);
	return 0;
}

static int add_descriptor(struct request *request, const struct pmcount_event *event,
			  struct perf_event_attr attr, uint32_t role)
{
	int fd;

	if (request->count == MAX_DESCRIPTORS)
		return pmc_fail(E2BIG, "more than %d types of core", PMCOUNT_MAX_CORE_TYPES);
	attr.disabled = 1;
	fd = pmcount_event_open(event, &attr, request->tid, request->cpu, -1);
	if (fd < 0)
		return fd;
	request->events[request->count] = event;
	request->descriptors[request->count++] = (struct pmcount_descriptor){ fd, role };
	return 0;
}

static void ask_for_samples(const struct pmcount_session *session,
			    const struct pmcount_event *event, struct perf_event_attr *attr)
{
	uint64_t fields = session->config.fields;

	attr->sample_period = first_period(session, event);
	attr->sample_type = (fields & PMCOUNT_FIELD_CALLCHAIN ? PERF_SAMPLE_CALLCHAIN : 0) |
			    (fields & PMCOUNT_FIELD_REGS_USER ? PERF_SAMPLE_REGS_USER : 0) |
			    (fields & PMCOUNT_FIELD_STACK_USER ? PERF_SAMPLE_STACK_USER : 0);
	attr->sample_max_stack = (uint16_t)session->options[PMCOUNT_OPT_MAX_STACK];
	attr->sample_regs_user = session->options[PMCOUNT_OPT_REGS_USER];
	attr->sample_stack_user = (uint32_t)session->options[PMCOUNT_OPT_STACK_USER];
	attr->exclude_callchain_user |= session->options[PMCOUNT_OPT_EXCLUDE_CALLCHAIN_USER];
	/* Without this, newer kernels demand the right to kernel mode. */
	attr->exclude_callchain_kernel |= attr->exclude_kernel;
}

static int add_role(const struct pmcount_session *session, struct request *request,
		    const struct pmcount_event *event, uint32_t role)
{
	unsigned int before = request->count;
	struct perf_event_attr attr;
	int result = 0;

	for (size_t i = 0; i < pmcount_event_nr_attrs(event) && !result; i++) {
		if (request->cpu >= 0 && !pmcount_event_on_cpu(event, i, request->cpu))
			continue;
		attr = *pmcount_event_attr(event, i);
		if (role == PMCOUNT_ROLE_TRIGGER || session->options[PMCOUNT_OPT_INDEPENDENT])
			ask_for_samples(session, event, &attr);
		result = add_descriptor(request, event, attr, role);
	}
	if (result || request->count > before || role == PMCOUNT_ROLE_TRIGGER)
		return result;

	/* This CPU's type of core lacks the event, so its count here is 0. */
	return add_descriptor(request, event, pmc_dummy_attr, role);
}

static int explain_attach(const struct pmcount_session *session, const struct request *request,
			  int code, int culprit)
{
	const char *name = culprit >= 0 ? pmcount_event_name(request->events[culprit]) : "a member";
	const char *kind = request->cpu < 0 ? "thread" : "CPU";
	int id = request->cpu < 0 ? request->tid : request->cpu;

	switch (code) {
	case ESRCH:
		return pmc_fail(code, "thread %d has ended", id);
	case ENODEV:
		return pmc_fail(code, "CPU %d is offline", id);
	case EEXIST:
		return pmc_fail(code, "%s %d is counted already", kind, id);
	case EXDEV:
		return pmc_fail(code, "a session measures threads or CPUs, not both, and cgroups "
				      "only on CPUs");
	case EOPNOTSUPP:
		return pmc_fail(code,
				"%s cannot be in a pmcount group: only counters of the "
				"core's own PMU and software events can",
				name);
	case EPROTONOSUPPORT:
		return pmc_refuse_driver(name);
	case EACCES:
		return pmc_fail(code,
				"a security module forbids reading or controlling %s: its "
				"policy must allow both for perf events",
				name);
	case EBUSY:
		return pmc_fail(code,
				"a virtual machine has been given this machine's PMU, by KVM's "
				"mediated mode: stop it, or count software events only");
	case EDOM:
		return pmc_fail(code,
				"with kernel.perf_event_max_sample_rate at %u every sample "
				"is throttled, so freeze would keep nothing: raise it above "
				"%u, or use stretch",
				session->config.kernel_rate, session->info.hz);
	case EMSGSIZE:
		return pmc_fail(code,
				"a sample with %" PRIu64 " bytes of stack is too large: it must be "
				"under 64 KiB, and at most half of a ring of %u KiB",
				session->options[PMCOUNT_OPT_STACK_USER],
				session->config.ring_size / 1024);
	case ETOOMANYREFS:
		return pmc_fail(
			code, "this user, or that thread, has as many pmcount counters as one may: "
			      "measure fewer threads or events");
	default:
		return explain(code, &session->config, "attach the session");
	}
}

static int attach(struct pmcount_session *session, pid_t tid, int cpu)
{
	struct request request = { .tid = tid, .cpu = cpu };
	struct pmcount_attach argument = { .descriptors = (uintptr_t)request.descriptors };
	int result = session->configured ? 0 : configure(session, &request);

	if (!result && session->trigger)
		result = add_role(session, &request, session->trigger, PMCOUNT_ROLE_TRIGGER);
	for (uint32_t i = 0; i < session->nr_members && !result; i++)
		result = add_role(session, &request, session->members[i], i);
	argument.nr_descriptors = request.count;
	if (!result && ioctl(session->fd, PMCOUNT_IOC_ATTACH, &argument))
		result = explain_attach(session, &request, errno, argument.culprit);
	while (request.count)
		close(request.descriptors[--request.count].fd);
	return result;
}

int pmcount_session_attach_thread(struct pmcount_session *session, pid_t tid)
{
	if (tid < 0)
		return pmc_fail(EINVAL, "%d is not a thread id", tid);
	return attach(session, tid, -1);
}

int pmcount_session_attach_cpu(struct pmcount_session *session, int cpu)
{
	int result;

	if (cpu < 0 || (uint32_t)cpu >= session->info.nr_cpus)
		return pmc_fail(EINVAL, "there is no CPU %d: the highest is %u", cpu,
				session->info.nr_cpus - 1);
	result = attach(session, -1, cpu);
	if (!result && session->reader)
		result = pmc_reader_add_ring(session->reader, cpu);
	return result;
}

int pmcount_session_add_cgroup(struct pmcount_session *session, int directory)
{
	int fd, result;

	if (!(session->info.features & PMCOUNT_FEATURE_CGROUPS))
		return pmc_fail(EOPNOTSUPP,
				"cannot measure cgroups: the kernel lacks CONFIG_CGROUP_PERF");
	fd = pmc_cgroup_open(directory);
	if (fd < 0)
		return fd;
	result = ioctl(session->fd, PMCOUNT_IOC_ADD_CGROUP, fd);
	if (result < 0 && errno == E2BIG)
		result = pmc_fail(E2BIG, "too many cgroups: a session takes at most %d",
				  PMCOUNT_MAX_CGROUPS);
	else if (result < 0 && errno == EBUSY)
		result = pmc_fail(EBUSY, "a session's cgroups must be added before it is attached");
	else if (result < 0)
		result = pmc_fail(errno, "cannot add the cgroup: %m");
	close(fd);
	return result;
}
