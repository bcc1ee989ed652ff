// SPDX-License-Identifier: GPL-2.0-only
/* pmcount diff: its options. */
#include "cause.h"
#include "commands.h"
#include "print.h"
#include "verdicts.h"

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	(void)value;
	if (key != LONG_OPTION)
		return ARGP_ERR_UNKNOWN;
	*(bool *)state->input = true;
	return 0;
}

static const struct argp argp = {
	.options = (const struct argp_option[]){ OPTION("json", LONG_OPTION, NULL, "print JSON"),
						 {} },
	.parser = parse_option,
	.args_doc = "[A B]",
	.doc = "Say why the run recorded in B differs from the one in A: by time on and off CPU, "
	       "user against kernel, event, thread and record type. For symbols, use 'perf diff'. "
	       "A and B are perf.data.old and perf.data unless they are given; one of them may be "
	       "-, standard input. Given two results of 'pmcount check --json', say which verdicts "
	       "changed.",
};

static void warn(const struct comparison *comparison)
{
	for (int run = A; run <= B; run++)
		analysis_print_warnings(comparison->runs[run]);
	if (!comparison->nr_shared)
		notice("the recordings have no event in common");
	if (!comparison->times[TIME_ON_CPU].known)
		notice("time on and off CPU is not known for both runs: it takes a whole recording of a command or a process");
}

static void compare(const char *const paths[2], bool json)
{
	struct perfdata_reader *readers[2];
	struct comparison *comparison;
	struct analysis *runs[2];

	if (!strcmp(paths[A], "-") && !strcmp(paths[B], "-"))
		die("only one recording can come from standard input");
	if (is_check_result(paths[A]) || is_check_result(paths[B])) {
		diff_check_results(paths, json);
		return;
	}
	for (int run = A; run <= B; run++)
		readers[run] = perfdata_open(paths[run]);
	for (int run = A; run <= B; run++)
		runs[run] = analysis_run(readers[run], paths[run], &(struct analysis_options){ 0 });
	comparison = comparison_new(runs[A], runs[B]);
	comparison_explain(comparison);
	if (json)
		diff_json(comparison);
	else
		diff_text(comparison);
	warn(comparison);
	comparison_free(comparison);
	for (int run = A; run <= B; run++) {
		analysis_free(runs[run]);
		perfdata_close(readers[run]);
	}
}

int cmd_diff(char **argv)
{
	bool json = false;
	char **paths = parse_options(&argp, argv, &json, false);

	if (!paths[A])
		compare((const char *[]){ "perf.data.old", "perf.data" }, json);
	else if (paths[B] && !paths[2])
		compare((const char *[]){ paths[A], paths[B] }, json);
	else
		die("diff takes two recordings: see 'pmcount diff --help'");
	return 0;
}
