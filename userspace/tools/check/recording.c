// SPDX-License-Identifier: GPL-2.0-only
/* Turning a perf.data's groups into traces, and judging them. */
#include "recording.h"

/* A sampling event, and an identical event of its group or else itself again. */
struct pair {
	int events[NR_ROLES];	/* their indexes in the recording */
	size_t slots[NR_ROLES]; /* and among a sample's values */
	struct trace trace;
};

struct recording {
	struct perfdata_reader *reader;
	struct pair *pairs;  /* made at each event's first sample */
	struct idmap copies; /* from a member's id to its copy of the group, on one CPU or thread */
	struct idmap streams;  /* from a copy and a thread to the number of their stream */
	uint64_t losses;       /* how many LOST records there were */
	uint64_t *losses_seen; /* by stream: @losses at its latest record */
	size_t nr_entries;     /* in all traces */
};

bool entry_from_record(const struct perfdata_record *record, size_t leader, size_t member,
		       struct entry *entry)
{
	*entry = (struct entry){ .kind = record->type, .time = record->time };
	if (entry->kind != ENTRY_SAMPLE)
		return entry->kind == ENTRY_THROTTLE || entry->kind == ENTRY_UNTHROTTLE ||
		       entry->kind == ENTRY_LOST;
	if (leader >= record->nr_values || member >= record->nr_values)
		return !record->nr_values;
	entry->counts[LEADER] = perfdata_record_value(record, leader).value;
	entry->counts[MEMBER] = perfdata_record_value(record, member).value;
	return true;
}

static const struct perfdata_event *event_at(const struct recording *recording, int index)
{
	return &perfdata_info(recording->reader)->events[index];
}

/* The event that the value at @slot belongs to, or -1. */
static int event_in_slot(const struct recording *recording, const struct perfdata_record *sample,
			 size_t slot)
{
	return perfdata_event_of(recording->reader, perfdata_record_value(sample, slot).id);
}

static void find_pairs(struct recording *recording, const struct perfdata_record *sample)
{
	struct pair pair = { .events = { sample->event, sample->event },
			     .trace.attr = event_at(recording, sample->event)->attr };
	size_t own = 0;

	array_for_each(known, recording->pairs) {
		if (known->events[LEADER] == sample->event)
			return;
	}
	while (own < sample->nr_values && event_in_slot(recording, sample, own) != sample->event)
		own++;
	if (own == sample->nr_values)
		return;
	pair.slots[LEADER] = pair.slots[MEMBER] = own;
	for (size_t slot = 0; slot < sample->nr_values; slot++) {
		int other = event_in_slot(recording, sample, slot);

		if (slot == own || other < 0 ||
		    !attrs_are_identical(&pair.trace.attr, &event_at(recording, other)->attr))
			continue;
		pair.events[MEMBER] = other;
		pair.slots[MEMBER] = slot;
		pair.trace.paired = true;
		arrput(recording->pairs, pair);
	}
	if (!pair.trace.paired)
		arrput(recording->pairs, pair);
}

/* A lone event's sample has no id but that of its value. */
static uint64_t group_id(const struct perfdata_record *record)
{
	return record->nr_values ? perfdata_record_value(record, 0).id : record->id;
}

/* Before 6.16 any member can be throttled alone, so every member's id must lead to its group. */
static void learn_copy(struct recording *recording, const struct perfdata_record *sample)
{
	size_t copy = recording->copies.count;

	if (idmap_index(&recording->copies, group_id(sample)) >= 0)
		return;
	recording->nr_entries += sample->nr_values;
	for (size_t slot = 0; slot < sample->nr_values; slot++)
		idmap_set(&recording->copies, perfdata_record_value(sample, slot).id, copy);
}

/* Inherited events share their parent's id, and count each thread apart. */
static uint32_t stream_of(struct recording *recording, const struct perfdata_record *record,
			  uint64_t copy)
{
	uint64_t key = copy << 32 |
		       (event_at(recording, record->event)->attr.inherit ? record->tid : 0);
	ssize_t known = idmap_index(&recording->streams, key);
	size_t stream = recording->streams.count;

	if (known >= 0)
		return known;
	arrput(recording->losses_seen, recording->losses);
	idmap_set(&recording->streams, key, stream);
	return stream;
}

static void distribute(struct recording *recording, const struct perfdata_record *record,
		       uint32_t stream)
{
	bool lost = recording->losses_seen[stream] != recording->losses;

	recording->losses_seen[stream] = recording->losses;
	array_for_each(pair, recording->pairs) {
		struct entry entry;

		if (pair->events[LEADER] != record->event &&
		    (pair->events[MEMBER] != record->event || record->type == PERF_RECORD_SAMPLE))
			continue;
		if (!entry_from_record(record, pair->slots[LEADER], pair->slots[MEMBER], &entry))
			continue;
		entry.stream = stream;
		if (lost)
			arrput(pair->trace.entries,
			       ((struct entry){ ENTRY_LOST, stream, .time = entry.time }));
		arrput(pair->trace.entries, entry);
		recording->nr_entries += 1 + lost;
	}
}

static void handle_record(struct recording *recording, const struct perfdata_record *record)
{
	ssize_t copy;

	/* Events share rings, so a loss may be any stream's. */
	recording->losses += record->type == PERF_RECORD_LOST;
	if (record->event < 0)
		return;
	if (record->type == PERF_RECORD_SAMPLE && record->nr_values &&
	    (record->read_format & PERF_FORMAT_ID)) {
		find_pairs(recording, record);
		learn_copy(recording, record);
	} else if (record->type != PERF_RECORD_THROTTLE && record->type != PERF_RECORD_UNTHROTTLE) {
		return;
	}
	copy = idmap_index(&recording->copies, group_id(record));
	if (copy >= 0)
		distribute(recording, record, stream_of(recording, record, copy));
}

struct recording *recording_read(struct perfdata_reader *reader)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));
	const struct perfdata_record *record;

	recording->reader = reader;
	while ((record = perfdata_next(reader))) {
		handle_record(recording, record);
		if (arrlenu(recording->pairs) > MAX_PAIRS ||
		    recording->nr_entries + recording->streams.count > MAX_ENTRIES) {
			recording_free(recording);
			return NULL;
		}
	}
	array_for_each(pair, recording->pairs)
		trace_sort(&pair->trace, recording->streams.count);
	return recording;
}

void recording_free(struct recording *recording)
{
	array_for_each(pair, recording->pairs)
		arrfree(pair->trace.entries);
	arrfree(recording->pairs);
	idmap_free(&recording->copies);
	idmap_free(&recording->streams);
	arrfree(recording->losses_seen);
	free(recording);
}

void recording_check(const struct recording *recording, struct outcome *outcome)
{
	bool passed = false;

	array_for_each(pair, recording->pairs) {
		const struct perfdata_event *event = event_at(recording, pair->events[LEADER]);
		struct finding finding = { 0 };

		if (!check_applies(outcome->check, &event->attr))
			continue;
		judge(outcome->check->trial.rule, &pair->trace, &finding);
		outcome_add(outcome, event->name, &finding);
		passed |= finding.verdict == VERDICT_PASS;
	}
	/* If one group passed, skip the groups that were never throttled. */
	array_for_each(finding, outcome->findings) {
		if (passed && !finding->throttles)
			finding->verdict = VERDICT_SKIP;
	}
}
