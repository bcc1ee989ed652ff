// SPDX-License-Identifier: GPL-2.0-only
/* pmcount report: its options. */
#include <sys/stat.h>

#include "commands.h"
#include "data.h"
#include "svg.h"
#include "text.h"
#include "util/proc.h"

enum {
	OPT_MARKS = LONG_OPTION,
	OPT_JSON,
	OPT_SVG
};

struct options {
	const char *input, *marks, *svg, *separator;
	uint64_t interval;
	bool json;
};

static const struct argp_option option_table[] = {
	OPTION("input", 'i', "FILE", "instead of perf.data; - is standard input"),
	OPTION("interval", 'I', "MS", "instead of a width that gives up to 20 intervals"),
	OPTION("marks", OPT_MARKS, "FILE",
	       "count between lines of 'time,label', stamped with CLOCK_MONOTONIC_RAW, or after -k mono with CLOCK_MONOTONIC"),
	OPTION("json", OPT_JSON, NULL, "print JSON"),
	OPTION("field-separator", 'x', "SEP", "print CSV"),
	{ "svg", OPT_SVG, "FILE", OPTION_ARG_OPTIONAL,
	  "draw a timeline; without FILE, on standard output", 0 },
	{},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct options *options = state->input;
	const char *next = state->argv[state->next];

	switch (key) {
	case 'i':
		options->input = value;
		return 0;
	case 'I':
		options->interval = parse_number("-I", value, 1, UINT32_MAX) * NSEC_PER_MSEC;
		return 0;
	case 'x':
		options->separator = parse_separator(value);
		return 0;
	case OPT_MARKS:
		options->marks = value;
		return 0;
	case OPT_JSON:
		options->json = true;
		return 0;
	case OPT_SVG:
		/* argp takes an optional value only after '='. */
		if (!value && next && (next[0] != '-' || !next[1]))
			value = state->argv[state->next++];
		options->svg = value ?: "-";
		return 0;
	case ARGP_KEY_ARG:
		die("unexpected '%s': name a recording with -i", value);
	}
	return ARGP_ERR_UNKNOWN;
}

static const struct argp argp = {
	.options = option_table,
	.parser = parse_option,
	.doc = "Sum up a recording: totals and ratios by thread and by interval, time throttled, "
	       "losses, and size by record type. For symbols, use 'perf report'.",
};

static bool prints_svg(const struct options *options)
{
	return options->svg && !strcmp(options->svg, "-");
}

/* "report --svg perf.data" is an easy slip, and must not cost the recording. */
static void spare_other_files(const char *path)
{
	struct stat status;
	char start[2];

	if (!stat(path, &status) && S_ISREG(status.st_mode) &&
	    read_file(start, sizeof(start), "%s", path) && *start != '<')
		die("--svg would overwrite %s, which is no picture: name a recording with -i",
		    path);
}

static void write_svg(struct analysis *analysis, const char *path)
{
	FILE *out = fopen(path, "we");
	bool failed;

	if (!out)
		die("cannot create %s: %m", path);
	report_svg(analysis, out);
	failed = ferror(out);
	if (fclose(out) || failed)
		die("cannot write to %s: %m", path);
}

/* Marks that all miss a whole recording are from another run, clock or unit. */
static void check_marks(const struct analysis *analysis, const struct mark *marks, const char *path)
{
	const struct phases *phases = &analysis->phases;

	if (phases->early < arrlenu(marks) &&
	    (phases->late < arrlenu(marks) || !analysis->complete))
		return;
	die("%s: every mark lies %s the recording: they run from %.6f to %.6f s, and it from %.6f to %.6f s. Stamp them with %s, in seconds or nanoseconds, during the run",
	    path, phases->early ? "before" : "after", seconds(marks[0].raw),
	    seconds(arrlast(marks).raw), seconds(analysis->origin),
	    seconds(analysis->origin + analysis->length), analysis_marks_clock(analysis->info));
}

static void print(struct analysis *analysis, const struct options *options)
{
	if (options->svg && !prints_svg(options))
		write_svg(analysis, options->svg);
	if (prints_svg(options))
		report_svg(analysis, stdout);
	else if (options->json)
		report_json(analysis);
	else if (options->separator)
		report_csv(analysis, options->separator);
	else
		report_text(analysis);
	analysis_print_warnings(analysis);
}

int cmd_report(char **argv)
{
	struct options options = { .input = "perf.data" };
	struct perfdata_reader *reader;
	struct analysis *analysis;
	struct mark *marks;

	parse_options(&argp, argv, &options, true);
	if (options.json + prints_svg(&options) + !!options.separator > 1)
		die("only one of --json, -x and --svg can go to standard output");
	if (options.svg)
		spare_other_files(options.svg);
	reader = perfdata_open(options.input);
	if (options.marks && !analysis_marks_clock(perfdata_info(reader)))
		die("marks need times on CLOCK_MONOTONIC_RAW or CLOCK_MONOTONIC: record with 'pmcount record', or with 'perf record -k raw'");
	marks = options.marks ? marks_load(options.marks) : NULL;
	analysis = analysis_run(reader, options.input, marks, options.interval);
	if (marks)
		check_marks(analysis, marks, options.marks);
	print(analysis, &options);
	analysis_free(analysis);
	marks_free(marks);
	return 0;
}
