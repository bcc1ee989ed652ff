// SPDX-License-Identifier: GPL-2.0-only
/* pmcount explain: why tools give different instruction counts for one command. */
#include <signal.h>
#include <sys/ptrace.h>

#include "commands.h"
#include "stat/counters.h"
#include "step.h"
#include "tracee.h"
#include "util/numbers.h"

enum {
	USER,
	KERNEL
};

/* A count, or why there is none. */
struct amount {
	uint64_t value;
	const char *missing;
	unsigned int flags;
};

struct findings {
	bool counted, stepped;
	struct amount user, loader, kernel;
	struct steps steps;
	int status;
};

static struct amount amount_of(const struct count *count)
{
	return (struct amount){ count->value, count_placeholder(count), count->flags };
}

/* Stop, read the two counts, and free @counters. */
static void collect(struct counters *counters, struct amount *user, struct amount *kernel)
{
	struct count_table table = {};

	counters_enable(counters, false);
	counters_read(counters, &table);
	*user = amount_of(&table.rows[0].counts[USER]);
	if (kernel) {
		*kernel = (struct amount){ .missing = "<not permitted>" };
		if (table.nr_events > KERNEL)
			*kernel = amount_of(&table.rows[0].counts[KERNEL]);
		counters_warn(counters);
	}
	counters_free(counters);
	count_table_clear(&table);
}

/* Count the loader in a separate run, killed at the entry point, so that the real run is not traced. */
static void count_loader(const struct plan *plan, struct target *target, char **command,
			 struct amount *amount)
{
	struct counters *counters;
	enum loader loader;
	pid_t pid;

	*amount = (struct amount){ .missing = "<not counted>" };
	target_prepare(target, command);
	pid = target->child.pid;
	counters = counters_start(plan, target, BY_NOTHING);
	if (trace(PTRACE_SEIZE, pid, 0, PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL)) {
		notice("cannot tell the dynamic loader's share: " PTRACE_REFUSED);
		counters_free(counters);
		target_finish(target);
		return;
	}
	target_release(target);
	loader = tracee_run_loader(pid);
	collect(counters, amount, NULL);
	if (loader != LOADER_DONE)
		*amount = (struct amount){ .missing = loader == LOADER_NONE ? NULL :
									      "<not counted>" };
	kill(pid, SIGKILL);
	target_finish(target);
}

static bool module_is_there(void)
{
	struct pmcount_session *session = pmcount_session_open();

	pmcount_session_close(session);
	return session;
}

/* perf_event_open alone can count these. Prefer the module, which notices a set-uid exec. */
static void count(struct target *target, char **command, struct findings *findings)
{
	struct pmcount_events *events = events_new(), *kernel = events_new();
	struct counters *counters;
	struct plan plan;

	must(pmcount_events_parse(events, "instructions:u"));
	must(pmcount_events_parse(kernel, "instructions:k"));
	findings->counted = !event_try(pmcount_events_get(events, 0));
	if (!findings->counted && !findings->stepped)
		die("%s; 'pmcount explain --step' needs no counter", pmcount_error());
	if (!findings->counted) {
		notice("only single-stepping: %s", pmcount_error());
	} else {
		if (!event_try(pmcount_events_get(kernel, 0)))
			must(pmcount_events_parse(events, "instructions:k"));
		plan_make(&plan, events, module_is_there() ? 0 : PLAN_NO_MODULE);
		count_loader(&plan, target, command, &findings->loader);
		target_prepare(target, command);
		counters = counters_start(&plan, target, BY_NOTHING);
		target_release(target);
		target_run(target, NULL);
		collect(counters, &findings->user, &findings->kernel);
		findings->status = target_finish(target);
		plan_free(&plan);
	}
	pmcount_events_free(events);
	pmcount_events_free(kernel);
}

static void print_row(struct amount amount, const char *what, const char *who)
{
	fprintf(stderr, "%16s  %-*s%s", amount.missing ?: format_count(amount.value).text,
		*who ? 26 : 0, what, who);
	if (amount.flags & (COUNT_PARTIAL | COUNT_ESTIMATE))
		fputs(amount.flags & COUNT_PARTIAL ? " [partial]" : " [estimate]", stderr);
	fputc('\n', stderr);
}

static struct amount combine(struct amount a, struct amount b, uint64_t value)
{
	return (struct amount){ value, a.missing ?: b.missing, a.flags | b.flags };
}

static void print_counted(const struct findings *findings)
{
	struct amount user = findings->user, loader = findings->loader, kernel = findings->kernel;

	/* The loader was counted in another run, so its count may exceed the whole. */
	if (!user.missing && loader.value > user.value)
		loader.value = user.value;
	print_row(loader, "  in the dynamic loader",
		  "before the entry point; a static build has none");
	print_row(combine(user, loader, user.value - loader.value), "  in the program",
		  "with its libraries, threads and children");
	print_row(user, "user instructions", "perf stat -e instructions:u; Valgrind, Pin");
	print_row(kernel, "kernel instructions", "exec, page faults, system calls, interrupts");
	print_row(combine(user, kernel, user.value + kernel.value), "user + kernel",
		  "perf stat, where it may count the kernel");
}

static void print_stepped(const struct steps *steps)
{
	struct amount amount = { .flags = steps->partial ? COUNT_PARTIAL : 0 };

	amount.value = steps->in_loader;
	print_row(amount, "  in the dynamic loader", "");
	amount.value = steps->count - steps->in_loader;
	print_row(amount, "  in the program", "");
	amount.value = steps->count;
	print_row(amount, "single steps", "a ptrace or gdb loop: user mode only");
	amount.value = steps->repeats;
	if (steps->repeats)
		print_row(amount, "  repeats among them",
			  "turns of a rep prefix; a PMU counts it once");
	amount.value = steps->distinct;
	print_row(amount, "distinct addresses", "about what QEMU's -d in_asm logs: each once");
}

static void print_findings(const struct findings *findings, char **command)
{
	fprintf(stderr, "\n Instructions of '%s%s':\n\n", make_printable(command[0]),
		command[1] ? " ..." : "");
	if (findings->counted)
		print_counted(findings);
	if (findings->counted && findings->stepped)
		fputc('\n', stderr);
	if (findings->stepped)
		print_stepped(&findings->steps);
	else
		fputs("\n --step adds what single-stepping and QEMU's in_asm log would count.\n",
		      stderr);
	fputc('\n', stderr);
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	(void)value;
	if (key != LONG_OPTION)
		return ARGP_ERR_UNKNOWN;
	((struct findings *)state->input)->stepped = true;
	return 0;
}

static const struct argp_option option_table[] = {
	OPTION("step", LONG_OPTION, NULL,
	       "also run it single-stepped, which is slow, and needs no PMU"),
	{},
};

static const struct argp argp = {
	.options = option_table,
	.parser = parse_option,
	.args_doc = "[--] COMMAND [ARG...]",
	.doc = "Count COMMAND's instructions in the ways that different tools do, and say on "
	       "standard error which tool reports which number.",
};

int cmd_explain(char **argv)
{
	struct findings findings = {};
	char **command = parse_options(&argp, argv, &findings, true);
	struct target *target;

	if (!*command)
		die("nothing to explain: give a command");
	target = target_new();
	count(target, command, &findings);
	findings.stepped = findings.stepped && !signals_stop_request();
	if (findings.stepped) {
		step_command(command, findings.user.value, &findings.steps);
		findings.status = findings.status ?: findings.steps.status;
	}
	print_findings(&findings, command);
	target_free(target);
	return findings.status;
}
