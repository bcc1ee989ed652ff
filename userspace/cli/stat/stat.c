// SPDX-License-Identifier: GPL-2.0-only
/* pmcount stat: its options, and its runs. */
#include "commands.h"
#include "print.h"

#define MAX_RUNS 100000
#define MAX_INTERVAL_MS 86400000

#define DEFAULT_EVENTS "context-switches,cpu-migrations,page-faults"
#define DEFAULT_HARDWARE_EVENTS "cycles,instructions,branches,branch-misses"

/* What each -d adds, as in perf. */
static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

static const char *const breakdown_options[] = {
	[BY_CPU] = "-A",
	[BY_CORE] = "--per-core",
	[BY_SOCKET] = "--per-socket",
	[BY_THREAD] = "--per-thread",
};

enum {
	OPT_APPEND = LONG_OPTION,
	OPT_INTERVAL_COUNT,
	OPT_BREAKDOWN /* plus an enum breakdown */
};

static const struct argp_option option_table[] = {
	OPTION("no-aggr", 'A', NULL, "a row for each CPU, with -a or -C"),
	OPTION("per-core", OPT_BREAKDOWN + BY_CORE, NULL, "a row for each core, with -a or -C"),
	OPTION("per-socket", OPT_BREAKDOWN + BY_SOCKET, NULL,
	       "a row for each socket, with -a or -C"),
	OPTION("detailed", 'd', NULL, "add events of the caches; -dd and -ddd add more"),
	OPTION("per-thread", OPT_BREAKDOWN + BY_THREAD, NULL,
	       "a row for each thread, ended or alive"),
	OPTION("interval-print", 'I', "MS", "print the counts of every MS milliseconds"),
	OPTION("interval-count", OPT_INTERVAL_COUNT, "N", "with -I, stop after N intervals"),
	OPTION("repeat", 'r', "N", "run COMMAND N times; print mean, spread and outliers"),
	OPTION("field-separator", 'x', "SEP", "print separated values"),
	OPTION("json", 'j', NULL, "print one JSON object for each count"),
	{ .name = "json-output", .flags = OPTION_ALIAS | OPTION_HIDDEN },
	OPTION("output", 'o', "FILE", "print to FILE; - is standard output"),
	OPTION("append", OPT_APPEND, NULL, "add to the end of that FILE"),
	{},
};

struct stat_command {
	struct target *target;
	char **command;
	size_t detail;
	bool append;
	uint64_t interval_ms, nr_intervals, nr_runs;
	const char *output;

	struct plan plan;
	struct printer printer;
	struct count_table table;
	struct counters *counters; /* of the present run */
	uint64_t time_enabled;	   /* up to the latest read */
	uint64_t nr_ticks;
};

static void choose_breakdown(struct printer *printer, enum breakdown breakdown)
{
	if (printer->breakdown != BY_NOTHING && printer->breakdown != breakdown)
		die("%s and %s cannot be used together", breakdown_options[printer->breakdown],
		    breakdown_options[breakdown]);
	printer->breakdown = breakdown;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct stat_command *stat = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = stat->target;
		break;
	case 'A':
		choose_breakdown(&stat->printer, BY_CPU);
		break;
	case OPT_BREAKDOWN + BY_CORE... OPT_BREAKDOWN + BY_THREAD:
		choose_breakdown(&stat->printer, key - OPT_BREAKDOWN);
		break;
	case 'd':
		stat->detail++;
		break;
	case OPT_APPEND:
		stat->append = true;
		break;
	case 'I':
		stat->interval_ms = parse_number("-I", value, 1, MAX_INTERVAL_MS);
		break;
	case OPT_INTERVAL_COUNT:
		stat->nr_intervals = parse_number("--interval-count", value, 0, INT64_MAX);
		break;
	case 'r':
		stat->nr_runs = parse_number("-r", value, 1, MAX_RUNS);
		break;
	case 'x':
		stat->printer.separator = parse_separator(value);
		break;
	case 'j':
		stat->printer.json = true;
		break;
	case 'o':
		stat->output = value;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	.options = option_table,
	.parser = parse_option,
	.children = target_options,
	.args_doc = "[--] [COMMAND [ARG...]]",
	.doc = "Count events, and print the counts on standard error. Events in {braces} are counted "
	       "together or not at all.",
};

static void check_options(const struct stat_command *stat)
{
	bool on_cpus = target_kind(stat->target) == TARGET_CPUS;
	enum breakdown breakdown = stat->printer.breakdown;
	bool per_thread = breakdown == BY_THREAD;

	if (breakdown != BY_NOTHING && !per_thread && !on_cpus)
		die("%s gives rows for CPUs, so it needs -a or -C", breakdown_options[breakdown]);
	if (per_thread && on_cpus)
		die("--per-thread needs a command, -p or -t, not CPUs or cgroups");
	if (stat->printer.json && stat->printer.separator)
		die("-x and --json cannot be used together");
	if (stat->nr_intervals && !stat->interval_ms)
		die("--interval-count needs -I");
	if (stat->nr_runs > 1 && !*stat->command)
		die("-r needs a command to repeat");
	if (stat->nr_runs > 1 && (stat->interval_ms || per_thread))
		die("-r cannot be used with %s", per_thread ? "--per-thread" : "-I");
}

static void make_plan(struct stat_command *stat)
{
	enum target_kind kind = target_kind(stat->target);
	size_t nr_names = arrlenu(stat->target->cgroups.of_event);
	unsigned int flags = 0;

	if (stat->printer.breakdown == BY_THREAD || stat->printer.cgroups)
		flags |= PLAN_MEMBERS_ONLY;
	if (!pmcount_events_count(stat->target->events)) {
		must(pmcount_events_parse(stat->target->events,
					  kind == TARGET_CPUS ? "cpu-clock," DEFAULT_EVENTS :
								"task-clock," DEFAULT_EVENTS));
		if (HAS_HARDWARE_EVENTS)
			must(pmcount_events_parse(stat->target->events, DEFAULT_HARDWARE_EVENTS));
		flags |= PLAN_DEFAULTS;
	}
	for (size_t i = 0; i < MIN(stat->detail, ARRAY_SIZE(detailed_events)); i++)
		must(pmcount_events_parse(stat->target->events, detailed_events[i]));
	if (nr_names > 1 && nr_names != pmcount_events_count(stat->target->events))
		die("-G takes one cgroup, or one for each event, and has %zu for %zu: --for-each-cgroup counts every event in each",
		    nr_names, pmcount_events_count(stat->target->events));
	target_check_rights(stat->target);
	if (kind != TARGET_CPUS)
		events_fall_back_to_user(stat->target->events);
	events_warn_of_clocks(stat->target->events);
	plan_make(&stat->plan, stat->target->events, flags);
}

/* A stream of its own is buffered, unlike stderr. */
static void open_output(struct stat_command *stat)
{
	const char *path = stat->output;

	if (path && strcmp(path, "-") != 0)
		stat->printer.out = fopen(path, stat->append ? "ae" : "we");
	else
		stat->printer.out = fdopen(
			fcntl(path ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 3), "w");
	if (!stat->printer.out)
		die("cannot write to '%s': %m", path ?: "standard error");
	stat->printer.title = make_printable(target_describe(stat->target));
}

/* Rates are by the elapsed time, so that leaves out the time when the events were disabled. */
static void read_counts(struct stat_command *stat, uint64_t now)
{
	uint64_t time_enabled = window_time_enabled(&stat->target->window, now);

	counters_read(stat->counters, &stat->table);
	stat->printer.time = now - MIN(now, stat->target->start);
	stat->printer.elapsed = time_enabled - stat->time_enabled;
	stat->time_enabled = time_enabled;
}

static void print_interval(struct stat_command *stat)
{
	read_counts(stat, clock_ns(CLOCK_MONOTONIC));
	print_counts(&stat->printer, &stat->table);
}

static bool wake(void *context, bool tick)
{
	struct stat_command *stat = context;

	counters_drain(stat->counters);
	if (tick)
		print_interval(stat);
	return !tick || ++stat->nr_ticks != stat->nr_intervals;
}

static void enable(void *context, bool enabled)
{
	struct stat_command *stat = context;

	counters_enable(stat->counters, enabled);
	if (!enabled && stat->interval_ms)
		print_interval(stat);
}

/*
 * Leaves the counts, or the last interval's, in the table, and the counters stopped. Returns false
 * if all intervals that were asked for have been printed already.
 */
static bool measure(struct stat_command *stat)
{
	struct run_hooks hooks = { .fds = { -1, -1 },
				   .interval = stat->interval_ms * NSEC_PER_MSEC,
				   .wake = wake,
				   .enable = enable,
				   .context = stat };
	uint64_t end;
	bool has_rest;

	target_prepare(stat->target, stat->command);
	stat->counters = counters_start(&stat->plan, stat->target, stat->printer.breakdown);
	hooks.fds[0] = counters_fd(stat->counters);
	/* An earlier result is overwritten only once nothing else can be wrong. */
	if (!stat->printer.out)
		open_output(stat);
	stat->time_enabled = 0;
	target_release(stat->target);
	has_rest = target_run(stat->target, &hooks);
	end = clock_ns(CLOCK_MONOTONIC);
	counters_enable(stat->counters, false);
	read_counts(stat, end);
	return has_rest;
}

/* Returns the command's status. */
static int finish_run(struct stat_command *stat)
{
	counters_warn(stat->counters);
	/* As in perf, a command that outlasts --interval-count is left to finish. */
	if (stat->nr_intervals && *stat->command)
		target_run(stat->target, NULL);
	counters_free(stat->counters);
	return target_finish(stat->target);
}

static int run_once(struct stat_command *stat)
{
	if (measure(stat)) {
		stat->printer.usage = target_usage(stat->target);
		print_counts(&stat->printer, &stat->table);
	}
	return finish_run(stat);
}

/* Returns the first status that was not 0. A run that a signal cut short is left out. */
static int run_repeatedly(struct stat_command *stat)
{
	struct runs runs = {};
	size_t nr_failed = 0;
	int status = 0;

	do {
		int result;

		measure(stat);
		result = finish_run(stat);
		status = status ?: result;
		if (signals_stop_request() && runs.count)
			break;
		nr_failed += result != 0;
		runs_add(&runs, &stat->table, stat->printer.elapsed);
	} while (runs.count < stat->nr_runs && !signals_stop_request());
	runs_finish(&runs);
	stat->printer.runs = &runs;
	stat->printer.elapsed = spread_of(runs.elapsed.values, runs.count).mean;
	print_counts(&stat->printer, &runs.table);
	stat->printer.runs = NULL;
	if (nr_failed)
		notice("the command failed in %zu of %zu runs", nr_failed, runs.count);
	runs_free(&runs);
	return status;
}

int cmd_stat(char **argv)
{
	struct stat_command stat = { .target = target_new(), .printer.plan = &stat.plan };
	int status;

	stat.command = parse_perf_options(&argp, argv, &stat);
	stat.printer.cgroups = stat.target->cgroups.list ? &stat.target->cgroups : NULL;
	check_options(&stat);
	make_plan(&stat);
	stat.printer.intervals = stat.interval_ms;
	status = stat.nr_runs > 1 ? run_repeatedly(&stat) : run_once(&stat);
	if (fclose(stat.printer.out))
		die("cannot write the counts: %m");
	free(stat.printer.title);
	count_table_clear(&stat.table);
	plan_free(&stat.plan);
	target_free(stat.target);
	return status;
}
