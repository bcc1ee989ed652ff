// SPDX-License-Identifier: GPL-2.0-only
/* pmcount check: does this kernel throttle perf_event_open groups correctly? */
#include <signal.h>
#include <termios.h>

#include "commands.h"
#include "live.h"
#include "print.h"
#include "recording.h"
#include "reproducer.h"

#define DEFAULT_EVENTS "cycles:u,task-clock:u,cpu-clock:u"

enum form {
	FORM_KTAP,
	FORM_JSON,
	FORM_REPRODUCER
};

struct options {
	struct pmcount_events *events;
	uint64_t period;
	char *input;
	enum form form;
	bool risky, expect_failure;
};

enum {
	OPT_JSON = LONG_OPTION,
	OPT_REPRODUCER,
	OPT_RISKY,
	OPT_EXPECT
};

static const struct argp_option option_table[] = {
	OPTION("event", 'e', "EVENTS", "instead of " DEFAULT_EVENTS),
	OPTION("count", 'c', "PERIOD", "instead of one that is chosen to pass the limit"),
	OPTION("input", 'i', "FILE", "judge a recording of perf's; - is standard input"),
	OPTION("json", OPT_JSON, NULL, "print JSON instead of KTAP"),
	OPTION("reproducer", OPT_REPRODUCER, NULL,
	       "print a C program that repeats the one named check"),
	OPTION("risky", OPT_RISKY, NULL, "add the probes that have crashed released kernels"),
	OPTION("expect", OPT_EXPECT, "pass|fail",
	       "fail swaps statuses 0 and 1, to bisect for a fix"),
	{},
};

/* Add the table of checks to the end of the help. */
static char *filter_help(int key, const char *text, void *input)
{
	struct buffer list;
	FILE *out;

	(void)input;
	if (key != ARGP_KEY_HELP_EXTRA)
		return (char *)text;
	out = buffer_open(&list);
	fputs("A check holds when (*: a known failure, which sets the status only if named):\n",
	      out);
	for (const struct check *check = checks; check->name; check++)
		fprintf(out, "  %-16s %c %s%s\n", check->name, check->known_failure ? '*' : ' ',
			check->summary, check->risky ? " (risky)" : "");
	buffer_close(out);
	return list.data;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case 'e':
		must(pmcount_events_parse(options->events, value));
		return 0;
	case 'c':
		options->period = parse_number("-c", value, 1, INT64_MAX);
		return 0;
	case 'i':
		options->input = value;
		return 0;
	case OPT_JSON:
	case OPT_REPRODUCER:
		if (options->form == (key == OPT_JSON ? FORM_REPRODUCER : FORM_JSON))
			die("--json and --reproducer both choose what to print: give one");
		options->form = key == OPT_JSON ? FORM_JSON : FORM_REPRODUCER;
		return 0;
	case OPT_RISKY:
		options->risky = true;
		return 0;
	case OPT_EXPECT:
		options->expect_failure = parse_choice("--expect", value,
						       (const char *[]){ "pass", "fail", NULL });
		return 0;
	}
	return ARGP_ERR_UNKNOWN;
}

static const struct argp argp = {
	.options = option_table,
	.parser = parse_option,
	.args_doc = "[NAME...]",
	.doc = "Make the kernel throttle a perf_event_open group, and judge what it does."
	       "\vExit status: 0 pass, 1 fail, 125 inconclusive or untestable.",
	.help_filter = filter_help,
};

static void choose(struct verdicts *verdicts, const struct check *check, bool named)
{
	array_for_each(outcome, verdicts->outcomes) {
		if (outcome->check == check)
			return;
	}
	arrput(verdicts->outcomes, ((struct outcome){ .check = check, .named = named }));
}

static void choose_checks(struct verdicts *verdicts, char **names, bool risky)
{
	const struct check *check;

	for (check = checks; !*names && check->name; check++) {
		if (risky || !check->risky)
			choose(verdicts, check, false);
	}
	for (; *names; names++) {
		for (check = checks; check->name && strcmp(check->name, *names) != 0;)
			check++;
		if (!check->name)
			die("there is no check '%s': see 'pmcount check --help'", *names);
		if (check->risky && !risky)
			die("%s has hung or crashed released kernels: add --risky to run it",
			    *names);
		choose(verdicts, check, true);
	}
}

/* Flush @stream through stdio, and through a serial line's queue or the page cache. */
static void push_out(FILE *stream)
{
	sigset_t stop, before;

	/* tcdrain() would stop a job that runs in the background. */
	sigemptyset(&stop);
	sigaddset(&stop, SIGTTOU);
	fflush(stream);
	sigprocmask(SIG_BLOCK, &stop, &before);
	if (tcdrain(fileno(stream)))
		fdatasync(fileno(stream));
	sigprocmask(SIG_SETMASK, &before, NULL);
}

/* The name must be out before the kernel can hang. */
static void announce(const struct check *check, const struct options *options)
{
	bool ktap = options->form == FORM_KTAP;

	if (ktap)
		printf("# %s: %s\n", check->name, check->summary);
	if (options->input)
		return;
	if (!ktap)
		notice("checking %s", check->name);
	push_out(ktap ? stdout : stderr);
}

/* On the @recording or, without one, on the @live events. */
static void run_check(const struct recording *recording, struct tested_event *live,
		      struct outcome *outcome)
{
	const struct check *check = outcome->check;
	const char *example = check->events & ON_HARDWARE ? "cycles" : "cpu-clock";
	struct finding none = { 0 };

	if (!recording && (check->trial.probe_flags & PROBE_PRECISE) &&
	    !machine_has_precise_events()) {
		conclude(&none, VERDICT_SKIP, "this PMU has no precise events");
	} else if (!recording) {
		live_check(live, outcome);
		conclude(&none, VERDICT_SKIP, "-e names no event for it, such as %s", example);
	} else if (check->live_only) {
		conclude(&none, VERDICT_SKIP, "it needs a live run");
	} else {
		recording_check(recording, outcome);
		conclude(&none, VERDICT_SKIP,
			 "no sample has a group for it, as from perf record -e '{%s,%s}:S'",
			 example, example);
	}
	if (!arrlenu(outcome->findings))
		outcome_add(outcome, "", &none);
}

static void run_checks(const struct recording *recording, struct tested_event *live,
		       const struct options *options, struct verdicts *verdicts)
{
	if (options->form == FORM_KTAP)
		ktap_begin(verdicts);
	for (size_t i = 0; i < arrlenu(verdicts->outcomes); i++) {
		announce(verdicts->outcomes[i].check, options);
		run_check(recording, live, &verdicts->outcomes[i]);
		if (options->form == FORM_KTAP)
			ktap_outcome(&verdicts->outcomes[i], i + 1);
	}

	verdicts->verdict = overall_verdict(verdicts->outcomes, arrlenu(verdicts->outcomes));
	if (verdicts->verdict == VERDICT_INCONCLUSIVE)
		verdicts->status = EXIT_TROUBLE;
	else
		verdicts->status = (verdicts->verdict == VERDICT_FAIL) != options->expect_failure;
	if (options->form == FORM_JSON)
		json_verdicts(verdicts);
	else if (options->form == FORM_REPRODUCER)
		reproducer_print(verdicts->outcomes);
	else
		ktap_end(verdicts);
}

static void check_kernel(const struct options *options, struct verdicts *verdicts)
{
	struct tested_event *live;

	machine_read(&verdicts->machine);
	verdicts->release = make_printable(verdicts->machine.system.release);
	verdicts->arch = make_printable(verdicts->machine.system.machine);
	if (!pmcount_events_count(options->events))
		must(pmcount_events_parse(options->events, DEFAULT_EVENTS));
	events_fall_back_to_user(options->events);
	live = live_open(options->events, options->period);
	run_checks(NULL, live, options, verdicts);
	live_close(live);
}

static void check_recording(const struct options *options, struct verdicts *verdicts)
{
	struct perfdata_reader *reader = perfdata_open(options->input);
	const struct perfdata_info *info = perfdata_info(reader);
	struct recording *recording = recording_read(reader);

	verdicts->input = make_printable(options->input);
	if (!recording)
		die("%s has more than %d samples, or more than %d pairs of events: record less; a second is plenty",
		    verdicts->input, MAX_ENTRIES, MAX_PAIRS);
	verdicts->release = info->os_release;
	verdicts->arch = info->arch;
	verdicts->damage = *info->damage ? info->damage : NULL;
	run_checks(recording, NULL, options, verdicts);
	recording_free(recording);
	perfdata_close(reader);
}

int cmd_check(char **argv)
{
	struct options options = { .events = events_new() };
	char **names = parse_options(&argp, argv, &options, false);
	struct verdicts verdicts = { 0 };

	if (options.input &&
	    (pmcount_events_count(options.events) || options.period || options.risky))
		die("-e, -c and --risky shape a live run, so they do not go with -i");
	choose_checks(&verdicts, names, options.risky);
	if (options.form == FORM_REPRODUCER && (options.input || arrlenu(verdicts.outcomes) != 1))
		die("--reproducer repeats one live check: name one, and give no -i");
	if (options.input)
		check_recording(&options, &verdicts);
	else
		check_kernel(&options, &verdicts);
	array_for_each(outcome, verdicts.outcomes)
		arrfree(outcome->findings);
	arrfree(verdicts.outcomes);
	pmcount_events_free(options.events);
	return verdicts.status;
}
