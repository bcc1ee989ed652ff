/* SPDX-License-Identifier: GPL-2.0-only */
/* Drafts of whole runs, with cycles and instructions, and their analyses. */
#ifndef PMCOUNT_TESTS_RUNS_H
#define PMCOUNT_TESTS_RUNS_H

#include "analysis/analysis.h"
#include "draft.h"

#define MS 1000000ULL
#define ORIGIN (5000 * MS)
#define PERIOD 100000

static inline void put_group(struct draft *draft, uint32_t tid, uint64_t time)
{
	put_sample(draft, 1, tid, time, PERIOD);
	put_sample(draft, 2, tid, time, 2 * PERIOD);
}

static inline void put_thread(struct draft *draft, uint32_t tid, const char name[16], uint64_t time,
			      uint64_t cycles)
{
	uint64_t rest = cycles % PERIOD;

	begin_note(draft, PERFDATA_NOTE_THREAD, time);
	put64(draft, sizeof(struct perfdata_thread), 1, 0, 7, tid, 0, cycles);
	put_bytes(draft, name, 16);
	put64(draft, 0, 0, cycles, rest, 2 * cycles, 2 * rest);
	end_record(draft);
}

/* One cycle takes a nanosecond, all in user mode, and retires two instructions. */
static inline void put_totals(struct draft *draft, uint64_t time, uint64_t cycles, uint64_t flags)
{
	begin_note(draft, PERFDATA_NOTE_TOTALS, time);
	put64(draft, sizeof(struct perfdata_totals), 1, flags, 0, cycles, cycles);
	while (draft->size - draft->record < sizeof(struct perfdata_totals))
		put64(draft, 0);
	put64(draft, cycles, cycles, cycles, 0, 2 * cycles, cycles, cycles, 0);
	end_record(draft);
}

static inline struct draft begin_pmcount(bool big_endian, uint64_t clock, uint64_t origin)
{
	struct draft draft = begin_pipe(big_endian, PERFDATA_SAMPLE_TYPE, 0);

	put_start(&draft, 2, clock, origin);
	return draft;
}

struct run {
	struct analysis *analysis;
};

static inline struct run analyse(struct draft *draft, const struct mark *marks)
{
	int fd = draft_fd(draft, draft->size, false);

	free(draft->bytes);
	return (struct run){ analysis_run(must_open(fd), "draft", marks, 0) };
}

static inline void run_free(struct run *run)
{
	analysis_free(run->analysis);
}

static inline void put_sample_id(struct draft *draft, uint32_t tid, uint64_t time)
{
	put32(draft, 7, tid);
	put64(draft, time, 0, 1);
}

/* The start of a recording in which each member samples by itself. */
static inline struct draft begin_independent(void)
{
	struct draft draft = begin_pmcount(false, PERFDATA_CLOCK_RAW, ORIGIN);

	set_number(&draft, draft.record + offsetof(struct perfdata_start, version), 3, 8);
	set_number(&draft, draft.record + offsetof(struct perfdata_start, flags),
		   PERFDATA_START_F_INDEPENDENT, 8);
	return draft;
}

/* True with the probability @chance. */
static inline bool happens(unsigned int *seed, double chance)
{
	return rand_r(seed) < chance * RAND_MAX;
}

#endif
