// SPDX-License-Identifier: GPL-2.0-only
/* The rows of a report, whatever its format. */
#include "rows.h"

static bool aggregate_row(const struct aggregates *list, size_t index, struct row *row)
{
	const struct aggregate *aggr;

	if (index >= arrlenu(list->items))
		return false;
	row->aggr = aggr = &list->items[index];
	row->name = aggr->name;
	row->accuracy = aggr->partial ? "partial" : aggr->exact ? "exact" : "sampled";
	row->slice = (struct slice){ aggr->begin, aggr->end, { .samples = aggr->samples } };
	memcpy(row->slice.tally.counts, aggr->counts, sizeof(aggr->counts));
	return true;
}

/* Phases that are wholly outside the recording have no row. */
static bool phase_row(const struct phases *phases, size_t index, struct row *row)
{
	index += phases->early;
	if (index >= phases->count - phases->late)
		return false;
	row->kind = index ? "mark" : "start";
	row->name = index ? phases->marks[index - 1].label : NULL;
	row->slice = phases->slices[index];
	return true;
}

bool analysis_row(const struct analysis *analysis, enum row_kind kind, size_t index,
		  struct row *row)
{
	static const char *const kinds[] = {
		"total", "cpu", "thread", "interval", "mark", "cgroup"
	};

	*row = (struct row){ .kind = kinds[kind], .accuracy = "sampled" };
	switch (kind) {
	case ROW_TOTAL:
		row->accuracy = analysis_accuracy(analysis);
		row->slice = (struct slice){ 0, analysis->length, analysis->total };
		return !index;
	case ROW_CPU:
		return aggregate_row(&analysis->cpus, index, row);
	case ROW_THREAD:
		return aggregate_row(&analysis->threads, index, row);
	case ROW_INTERVAL:
		if (index >= arrlenu(analysis->intervals))
			return false;
		row->slice = analysis->intervals[index];
		return true;
	case ROW_CGROUP:
		if (index >= arrlenu(analysis->cgroups))
			return false;
		row->name = analysis->cgroups[index].path;
		row->slice = (struct slice){ 0, analysis->length, analysis->cgroups[index].tally };
		return true;
	default:
		return phase_row(&analysis->phases, index, row);
	}
}

static int by_size(const void *left, const void *right)
{
	const struct size_row *a = left, *b = right;

	return COMPARE(b->bytes, a->bytes) ?: strcmp(a->name, b->name);
}

size_t analysis_sizes(const struct analysis *analysis, struct size_row rows[MAX_SIZE_ROWS])
{
	const struct perfdata_info *info = analysis->info;
	size_t count = 0;

	for (uint32_t type = 0; type <= PERFDATA_OTHER_TYPES; type++) {
		const char *name = type < PERFDATA_OTHER_TYPES ? perfdata_type_name(type) : "other";
		struct size_row *row = &rows[count];

		if (!info->types[type].records)
			continue;
		if (name)
			snprintf(row->name, sizeof(row->name), "%s", name);
		else
			snprintf(row->name, sizeof(row->name), "type %u", type);
		row->records = info->types[type].records;
		row->bytes = info->types[type].bytes;
		count++;
	}
	rows[count++] = (struct size_row){
		.name = "header",
		.bytes = info->bytes - MIN(info->bytes, info->record_bytes),
	};
	qsort(rows, count, sizeof(*rows), by_size);
	return count;
}
