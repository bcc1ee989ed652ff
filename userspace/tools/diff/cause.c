// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the largest cause of a difference, and putting it in words. */
#include "cause.h"

/* Runs of one program differ by about this share, so a smaller change is not called a cause. */
#define NOISE 0.02
#define LEAST_TIME 1e6
/* A thread is named if it holds this share of all threads' changes. */
#define TOP_THREAD_SHARE 0.6

__printf(2, 3) static void say(struct comparison *comparison, const char *format, ...)
{
	size_t used = strlen(comparison->summary);
	va_list args;

	va_start(args, format);
	vsnprintf(comparison->summary + used, sizeof(comparison->summary) - used, format, args);
	va_end(args);
}

static void begin_clause(struct comparison *comparison)
{
	say(comparison, "%s", comparison->summary[0] ? "; " : "");
}

static double time_change(const struct comparison *comparison, enum time_kind kind)
{
	return comparison->times[kind].known ? change_of(comparison->times[kind].values) : 0;
}

static bool stands_out(const struct comparison *comparison, double change, enum time_kind kind)
{
	const uint64_t *times = comparison->times[kind].values;

	return fabs(change) >= fmax(LEAST_TIME, NOISE * (double)MAX(times[A], times[B]));
}

/*
 * The change in elapsed time that the change in CPU time cannot explain. The sum
 * of threads' time off CPU would mislead: when one works longer, all that wait
 * for it are off CPU for longer.
 */
static double waiting_change(const struct comparison *comparison)
{
	double elapsed = time_change(comparison, TIME_ELAPSED);
	double on_cpu = time_change(comparison, TIME_ON_CPU);

	if (elapsed * on_cpu <= 0)
		return elapsed;
	return fabs(elapsed) > fabs(on_cpu) ? elapsed - on_cpu : 0;
}

/* An event's count in each run, for one thread or for all. */
struct amounts {
	uint64_t counts[2];
	double margin; /* how far their difference may be from the truth; 0 if both are exact */
	bool summed;   /* the recordings have the event once for each type of core */
};

/* The standard error of a @count of some samples: it has that share of the variance of all. */
static double sum_error(const struct analysis *analysis, size_t column, uint64_t count)
{
	double all = (double)MAX(analysis->sampled.counts[column], 1);

	return sqrt(analysis->sampled.variances[column] * (double)count / all);
}

/* All of a thread's samples together miss only its last period, wherever each of them fell. */
static double total_error(const struct analysis *analysis, size_t column)
{
	uint64_t total = analysis->total.counts[column];
	double period = analysis->sampled.variances[column] / (double)MAX(total, 1);

	if (analysis->accuracy == ACCURACY_EXACT)
		return 0;
	return fmin(sum_error(analysis, column, total),
		    period * (double)arrlenu(analysis->threads.items));
}

static void add_amount(struct amounts *amounts, int run, uint64_t count, double error)
{
	amounts->counts[run] += count;
	amounts->margin = hypot(amounts->margin, MARGIN_IN_ERRORS * error);
}

/* For @thread, or with NULL for all. */
static struct amounts amounts_of(const struct comparison *comparison,
				 const struct event_pair *event, const struct thread_pair *thread)
{
	const struct column *columns = comparison->runs[A]->columns.items;
	struct amounts amounts = { 0 };

	for (size_t i = 0; i < comparison->nr_shared; i++) {
		const struct event_pair *part = &comparison->events[i];

		if (part != event &&
		    !columns_are_parts(&columns[part->columns[A]], &columns[event->columns[A]]))
			continue;
		amounts.summed |= part != event;
		for (int run = A; run <= B; run++) {
			const struct analysis *analysis = comparison->runs[run];
			const struct aggregate *own = thread ? thread->threads[run] : NULL;
			int column = part->columns[run];
			uint64_t count = own ? own->tally.counts[column] : 0;

			if (!thread)
				add_amount(&amounts, run, part->totals[run],
					   total_error(analysis, column));
			else if (own)
				add_amount(&amounts, run, count,
					   own->exact ? 0 : sum_error(analysis, column, count));
		}
	}
	return amounts;
}

/* B less A; 0 if the error of an estimate could explain that. */
static double sure_change(struct amounts amounts)
{
	double change = change_of(amounts.counts);

	return fabs(change) > amounts.margin ? change : 0;
}

/* As a share of the larger count; 0 if it is too small to be a cause. */
static double event_change(const struct comparison *comparison, const struct event_pair *event)
{
	struct amounts totals = amounts_of(comparison, event, NULL);
	double share = sure_change(totals) /
		       (double)MAX(MAX(totals.counts[A], totals.counts[B]), 1);

	return fabs(share) < NOISE ? 0 : share;
}

static void say_event(struct comparison *comparison, const struct event_pair *event)
{
	struct amounts totals = amounts_of(comparison, event, NULL);
	const char *text = totals.summed ? strchr(event->name, '/') + 1 : event->name;
	double change = sure_change(totals), before = (double)totals.counts[A];
	const char *direction = change > 0 ? "more" : "fewer";
	char name[256];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(text, totals.summed ? "/," : ""), text);
	begin_clause(comparison);
	if (change == 0) {
		say(comparison, "%s %s", comparison->exact ? "same" : "no clear change in", name);
		return;
	}
	say(comparison, "%s", comparison->exact ? "" : "about ");
	if (before == 0)
		say(comparison, "%s more %s", format_count(totals.counts[B]).text, name);
	else if (change >= before)
		say(comparison, "%.1f times the %s", 1 + change / before, name);
	else if (comparison->exact)
		say(comparison, "%s %s %s", format_change(totals.counts).text, direction, name);
	else
		say(comparison, "%.0f%% %s %s", 100 * fabs(change) / before, direction, name);
}

static void say_time(struct comparison *comparison, double change, const char *what)
{
	begin_clause(comparison);
	say(comparison, "%s %s %s", format_time((uint64_t)fmin(fabs(change), 1e19)).text,
	    change > 0 ? "more" : "less", what);
}

/*
 * Name the thread that holds most of a @change, if there is a choice of threads. The change is in
 * @event, or with NULL in what the threads are ranked by.
 */
static void say_top_thread(struct comparison *comparison, const struct event_pair *event,
			   double change)
{
	const struct thread_pair *top = NULL;
	double all = 0, most = 0;

	array_for_each(thread, comparison->threads) {
		struct amounts own = { .counts = { thread->values[A], thread->values[B] } };

		if (event || !comparison->by_run_time)
			own = amounts_of(comparison, event ?: comparison->events, thread);
		all += fabs(change_of(own.counts));
		if (fabs(sure_change(own)) > fabs(most)) {
			top = thread;
			most = sure_change(own);
		}
	}
	if (!top || arrlenu(comparison->threads) < 2 || most * change <= 0 ||
	    fabs(most) < TOP_THREAD_SHARE * all)
		return;
	comparison->top_thread = top;
	say(comparison, ", mostly in thread '%s'", top->name);
	if (top->ordinal)
		say(comparison, " #%zu", top->ordinal);
}

/* The event that best measures the work done: instructions, or the first that is not a clock. */
static const struct event_pair *work_event(const struct comparison *comparison)
{
	const struct column *columns = comparison->runs[A]->columns.items;
	const struct event_pair *events = comparison->events;

	for (size_t i = 0; i < comparison->nr_shared; i++) {
		if (event_is(column_event(&columns[events[i].columns[A]]), "instructions"))
			return &events[i];
	}
	return comparison->nr_shared && !columns[events->columns[A]].is_clock ? events : NULL;
}

struct candidate {
	enum cause cause;
	double change;
	const char *words;
};

/* The change in a @kind of time on CPU; 0 unless it stands out and exceeds @margin. */
static double cpu_change(const struct comparison *comparison, enum time_kind kind, double margin)
{
	double change = time_change(comparison, kind);

	return stands_out(comparison, change, TIME_ON_CPU) && fabs(change) > margin ? change : 0;
}

/* The largest change in time, then any that is at least a third of it. */
static void explain_by_time(struct comparison *comparison)
{
	double user = cpu_change(comparison, TIME_USER, comparison->mode_margin);
	double kernel = cpu_change(comparison, TIME_KERNEL, comparison->mode_margin);
	double waiting = waiting_change(comparison), least = 0;
	struct candidate candidates[] = {
		{ CAUSE_OFF_CPU, stands_out(comparison, waiting, TIME_ELAPSED) ? waiting : 0,
		  "off CPU" },
		{ CAUSE_USER, user, "in user mode" },
		{ CAUSE_KERNEL, kernel, "in the kernel" },
		{ CAUSE_ON_CPU,
		  user != 0 || kernel != 0 ? 0 : cpu_change(comparison, TIME_ON_CPU, 0), "on CPU" },
	};

	for (;;) {
		struct candidate *top = candidates;

		for (size_t i = 1; i < ARRAY_SIZE(candidates); i++)
			top = fabs(candidates[i].change) > fabs(top->change) ? &candidates[i] : top;
		if (fabs(top->change) <= least)
			return;
		say_time(comparison, top->change, top->words);
		if (comparison->cause == CAUSE_NONE && top->cause != CAUSE_OFF_CPU)
			say_top_thread(comparison, NULL, top->change);
		comparison->cause = comparison->cause ?: top->cause;
		least = fmax(least, fabs(top->change) / 3);
		top->change = 0;
	}
}

static void say_mode(struct comparison *comparison, const struct event_pair *event)
{
	struct amounts kernel = { 0 };

	for (int run = A; run <= B; run++)
		add_amount(
			&kernel, run, event->kernel[run],
			sum_error(comparison->runs[run], event->columns[run], event->kernel[run]));
	if (event->by_mode && sure_change(kernel) * event_change(comparison, event) > 0 &&
	    fabs(sure_change(kernel)) > fabs(change_of(event->user)))
		say(comparison, ", mostly in the kernel");
}

/* Find the cause among the events. The summary already gives the change in @work. */
static void explain_by_count(struct comparison *comparison, const struct event_pair *work)
{
	const struct event_pair *top = comparison->events;

	if (work && event_change(comparison, work) != 0) {
		top = work;
	} else {
		for (size_t i = 1; i < comparison->nr_shared; i++) {
			if (fabs(event_change(comparison, &comparison->events[i])) >
			    fabs(event_change(comparison, top)))
				top = &comparison->events[i];
		}
		if (!comparison->nr_shared || event_change(comparison, top) == 0)
			return;
		say_event(comparison, top);
	}
	comparison->cause = CAUSE_COUNT;
	if (comparison->by_run_time)
		return;
	say_mode(comparison, top);
	say_top_thread(comparison, top, event_change(comparison, top));
}

/* Whether an unknown part of the counts is missing. perf's samples are all that it has. */
static bool lacks_counts(const struct analysis *analysis)
{
	if (analysis->by_pmcount)
		return analysis->accuracy == ACCURACY_PARTIAL;
	return !analysis->complete || analysis->throttles ||
	       (double)analysis->total.lost > NOISE * (double)analysis->total.samples;
}

void comparison_explain(struct comparison *comparison)
{
	bool lacking[] = { lacks_counts(comparison->runs[A]), lacks_counts(comparison->runs[B]) };
	const struct event_pair *work = work_event(comparison);
	double elapsed = time_change(comparison, TIME_ELAPSED);
	bool timed = comparison->times[TIME_ON_CPU].known;

	if (lacking[A] || lacking[B]) {
		say(comparison, "counts are missing from %s, so no cause is named",
		    !lacking[B] ? "A" :
		    !lacking[A] ? "B" :
				  "both");
		return;
	}
	if (work)
		say_event(comparison, work);
	if (timed)
		explain_by_time(comparison);
	if (comparison->cause == CAUSE_NONE)
		explain_by_count(comparison, work);
	if (!timed && stands_out(comparison, elapsed, TIME_ELAPSED)) {
		say_time(comparison, elapsed, "elapsed");
		if (comparison->cause == CAUSE_NONE)
			comparison->cause = CAUSE_ELAPSED;
	}
	if (comparison->cause == CAUSE_NONE) {
		bool differs = work && sure_change(amounts_of(comparison, work, NULL)) != 0;

		begin_clause(comparison);
		say(comparison, "no %sclear difference", differs ? "other " : "");
	}
}
