// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the largest cause of a difference, and putting it in words. */
#include "cause.h"
#include "util/numbers.h"

/* Runs of one program differ by about this share with no cause worth naming. */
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

static double larger_time(const struct comparison *comparison, enum time_kind kind)
{
	return (double)MAX(comparison->times[kind].values[A], comparison->times[kind].values[B]);
}

static bool stands_out(const struct comparison *comparison, double change, enum time_kind kind)
{
	return fabs(change) >= fmax(LEAST_TIME, NOISE * larger_time(comparison, kind));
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

/*
 * The count of @event in each run, for @thread or with NULL for all. Where a recording has
 * it once for each type of core, this is their sum, and the result is true.
 */
static bool whole_counts(const struct comparison *comparison, const struct event_pair *event,
			 const struct thread_pair *thread, uint64_t counts[2])
{
	const struct column *columns = comparison->runs[A]->columns.items;
	size_t nr_parts = 0;

	counts[A] = counts[B] = 0;
	for (size_t i = 0; i < comparison->nr_shared; i++) {
		const struct event_pair *part = &comparison->events[i];
		uint64_t totals[2];

		if (part != event &&
		    !columns_are_parts(&columns[part->columns[A]], &columns[event->columns[A]]))
			continue;
		event_totals(comparison, part, totals);
		for (int run = A; run <= B; run++)
			counts[run] += thread ? thread_count(thread, part, run) : totals[run];
		nr_parts++;
	}
	return nr_parts > 1;
}

/* As a share of the larger count; 0 if it is within the noise. */
static double event_change(const struct comparison *comparison, const struct event_pair *event)
{
	uint64_t totals[2];
	double share;

	whole_counts(comparison, event, NULL, totals);
	share = change_of(totals) / (double)MAX(MAX(totals[A], totals[B]), 1);
	return fabs(share) < NOISE ? 0 : share;
}

static void say_event(struct comparison *comparison, const struct event_pair *event)
{
	uint64_t totals[2];
	bool summed = whole_counts(comparison, event, NULL, totals);
	const char *text = summed ? strchr(event->name, '/') + 1 : event->name;
	double change = change_of(totals);
	char name[256];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(text, summed ? "/," : ""), text);
	begin_clause(comparison);
	if (event_change(comparison, event) == 0)
		say(comparison, "same %s", name);
	else if (!totals[A])
		say(comparison, "%s more %s", format_count(totals[B]).text, name);
	else if (change >= (double)totals[A])
		say(comparison, "%.1f times the %s", (double)totals[B] / (double)totals[A], name);
	else
		say(comparison, "%.0f%% %s %s", 100 * fabs(change) / (double)totals[A],
		    change > 0 ? "more" : "fewer", name);
}

static void say_time(struct comparison *comparison, double change, const char *what)
{
	begin_clause(comparison);
	say(comparison, "%s %s %s", format_time((uint64_t)fmin(fabs(change), 1e19)).text,
	    change > 0 ? "more" : "less", what);
}

/* In @event, or with NULL in what the threads are ranked by. */
static double thread_change(const struct comparison *comparison, const struct thread_pair *thread,
			    const struct event_pair *event)
{
	uint64_t counts[2];

	if (!event)
		return thread->change;
	whole_counts(comparison, event, thread, counts);
	return change_of(counts);
}

/* Name the thread that holds most of a @change, if there is a choice of threads. */
static void say_top_thread(struct comparison *comparison, const struct event_pair *event,
			   double change)
{
	const struct thread_pair *top = NULL;
	double all = 0, most = 0;

	for (size_t i = 0; i < comparison->nr_threads; i++) {
		double own = thread_change(comparison, &comparison->threads[i], event);

		all += fabs(own);
		if (fabs(own) > fabs(most)) {
			top = &comparison->threads[i];
			most = own;
		}
	}
	if (!top || comparison->nr_threads < 2 || most * change <= 0 ||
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

static void say_candidate(struct comparison *comparison, const struct candidate *candidate)
{
	say_time(comparison, candidate->change, candidate->words);
	if (comparison->cause != CAUSE_NONE)
		return;
	comparison->cause = candidate->cause;
	if (candidate->cause != CAUSE_OFF_CPU)
		say_top_thread(comparison, NULL, candidate->change);
}

/* The largest change in time, then any that is at least a third of it. */
static void explain_by_time(struct comparison *comparison)
{
	bool by_mode = comparison->times[TIME_USER].known;
	struct candidate candidates[] = {
		{ CAUSE_OFF_CPU, waiting_change(comparison), "off CPU" },
		{ CAUSE_USER, time_change(comparison, TIME_USER), "in user mode" },
		{ CAUSE_KERNEL, time_change(comparison, TIME_KERNEL), "in the kernel" },
		{ CAUSE_ON_CPU, by_mode ? 0 : time_change(comparison, TIME_ON_CPU), "on CPU" },
	};
	double least = 0;

	for (struct candidate *c = candidates; c < candidates + ARRAY_SIZE(candidates); c++) {
		if (!stands_out(comparison, c->change,
				c->cause == CAUSE_OFF_CPU ? TIME_ELAPSED : TIME_ON_CPU))
			c->change = 0;
	}
	for (;;) {
		struct candidate *top = candidates;

		for (size_t i = 1; i < ARRAY_SIZE(candidates); i++)
			top = fabs(candidates[i].change) > fabs(top->change) ? &candidates[i] : top;
		if (fabs(top->change) <= least)
			return;
		say_candidate(comparison, top);
		least = fmax(least, fabs(top->change) / 3);
		top->change = 0;
	}
}

static void say_mode(struct comparison *comparison, const struct event_pair *event)
{
	const struct analysis *a = comparison->runs[A], *b = comparison->runs[B];
	int in_a = event->columns[A], in_b = event->columns[B];
	double user = change_of((uint64_t[]){ a->user[in_a], b->user[in_b] });
	double kernel = change_of((uint64_t[]){ a->kernel[in_a], b->kernel[in_b] });

	if (event->by_mode && fabs(kernel) > fabs(user))
		say(comparison, ", mostly in the kernel");
}

/* @work has been said already. */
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

void comparison_explain(struct comparison *comparison)
{
	const struct event_pair *work = work_event(comparison);
	double elapsed = time_change(comparison, TIME_ELAPSED);
	bool timed = comparison->times[TIME_ON_CPU].known;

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
		begin_clause(comparison);
		say(comparison, "no clear difference");
	}
}
