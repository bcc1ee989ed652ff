// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a sample costs under each clock, and how far interpolating the cheap one errs.
 *
 * Every page fault is a sample, so no PMU is needed and the number of samples is
 * known. Prints nanoseconds, which under the guest runner's --icount are instructions:
 *
 *	cost CLOCK NS		added to one fault, in the quickest batch
 *	error MEDIAN P99 MAX	of a cheap time, converted with pairs 10 ms apart
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <pmcount.h>

#include "programs/workloads/loop.h"

#define BATCHES 200
#define BATCH 100
#define MAX_SAMPLES (2 * BATCHES * BATCH)
#define PAIR_INTERVAL_NS 10000000

static const struct variant {
	const char *name;
	enum pmcount_clock clock;
	uint64_t fields;
} variants[] = {
	{ "none", PMCOUNT_CLOCK_RAW, 0 },
	{ "raw", PMCOUNT_CLOCK_RAW, 0 },
	{ "cheap", PMCOUNT_CLOCK_CHEAP, 0 },
	{ "both", PMCOUNT_CLOCK_RAW, PMCOUNT_FIELD_CHEAP_TIME },
};

static struct pmcount_clocks stamps[MAX_SAMPLES];
static size_t nr_stamps;

static void check(bool ok)
{
	if (!ok) {
		fprintf(stderr, "clock_cost: %s\n", pmcount_error());
		exit(1);
	}
}

static uint64_t time_faults(void)
{
	size_t page_size = sysconf(_SC_PAGESIZE), size = BATCH * page_size;
	volatile char *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t begin = now(CLOCK_MONOTONIC_RAW), end;

	check(pages != MAP_FAILED);
	for (size_t i = 0; i < BATCH; i++)
		(void)pages[i * page_size];
	end = now(CLOCK_MONOTONIC_RAW);
	munmap((void *)pages, size);
	return end - begin;
}

static void keep_stamps(struct pmcount_session *session, struct pmcount_reader *reader)
{
	const struct pmcount_item *item;

	while (pmcount_reader_next(reader, &item) > 0) {
		const __u64 *cheap;

		if (item->record->type != PMCOUNT_RECORD_SAMPLE)
			continue;
		cheap = pmcount_sample_field(session, (const void *)item->record,
					     PMCOUNT_FIELD_CHEAP_TIME);
		if (cheap && nr_stamps < MAX_SAMPLES)
			stamps[nr_stamps++] = (struct pmcount_clocks){ item->record->time, *cheap };
	}
}

/* Other work, on the host too, only ever adds time. */
static uint64_t quickest_batch(const struct variant *variant, bool sample)
{
	struct pmcount_session *session = pmcount_session_open();
	struct pmcount_reader *reader;
	uint64_t best = UINT64_MAX;

	check(session && pmcount_session_add_events(session, "page-faults:u", true) >= 0);
	check(!pmcount_session_set(session, PMCOUNT_OPT_PERIOD, sample ? 1 : INT32_MAX) &&
	      !pmcount_session_set(session, PMCOUNT_OPT_CLOCK, variant->clock) &&
	      !pmcount_session_set(session, PMCOUNT_OPT_FIELDS, variant->fields) &&
	      !pmcount_session_attach_thread(session, 0));
	reader = pmcount_session_reader(session);
	check(reader && !pmcount_session_start(session));
	for (int i = 0; i < BATCHES; i++) {
		uint64_t time = time_faults();

		best = time < best ? time : best;
		keep_stamps(session, reader);
		usleep(5000);
	}
	pmcount_session_close(session);
	return best;
}

static int compare(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Under "both" each sample is a true pair. Those that the module would have written convert all. */
static void print_errors(void)
{
	struct pmcount_clockmap *map = pmcount_clockmap_new();
	static uint64_t errors[MAX_SAMPLES];
	uint64_t due = 0, raw;

	check(map && nr_stamps >= BATCHES * BATCH);
	for (size_t i = 0; i < nr_stamps; i++) {
		if (stamps[i].cheap < due && i + 1 < nr_stamps)
			continue;
		check(pmcount_clockmap_add(map, &stamps[i]) >= 0);
		due = stamps[i].cheap + PAIR_INTERVAL_NS;
	}
	for (size_t i = 0; i < nr_stamps; i++) {
		check(!pmcount_clockmap_to_raw(map, stamps[i].cheap, &raw));
		errors[i] = raw > stamps[i].raw ? raw - stamps[i].raw : stamps[i].raw - raw;
	}
	qsort(errors, nr_stamps, sizeof(errors[0]), compare);
	printf("error %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", errors[nr_stamps / 2],
	       errors[nr_stamps * 99 / 100], errors[nr_stamps - 1]);
	pmcount_clockmap_free(map);
}

int main(void)
{
	int64_t unsampled = (int64_t)quickest_batch(&variants[0], false);

	for (size_t i = 1; i < sizeof(variants) / sizeof(variants[0]); i++)
		printf("cost %s %" PRId64 "\n", variants[i].name,
		       ((int64_t)quickest_batch(&variants[i], true) - unsampled) / BATCH);
	print_errors();
	return 0;
}
