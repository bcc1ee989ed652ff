// SPDX-License-Identifier: GPL-2.0-only
/* Making and subtracting pmcount's notes, whose structs are in format.h. */
#include "note.h"

const struct note_layout note_layouts[NR_NOTE_KINDS] = {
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
		.update.header.size = note_layouts[kind].size +
				      nr_members * note_layouts[kind].value_size,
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
