// SPDX-License-Identifier: GPL-2.0-only
/* The options of perf stat and perf record that pmcount lacks, and what to do instead. */
#include "commands.h"

#define STAT "stat"
#define RECORD "record"
#define BOTH NULL

#define ALWAYS "leave it out, since pmcount always does that"
#define USE_PERF "use perf for that"

static const struct refusal {
	const char *command;
	const char *letters;
	const char *names; /* each between blanks */
	const char *advice;
} refusals[] = {
	{ BOTH, "", " all-user ", "end each event with :u, as in -e cycles:u" },
	{ BOTH, "", " all-kernel ", "end each event with :k, as in -e cycles:k" },
	{ BOTH, "", " group ", "put the events in braces, as in -e '{cycles,instructions}'" },
	{ BOTH, "", " filter exclude-perf ", USE_PERF },
	{ BOTH, "", " pfm-events ", "give libpfm4's names to -e" },

	{ STAT, "g", "", "put the events in braces, as in -e '{cycles,instructions}'" },
	{ STAT, "B", " big-num no-big-num ", "LC_NUMERIC says how the table groups digits" },
	{ STAT, "", " scale ", ALWAYS },
	{ STAT, "", " no-scale ", "put the events in braces, which are never scaled" },
	{ STAT, "", " hybrid-merge ", ALWAYS },
	{ STAT, "", " no-merge cputype pmu-filter ",
	  "name each PMU's event, as in -e cpu_core/cycles/" },
	{ STAT, "", " per-die per-cluster per-cache per-node percore-show-thread ",
	  "use --per-socket, --per-core or -A" },
	{ STAT, "M", " metrics metric-only metric-no-group metric-no-merge metric-no-threshold ",
	  "count the metric's events with -e; --json has the common ratios" },
	{ STAT, "T", " transaction topdown td-level smi-cost iostat record-tpebs tpebs-mode ",
	  USE_PERF },
	{ STAT, "b", " bpf-prog ", USE_PERF },
	{ STAT, "", " bpf-counters bpf-attr-map ", "leave it out: the module takes its place" },
	{ STAT, "n", " null ", "count one software event, as in -e task-clock" },
	{ STAT, "S", " sync pre post ", "run that yourself, before or after pmcount" },
	{ STAT, "", " table ", "-r names the outlying runs; run pmcount in a loop to see each" },
	{ STAT, "", " summary no-csv-summary ", "add up the intervals, which make the whole" },
	{ STAT, "", " interval-clear ", "run pmcount under watch(1)" },
	{ STAT, "", " log-fd ", "use -o /dev/fd/N --append" },
	{ STAT, "", " hide-zero-events ", "filter the rows of -x or --json" },
	{ STAT, "", " affinity no-affinity ", "leave it out" },
	{ STAT, "", " quiet ", "use -o /dev/null" },

	{ RECORD, "TPs", " timestamp period stat sample-cpu sample-identifier ", ALWAYS },
	{ RECORD, "", " running-time timestamp-boundary buildid-all buildid-mmap ", ALWAYS },
	{ RECORD, "", " tail-synthesize ",
	  "leave it out: each file has the mappings that it needs" },
	{ RECORD, "", " no-bpf-event ",
	  "leave it out: only the names of BPF programs are recorded" },
	{ RECORD, "B", " no-buildid ", "use -N: build ids themselves take no second pass here" },
	{ RECORD, "", " per-thread ", "use -i or -t" },
	{ RECORD, "", " aio threads affinity mmap-flush no-buffering ",
	  "leave it out: a second thread writes the file, at least twice a second" },
	{ RECORD, "", " synth num-thread-synthesize proc-map-timeout ", "leave it out" },
	{ RECORD, "r", " realtime ", "run pmcount under chrt(1), with --reset-on-fork" },
	{ RECORD, "u", " uid ", "give -p the user's processes, from 'pgrep -d, -u USER'" },
	{ RECORD, "n", " no-samples ", "use 'pmcount stat'" },
	{ RECORD, "", " strict-freq ",
	  "leave it out: the closing lines say how much was throttled" },
	{ RECORD, "", " user-callchains kernel-callchains ", USE_PERF },
	{ RECORD, "", " switch-events ",
	  "use perf for that; or, with the right to count kernel mode, -c 1 -e context-switches samples where each thread is switched out" },
	{ RECORD, "", " max-size timestamp-filename ",
	  "use --switch-output and --switch-max-files" },
	{ RECORD, "", " switch-output-event ", "use --switch-output, and send SIGUSR2" },
	{ RECORD, "", " data-mmap sample-mem-info latency off-cpu-thresh ", USE_PERF },
	{ RECORD, "", " clang-opt clang-path setup-filter ", USE_PERF },
	{ RECORD, "bj", " branch-any branch-filter ", USE_PERF },
	{ RECORD, "dW", " data weight phys-data data-page-size code-page-size transaction ",
	  USE_PERF },
	{ RECORD, "IRS", " intr-regs user-regs raw-samples snapshot aux-sample ", USE_PERF },
	{ RECORD, "", " namespaces kcore vmlinux debuginfod dry-run ", USE_PERF },
};

/* Hidden options, whose help is the advice. */
static struct argp_option *options;

static void add_option(char *name, int key, const char *advice)
{
	arrput(options, ((struct argp_option){ name, key, "VALUE",
					       OPTION_HIDDEN | OPTION_ARG_OPTIONAL, advice, 0 }));
}

/* Only the long options that were given are added, or they would make abbreviations ambiguous. */
static void add_refusal(const struct refusal *refusal, char **argv)
{
	for (const char *letter = refusal->letters; *letter; letter++)
		add_option(NULL, *letter, refusal->advice);
	for (; *argv; argv++) {
		char *name, *word;

		if (strncmp(*argv, "--", 2) != 0)
			continue;
		name = allocated(strndup(*argv + 2, strcspn(*argv + 2, "=")));
		word = xasprintf(" %s ", name);
		if (strstr(refusal->names, word))
			add_option(name, LONG_OPTION + (int)arrlen(options), refusal->advice);
		else
			free(name);
		free(word);
	}
}

static error_t refuse(int key, char *value, struct argp_state *state)
{
	(void)value;
	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = state->input;
	array_for_each(option, options) {
		if (option->doc && option->key == key)
			die("perf's option -%c%s is not supported: %s", option->name ? '-' : key,
			    option->name ?: "", option->doc);
	}
	return ARGP_ERR_UNKNOWN;
}

char **parse_perf_options(const struct argp *argp, char **argv, void *input)
{
	const struct argp_child children[] = { { .argp = argp }, {} };
	struct argp refused = { .parser = refuse, .children = children };
	char **command;

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		if (!refusals[i].command || !strcmp(refusals[i].command, argv[0]))
			add_refusal(&refusals[i], argv);
	}
	arrput(options, (struct argp_option){ 0 });
	refused.options = options;
	command = parse_options(&refused, argv, input, true);
	array_for_each(option, options)
		free((char *)option->name);
	arrfree(options);
	return command;
}
