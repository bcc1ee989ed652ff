// SPDX-License-Identifier: GPL-2.0-only
/* What was seen of a sampling event and an identical member. */
#include "trace.h"

/* Of an excerpt's records, how many may follow the marked one. */
#define AFTERMATH 2

/* A counting sort, since the order within a stream must stay. */
void trace_sort(struct trace *trace, size_t nr_streams)
{
	size_t *next = xcalloc(nr_streams + 1, sizeof(*next));
	struct entry *sorted = NULL;

	arrsetlen(sorted, arrlenu(trace->entries));
	array_for_each(entry, trace->entries)
		next[entry->stream + 1]++;
	for (size_t stream = 1; stream < nr_streams; stream++)
		next[stream] += next[stream - 1];
	array_for_each(entry, trace->entries)
		sorted[next[entry->stream]++] = *entry;
	free(next);
	arrfree(trace->entries);
	trace->entries = sorted;
}

/* The interval that begins at the sample @from; false if there is none. */
static bool measure(const struct trace *trace, size_t from, struct interval *interval)
{
	const struct entry *first = &trace->entries[from],
			   *end = trace->entries + arrlenu(trace->entries);
	const struct entry *entry = first + 1;

	*interval = (struct interval){ 0 };
	for (;; entry++) {
		if (entry == end || entry->stream != first->stream || entry->kind == ENTRY_LOST)
			return false;
		if (entry->kind == ENTRY_SAMPLE)
			break;
		interval->throttled |= entry->kind != ENTRY_TICK;
		if (entry->kind != ENTRY_UNTHROTTLE)
			continue;
		/* The sample that causes a throttle is the last before the pause. */
		interval->resumed = true;
		interval->pause = entry->time > first->time ? entry->time - first->time : 0;
	}
	interval->to = entry - trace->entries;
	interval->time = entry->time > first->time ? entry->time - first->time : 0;
	for (int role = 0; role < NR_ROLES; role++)
		interval->deltas[role] = (int64_t)(entry->counts[role] - first->counts[role]);
	if (!trace->paired)
		interval->deltas[MEMBER] = interval->deltas[LEADER];
	interval->stalled = !interval->deltas[LEADER] != !interval->deltas[MEMBER];
	/* Both counts fall when a new thread takes an old one's id. */
	return interval->deltas[LEADER] >= 0 || interval->deltas[MEMBER] >= 0;
}

bool trace_next(const struct trace *trace, struct interval *interval)
{
	for (size_t from = interval->to; from < arrlenu(trace->entries); from++) {
		if (trace->entries[from].kind == ENTRY_SAMPLE && measure(trace, from, interval))
			return true;
	}
	return false;
}

void excerpt_copy(struct excerpt *excerpt, const struct trace *trace, size_t marked)
{
	const struct entry *entries = trace->entries;
	uint32_t stream = entries[marked].stream;
	size_t first = marked, before = 0;

	while (first && entries[first - 1].stream == stream && before < MAX_EXCERPT - AFTERMATH - 1)
		before += entries[--first].kind != ENTRY_TICK;

	*excerpt = (struct excerpt){ .marked = before };
	for (size_t i = first; i < arrlenu(trace->entries) && entries[i].stream == stream; i++) {
		if (entries[i].kind != ENTRY_TICK)
			excerpt->entries[excerpt->count++] = entries[i];
		if (excerpt->count > before + AFTERMATH)
			break;
	}
}
