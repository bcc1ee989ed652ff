/* SPDX-License-Identifier: GPL-2.0-only */
/* pmcount's notes, whose structs are in format.h. */
#ifndef PMCOUNT_PERFDATA_NOTE_H
#define PMCOUNT_PERFDATA_NOTE_H

#include "format.h"
#include "util/util.h"

#define NR_NOTE_KINDS (PERFDATA_NOTE_TOTALS + 1)

/* A struct may grow at its end. @released_size is what it had in version 1, and never changes. */
struct note_layout {
	size_t released_size, size;
	size_t value_size; /* for each member, after the struct */
};

/* By kind. The first is for a kind that is not known. */
extern const struct note_layout note_layouts[NR_NOTE_KINDS];

struct thread_note {
	struct perfdata_thread thread;
	struct perfdata_thread_value values[PMCOUNT_MAX_MEMBERS];
};

struct totals_note {
	struct perfdata_totals totals;
	struct perfdata_total values[PMCOUNT_MAX_MEMBERS];
};

/* The start of a note of @kind, in a recording of @nr_members. It includes the note's size. */
struct perfdata_note note_header(enum perfdata_note_kind kind, uint64_t time, size_t nr_members);
/* Leave in @note only what has been counted since the earlier @base. */
void note_subtract_totals(struct totals_note *note, const struct totals_note *base);
void note_subtract_thread(struct thread_note *note, const struct thread_note *base);

#endif
