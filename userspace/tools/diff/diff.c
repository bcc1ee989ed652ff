// SPDX-License-Identifier: GPL-2.0-only
/* pmcount diff: its options. */
#include "cause.h"
#include "commands.h"
#include "limit.h"
#include "print.h"
#include "verdicts.h"

enum {
	OPT_JSON = LONG_OPTION,
	OPT_FAIL_ABOVE
};

struct options {
	bool json;
	struct limit *limits;
};

static const struct argp_option option_table[] = {
	OPTION("json", OPT_JSON, NULL, "print JSON"),
	OPTION("fail-above", OPT_FAIL_ABOVE, "EVENT=N%",
	       "exit with 1 if B counted over N% more of EVENT than A; may be repeated"),
	{},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case OPT_JSON:
		options->json = true;
		return 0;
	case OPT_FAIL_ABOVE:
		arrput(options->limits, limit_parse(value));
		return 0;
	}
	return ARGP_ERR_UNKNOWN;
}

static const struct argp argp = {
	.options = option_table,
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
		notice("time on and off CPU is not known for both runs: it takes a whole 'pmcount record' of a command or a process");
}

static int compare(const char *const paths[2], const struct options *options)
{
	struct perfdata_reader *readers[2];
	struct comparison *comparison;
	struct analysis *runs[2];
	int status = 0;

	if (!strcmp(paths[A], "-") && !strcmp(paths[B], "-"))
		die("only one recording can come from standard input");
	if (is_check_result(paths[A]) || is_check_result(paths[B])) {
		if (options->limits)
			die("--fail-above judges recordings, not results of 'pmcount check'");
		diff_check_results(paths, options->json);
		return 0;
	}
	for (int run = A; run <= B; run++)
		readers[run] = perfdata_open(paths[run]);
	for (int run = A; run <= B; run++)
		runs[run] = analysis_run(readers[run], paths[run], NULL, 0);
	comparison = comparison_new(runs[A], runs[B]);
	comparison_explain(comparison);
	if (options->json) {
		diff_json(comparison);
	} else {
		diff_text(comparison);
		diff_suggest_perf(comparison, paths);
	}
	warn(comparison);
	/* A limit that cannot be judged has the highest status. */
	array_for_each(limit, options->limits) {
		int own = limit_judge(limit, comparison);

		status = MAX(status, own);
	}
	comparison_free(comparison);
	for (int run = A; run <= B; run++)
		analysis_free(runs[run]);
	return status;
}

int cmd_diff(char **argv)
{
	struct options options = { 0 };
	char **paths = parse_options(&argp, argv, &options, false);
	int status;

	if (!paths[A])
		status = compare((const char *[]){ "perf.data.old", "perf.data" }, &options);
	else if (paths[B] && !paths[2])
		status = compare((const char *[]){ paths[A], paths[B] }, &options);
	else
		die("diff takes two recordings: see 'pmcount diff --help'");
	arrfree(options.limits);
	return status;
}
