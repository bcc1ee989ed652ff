// SPDX-License-Identifier: GPL-2.0-only
/* The rules that judge a trace. None passes a kernel that was not seen to throttle. */
#include "rules.h"

/* A throttle ends at the next tick. This many ticks without a sample mean that it never did. */
#define PATIENCE_TICKS 10
/* How far a scaled count may be from the true one. */
#define SCALING_ERROR 0.05
/* How much faster the scheduler's clock, which the clock events count, may run than the samples'. */
#define CLOCK_DRIFT 0.01

void conclude(struct finding *finding, enum verdict verdict, const char *format, ...)
{
	va_list args;

	finding->verdict = verdict;
	va_start(args, format);
	vsnprintf(finding->reason, sizeof(finding->reason), format, args);
	va_end(args);
	make_printable(finding->reason);
}

static void compare(struct finding *finding, const char *quantity, int64_t expected, int64_t seen)
{
	finding->quantity = quantity;
	finding->expected = expected;
	finding->seen = seen;
}

void judge(rule_fn *rule, const struct trace *trace, struct finding *finding)
{
	finding->paired = trace->paired;
	finding->run = trace->run;
	finding->attr = trace->attr;
	array_for_each(entry, trace->entries) {
		finding->samples += entry->kind == ENTRY_SAMPLE;
		finding->throttles += entry->kind == ENTRY_THROTTLE;
	}
	rule(trace, finding);
}

/* These two conclude @finding if they return false. */
static bool saw_throttle(struct finding *finding)
{
	if (!finding->throttles)
		conclude(finding, VERDICT_INCONCLUSIVE, "no throttle happened");
	return finding->throttles;
}

static bool saw_counts(const struct trace *trace, struct finding *finding)
{
	bool leader = false, member = false;

	array_for_each(entry, trace->entries) {
		leader |= entry->counts[LEADER] != 0;
		member |= entry->counts[trace->paired ? MEMBER : LEADER] != 0;
	}
	if (!finding->samples)
		conclude(finding, VERDICT_INCONCLUSIVE, "there is no sample");
	else if (!leader || !member)
		conclude(finding, VERDICT_INCONCLUSIVE, "%s 0 in every sample",
			 leader ? "the member's count is" :
			 member ? "the leader's count is" :
				  "the counts are");
	return leader && member;
}

static int64_t clamp(double value)
{
	return fmax(fmin(value, 0x1p62), -0x1p62);
}

/*
 * Sums are judged, not samples: a sample is stamped some time after its counts
 * are read, and only in a sum do those delays cancel.
 */
void rule_clock_within_time(const struct trace *trace, struct finding *finding)
{
	double counted[NR_ROLES] = { 0 }, passed = 0, worst = 0, most, slack;
	const struct run *run = &trace->run;
	struct interval interval = { 0 };
	size_t resumed = 0, marked = 0;

	if (!saw_counts(trace, finding) || !saw_throttle(finding))
		return;
	while (trace_next(trace, &interval)) {
		double excess = fmax(interval.deltas[LEADER], interval.deltas[MEMBER]) -
				(double)interval.time;

		for (int role = 0; role < NR_ROLES; role++)
			counted[role] += (double)interval.deltas[role];
		passed += (double)interval.time;
		resumed += interval.resumed;
		if (excess > worst) {
			worst = excess;
			marked = interval.to;
		}
	}
	most = fmax(counted[LEADER], counted[MEMBER]);
	slack = passed / (double)finding->samples;
	if (run->end) {
		most = fmax(run->totals[LEADER], run->totals[MEMBER]);
		passed = (double)(run->end - run->begin);
		slack = 0;
	}

	if (!resumed) {
		conclude(finding, VERDICT_INCONCLUSIVE, "no sample followed a throttle");
		return;
	}
	conclude(finding, most > passed * (1 + CLOCK_DRIFT) + slack ? VERDICT_FAIL : VERDICT_PASS,
		 "it counted %.1f ms while %.1f ms passed", most / 1e6, passed / 1e6);
	if (finding->verdict == VERDICT_FAIL) {
		compare(finding, "nanoseconds counted, at most", clamp(passed), clamp(most));
		if (marked)
			excerpt_copy(&finding->evidence, trace, marked);
	}
}

/* The most ticks that the workload saw from a throttle to the next sample but its own. */
static uint64_t longest_silence(const struct trace *trace, size_t *marked)
{
	enum {
		SAMPLING,
		THROTTLING,
		WAITING
	} state = SAMPLING;
	uint64_t ticks = 0, longest = 0;
	size_t throttle = 0;

	for (size_t i = 0; i < arrlenu(trace->entries); i++) {
		switch (trace->entries[i].kind) {
		case ENTRY_THROTTLE:
			state = THROTTLING;
			throttle = i;
			ticks = 0;
			break;
		case ENTRY_UNTHROTTLE:
			state = state == SAMPLING ? SAMPLING : WAITING;
			break;
		case ENTRY_SAMPLE:
			state = state == THROTTLING ? WAITING : SAMPLING;
			break;
		case ENTRY_LOST:
			state = SAMPLING;
			break;
		case ENTRY_TICK:
			if (state != SAMPLING && ++ticks > longest) {
				longest = ticks;
				*marked = throttle;
			}
			break;
		}
	}
	return longest;
}

/* A recording cannot tell a leader that stayed silent from a workload that had stopped. */
static bool leader_resumes(const struct trace *trace, struct finding *finding)
{
	const struct run *run = &trace->run;
	uint64_t patience, silence;
	size_t marked = 0;

	if (!run->end)
		return true;
	patience = PATIENCE_TICKS + 4 * run->period_time / run->tick;
	silence = longest_silence(trace, &marked);
	if (silence <= patience)
		return true;
	conclude(finding, VERDICT_FAIL,
		 "after a throttle, the workload ran for %" PRIu64 " ticks without a sample",
		 silence);
	compare(finding, "ticks without a sample, at most", patience, silence);
	excerpt_copy(&finding->evidence, trace, marked);
	return false;
}

void rule_sampling_resumes(const struct trace *trace, struct finding *finding)
{
	struct interval interval = { 0 }, first = { 0 };
	size_t resumed = 0, stalled = 0;

	if (!saw_counts(trace, finding) || !saw_throttle(finding) ||
	    !leader_resumes(trace, finding))
		return;
	while (trace_next(trace, &interval)) {
		resumed += interval.resumed;
		if (interval.resumed && interval.stalled && !stalled++)
			first = interval;
	}

	if (stalled) {
		conclude(finding, VERDICT_FAIL, "the %s stood still after %zu of %zu throttles",
			 first.deltas[LEADER] ? "member" : "leader", stalled, resumed);
		compare(finding, "its count in the marked sample",
			first.deltas[LEADER] + first.deltas[MEMBER], 0);
		excerpt_copy(&finding->evidence, trace, first.to);
	} else if (!resumed) {
		conclude(finding, VERDICT_INCONCLUSIVE, "no sample followed a throttle");
	} else {
		conclude(finding, VERDICT_PASS, "%s went on after %zu throttles",
			 trace->paired ? "leader and member" : "the leader", resumed);
	}
}

void rule_scaling_recovers_count(const struct trace *trace, struct finding *finding)
{
	const struct run *run = &trace->run;
	double paused = 0, enabled = run->enabled, running = run->running, estimate, share;
	struct interval interval = { 0 };
	enum verdict verdict = VERDICT_FAIL;
	size_t marked = 0;

	if (!saw_counts(trace, finding) || !saw_throttle(finding))
		return;
	while (trace_next(trace, &interval)) {
		paused += (double)interval.pause;
		if (interval.resumed && !marked)
			marked = interval.to;
	}
	if (!run->reference_source || !run->reference) {
		conclude(finding, VERDICT_INCONCLUSIVE, "no counter was free for the true count");
		return;
	}
	if (paused < 4 * SCALING_ERROR * enabled) {
		conclude(finding, VERDICT_INCONCLUSIVE, "too little of the run was throttled");
		return;
	}

	estimate = running ? (double)run->totals[LEADER] * enabled / running : 0;
	share = estimate / (double)run->reference;
	if (fabs(share - 1) <= SCALING_ERROR)
		verdict = VERDICT_PASS;
	/* Samples slow the workload only while it is not throttled, which no scaling can know. */
	else if (running && share < 1 && fabs(enabled - running - paused) < paused / 10)
		verdict = VERDICT_INCONCLUSIVE;
	conclude(
		finding, verdict,
		"the scaled count is %.1f%% of the true one; time_running is %.1f%%, and %.1f%% was throttled",
		100 * share, 100 * running / enabled, 100 * paused / enabled);
	if (verdict == VERDICT_FAIL) {
		compare(finding, "count x enabled / running", run->reference, clamp(estimate));
		excerpt_copy(&finding->evidence, trace, marked);
	}
}

/*
 * The kernel allows ceil(limit / HZ) samples in a tick, old ones one more. It
 * starts afresh whenever the task is scheduled in, and a run begins and ends
 * within a tick.
 */
void rule_limit_holds(const struct trace *trace, struct finding *finding)
{
	const struct run *run = &trace->run;
	uint64_t per_tick = (run->limit * run->tick + NSEC_PER_SEC - 1) / NSEC_PER_SEC + 1;
	uint64_t allowed = per_tick * ((run->end - run->begin) / run->tick + 2 + run->switches);
	uint64_t seen = finding->samples + run->lost;

	if (run->limit_moved) {
		conclude(finding, VERDICT_INCONCLUSIVE, "the limit changed during the run");
		return;
	}
	if (seen <= allowed && !saw_throttle(finding))
		return;
	conclude(finding, seen > allowed ? VERDICT_FAIL : VERDICT_PASS,
		 "%" PRIu64 " samples in %.1f ms, where the limit allows %" PRIu64, seen,
		 (double)(run->end - run->begin) / 1e6, allowed);
	if (seen > allowed)
		compare(finding, "samples, at most", allowed, seen);
}

void rule_times_in_order(const struct trace *trace, struct finding *finding)
{
	uint64_t earliest = trace->run.begin, latest = trace->run.end;

	for (size_t i = 0; i < arrlenu(trace->entries); i++) {
		uint64_t time = trace->entries[i].time;

		if (trace->entries[i].kind != ENTRY_SAMPLE)
			continue;
		if (time >= earliest && time <= latest) {
			earliest = time;
			continue;
		}
		conclude(finding, VERDICT_FAIL, "a sample is stamped %s",
			 time > latest		 ? "after the workload ended" :
			 time < trace->run.begin ? "before the workload began" :
						   "earlier than the one before it");
		if (time > latest)
			compare(finding, "its time, at most", latest, time);
		else
			compare(finding, "its time, at least", earliest, time);
		excerpt_copy(&finding->evidence, trace, i);
		return;
	}
	if (saw_throttle(finding))
		conclude(finding, finding->samples > 1 ? VERDICT_PASS : VERDICT_INCONCLUSIVE,
			 "%zu samples are in order and inside the workload's window",
			 finding->samples);
}

void rule_disabled_stays_still(const struct trace *trace, struct finding *finding)
{
	uint64_t count = trace->run.totals[DISABLED];

	if (!count) {
		rule_sampling_resumes(trace, finding);
		return;
	}
	conclude(finding, VERDICT_FAIL, "a member that was never enabled has counted");
	compare(finding, "its count", 0, count);
}

/* This is checked because the kernel stops an event by the same path as when it throttles one. */
void rule_refresh_stops(const struct trace *trace, struct finding *finding)
{
	size_t seen = finding->samples;
	enum verdict verdict = seen < REFRESH_COUNT ? VERDICT_INCONCLUSIVE : VERDICT_PASS;

	(void)trace;
	conclude(finding, seen > REFRESH_COUNT ? VERDICT_FAIL : verdict,
		 "%zu samples came where %d were allowed", seen, REFRESH_COUNT);
	if (seen > REFRESH_COUNT)
		compare(finding, "samples", REFRESH_COUNT, seen);
}

/* Members agree if they differ by at most this many times their usual difference, the skew. */
#define SKEW_FACTOR 4
/* Blame throttling if the members differ this many times more often next to a throttle. */
#define CHANCE_FACTOR 4
/* Wide differences fail the check if one in this many samples next to a throttle has one. */
#define FAULT_SHARE 10
/* Narrow differences fail it if they follow nine in ten throttles, and at least this many. */
#define LEAST_NARROW 8
/* No tick is longer, so the rest of a longer pause was spent off the CPU. */
#define LONGEST_TICK 1e7

/* What is usual between throttles; infinite if it is not known. */
struct baseline {
	double rate, delta;
};

/* What the members' difference in one interval is compared with. */
struct bounds {
	double agree;  /* up to here they agree */
	double narrow; /* up to here it may be a busy machine's noise; beyond, it is wide */
	double pause;  /* what it would be if one member had run on through the pause */
};

/* Some intervals, how many of them have members that differ, and how many differ widely. */
struct share {
	size_t all, differing, wide;
};

/* A trace's intervals, by kind. */
struct tally {
	struct share near;    /* a throttle began or ended in them, or left them stalled */
	struct share resumed; /* of @near, those in which one ended */
	struct share quiet;   /* those that are not @near */
	size_t telling; /* of @resumed, those with a pause long enough for a wide difference */
	struct interval example; /* the first of @near with a wide difference, or else with any */
};

static double difference(const struct interval *interval)
{
	return fabs((double)interval->deltas[LEADER] - (double)interval->deltas[MEMBER]);
}

static double lesser_delta(const struct interval *interval)
{
	return fmax(fmin(interval->deltas[LEADER], interval->deltas[MEMBER]), 0);
}

/* Events in a nanosecond, if only the part that was not throttled had counted. */
static double rate(const struct interval *interval)
{
	if (interval->time <= interval->pause)
		return 0;
	return lesser_delta(interval) / (double)(interval->time - interval->pause);
}

/*
 * What @measure stays within in nine of ten unthrottled intervals, and how many
 * there are. The maximum would let one outlier hide a fault.
 */
static size_t usual(const struct trace *trace, double (*measure)(const struct interval *),
		    double *result)
{
	double *values = xcalloc(arrlenu(trace->entries), sizeof(*values));
	struct interval interval = { 0 };
	size_t count = 0;

	while (trace_next(trace, &interval)) {
		if (!interval.throttled && !interval.stalled)
			values[count++] = measure(&interval);
	}
	if (count) {
		qsort(values, count, sizeof(*values), compare_doubles);
		*result = values[(count - 1) * 9 / 10];
	}
	free(values);
	return count;
}

static void measure_skew(const struct trace *trace, struct finding *finding)
{
	double skew = 0;

	finding->skew_samples += usual(trace, difference, &skew);
	finding->skew = fmax(finding->skew, fmin(skew, 0x1p62));
}

/*
 * A correct kernel too stops and starts the members one after the other. Events
 * that count kernel mode see that, and no unthrottled run measures it.
 */
static struct bounds bounds_of(const struct trace *trace, const struct interval *interval,
			       const struct baseline *baseline, const struct finding *finding)
{
	double period = fmin(lesser_delta(interval), baseline->delta);
	struct bounds bounds = {
		.agree = SKEW_FACTOR * ((double)finding->skew + 1),
		.pause = fmin(rate(interval), baseline->rate) * fmin(interval->pause, LONGEST_TICK),
	};

	/* A clock advances in kernel mode, whatever it excludes. */
	if (!trace->attr.exclude_kernel || attr_is_clock(&trace->attr) || !finding->skew_samples)
		bounds.agree += period / 2 + bounds.pause / 16;
	bounds.narrow = fmax(bounds.agree, period / 4);
	return bounds;
}

static void add(struct share *share, bool differs, bool wide)
{
	share->all++;
	share->differing += differs;
	share->wide += wide;
}

static struct tally sort_intervals(const struct trace *trace, struct finding *finding)
{
	struct baseline baseline = { INFINITY, INFINITY };
	struct interval interval = { 0 };
	struct tally tally = { 0 };
	bool near = false;

	usual(trace, rate, &baseline.rate);
	usual(trace, lesser_delta, &baseline.delta);
	while (trace_next(trace, &interval)) {
		struct bounds bounds = bounds_of(trace, &interval, &baseline, finding);
		bool differs = difference(&interval) > bounds.agree;
		bool wide = difference(&interval) > bounds.narrow;

		near = interval.throttled || (near && interval.stalled);
		if (near && ((wide && !tally.near.wide) || (differs && !tally.near.differing)))
			tally.example = interval;
		if (!near && differs && !tally.quiet.differing)
			excerpt_copy(&finding->outlier, trace, interval.to);
		add(near ? &tally.near : &tally.quiet, differs, wide);
		if (interval.resumed)
			add(&tally.resumed, differs, wide);
		tally.telling += bounds.pause > 2 * bounds.narrow;
	}
	finding->outliers = tally.quiet.differing;
	return tally;
}

/* Whether @near differences next to throttles are what @quiet ones elsewhere lead one to expect. */
static bool by_chance(const struct tally *tally, uint64_t near, uint64_t quiet)
{
	return quiet && near * tally->quiet.all <= CHANCE_FACTOR * quiet * tally->near.all;
}

static enum verdict weigh(const struct tally *tally)
{
	const struct share *near = &tally->near, *resumed = &tally->resumed;
	bool common = near->wide && near->wide * FAULT_SHARE >= near->all;
	bool chance = by_chance(tally, near->wide, tally->quiet.wide);

	if (common && !chance)
		return VERDICT_FAIL;
	if (resumed->differing >= LEAST_NARROW && 10 * resumed->differing >= 9 * resumed->all &&
	    !by_chance(tally, near->differing, tally->quiet.differing))
		return VERDICT_FAIL;
	if (common || (near->wide && !chance) || 4 * near->differing > near->all)
		return VERDICT_INCONCLUSIVE;
	return tally->telling > 2 * near->wide ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
}

static void report(const struct trace *trace, const struct tally *tally, struct finding *finding)
{
	size_t differing = tally->near.differing, near = tally->near.all;
	enum verdict verdict = weigh(tally);

	if (verdict == VERDICT_PASS)
		conclude(finding, verdict,
			 "the members agree in %zu of the %zu samples next to a throttle%s",
			 near - differing, near, differing ? ", and the rest is noise" : "");
	else if (verdict == VERDICT_FAIL)
		conclude(
			finding, verdict,
			"the group was not throttled as one: the members differ in %zu of the %zu samples next to a throttle",
			differing, near);
	else if (differing)
		conclude(
			finding, verdict,
			"the members differ in %zu of the %zu samples next to a throttle and in %zu of the %zu others, which may be noise",
			differing, near, tally->quiet.differing, tally->quiet.all);
	else
		conclude(finding, verdict,
			 "no sample followed a throttle that was long enough to show a difference");

	if (verdict != VERDICT_PASS && differing) {
		compare(finding, "the member's count in the marked sample",
			tally->example.deltas[LEADER], tally->example.deltas[MEMBER]);
		excerpt_copy(&finding->evidence, trace, tally->example.to);
	}
}

void rule_members_agree(const struct trace *trace, struct finding *finding)
{
	struct tally tally;

	if (!trace->paired) {
		conclude(finding, VERDICT_SKIP, "its group has no identical member");
		return;
	}
	if (!saw_counts(trace, finding))
		return;
	if (trace->baseline)
		measure_skew(trace->baseline, finding);
	measure_skew(trace, finding);
	tally = sort_intervals(trace, finding);
	if (saw_throttle(finding))
		report(trace, &tally, finding);
}

/* Each throttle moves the totals apart by an unknown amount, so fail only on a factor of two. */
void rule_totals_agree(const struct trace *trace, struct finding *finding)
{
	uint64_t leader = trace->run.totals[LEADER], member = trace->run.totals[MEMBER];

	if (!saw_throttle(finding))
		return;
	if (!leader && !member) {
		conclude(finding, VERDICT_INCONCLUSIVE, "both totals are 0");
	} else if (leader / 2 > member || member / 2 > leader) {
		conclude(finding, VERDICT_FAIL,
			 "the members' totals differ when the samples do not read them");
		compare(finding, "the member's total", leader, member);
	} else {
		conclude(finding, VERDICT_PASS, "the members' totals agree");
	}
}
