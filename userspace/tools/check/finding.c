// SPDX-License-Identifier: GPL-2.0-only
/* One check's verdict on one event, and the evidence for it. */
#include "finding.h"

/* Of an excerpt's records, how many may follow the marked one. */
#define AFTERMATH 2

void conclude(struct finding *finding, enum verdict verdict, const char *format, ...)
{
	va_list args;

	finding->verdict = verdict;
	va_start(args, format);
	vsnprintf(finding->reason, sizeof(finding->reason), format, args);
	va_end(args);
	make_printable(finding->reason);
}

void finding_compare(struct finding *finding, const char *quantity, int64_t expected, int64_t seen)
{
	finding->quantity = quantity;
	finding->expected = expected;
	finding->seen = seen;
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
