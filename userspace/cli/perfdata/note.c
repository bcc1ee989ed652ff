// SPDX-License-Identifier: GPL-2.0-only
/* Encoding and decoding pmcount's notes, whose structs are in format.h. */
#include "record.h"

/* A struct may grow at its end. @released_size is what it had in version 1, and never changes. */
static const struct note_layout {
	size_t released_size, size;
	size_t value_size; /* for each member, after the struct */
} layouts[] = {
	{ sizeof(struct perfdata_note), sizeof(struct perfdata_note), 0 },
	[PERFDATA_NOTE_START] = { 144, sizeof(struct perfdata_start), 0 },
	[PERFDATA_NOTE_CLOCKS] = { 64, sizeof(struct perfdata_clocks), 0 },
	[PERFDATA_NOTE_SPAN] = { 80, sizeof(struct perfdata_span), 0 },
	[PERFDATA_NOTE_THREAD] = { 120, sizeof(struct perfdata_thread),
				   sizeof(struct perfdata_thread_value) },
	[PERFDATA_NOTE_TOTALS] = { 176, sizeof(struct perfdata_totals),
				   sizeof(struct perfdata_total) },
};

struct perfdata_note note_header(enum perfdata_note_kind kind, uint64_t time, size_t nr_members)
{
	struct perfdata_note note = {
		.update.header.type = PERFDATA_RECORD_EVENT_UPDATE,
		.update.header.size = layouts[kind].size + nr_members * layouts[kind].value_size,
		.update.type = PERFDATA_UPDATE_UNIT,
		.update.id = PERFDATA_MEMBER_ID(0),
		.kind = kind,
		.time = time,
	};

	memcpy(note.mark, PERFDATA_NOTE_MARK, sizeof(note.mark));
	return note;
}

static void subtract(uint64_t *value, uint64_t base)
{
	*value -= MIN(*value, base);
}

_Static_assert(sizeof(struct perfdata_totals) == 176 && sizeof(struct perfdata_total) == 32 &&
		       sizeof(struct perfdata_thread) == 136 &&
		       sizeof(struct perfdata_thread_value) == 16,
	       "if a new field is cumulative, subtract it below");

void note_subtract_totals(struct totals_note *note, const struct totals_note *base)
{
	subtract(&note->totals.time_enabled, base->totals.time_enabled);
	subtract(&note->totals.time_running, base->totals.time_running);
	subtract(&note->totals.time_throttled, base->totals.time_throttled);
	subtract(&note->totals.samples, base->totals.samples);
	subtract(&note->totals.left_out, base->totals.left_out);
	subtract(&note->totals.lost_samples, base->totals.lost_samples);
	subtract(&note->totals.lost_records, base->totals.lost_records);
	subtract(&note->totals.lost_sideband, base->totals.lost_sideband);
	subtract(&note->totals.skipped, base->totals.skipped);
	subtract(&note->totals.throttles, base->totals.throttles);
	/* These are known only for the whole run. */
	if (base->totals.time_enabled)
		note->totals.user_time = note->totals.system_time = 0;
	for (size_t i = 0; i < PMCOUNT_MAX_MEMBERS; i++) {
		subtract(&note->values[i].value, base->values[i].value);
		subtract(&note->values[i].time_enabled, base->values[i].time_enabled);
		subtract(&note->values[i].time_running, base->values[i].time_running);
	}
}

void note_subtract_thread(struct thread_note *note, const struct thread_note *base)
{
	subtract(&note->thread.run_time, base->thread.run_time);
	subtract(&note->thread.wait_time, base->thread.wait_time);
	subtract(&note->thread.sleep_time, base->thread.sleep_time);
	for (size_t i = 0; i < PMCOUNT_MAX_MEMBERS; i++)
		subtract(&note->values[i].count, base->values[i].count);
}

uint64_t note_kind(const struct perfdata_record *record)
{
	struct cursor cursor = record->body;
	char mark[8];

	if (record->type != PERFDATA_RECORD_EVENT_UPDATE ||
	    cursor_u64(&cursor) != PERFDATA_UPDATE_UNIT)
		return 0;
	cursor_u64(&cursor);
	cursor_copy(&cursor, mark, sizeof(mark));
	return memcmp(mark, PERFDATA_NOTE_MARK, sizeof(mark)) ? 0 : cursor_u64(&cursor);
}

static const struct note_layout *layout_of(const struct perfdata_record *record)
{
	uint64_t kind = note_kind(record);

	return &layouts[kind < ARRAY_SIZE(layouts) ? kind : 0];
}

/* A cursor on the rest of @record, from @offset after the start of its header. */
static struct cursor cursor_at(const struct perfdata_record *record, uint64_t offset)
{
	struct cursor cursor = record->body;

	cursor_slice(&cursor, 1, offset - sizeof(struct perf_event_header));
	return cursor;
}

/* Where the struct ended for whoever wrote it. With values, its first field says where. */
static uint64_t end_of_struct(const struct perfdata_record *record)
{
	struct cursor cursor = cursor_at(record, sizeof(struct perfdata_note));

	return layout_of(record)->value_size ? cursor_u64(&cursor) : record->size;
}

/* Fill @size bytes at @to with 64-bit words, and with zeros once @cursor has none left. */
static void read_words(struct cursor cursor, char *to, size_t size)
{
	for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
		uint64_t word = cursor_u64(&cursor);

		memcpy(to + offset, &word, sizeof(word));
	}
}

bool note_read(const struct perfdata_record *record, struct perfdata_note *note, size_t size)
{
	size_t start = offsetof(struct perfdata_note, kind);
	size_t comm = offsetof(struct perfdata_thread, comm);
	struct cursor fields = cursor_at(record, start);
	uint64_t end = end_of_struct(record);

	if (end > record->size || end < layout_of(record)->released_size)
		return false;
	read_words(cursor_slice(&fields, 1, end - start), (char *)note + start, size - start);
	/* A thread's name is the one field that is not a word. */
	if (note->kind == PERFDATA_NOTE_THREAD && size >= sizeof(struct perfdata_thread))
		cursor_text(cursor_at(record, comm), (char *)note + comm,
			    sizeof(((struct perfdata_thread *)0)->comm));
	return true;
}

bool note_read_values(const struct perfdata_record *record, void *values, size_t nr_members)
{
	struct cursor cursor = cursor_at(record, end_of_struct(record));
	size_t size = nr_members * layout_of(record)->value_size;

	read_words(cursor, values, size);
	return !cursor.overrun && cursor.left >= size;
}
