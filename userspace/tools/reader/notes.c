// SPDX-License-Identifier: GPL-2.0-only
/* Decoding pmcount's notes, whose structs are in format.h. */
#include "notes.h"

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

	return &note_layouts[kind < NR_NOTE_KINDS ? kind : 0];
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
