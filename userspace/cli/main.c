// SPDX-License-Identifier: GPL-2.0-only
/* The table of commands. */
#include "commands.h"
#include "target/target.h"

static const struct {
	const char *name;
	int (*run)(char **argv);
	const char *summary;
} commands[] = {
	{ "record", cmd_record, "sample counters into a perf.data" },
	{ "report", cmd_report, "sum up a recording by thread, interval and mark" },
	{ "diff", cmd_diff, "say why two recorded runs differ" },
	{ "stat", cmd_stat, "count events" },
	{ "explain", cmd_explain, "say why tools give different instruction counts" },
	{ "list", cmd_list, "list the events of this machine" },
	{ "check", cmd_check, "judge whether the kernel throttles groups correctly" },
	{ NULL, NULL, NULL },
};

static void usage(FILE *out)
{
	fputs("usage: pmcount COMMAND [OPTION...]\n\n", out);
	for (size_t i = 0; commands[i].name; i++)
		fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].summary);
	fputs("\n'pmcount COMMAND --help' lists a command's options.\n", out);
}

static int run(char **argv)
{
	char *with_help[] = { argv[1], "--help", NULL };

	if (!strcmp(argv[0], "help") && argv[1])
		argv = with_help;
	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help")) {
		usage(stdout);
		return 0;
	}
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "version")) {
		printf("pmcount %s\n", pmcount_version());
		return 0;
	}
	for (size_t i = 0; commands[i].name; i++) {
		if (!strcmp(argv[0], commands[i].name))
			return commands[i].run(argv);
	}
	die("unknown command '%s': see 'pmcount --help'", argv[0]);
}

/* The locale is never set, so numbers are written and read the same way everywhere. */
int main(int argc, char **argv)
{
	int status;

	if (argc < 2) {
		usage(stderr);
		return EXIT_TROUBLE;
	}
	status = run(argv + 1);
	if (fflush(stdout) || ferror(stdout))
		die("cannot write to standard output: %m");
	signals_pass_on(status);
	return status;
}
