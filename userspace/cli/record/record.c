// SPDX-License-Identifier: GPL-2.0-only
/* pmcount record: its options. */
#include <zstd.h>

#include "commands.h"
#include "recorder.h"
#include "util/proc.h"

#define DEFAULT_FREQUENCY 4000
#define DEFAULT_STACK_SIZE 8192
#define MAX_STACK_SIZE 65528
#define SIZES 1, 1 << 10, 1 << 20, 1 << 30
#define TIMES NSEC_PER_SEC, 60 * NSEC_PER_SEC, 3600 * NSEC_PER_SEC, 86400 * NSEC_PER_SEC

enum {
	OPT_THROTTLE = LONG_OPTION,
	OPT_MAX_RATE,
	OPT_CLOCK,
	OPT_CALL_GRAPH,
	OPT_OFF_CPU,
	OPT_ALL_CGROUPS,
	OPT_OVERWRITE,
	OPT_SWITCH_OUTPUT,
	OPT_SWITCH_MAX_FILES
};

static const struct argp_option option_table[] = {
	OPTION("count", 'c', "N", "sample every N counts of each event"),
	OPTION("freq", 'F', "N|max", "sample N times in a second of running; default: 4000"),
	OPTION("call-graph", OPT_CALL_GRAPH, "fp|dwarf",
	       "record call chains, by frame pointers or by copying the stack; dwarf,SIZE copies SIZE bytes instead of 8192"),
	OPTION(NULL, 'g', NULL, "the same as --call-graph fp"),
	OPTION("off-cpu", OPT_OFF_CPU, NULL,
	       "add the event offcpu-time, which samples where threads wait; implies -g"),
	OPTION("all-cgroups", OPT_ALL_CGROUPS, NULL, "put its thread's cgroup in each sample"),
	OPTION("output", 'o', "FILE", "default: perf.data; - is standard output"),
	{ "compression-level", 'z', "N", OPTION_ARG_OPTIONAL,
	  "compress with zstd; default level: 1", 0 },
	OPTION("mmap-pages", 'm', "N",
	       "each CPU's ring, in pages or with B, K, M or G; default: 512K"),
	OPTION("overwrite", OPT_OVERWRITE, NULL,
	       "keep only the recent past, in memory, until the output is switched or the run ends"),
	{ "switch-output", OPT_SWITCH_OUTPUT, "signal|SIZE|TIME", OPTION_ARG_OPTIONAL,
	  "finish FILE.TIMESTAMP at each SIGUSR2, and at a SIZE such as 100M or a TIME such as 30s",
	  0 },
	OPTION("switch-max-files", OPT_SWITCH_MAX_FILES, "N",
	       "keep only the latest N of those files"),
	OPTION("throttle", OPT_THROTTLE, "stretch|freeze",
	       "past the budget, lengthen the period (default) or pause"),
	OPTION("max-rate", OPT_MAX_RATE, "N",
	       "the budget, in samples a second on one CPU; default: the kernel's limit"),
	OPTION("clock", OPT_CLOCK, "raw|cheap|both",
	       "CLOCK_MONOTONIC_RAW (default), the scheduler clock, or both"),
	OPTION("clockid", 'k', "mono|raw",
	       "mono is CLOCK_MONOTONIC, which 'perf inject --jit' needs"),
	OPTION("no-buildid-cache", 'N', NULL,
	       "do not copy the programs into perf's cache, ~/.debug"),
	OPTION("quiet", 'q', NULL, "print nothing but errors"),
	{},
};

/* In the order of enum pmcount_throttle, and of enum perfdata_clock. */
static const char *const throttles[] = { "stretch", "freeze", NULL };
static const char *const clocks[] = { "raw", "cheap", "both", NULL };

static uint64_t parse_frequency(const char *text)
{
	uint64_t limit = strcmp(text, "max") ? 0 : sysctl_read(SYSCTL_MAX_RATE, 0);

	return limit ? limit : parse_number("-F", text, 1, PMCOUNT_MAX_RATE);
}

/* A whole number, times the one of @scales that its suffix has in @units; or 0. */
static uint64_t parse_scaled(const char *text, const char *units, const uint64_t *scales)
{
	char *end;
	uint64_t count = strtoull(text, &end, 10);
	const char *unit = strchr(units, *end);

	if (!isdigit((unsigned char)*text) || !unit || (*end && end[1]) ||
	    __builtin_mul_overflow(count, scales[unit - units], &count))
		return 0;
	return count;
}

/* Like perf, round up to a power of two. The last scale is that of a number without a suffix. */
static uint64_t parse_ring_pages(const char *text)
{
	uint64_t page_size = sysconf(_SC_PAGESIZE), pages = 1;
	uint64_t size = parse_scaled(text, "BKMGbkmg", (uint64_t[]){ SIZES, SIZES, page_size });

	if (!size || size > PMCOUNT_MAX_RING_SIZE)
		die("-m takes a number of pages, or a size such as 512K, up to 1G; not '%s'", text);
	while (pages * page_size < size)
		pages *= 2;
	return pages;
}

static void parse_switch_output(struct rotation_options *options, const char *text)
{
	options->switch_output = true;
	options->size = parse_scaled(text, "BKMG", (uint64_t[]){ SIZES, 0 });
	options->time = parse_scaled(text, "smhd", (uint64_t[]){ TIMES, 0 });
	if (!options->size && !options->time && strcmp(text, "signal") != 0)
		die("--switch-output takes signal, a size with B, K, M or G, or a time with s, m, h or d; not '%s'",
		    text);
}

/* Returns how much of the stack to copy. */
static uint32_t parse_call_graph(const char *text)
{
	if (!strcmp(text, "fp"))
		return 0;
	if (!strcmp(text, "dwarf"))
		return DEFAULT_STACK_SIZE;
	if (strncmp(text, "dwarf,", strlen("dwarf,")) != 0)
		die("--call-graph takes fp, dwarf or dwarf,SIZE, not '%s'", text);
	return roundup(
		parse_number("the size of the stack", text + strlen("dwarf,"), 1, MAX_STACK_SIZE),
		8);
}

/* perf takes a clock's name with or without CLOCK_, in either case, or its number. */
static enum perfdata_clock parse_clockid(const char *text)
{
	const char *name = strncasecmp(text, "CLOCK_", strlen("CLOCK_")) ? text :
									   text + strlen("CLOCK_");

	if (!strcasecmp(name, "mono") || !strcasecmp(name, "monotonic") || !strcmp(text, "1"))
		return PERFDATA_CLOCK_MONOTONIC;
	if (!strcasecmp(name, "raw") || !strcasecmp(name, "monotonic_raw") || !strcmp(text, "4"))
		return PERFDATA_CLOCK_RAW;
	die("-k takes mono or raw, not '%s'", text);
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct record_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = options->target;
		return 0;
	case 'c':
		options->period = parse_number("the period, -c,", value, 1, INT64_MAX);
		return 0;
	case 'F':
		options->frequency = parse_frequency(value);
		return 0;
	case 'o':
		options->output = value;
		return 0;
	case 'N':
		options->no_build_id_cache = true;
		return 0;
	case 'q':
		notices_silence();
		return 0;
	case 'z':
		options->compression = value ? parse_number("-z", value, 0, ZSTD_maxCLevel()) : 1;
		return 0;
	case 'm':
		options->ring_pages = parse_ring_pages(value);
		return 0;
	case OPT_CALL_GRAPH:
		options->stack_size = parse_call_graph(value);
		/* fall through */
	case 'g':
		options->callchains = true;
		return 0;
	case OPT_OFF_CPU:
		options->off_cpu = options->callchains = true;
		return 0;
	case OPT_ALL_CGROUPS:
		options->all_cgroups = true;
		return 0;
	case OPT_OVERWRITE:
		options->rotation.overwrite = true;
		return 0;
	case OPT_SWITCH_OUTPUT:
		parse_switch_output(&options->rotation, value ?: "signal");
		return 0;
	case OPT_SWITCH_MAX_FILES:
		options->rotation.max_files = parse_number("--switch-max-files", value, 0,
							   INT32_MAX);
		return 0;
	case OPT_THROTTLE:
		options->throttle = parse_choice("--throttle", value, throttles);
		return 0;
	case OPT_MAX_RATE:
		options->max_rate = parse_number("--max-rate", value, 1, PMCOUNT_MAX_RATE);
		return 0;
	case 'k':
		options->clock = parse_clockid(value);
		return 0;
	case OPT_CLOCK:
		options->clock = parse_choice("--clock", value, clocks);
		return 0;
	}
	return ARGP_ERR_UNKNOWN;
}

static const struct argp argp = {
	.options = option_table,
	.parser = parse_option,
	.children = target_options,
	.args_doc = "[--] [COMMAND [ARG...]]",
	.doc = "Sample events into a perf.data. Each samples by itself; with '{a,b}:S' the first "
	       "samples, and each sample holds what every event has counted since the last. The "
	       "default event is cycles, or cpu-clock without a PMU.",
};

int cmd_record(char **argv)
{
	struct record_options options = { .target = target_new(),
					  .arguments = argv,
					  .output = "perf.data" };
	int status;

	options.command = parse_perf_options(&argp, argv, &options);
	if (options.period && options.frequency)
		die("-c and -F both set how often to sample: give one");
	if (!options.target->cgroups.for_each && arrlenu(options.target->cgroups.list) > 1)
		die("all events are sampled in the same cgroups, so -G takes one cgroup: use --for-each-cgroup");
	options.all_cgroups |= options.target->cgroups.for_each;
	if (options.rotation.max_files && !options.rotation.switch_output)
		die("--switch-max-files needs --switch-output");
	if (!options.period && !options.frequency)
		options.frequency = DEFAULT_FREQUENCY;
	target_check_rights(options.target);
	options.target->awaits_children = true;
	status = record(&options);
	target_free(options.target);
	return status;
}
