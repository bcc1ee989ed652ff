// SPDX-License-Identifier: GPL-2.0-only
/*
 * Samples a loop of its own through a one-page ring, using every ioctl, and checks what
 * it reads against what it did. It needs --icount, and is also built for 32 bits.
 */
#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "pmcount.h"
#include "programs/workloads/loop.h"

#define PERIOD 100000
#define SLICE (20 * PERIOD)
#define NR_SLICES 50

#define CHECK(condition)                                                       \
	do {                                                                   \
		if (!(condition))                                              \
			errx(1, "failed: %s %s", #condition, pmcount_error()); \
	} while (0)

static uint64_t began, sum, samples, in_loop;

__attribute__((noinline)) static void work(void)
{
	loop(SLICE);
}

static void read_round(struct pmcount_reader *reader)
{
	const struct pmcount_item *item;

	while (pmcount_reader_next(reader, &item) > 0) {
		const struct pmcount_sample *sample = (const void *)item->record;

		CHECK(item->record->time > began && item->record->time < now(CLOCK_MONOTONIC_RAW));
		if (!item->who)
			continue;
		CHECK(item->who->tid == (uint32_t)gettid());
		sum += item->deltas[0];
		if (item->record->type != PMCOUNT_RECORD_SAMPLE)
			continue;
		CHECK(sample->header.mode == PMCOUNT_MODE_USER &&
		      item->deltas[0] == item->deltas[1]);
		samples++;
		in_loop += sample->ip - (uintptr_t)work < 64;
	}
}

int main(void)
{
	struct pmcount_session *session = pmcount_session_open();
	struct pollfd ring = { .events = POLLIN };
	struct pmcount_reader *reader;
	struct pmcount_totals totals;
	unsigned int readable = 0;

	began = now(CLOCK_MONOTONIC_RAW);
	CHECK(session && !pmcount_session_add_events(session, "cycles:u,cycles:u", true));
	CHECK(!pmcount_session_set(session, PMCOUNT_OPT_PERIOD, PERIOD));
	CHECK(!pmcount_session_set(session, PMCOUNT_OPT_RING_PAGES, 1));
	CHECK(!pmcount_session_set(session, PMCOUNT_OPT_WATERMARK, 512));
	CHECK(!pmcount_session_attach_thread(session, 0));
	reader = pmcount_session_reader(session);
	ring.fd = pmcount_session_ring_fd(session, 0);
	CHECK(reader && ring.fd >= 0 && !pmcount_session_start(session));
	for (int i = 0; i < NR_SLICES; i++) {
		work();
		readable += poll(&ring, 1, 0) == 1;
		read_round(reader);
	}
	CHECK(!pmcount_session_pause(session) && !pmcount_session_read(session, &totals));
	read_round(reader);

	CHECK(readable == NR_SLICES && samples == totals.samples && !totals.lost_samples);
	printf("%zu bits\n", 8 * sizeof(void *));
	printf("total %.0f M, deltas %.0f M\n", (double)totals.members[1].value / 1e6,
	       (double)sum / 1e6);
	printf("%.1f K samples, %.1f K in the loop\n", (double)samples / 1e3,
	       (double)in_loop / 1e3);
	return 0;
}
