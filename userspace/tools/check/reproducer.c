// SPDX-License-Identifier: GPL-2.0-only
/* Showing a check's fault with nothing of pmcount's: in a C program, or with stock perf. */
#include "reproducer.h"

/* This limit allows at least two samples a tick at every HZ. The period asks for five times it. */
#define LIMIT 2000
#define PERIOD_NS 100000
/* Long enough never to be throttled. */
#define REFRESH_PERIOD_NS 20000000

extern const char reproducer_template[];

__asm__(".pushsection .rodata\n"
	"reproducer_template: .incbin \"userspace/tools/check/reproducer/template.c\"\n"
	".byte 0\n"
	".popsection\n");

static uint64_t period_of(const struct finding *finding)
{
	const struct run *run = &finding->run;

	if (finding->trial->probe_flags & PROBE_REFRESH)
		return REFRESH_PERIOD_NS;
	if (attr_is_clock(&finding->attr))
		return PERIOD_NS;
	return fmax((double)run->period * PERIOD_NS / (double)MAX(run->period_time, 1), 1);
}

/* Whether the template's block that begins with @line belongs in the program for @trial. */
static bool is_wanted(const char *line, const struct trial *trial)
{
	unsigned int flags = trial->probe_flags;
	rule_fn *rule = trial->rule;
	const struct {
		const char *name;
		bool wanted;
	} blocks[] = {
		{ "READ", !(flags & PROBE_UNREAD) },
		{ "NAPS", flags & PROBE_NAPS },
		{ "PRECISE", flags & PROBE_PRECISE },
		{ "TWO_SAMPLERS", flags & PROBE_TWO_SAMPLERS },
		{ "DISABLED_MEMBER", flags & PROBE_DISABLED_MEMBER },
		{ "REFRESH", flags & PROBE_REFRESH },
		{ "THROTTLED", !(flags & PROBE_REFRESH) },
		{ "NEEDS_THROTTLE", !(flags & PROBE_REFRESH) && rule != rule_limit_holds },
		{ "AGREE", rule == rule_members_agree || rule == rule_totals_agree },
		{ "WITHIN_TIME", rule == rule_clock_within_time },
		{ "SCALING", rule == rule_scaling_recovers_count },
		{ "RESUMES", rule == rule_sampling_resumes || rule == rule_disabled_stays_still },
		{ "WITHIN_LIMIT", rule == rule_limit_holds },
		{ "IN_ORDER", rule == rule_times_in_order },
	};

	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++) {
		if (!strcmp(line + strlen("#ifdef "), blocks[i].name))
			return blocks[i].wanted;
	}
	return false;
}

static void print_template(const struct trial *trial)
{
	char *copy = xstrdup(strstr(reproducer_template, "\n#include") + 1), *rest = copy;
	bool wanted = true;

	while (rest && *rest) {
		const char *line = strsep(&rest, "\n");

		if (!strncmp(line, "#ifdef ", strlen("#ifdef ")))
			wanted = is_wanted(line, trial);
		else if (!strcmp(line, "#endif"))
			wanted = true;
		else if (wanted)
			puts(line);
	}
	free(copy);
}

static void print_field(const char *name, uint64_t value)
{
	if (value)
		printf(", .%s = %#" PRIx64, name, value);
}

static void print_event(const struct finding *finding)
{
	const struct perf_event_attr *attr = &finding->attr;

	printf("// %s\n#define EVENT .type = %u", finding->event, attr->type);
	print_field("config", attr->config);
	print_field("config1", attr->config1);
	print_field("config2", attr->config2);
	print_field("exclude_user", attr->exclude_user);
	print_field("exclude_kernel", attr->exclude_kernel);
	print_field("exclude_hv", attr->exclude_hv);
	print_field("exclude_idle", attr->exclude_idle);
	print_field("exclude_host", attr->exclude_host);
	print_field("exclude_guest", attr->exclude_guest);
	printf("\n#define PERIOD %" PRIu64 "\n#define LIMIT %dULL\n\n", period_of(finding), LIMIT);
}

void reproducer_print(const struct outcome *outcome)
{
	const struct finding *finding = outcome_worst(outcome);

	if (!finding->run.end)
		die("%s did not run, so there is nothing to reproduce: %s", outcome->check->name,
		    finding->reason);
	printf("// SPDX-License-Identifier: GPL-2.0-only\n"
	       "/*\n"
	       " * %s: %s.\n"
	       " *\n"
	       " * Exits 0 if that holds, 1 if it does not, and 2 if it cannot tell. On an idle machine:\n"
	       " *\n"
	       " *\tsysctl kernel.perf_event_max_sample_rate=%d\n"
	       " *\tcc -O2 -o reproducer reproducer.c && ./reproducer\n"
	       " */\n\n",
	       outcome->check->name, outcome->check->summary, LIMIT);
	print_event(finding);
	print_template(finding->trial);
}

/* perf has no way to compare a count with the time, or to open the other kinds of group. */
void reproducer_print_hint(const struct outcome *outcome)
{
	const struct finding *finding = outcome_worst(outcome);
	const struct check *check = outcome->check;

	if (!finding->trial)
		return;
	if (finding->trial->rule == rule_members_agree && !strchr(finding->event, '\''))
		printf("#   with stock perf, the two periods of a sample differ after each throttle:\n"
		       "#     $ sysctl kernel.perf_event_max_sample_rate=%d\n"
		       "#     $ perf record -o perf.data -e '{%s,%s}:S' -c %" PRIu64
		       " -- taskset 1 awk 'BEGIN { while (++i < 1000000); }'\n"
		       "#     $ perf script -i perf.data -F time,period\n",
		       LIMIT, finding->event, finding->event, period_of(finding));
	printf("#   for a C program that shows it: pmcount check --reproducer%s -e '%s' %s\n",
	       check->risky ? " --risky" : "", finding->event, check->name);
}
