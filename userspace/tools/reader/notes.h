/* SPDX-License-Identifier: GPL-2.0-only */
/* Decoding pmcount's notes. */
#ifndef PMCOUNT_READER_NOTES_H
#define PMCOUNT_READER_NOTES_H

#include "decode.h"
#include "perfdata/note.h"

/* An enum perfdata_note_kind, or 0 if @record is no note. */
uint64_t note_kind(const struct perfdata_record *record);
/*
 * Fill the struct at @note, of @size bytes, from its kind on. Fields that an older recording
 * lacks are 0. False if the record is too short for a note of its kind.
 */
bool note_read(const struct perfdata_record *record, struct perfdata_note *note, size_t size);
/* Fill @values with a THREAD or TOTALS note's struct for each member. False if it lacks some. */
bool note_read_values(const struct perfdata_record *record, void *values, size_t nr_members);

#endif
