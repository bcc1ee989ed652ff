// SPDX-License-Identifier: GPL-2.0-only
/* fields FILE: prints a recording's events and records by the names of their fields. */
#include "perfdata/note.h"
#include "reader/reader.h"

/* The words of each note, as in format.h: first its own, then each member's. */
static const struct {
	const char *name, *own, *member;
} notes[] = {
	[PERFDATA_NOTE_START] = { "START",
				  "version flags nr_members target clock throttle period frequency max_rate trigger_type trigger_config wall_time",
				  "" },
	[PERFDATA_NOTE_CLOCKS] = { "CLOCKS", "raw cheap", "" },
	[PERFDATA_NOTE_SPAN] = { "SPAN", "cpu begin duration flags", "" },
	[PERFDATA_NOTE_THREAD] = { "THREAD", "values_offset ended flags pid tid cpu run_time",
				   "count delta" },
	[PERFDATA_NOTE_TOTALS] = { "TOTALS",
				   "values_offset final flags max_rate time_enabled time_running time_throttled samples left_out lost_samples lost_records lost_sideband skipped throttles user_time system_time",
				   "value time_enabled time_running flags" },
};

/* One word for each of @names. Zeros are left out. */
static void print_words(struct cursor *body, const char *names)
{
	while (*names) {
		int length = (int)strcspn(names, " ");
		uint64_t word = cursor_u64(body);

		if (word)
			printf(" %.*s=%" PRIu64, length, names, word);
		names += length + !!names[length];
	}
}

static void print_text(struct cursor text)
{
	char copy[256];

	cursor_text(text, copy, sizeof(copy));
	printf(" \"%s\"", make_printable(copy));
}

static void print_note(uint64_t kind, struct cursor body)
{
	cursor_slice(&body, 1, sizeof(struct perfdata_note) - sizeof(struct perf_event_header));
	printf(" %s", notes[kind].name);
	print_words(&body, notes[kind].own);
	if (kind == PERFDATA_NOTE_THREAD)
		print_text(cursor_slice(&body, 1, sizeof(((struct perfdata_thread *)0)->comm)));
	while (body.left && *notes[kind].member) {
		printf("\n  member");
		print_words(&body, notes[kind].member);
	}
}

/* Whatever follows the fixed fields, such as a call chain, is printed word by word. */
static void print_sample(const struct perfdata_record *record, struct cursor body)
{
	printf(" ip=%#" PRIx64 " period=%" PRIu64, record->ip, record->period);
	cursor_slice(&body, 1, sizeof(struct perfdata_sample) - sizeof(struct perf_event_header));
	while (body.left)
		printf(" %#" PRIx64, cursor_u64(&body));
}

static void print_body(const struct perfdata_record *record)
{
	struct cursor body = record->body;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		print_sample(record, body);
		break;
	case PERF_RECORD_COMM:
		printf(" \"%s\"", record->comm);
		break;
	case PERF_RECORD_MMAP2:
		cursor_u64(&body);
		print_words(&body, "start length offset");
		cursor_slice(&body, 4, sizeof(uint64_t));
		print_text(body);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		printf(" lost=%" PRIu64, record->lost);
		break;
	case PERF_RECORD_READ:
		cursor_u64(&body);
		print_words(&body, "value time_enabled time_running");
		break;
	case PERFDATA_RECORD_FEATURE:
		print_words(&body, "feature");
		break;
	}
}

static void print_record(const struct perfdata_record *record)
{
	uint64_t kind = note_kind(record);

	printf("%s", perfdata_type_name(record->type));
	if (record->time)
		printf(" time=%" PRIu64, record->time);
	if (record->type < PERFDATA_RECORD_ATTR)
		printf(" misc=%#x id=%" PRIu64 " pid=%d tid=%d cpu=%d", record->misc, record->id,
		       (int)record->pid, (int)record->tid, (int)record->cpu);
	if (kind && kind < ARRAY_SIZE(notes))
		print_note(kind, record->body);
	else
		print_body(record);
	putchar('\n');
}

static void print_event(const struct perfdata_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	printf("event \"%s\" leader=%zu type=%u config=%llu %s=%llu sample_type=%#llx read_format=%#llx exclude_kernel=%u clockid=%d\n",
	       event->name, event->leader, attr->type, (unsigned long long)attr->config,
	       attr->freq ? "freq" : "period", (unsigned long long)attr->sample_period,
	       (unsigned long long)attr->sample_type, (unsigned long long)attr->read_format,
	       attr->exclude_kernel, attr->use_clockid ? attr->clockid : -1);
}

int main(int argc, char **argv)
{
	struct perfdata_reader *reader = perfdata_open(argc > 1 ? argv[1] : "-");
	const struct perfdata_info *info = perfdata_info(reader);
	const struct perfdata_record *record;

	printf("%s from %s, Linux %s, %s\n", info->pipe ? "pipe" : "file", info->hostname,
	       info->os_release, info->arch);
	for (size_t i = 0; i < info->nr_events; i++)
		print_event(&info->events[i]);
	while ((record = perfdata_next(reader)))
		print_record(record);
	if (perfdata_info(reader)->damage[0])
		die("the recording is %s", perfdata_info(reader)->damage);
	perfdata_close(reader);
	return 0;
}
