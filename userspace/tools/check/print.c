// SPDX-License-Identifier: GPL-2.0-only
/* Verdicts as KTAP or JSON. pmcount-check(1) specifies both. */
#include "print.h"
#include "reproducer.h"
#include "util/jsonout.h"

/* In the order of enum verdict. */
static const char *const verdict_names[] = { "skip", "pass", "inconclusive", "fail" };
static const char *const entry_names[] = { [ENTRY_SAMPLE] = "sample",
					   [ENTRY_THROTTLE] = "throttle",
					   [ENTRY_UNTHROTTLE] = "unthrottle",
					   [ENTRY_LOST] = "lost" };

static const char *known(const char *text)
{
	return *text ? text : NULL;
}

static void print_machine(const struct machine *machine)
{
	printf("# cpu: %s\n# pmu: %s\n# hypervisor: %s\n", known(machine->cpu) ?: "unknown",
	       known(machine->pmu) ?: "none", known(machine->hypervisor) ?: "unknown");
	printf("# HZ %" PRIu64 ", perf_event_max_sample_rate %" PRIu64
	       ", perf_cpu_time_max_percent %" PRIu64 "\n",
	       machine->hz, machine->max_sample_rate, machine->cpu_time_max_percent);
}

void ktap_begin(const struct verdicts *verdicts)
{
	printf("KTAP version 1\n1..%zu\n", arrlenu(verdicts->outcomes));
	if (verdicts->input)
		printf("# recording: %s\n", verdicts->input);
	if (verdicts->damage)
		printf("# the recording is not whole: %s\n", verdicts->damage);
	if (*verdicts->release)
		printf("# kernel: %s %s\n", verdicts->release, verdicts->arch);
	if (!verdicts->input)
		print_machine(&verdicts->machine);
}

/* Counts are shown since the sample before, so the first sample has none. */
static void print_excerpt(const struct excerpt *excerpt, bool paired)
{
	const struct entry *previous = NULL;

	if (excerpt->count)
		printf("#     %17s  %-10s %12s%s\n", "time", "record", "leader",
		       paired ? "       member" : "");
	for (size_t i = 0; i < excerpt->count; i++) {
		const struct entry *entry = &excerpt->entries[i];
		bool sample = entry->kind == ENTRY_SAMPLE;

		printf("#   %c %7llu.%09llu  %-*s", i == excerpt->marked ? '>' : ' ',
		       entry->time / NSEC_PER_SEC, entry->time % NSEC_PER_SEC,
		       sample && previous ? 10 : 0, entry_names[entry->kind]);
		for (int role = 0; sample && previous && role < (paired ? NR_ROLES : 1); role++)
			printf(" %12" PRId64,
			       (int64_t)(entry->counts[role] - previous->counts[role]));
		putchar('\n');
		if (sample)
			previous = entry;
	}
}

static void print_conditions(const struct finding *finding)
{
	const struct run *run = &finding->run;

	if (!finding->samples && !run->end)
		return;
	printf("#     %zu samples, %zu throttles", finding->samples, finding->throttles);
	if (finding->skew_samples)
		printf(", skew %" PRIu64, finding->skew);
	if (run->end)
		printf(", period %" PRIu64 ", limit %" PRIu64 "%s%s", run->period, run->limit,
		       run->limit_lowered ? " (lowered for this run)" : "",
		       run->limit_moved ? " (until the kernel changed it)" : "");
	putchar('\n');
}

static void print_totals(const struct finding *finding)
{
	const struct run *run = &finding->run;

	if (!run->end)
		return;
	printf("#     totals: leader %" PRIu64 ", member %" PRIu64, run->totals[LEADER],
	       run->totals[MEMBER]);
	if (run->reference_source)
		printf(", true count %" PRIu64 " (%s)", run->reference, run->reference_source);
	putchar('\n');
}

static void print_finding(const struct finding *finding)
{
	printf("#   %s: %s: %s\n", finding->event, verdict_names[finding->verdict],
	       finding->reason);
	print_conditions(finding);
	if (finding->quantity) {
		print_totals(finding);
		printf("#     %s: expected %" PRId64 ", seen %" PRId64 "\n", finding->quantity,
		       finding->expected, finding->seen);
		print_excerpt(&finding->evidence, finding->paired);
	}
	if (finding->outliers) {
		printf("#     apart from that, outliers with no throttle near: %zu\n",
		       finding->outliers);
		print_excerpt(&finding->outlier, finding->paired);
	}
}

/* As in kselftest, an expected failure is "ok", so that a parser agrees with the exit status. */
void ktap_outcome(const struct outcome *outcome, size_t number)
{
	const struct finding *worst = outcome_worst(outcome);
	const struct check *check = outcome->check;
	bool failed = worst->verdict == VERDICT_FAIL, counts = outcome_counts(outcome);

	array_for_each(finding, outcome->findings) {
		if (*finding->event)
			print_finding(finding);
	}
	if (failed)
		reproducer_print_hint(outcome);
	if (failed && check->fix)
		printf("#   fixed upstream by %s\n", check->fix);

	printf("%s %zu %s", failed && counts ? "not ok" : "ok", number, check->name);
	if (failed && check->known_failure)
		printf(" # %sknown failure: no upstream kernel passes yet", counts ? "" : "XFAIL ");
	else if (worst->verdict == VERDICT_INCONCLUSIVE)
		printf(" # SKIP inconclusive: %s", worst->reason);
	else if (worst->verdict == VERDICT_SKIP)
		printf(" # SKIP %s", worst->reason);
	putchar('\n');
}

/* A pass says nothing of the checks that are known to fail, or that could not be run. */
void ktap_end(const struct verdicts *verdicts)
{
	size_t known_failures = 0, skipped = 0;

	array_for_each(outcome, verdicts->outcomes) {
		enum verdict verdict = outcome_worst(outcome)->verdict;

		known_failures += verdict == VERDICT_FAIL && outcome->check->known_failure;
		skipped += verdict == VERDICT_SKIP || verdict == VERDICT_INCONCLUSIVE;
	}
	printf("# verdict: %s", verdict_names[verdicts->verdict]);
	if (known_failures || skipped)
		printf(" (%zu known failure%s, %zu skipped)", known_failures,
		       known_failures == 1 ? "" : "s", skipped);
	putchar('\n');
}

static void fill_machine(json_object *object, const struct machine *machine)
{
	jsonout_text(object, "cpu", known(machine->cpu));
	jsonout_text(object, "pmu", known(machine->pmu));
	jsonout_text(object, "hypervisor", known(machine->hypervisor));
	jsonout_count(object, "hz", machine->hz);
	jsonout_count(object, "max_sample_rate", machine->max_sample_rate);
	jsonout_count(object, "cpu_time_max_percent", machine->cpu_time_max_percent);
}

static void add_excerpt(json_object *parent, const char *key, const struct excerpt *excerpt,
			bool paired)
{
	json_object *array = jsonout_array(parent, key);

	for (size_t i = 0; i < excerpt->count; i++) {
		const struct entry *entry = &excerpt->entries[i];
		json_object *object = jsonout_object(array, NULL);
		bool sample = entry->kind == ENTRY_SAMPLE;

		jsonout_text(object, "record", entry_names[entry->kind]);
		jsonout_count(object, "time", entry->time);
		jsonout_count_if(object, "leader", entry->counts[LEADER], sample);
		jsonout_count_if(object, "member", entry->counts[MEMBER], sample && paired);
		jsonout_flag(object, "marked", i == excerpt->marked);
	}
}

static void fill_run(json_object *object, const struct run *run)
{
	jsonout_count(object, "begin", run->begin);
	jsonout_count(object, "end", run->end);
	jsonout_count(object, "period", run->period);
	jsonout_count(object, "limit", run->limit);
	jsonout_flag(object, "limit_lowered", run->limit_lowered);
	jsonout_flag(object, "limit_moved", run->limit_moved);
	jsonout_count(object, "leader", run->totals[LEADER]);
	jsonout_count(object, "member", run->totals[MEMBER]);
	jsonout_count(object, "time_enabled", run->enabled);
	jsonout_count(object, "time_running", run->running);
	jsonout_count_if(object, "reference", run->reference, run->reference_source);
	jsonout_text(object, "reference_source", run->reference_source);
}

static void fill_evidence(json_object *object, const struct finding *finding)
{
	jsonout_text(object, "quantity", finding->quantity);
	jsonout_signed(object, "expected", finding->expected);
	jsonout_signed(object, "seen", finding->seen);
	add_excerpt(object, "records", &finding->evidence, finding->paired);
}

static void fill_finding(json_object *object, const struct finding *finding)
{
	jsonout_text(object, "event", finding->event);
	jsonout_text(object, "verdict", verdict_names[finding->verdict]);
	jsonout_text(object, "reason", finding->reason);
	jsonout_count(object, "samples", finding->samples);
	jsonout_count(object, "throttles", finding->throttles);
	jsonout_count_if(object, "skew", finding->skew, finding->skew_samples);
	jsonout_count(object, "outliers", finding->outliers);
	add_excerpt(object, "first_outlier", &finding->outlier, finding->paired);
	if (finding->run.end)
		fill_run(jsonout_object(object, "run"), &finding->run);
	else
		jsonout_null(object, "run");
	if (finding->quantity)
		fill_evidence(jsonout_object(object, "evidence"), finding);
	else
		jsonout_null(object, "evidence");
}

static void fill_outcome(json_object *object, const struct outcome *outcome)
{
	const struct finding *worst = outcome_worst(outcome);
	json_object *events;

	jsonout_text(object, "name", outcome->check->name);
	jsonout_text(object, "verdict", verdict_names[worst->verdict]);
	jsonout_text(object, "reason", worst->reason);
	jsonout_flag(object, "known_failure", outcome->check->known_failure);
	jsonout_flag(object, "sets_status", outcome_counts(outcome));
	jsonout_text(object, "fix", outcome->check->fix);
	events = jsonout_array(object, "events");
	array_for_each(finding, outcome->findings) {
		if (*finding->event)
			fill_finding(jsonout_object(events, NULL), finding);
	}
}

void json_verdicts(const struct verdicts *verdicts)
{
	json_object *document = jsonout_object(NULL, NULL), *array;

	jsonout_text(document, "kernel", known(verdicts->release));
	jsonout_text(document, "arch", known(verdicts->arch));
	if (!verdicts->input)
		fill_machine(jsonout_object(document, "machine"), &verdicts->machine);
	jsonout_text(document, "input", verdicts->input);
	jsonout_text(document, "damage", verdicts->damage);
	jsonout_text(document, "verdict", verdict_names[verdicts->verdict]);
	jsonout_count(document, "status", verdicts->status);
	array = jsonout_array(document, "checks");
	array_for_each(outcome, verdicts->outcomes)
		fill_outcome(jsonout_object(array, NULL), outcome);
	jsonout_print(stdout, document, true);
}
