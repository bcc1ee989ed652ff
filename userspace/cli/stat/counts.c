// SPDX-License-Identifier: GPL-2.0-only
/* Counts: scaling them, tables of them, and their statistics over several runs. */
#include "counts.h"

/* An outlier lies this many robust deviations from the median, and is not trivially near it. */
#define OUTLIER_DEVIATIONS 3.5
#define OUTLIER_LEAST_SHARE 0.02
#define OUTLIER_LEAST_COUNT 10
#define OUTLIER_LEAST_RUNS 4
#define MAD_TO_DEVIATION 1.4826

static uint64_t saturating_add(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

void count_add(struct count *sum, const struct count *part)
{
	sum->value = saturating_add(sum->value, part->value);
	sum->enabled = saturating_add(sum->enabled, part->enabled);
	sum->running = saturating_add(sum->running, part->running);
	sum->flags |= part->flags;
}

/*
 * @value * @multiplier / @divisor, rounded down and saturated.
 * It is a long multiplication, since 32-bit builds have no 128-bit integers.
 */
static uint64_t scale(uint64_t value, uint64_t multiplier, uint64_t divisor)
{
	uint64_t part = value % divisor, quotient = 0, remainder = 0, whole;

	if (__builtin_mul_overflow(value / divisor, multiplier, &whole))
		return UINT64_MAX;
	for (int bit = 63; bit >= 0; bit--) {
		bool carry = remainder >= divisor - remainder;

		quotient = 2 * quotient + carry;
		remainder += remainder - (carry ? divisor : 0);
		if (multiplier >> bit & 1) {
			carry = remainder >= divisor - part;
			quotient += carry;
			remainder += part - (carry ? divisor : 0);
		}
	}
	return saturating_add(whole, quotient);
}

static uint64_t growth(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

struct count count_since(const struct count *now, const struct count *before)
{
	struct count count = {
		.value = growth(now->value, before->value),
		.enabled = growth(now->enabled, before->enabled),
		.running = growth(now->running, before->running),
		.flags = now->flags,
	};

	if (count.running > count.enabled)
		count.running = count.enabled;
	if ((count.flags & COUNT_SHARES) && count.running < count.enabled) {
		count.value = count.running ? scale(count.value, count.enabled, count.running) : 0;
		count.flags |= COUNT_ESTIMATE;
	}
	return count;
}

/* A target that slept throughout has neither time, and its 0 is true. */
const char *count_placeholder(const struct count *count)
{
	if (count->flags & COUNT_UNSUPPORTED)
		return "<not supported>";
	if (!(count->flags & COUNT_PRESENT) ||
	    (count->flags & (COUNT_INVALID | COUNT_STUCK | COUNT_DISABLED)) ||
	    (count->enabled && !count->running))
		return "<not counted>";
	return NULL;
}

double count_share(const struct count *count)
{
	double share = count->running < count->enabled ?
			       100.0 * (double)count->running / (double)count->enabled :
			       100;

	return count->flags & COUNT_ESTIMATE ? fmin(share, 99.99) : share;
}

static double median_distance(const uint64_t *values, size_t nr, double from)
{
	double *distances = xcalloc(nr, sizeof(*distances)), median;

	for (size_t i = 0; i < nr; i++)
		distances[i] = fabs((double)values[i] - from);
	qsort(distances, nr, sizeof(*distances), compare_doubles);
	median = (distances[(nr - 1) / 2] + distances[nr / 2]) / 2;
	free(distances);
	return median;
}

struct spread spread_of(const uint64_t *values, size_t nr)
{
	struct spread spread = { .min = UINT64_MAX, .tolerance = INFINITY };
	double squares = 0, mean;
	uint64_t remainders = 0;

	for (size_t i = 0; i < nr; i++) {
		spread.mean += values[i] / nr;
		remainders += values[i] % nr;
		spread.min = MIN(spread.min, values[i]);
		spread.max = MAX(spread.max, values[i]);
	}
	mean = (double)spread.mean + (double)remainders / (double)nr;
	spread.median = median_distance(values, nr, 0);
	if (nr < 2)
		return spread;
	spread.mean += (remainders + nr / 2) / nr;
	for (size_t i = 0; i < nr; i++)
		squares += pow((double)values[i] - mean, 2);
	spread.deviation = sqrt(squares / (double)(nr - 1));
	spread.error = mean > 0 ? 100 * spread.deviation / sqrt((double)nr) / mean : 0;
	if (nr >= OUTLIER_LEAST_RUNS)
		spread.tolerance =
			fmax(OUTLIER_DEVIATIONS * MAD_TO_DEVIATION *
				     median_distance(values, nr, spread.median),
			     fmax(OUTLIER_LEAST_SHARE * spread.median, OUTLIER_LEAST_COUNT));
	return spread;
}

bool spread_is_outlier(const struct spread *spread, uint64_t value)
{
	return fabs((double)value - spread->median) > spread->tolerance;
}

struct count_row *count_table_row(struct count_table *table, uint64_t key, int id)
{
	ssize_t index = idmap_index(&table->keys, key);
	struct count_row row = { .id = id };

	if (index >= 0)
		return &table->rows[index];
	idmap_set(&table->keys, key, arrlenu(table->rows));
	row.counts = xcalloc(table->nr_events, sizeof(*row.counts));
	arrput(table->rows, row);
	return &arrlast(table->rows);
}

struct count_row *count_table_row_in(struct count_table *table, size_t cgroup, int id)
{
	struct count_row *row = count_table_row(table, (uint64_t)cgroup << 32 | (id + 1), id);

	row->cgroup = cgroup;
	return row;
}

void count_table_clear(struct count_table *table)
{
	array_for_each(row, table->rows)
		free(row->counts);
	arrfree(table->rows);
	idmap_free(&table->keys);
	*table = (struct count_table){ .nr_events = table->nr_events };
}

static void series_add(struct series *series, size_t run, uint64_t value)
{
	arrput(series->values, value);
	arrput(series->runs, run);
}

static void add_row(struct runs *runs, const struct count_row *row)
{
	struct count_row *sum = count_table_row_in(&runs->table, row->cgroup, row->id);

	memcpy(sum->place, row->place, sizeof(sum->place));
	sum->nr_cpus = row->nr_cpus;
	if (!sum->series)
		sum->series = xcalloc(runs->table.nr_events, sizeof(*sum->series));
	for (size_t i = 0; i < runs->table.nr_events; i++) {
		count_add(&sum->counts[i], &row->counts[i]);
		if (!count_placeholder(&row->counts[i]))
			series_add(&sum->series[i], runs->count, row->counts[i].value);
	}
}

void runs_add(struct runs *runs, const struct count_table *table, uint64_t elapsed)
{
	runs->table.nr_events = table->nr_events;
	series_add(&runs->elapsed, ++runs->count, elapsed);
	array_for_each(row, table->rows)
		add_row(runs, row);
}

void runs_finish(struct runs *runs)
{
	array_for_each(row, runs->table.rows) {
		for (size_t j = 0; j < runs->table.nr_events; j++) {
			const struct series *series = &row->series[j];
			struct count *count = &row->counts[j];

			if (!arrlenu(series->values))
				continue;
			count->value = spread_of(series->values, arrlenu(series->values)).mean;
			count->enabled /= runs->count;
			count->running /= runs->count;
			if (arrlenu(series->values) < runs->count)
				count->flags |= COUNT_PARTIAL;
		}
	}
}

void runs_free(struct runs *runs)
{
	array_for_each(row, runs->table.rows) {
		for (size_t i = 0; i < runs->table.nr_events; i++) {
			arrfree(row->series[i].values);
			arrfree(row->series[i].runs);
		}
		free(row->series);
	}
	arrfree(runs->elapsed.values);
	arrfree(runs->elapsed.runs);
	count_table_clear(&runs->table);
}
