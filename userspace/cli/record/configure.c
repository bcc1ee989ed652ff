// SPDX-License-Identifier: GPL-2.0-only
/* From record's options to a session, and to the recording's header. */
#include "configure.h"
#include "util/proc.h"

/* The user registers that perf needs: for DWARF, and for the caller of a function with no frame. */
#if defined(__aarch64__)
#define DWARF_REGS ((1ULL << 33) - 1) /* x0 to x30, sp and pc */
#define FP_REGS (1ULL << 30)	      /* the link register */
#elif defined(__x86_64__)
#define DWARF_REGS 0xff0fffULL /* all but ds, es, fs and gs */
#define FP_REGS 0
#else
#define DWARF_REGS 0
#define FP_REGS 0
#endif

/* The library's choice. */
#define USUAL_RING_SIZE (512 << 10)

/* Use cpu-clock only if cycles is unsupported. Attaching reports other errors. */
static const char *default_event(void)
{
	if (!HAS_HARDWARE_EVENTS)
		return "cpu-clock";
	if (event_is_supported("cycles"))
		return "cycles";
	notice("no hardware PMU here counts cycles: sampling cpu-clock instead");
	return "cpu-clock";
}

static bool is_one_group(const struct pmcount_events *events)
{
	size_t last = pmcount_events_count(events) - 1;
	unsigned int group = pmcount_event_group(pmcount_events_get(events, 0));

	return !last || (group && group == pmcount_event_group(pmcount_events_get(events, last)));
}

static void choose_events(const struct record_options *options)
{
	struct pmcount_events *events = options->target->events;
	bool add_off_cpu = options->off_cpu;

	if (!pmcount_events_count(events))
		must(pmcount_events_parse(events, default_event()));
	for (size_t i = 0; i < pmcount_events_count(events); i++)
		add_off_cpu &=
			!attr_is_off_cpu(pmcount_event_attr(pmcount_events_get(events, i), 0));
	if (add_off_cpu)
		must(pmcount_events_parse(events, "offcpu-time"));
	if (pmcount_events_count(events) > PMCOUNT_MAX_MEMBERS)
		die("too many events: %zu, and a group takes at most %d",
		    pmcount_events_count(events), PMCOUNT_MAX_MEMBERS);
	events_fall_back_to_user(events);
	events_warn_of_clocks(events);
}

/* The event that samples them all, under :S or freeze; NULL if each samples by itself. */
static const struct pmcount_event *choose_trigger(const struct record_options *options)
{
	const struct pmcount_events *events = options->target->events;
	bool freeze = options->throttle == PMCOUNT_THROTTLE_FREEZE, together = false;
	size_t count = pmcount_events_count(events);

	for (size_t i = 0; i < count; i++)
		together |= pmcount_event_sample_read(pmcount_events_get(events, i));
	if (options->off_cpu && (together || freeze))
		die("--off-cpu needs each event to sample by itself: drop %s",
		    together ? ":S" : "--throttle freeze");
	if (together && !is_one_group(events))
		die("with :S the first event samples all of them: put them in one pair of braces, as in '{a,b}:S'");
	if (freeze && !together && count > 1)
		die("--throttle freeze needs the first event to sample all of them: write them as '{a,b}:S'");
	return together || freeze ? pmcount_events_get(events, 0) : NULL;
}

static void set_period(struct pmcount_session *session, const struct record_options *options,
		       const struct pmcount_event *trigger)
{
	uint64_t period = options->period, limit = sysctl_read(SYSCTL_MAX_RATE, 0);

	if (!period && options->throttle == PMCOUNT_THROTTLE_FREEZE) {
		if (!attr_is_clock(pmcount_event_attr(trigger, 0)))
			die("--throttle freeze keeps the period fixed, so it needs one for %s: give -c",
			    pmcount_event_name(trigger));
		period = NSEC_PER_SEC / options->frequency;
	}
	if (limit && options->frequency > limit)
		notice("%" PRIu64
		       " samples a second is above kernel.perf_event_max_sample_rate, %" PRIu64
		       ": sampling will be throttled; lower -F, or raise that with sysctl",
		       options->frequency, limit);
	if (period)
		must(pmcount_session_set(session, PMCOUNT_OPT_PERIOD, period));
	else
		must(pmcount_session_set(session, PMCOUNT_OPT_FREQUENCY, options->frequency));
	must(pmcount_session_set(session, PMCOUNT_OPT_THROTTLE, options->throttle));
	must(pmcount_session_set(session, PMCOUNT_OPT_MAX_RATE, options->max_rate));
}

/* These two are devices on a bus: a reading takes microseconds, and CPUs queue for it. */
static void warn_of_costly_clock(void)
{
	char source[32];

	read_file(source, sizeof(source),
		  "/sys/devices/system/clocksource/clocksource0/current_clocksource");
	source[strcspn(source, "\n")] = '\0';
	if (!strcmp(source, "hpet") || !strcmp(source, "acpi_pm"))
		notice("the clock source is %s, which makes the raw clock costly in every sample: consider --clock cheap",
		       source);
}

static uint64_t user_regs(const struct record_options *options)
{
	if (!options->callchains)
		return 0;
	return options->stack_size ? DWARF_REGS : FP_REGS;
}

static void set_stacks(struct pmcount_session *session, const struct record_options *options)
{
	const struct pmcount_info *info = pmcount_session_info(session);

	if (options->stack_size && !user_regs(options))
		die("--call-graph dwarf works only on arm64 and x86-64: use -g");
	must(pmcount_session_set(session, PMCOUNT_OPT_REGS_USER, user_regs(options)));
	must(pmcount_session_set(session, PMCOUNT_OPT_STACK_USER, options->stack_size));
	/* With a copy of the stack, perf finds the user frames itself. */
	must(pmcount_session_set(session, PMCOUNT_OPT_EXCLUDE_CALLCHAIN_USER,
				 !!options->stack_size));
	must(pmcount_session_set(session, PMCOUNT_OPT_MAX_STACK,
				 MIN(sysctl_read("perf_event_max_stack", 0), UINT16_MAX)));
	if (!(info->features & PMCOUNT_FEATURE_KERNEL_CALLCHAIN))
		notice("the module cannot walk this kernel's stack: call chains will lack kernel callers");
	if (!(info->features & PMCOUNT_FEATURE_USER_CALLCHAIN))
		notice("the module cannot walk user stacks on this architecture: call chains will lack user callers");
}

/* Segments and files end only between rounds, so a round must be a small part of one. */
static void set_watermark(struct pmcount_session *session, const struct record_options *options)
{
	uint64_t ring_size = options->ring_pages * sysconf(_SC_PAGESIZE) ?: USUAL_RING_SIZE;
	uint64_t size = MIN(ring_size, options->rotation.size ?: ring_size);

	must(pmcount_session_set(session, PMCOUNT_OPT_WATERMARK, size / ROTATION_SEGMENTS));
}

static void set_contents(struct pmcount_session *session, const struct record_options *options)
{
	if (options->clock == PERFDATA_CLOCK_MONOTONIC)
		must(pmcount_session_set(session, PMCOUNT_OPT_CLOCK, PMCOUNT_CLOCK_MONOTONIC));
	if (options->clock == PERFDATA_CLOCK_CHEAP)
		must(pmcount_session_set(session, PMCOUNT_OPT_CLOCK, PMCOUNT_CLOCK_CHEAP));
	else
		warn_of_costly_clock();
	must(pmcount_session_set(
		session, PMCOUNT_OPT_FIELDS,
		(options->callchains ? PMCOUNT_FIELD_CALLCHAIN : 0) |
			(options->all_cgroups ? PMCOUNT_FIELD_CGROUP : 0) |
			(options->clock == PERFDATA_CLOCK_BOTH ? PMCOUNT_FIELD_CHEAP_TIME : 0)));
	if (options->ring_pages)
		must(pmcount_session_set(session, PMCOUNT_OPT_RING_PAGES, options->ring_pages));
	if (options->rotation.overwrite || options->rotation.size)
		set_watermark(session, options);
	if (options->callchains)
		set_stacks(session, options);
}

/* What perf would have opened, had it taken these samples and side-band records itself. */
static struct perf_event_attr attr_for_file(const struct record_options *options, size_t index,
					    uint64_t regs)
{
	struct perf_event_attr attr =
		*pmcount_event_attr(pmcount_events_get(options->target->events, index), 0);

	attr.size = PERFDATA_ATTR_SIZE;
	attr.freq = !options->period;
	attr.sample_period = options->period ? options->period : options->frequency;
	attr.sample_type = PERFDATA_SAMPLE_TYPE;
	if (options->callchains)
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr.sample_type |= (regs ? PERF_SAMPLE_REGS_USER : 0) |
			    (options->stack_size ? PERF_SAMPLE_STACK_USER : 0);
	attr.sample_regs_user = regs;
	attr.sample_stack_user = options->stack_size;
	attr.exclude_callchain_user = !!options->stack_size;
	if (options->clock == PERFDATA_CLOCK_BOTH)
		attr.sample_type |= PERF_SAMPLE_WEIGHT;
	if (options->all_cgroups)
		attr.sample_type |= PERF_SAMPLE_CGROUP;
	attr.cgroup = options->all_cgroups && !index;
	attr.read_format = PERFDATA_READ_FORMAT;
	attr.sample_id_all = 1;
	attr.use_clockid = options->clock != PERFDATA_CLOCK_CHEAP;
	if (attr.use_clockid)
		attr.clockid = options->clock == PERFDATA_CLOCK_MONOTONIC ? CLOCK_MONOTONIC :
									    CLOCK_MONOTONIC_RAW;
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = !index;
	attr.mmap_data = options->stack_size && !index;
	return attr;
}

static void fill_header(struct perfdata_config *config, const struct record_options *options,
			bool independent, uint64_t regs)
{
	const struct pmcount_events *events = options->target->events;
	const struct perf_event_attr *first = pmcount_event_attr(pmcount_events_get(events, 0), 0);
	size_t count = pmcount_events_count(events);

	config->start = (struct perfdata_start){
		.version = independent ? PERFDATA_VERSION : PERFDATA_VERSION_FOR(count),
		.flags = (options->target->cgroups.list ? PERFDATA_START_F_CGROUPS : 0) |
			 (independent ? PERFDATA_START_F_INDEPENDENT : 0),
		.nr_members = count,
		.clock = options->clock,
		.throttle = options->throttle,
		.period = options->period,
		.frequency = options->frequency,
		.trigger_type = first->type,
		.trigger_config = first->config,
	};
	config->arguments = options->arguments;
	config->compression = options->compression;
	for (size_t i = 0; i < count; i++) {
		config->attrs[i] = attr_for_file(options, i, regs);
		config->names[i] = pmcount_event_name(pmcount_events_get(events, i));
	}
}

struct pmcount_session *configure_session(const struct record_options *options,
					  struct perfdata_config *config)
{
	const struct pmcount_event *trigger;
	struct pmcount_session *session;

	choose_events(options);
	if (options->target->wants_precision)
		events_warn_of_skid(options->target->events);
	trigger = choose_trigger(options);
	session = device_open();
	for (size_t i = 0; i < pmcount_events_count(options->target->events); i++)
		must(pmcount_session_add(session, pmcount_events_get(options->target->events, i)));
	if (trigger)
		must(pmcount_session_set_trigger(session, trigger));
	else
		must(pmcount_session_set(session, PMCOUNT_OPT_INDEPENDENT, 1));
	set_period(session, options, trigger);
	set_contents(session, options);
	fill_header(config, options, !trigger, user_regs(options));
	config->nr_cpus = pmcount_session_info(session)->nr_cpus;
	return session;
}
