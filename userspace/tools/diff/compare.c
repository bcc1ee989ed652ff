// SPDX-License-Identifier: GPL-2.0-only
/* Pairing the times, events, threads and record types of two recordings. */
#include "analysis/modes.h"
#include "compare.h"

double change_of(const uint64_t values[2])
{
	return values[B] >= values[A] ? (double)(values[B] - values[A]) :
					-(double)(values[A] - values[B]);
}

struct formatted format_change(const uint64_t values[2])
{
	double percent = 100 * fabs(change_of(values)) / (double)values[A];
	int decimals = percent > 0 && percent < 0.1 ? 1 - (int)floor(log10(percent)) : 2;
	struct formatted number;
	char *end = number.text +
		    snprintf(number.text, sizeof(number.text), "%.*f", decimals, percent);

	while (end[-1] == '0')
		end--;
	memcpy(end - (end[-1] == '.'), "%", sizeof("%"));
	return number;
}

void event_totals(const struct comparison *comparison, const struct event_pair *event,
		  uint64_t totals[2])
{
	for (int run = A; run <= B; run++) {
		int column = event->columns[run];

		totals[run] = column < 0 ? 0 : comparison->runs[run]->total.counts[column];
	}
}

uint64_t thread_count(const struct thread_pair *thread, const struct event_pair *event, int run)
{
	if (!thread->threads[run] || event->columns[run] < 0)
		return 0;
	return thread->threads[run]->counts[event->columns[run]];
}

static bool sum_off_cpu(const struct aggregates *threads, uint64_t *sum)
{
	for (size_t i = 0; i < arrlenu(threads->items); i++) {
		if (!threads->items[i].exact)
			return false;
		*sum += aggregate_off_cpu(&threads->items[i]);
	}
	return arrlenu(threads->items);
}

static void pair_times(struct comparison *comparison)
{
	struct time_pair *times = comparison->times;

	for (int kind = 0; kind < NR_TIME_KINDS; kind++)
		times[kind].known = true;
	for (int run = A; run <= B; run++) {
		const struct analysis *analysis = comparison->runs[run];
		struct mode_times modes;

		times[TIME_ELAPSED].values[run] = analysis->length;
		times[TIME_ELAPSED].known &= analysis->length > 0;
		times[TIME_ON_CPU].values[run] = analysis->run_time;
		times[TIME_ON_CPU].known &= analysis->run_time > 0;
		times[TIME_USER].known &= analysis_mode_times(analysis, &modes);
		times[TIME_USER].values[run] = modes.user;
		times[TIME_KERNEL].values[run] = modes.kernel;
		comparison->mode_margin = hypot(comparison->mode_margin, modes.margin);
		times[TIME_OFF_CPU].known &= sum_off_cpu(&analysis->threads,
							 &times[TIME_OFF_CPU].values[run]);
	}
	times[TIME_KERNEL].known = times[TIME_USER].known;
	comparison->by_run_time = times[TIME_OFF_CPU].known;
}

static void pair_events(struct comparison *comparison)
{
	const struct columns *a = &comparison->runs[A]->columns, *b = &comparison->runs[B]->columns;
	bool paired[2][MAX_COLUMNS] = { { false } };
	struct event_pair *next = comparison->events;

	for (int i = 0; i < (int)a->count; i++) {
		for (int k = 0; k < (int)b->count && !paired[A][i]; k++) {
			if (paired[B][k] ||
			    !events_match(column_event(&a->items[i]), column_event(&b->items[k])))
				continue;
			*next++ = (struct event_pair){ a->items[i].name,
						       { i, k },
						       a->items[i].by_mode && b->items[k].by_mode };
			paired[A][i] = true;
			paired[B][k] = true;
		}
	}
	comparison->nr_shared = next - comparison->events;
	for (int i = 0; i < (int)a->count; i++) {
		if (!paired[A][i])
			*next++ = (struct event_pair){ a->items[i].name, { i, -1 }, false };
	}
	for (int i = 0; i < (int)b->count; i++) {
		if (!paired[B][i])
			*next++ = (struct event_pair){ b->items[i].name, { -1, i }, false };
	}
	comparison->nr_events = next - comparison->events;
}

static int by_name_and_birth(const void *left, const void *right)
{
	const struct aggregate *a = *(const struct aggregate *const *)left;
	const struct aggregate *b = *(const struct aggregate *const *)right;

	return strcmp(a->name, b->name) ?: COMPARE(a->begin, b->begin) ?: COMPARE(a->id, b->id);
}

/* The list ends with NULL. */
static const struct aggregate **sort_threads(const struct aggregates *threads)
{
	const struct aggregate **list = xcalloc(arrlenu(threads->items) + 1, sizeof(void *));

	for (size_t i = 0; i < arrlenu(threads->items); i++)
		list[i] = &threads->items[i];
	qsort(list, arrlenu(threads->items), sizeof(void *), by_name_and_birth);
	return list;
}

static void add_thread_pair(struct comparison *comparison, const struct aggregate *a,
			    const struct aggregate *b)
{
	struct thread_pair *pair = &comparison->threads[comparison->nr_threads++];
	uint64_t values[2] = { 0 };

	*pair = (struct thread_pair){ a ? a->name : b->name, 0, { a, b }, 0 };
	if (pair > comparison->threads && !strcmp(pair[-1].name, pair->name)) {
		pair[-1].ordinal += !pair[-1].ordinal;
		pair->ordinal = pair[-1].ordinal + 1;
	}
	for (int run = A; run <= B; run++) {
		if (comparison->by_run_time && pair->threads[run])
			values[run] = pair->threads[run]->run_time;
		else if (comparison->nr_shared)
			values[run] = thread_count(pair, &comparison->events[0], run);
	}
	pair->change = change_of(values);
}

static int by_thread_change(const void *left, const void *right)
{
	const struct thread_pair *a = left, *b = right;

	if (fabs(a->change) != fabs(b->change))
		return fabs(a->change) < fabs(b->change) ? 1 : -1;
	return strcmp(a->name, b->name) ?: COMPARE(a->ordinal, b->ordinal);
}

static void pair_threads(struct comparison *comparison)
{
	const struct aggregates *in_a = &comparison->runs[A]->threads;
	const struct aggregates *in_b = &comparison->runs[B]->threads;
	const struct aggregate **a = sort_threads(in_a), **b = sort_threads(in_b);

	comparison->threads = xcalloc(arrlenu(in_a->items) + arrlenu(in_b->items),
				      sizeof(*comparison->threads));
	for (size_t i = 0, k = 0; a[i] || b[k];) {
		int order = !a[i] ? 1 : !b[k] ? -1 : strcmp(a[i]->name, b[k]->name);

		add_thread_pair(comparison, order <= 0 ? a[i] : NULL, order >= 0 ? b[k] : NULL);
		i += order <= 0;
		k += order >= 0;
	}
	qsort(comparison->threads, comparison->nr_threads, sizeof(*comparison->threads),
	      by_thread_change);
	free(a);
	free(b);
}

static double size_change(const struct size_pair *pair)
{
	return fabs(change_of((uint64_t[]){ pair->rows[A].bytes, pair->rows[B].bytes }));
}

static int by_size_change(const void *left, const void *right)
{
	const struct size_pair *a = left, *b = right;

	return COMPARE(size_change(b), size_change(a)) ?: strcmp(a->rows[A].name, b->rows[A].name);
}

static struct size_pair *size_pair_named(struct comparison *comparison, const struct size_row *row)
{
	struct size_pair *pair = comparison->sizes;

	for (; pair < comparison->sizes + comparison->nr_sizes; pair++) {
		if (!strcmp(pair->rows[A].name, row->name))
			return pair;
	}
	memcpy(pair->rows[A].name, row->name, sizeof(row->name));
	comparison->nr_sizes++;
	return pair;
}

static void pair_sizes(struct comparison *comparison)
{
	for (int run = A; run <= B; run++) {
		struct size_row rows[MAX_SIZE_ROWS];
		size_t count = analysis_sizes(comparison->runs[run], rows);

		for (size_t i = 0; i < count; i++)
			size_pair_named(comparison, &rows[i])->rows[run] = rows[i];
	}
	qsort(comparison->sizes, comparison->nr_sizes, sizeof(*comparison->sizes), by_size_change);
}

struct comparison *comparison_new(const struct analysis *a, const struct analysis *b)
{
	struct comparison *comparison = xcalloc(1, sizeof(*comparison));

	comparison->runs[A] = a;
	comparison->runs[B] = b;
	pair_times(comparison);
	pair_events(comparison);
	pair_threads(comparison);
	pair_sizes(comparison);
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	free(comparison->threads);
	free(comparison);
}

bool comparison_is_exact(const struct comparison *comparison)
{
	return comparison->runs[A]->accuracy == ACCURACY_EXACT &&
	       comparison->runs[B]->accuracy == ACCURACY_EXACT;
}
