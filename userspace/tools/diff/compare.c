// SPDX-License-Identifier: GPL-2.0-only
/* Pairing the times, events, threads and record types of two recordings. */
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

static bool sum_off_cpu(const struct aggregates *threads, uint64_t *sum)
{
	array_for_each(thread, threads->items) {
		if (!thread->exact)
			return false;
		*sum += aggregate_off_cpu(thread);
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

		times[TIME_ELAPSED].values[run] = analysis->length;
		times[TIME_ELAPSED].known &= analysis->length > 0;
		times[TIME_ON_CPU].values[run] = analysis->run_time;
		times[TIME_ON_CPU].known &= analysis->run_time > 0;
		times[TIME_USER].known &= analysis->user_time || analysis->kernel_time;
		times[TIME_USER].values[run] = analysis->user_time;
		times[TIME_KERNEL].values[run] = analysis->kernel_time;
		comparison->mode_margin = hypot(comparison->mode_margin, analysis->mode_margin);
		times[TIME_OFF_CPU].known &= sum_off_cpu(&analysis->threads,
							 &times[TIME_OFF_CPU].values[run]);
	}
	times[TIME_KERNEL].known = times[TIME_USER].known;
	comparison->by_run_time = times[TIME_OFF_CPU].known;
}

static void add_event_pair(struct comparison *comparison, int in_a, int in_b)
{
	struct event_pair *pair = &comparison->events[comparison->nr_events++];

	*pair = (struct event_pair){ .columns = { in_a, in_b }, .by_mode = in_a >= 0 && in_b >= 0 };
	for (int run = A; run <= B; run++) {
		const struct analysis *analysis = comparison->runs[run];
		int column = pair->columns[run];

		if (column < 0)
			continue;
		pair->name = pair->name ?: analysis->columns.items[column].name;
		pair->by_mode &= analysis->columns.items[column].by_mode;
		pair->totals[run] = analysis->total.counts[column];
		pair->user[run] = analysis->user[column];
		pair->kernel[run] = analysis->kernel[column];
	}
}

static void pair_events(struct comparison *comparison)
{
	const struct columns *a = &comparison->runs[A]->columns, *b = &comparison->runs[B]->columns;
	bool paired[2][MAX_COLUMNS] = { { false } };

	for (int i = 0; i < (int)a->count; i++) {
		for (int k = 0; k < (int)b->count && !paired[A][i]; k++) {
			if (paired[B][k] ||
			    !events_match(column_event(&a->items[i]), column_event(&b->items[k])))
				continue;
			add_event_pair(comparison, i, k);
			paired[A][i] = paired[B][k] = true;
		}
	}
	comparison->nr_shared = comparison->nr_events;
	for (int run = A; run <= B; run++) {
		for (int i = 0; i < (int)comparison->runs[run]->columns.count; i++) {
			if (!paired[run][i])
				add_event_pair(comparison, run == A ? i : -1, run == B ? i : -1);
		}
	}
}

static int by_name_and_birth(const void *left, const void *right)
{
	const struct aggregate *a = left, *b = right;

	return strcmp(a->name, b->name) ?: COMPARE(a->begin, b->begin) ?: COMPARE(a->id, b->id);
}

static void add_thread_pair(struct comparison *comparison, const struct aggregate *a,
			    const struct aggregate *b)
{
	struct thread_pair pair = { .name = a ? a->name : b->name, .threads = { a, b } };
	struct thread_pair *before = comparison->threads ? &arrlast(comparison->threads) : NULL;

	if (before && !strcmp(before->name, pair.name)) {
		before->ordinal += !before->ordinal;
		pair.ordinal = before->ordinal + 1;
	}
	for (int run = A; run <= B; run++) {
		const struct aggregate *thread = pair.threads[run];

		if (thread && comparison->by_run_time) {
			pair.values[run] = thread->run_time;
			pair.off_cpu[run] = aggregate_off_cpu(thread);
		} else if (thread && comparison->nr_shared) {
			pair.values[run] = thread->tally.counts[comparison->events->columns[run]];
		}
	}
	arrput(comparison->threads, pair);
}

static int larger_change_first(const uint64_t a[2], const uint64_t b[2])
{
	return COMPARE(fabs(change_of(b)), fabs(change_of(a)));
}

static int by_thread_change(const void *left, const void *right)
{
	const struct thread_pair *a = left, *b = right;

	return larger_change_first(a->values, b->values) ?:
		       strcmp(a->name, b->name)		 ?:
							   COMPARE(a->ordinal, b->ordinal);
}

static void pair_threads(struct comparison *comparison, struct aggregate *a, struct aggregate *b)
{
	array_sort(a, by_name_and_birth);
	array_sort(b, by_name_and_birth);
	for (size_t i = 0, k = 0; i < arrlenu(a) || k < arrlenu(b);) {
		int order = i == arrlenu(a) ? 1 :
			    k == arrlenu(b) ? -1 :
					      strcmp(a[i].name, b[k].name);

		add_thread_pair(comparison, order <= 0 ? &a[i] : NULL, order >= 0 ? &b[k] : NULL);
		i += order <= 0;
		k += order >= 0;
	}
	array_sort(comparison->threads, by_thread_change);
}

static int by_size_change(const void *left, const void *right)
{
	const struct size_pair *a = left, *b = right;

	return larger_change_first(a->bytes, b->bytes) ?: strcmp(a->name, b->name);
}

static void add_size(struct comparison *comparison, int run, const struct type_size *size)
{
	size_t i = 0;

	while (i < arrlenu(comparison->sizes) && strcmp(comparison->sizes[i].name, size->name) != 0)
		i++;
	if (i == arrlenu(comparison->sizes))
		arrput(comparison->sizes, (struct size_pair){ .name = size->name });
	comparison->sizes[i].records[run] = size->records;
	comparison->sizes[i].bytes[run] = size->bytes;
}

struct comparison *comparison_new(struct analysis *a, struct analysis *b)
{
	struct comparison *comparison = xcalloc(1, sizeof(*comparison));

	comparison->runs[A] = a;
	comparison->runs[B] = b;
	comparison->exact = a->accuracy == ACCURACY_EXACT && b->accuracy == ACCURACY_EXACT;
	pair_times(comparison);
	pair_events(comparison);
	pair_threads(comparison, a->threads.items, b->threads.items);
	for (int run = A; run <= B; run++) {
		array_for_each(size, comparison->runs[run]->sizes)
			add_size(comparison, run, size);
	}
	array_sort(comparison->sizes, by_size_change);
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	arrfree(comparison->threads);
	arrfree(comparison->sizes);
	free(comparison);
}
