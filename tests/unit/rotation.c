// SPDX-License-Identifier: GPL-2.0-only
/* A flight recorder's memory and its dump, over a stream in which processes come and go. */
#include <malloc.h>

#include "draft.h"
#include "record/processes.h"
#include "record/rotation.h"

#define PARENT 100
#define FIRST_CHILD 1000
#define CHILDREN_IN_SEGMENT 10
#define PERIOD 1000

static struct rotation *rotation;
static uint64_t now, nr_children;

static void consume(void *unused, const struct perf_event_header *record)
{
	(void)unused;
	rotation_consume(rotation, (const char *)record, record->size);
}

static void put_task(uint32_t type, uint32_t pid)
{
	struct {
		struct perfdata_task task;
		struct perfdata_sample_id id;
	} record = { { { type, 0, sizeof(record) }, pid, PARENT, pid, PARENT, now },
		     { pid, pid, now, 0, 0, 1 } };

	consume(NULL, &record.task.header);
}

static void put_mapping(uint32_t pid, uint64_t start, const char *name)
{
	struct perfdata_mmap2 map = { .pid = pid, .tid = pid, .start = start, .length = 0x1000 };

	synthesize_mapping(&(struct synthesizer){ consume, NULL, now }, &map, name);
}

static void put_thread(uint32_t tid, bool ended, uint64_t count)
{
	struct {
		struct perfdata_thread thread;
		struct perfdata_thread_value value;
	} note = { { note_header(PERFDATA_NOTE_THREAD, now, 1), sizeof(note.thread), .ended = ended,
		     .pid = tid, .tid = tid },
		   { count, ended ? count : 0 } };

	consume(NULL, &note.thread.note.update.header);
}

/* The parent counts one period for each child, and replaces a mapping. Half the ends are lost. */
static void put_segment(bool final)
{
	struct {
		struct perfdata_totals totals;
		struct perfdata_total value;
	} note = { 0 };

	for (int i = 0; i < CHILDREN_IN_SEGMENT; i++, now++) {
		uint32_t pid = FIRST_CHILD + nr_children++;

		put_mapping(PARENT, 0x2000, "/plugin");
		put_task(PERF_RECORD_FORK, pid);
		put_mapping(pid, 0x3000, "/child");
		put_thread(pid, i % 2, 0);
		put_task(PERF_RECORD_EXIT, pid);
	}
	put_thread(PARENT, false, nr_children * PERIOD);
	note.totals = (struct perfdata_totals){ note_header(PERFDATA_NOTE_TOTALS, now, 1),
						sizeof(note.totals), .final = final };
	note.value.value = nr_children * PERIOD;
	consume(NULL, &note.totals.note.update.header);
}

static size_t memory_after(int nr_segments)
{
	while (nr_segments--)
		put_segment(false);
	return (size_t)mallinfo2().uordblks;
}

static int never(void)
{
	return 0;
}

static void check_dump(const char *path)
{
	const uint64_t kept = (ROTATION_SEGMENTS + 1) * CHILDREN_IN_SEGMENT;
	struct perfdata_reader *reader = must_open(open(path, O_RDONLY | O_CLOEXEC));
	size_t nr_forks = 0, nr_old_mappings = 0;
	const struct perfdata_record *record;
	struct perfdata_total total = { 0 };

	while ((record = perfdata_next(reader))) {
		nr_forks += record->type == PERF_RECORD_FORK;
		nr_old_mappings += record->type == PERF_RECORD_MMAP2 && !record->time;
		if (note_kind(record) == PERFDATA_NOTE_TOTALS)
			assert_true(note_read_values(record, &total, 1));
	}
	assert_int_equal(nr_forks, kept);
	assert_int_equal(nr_old_mappings, 2); /* the parent's program, and its latest plugin */
	assert_int_equal(total.value, kept * PERIOD);
	perfdata_close(reader);
}

static void memory_stays_the_same(void **state)
{
	static const struct rotation_options options = { .overwrite = true };
	struct perfdata_config config = {
		.start = { note_header(PERFDATA_NOTE_START, 1, 0), 1, .nr_members = 1 },
		.attrs = { { .size = PERFDATA_ATTR_SIZE,
			     .sample_type = PERFDATA_SAMPLE_TYPE,
			     .sample_id_all = 1 } },
		.names = { "cycles" },
		.arguments = (char *[]){ "record", NULL },
		.nr_cpus = 1,
	};
	char path[] = "/tmp/pmcount-rotation-XXXXXX";
	struct perfdata_writer writer = { 0 };
	size_t before;

	(void)state;
	close(mkstemp(path));
	notices_silence();
	rotation = rotation_new(&options, &config, output_open(path, never), &writer);
	output_keep();
	now = 1;
	put_mapping(PARENT, 0x1000, "/parent");
	before = memory_after(200);
	/* That is less than a byte for each of the 18,000 further children. */
	assert_true(memory_after(1800) < before + 4096);
	put_segment(true);
	rotation_free(rotation);
	assert_int_equal(writer.error, 0);
	check_dump(path);
	unlink(path);
}

static void update(void *processes, const struct perf_event_header *record)
{
	processes_update(processes, record);
}

static void describe_mapping(void *out, const struct perf_event_header *record)
{
	const struct perfdata_mmap2 *map = (const void *)record;

	fprintf(out, "%u %" PRIu64 "+%" PRIu64 "@%" PRIu64 " %s,", map->pid, map->start,
		map->length, map->offset, (const char *)(map + 1));
}

static void add_mapping(struct processes *processes, uint32_t pid, uint64_t start, uint64_t length,
			const char *name)
{
	struct perfdata_mmap2 map = { .pid = pid, .tid = pid, .start = start, .length = length };

	synthesize_mapping(&(struct synthesizer){ update, processes, 1 }, &map, name);
}

static void a_mapping_replaces_what_it_overlaps_in_its_own_process(void **state)
{
	struct perfdata_task fork = { { PERF_RECORD_FORK, 0, sizeof(fork) }, 2, 1, 2, 1, 0 };
	struct processes processes = { 0 };
	struct buffer text;
	FILE *out = buffer_open(&text);

	(void)state;
	add_mapping(&processes, 1, 10, 30, "/a");
	add_mapping(&processes, 1, 50, 10, "/b");
	processes_update(&processes, &fork.header);
	add_mapping(&processes, 1, 20, 5, "/middle");
	add_mapping(&processes, 2, 30, 40, "/end");
	processes_replay(&processes, describe_mapping, out);
	buffer_close(out);
	assert_string_equal(text.data, "1 10+10@0 /a,1 20+5@0 /middle,1 25+15@15 /a,1 50+10@0 /b,"
				       "2 10+20@0 /a,2 30+40@0 /end,");
	free(text.data);
	processes_free(&processes);
}

/* The least CPU time, of three tries, for a process that makes so many mappings, threads and children. */
static uint64_t time_for(uint32_t count)
{
	uint64_t least = UINT64_MAX;

	for (int try = 0; try < 3; try++) {
		uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID), time;
		struct processes processes = { 0 };

		for (uint32_t i = 1; i <= count; i++)
			add_mapping(&processes, 1, 2ULL * i, 1, "//anon");
		for (uint32_t id = 2; id < 2 * count; id++) {
			struct perfdata_task fork = {
				{ PERF_RECORD_FORK, 0, sizeof(fork) }, id % 2 ? id : 1, 1, id, 1, 0
			};

			processes_update(&processes, &fork.header);
		}
		processes_free(&processes);
		time = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
		least = MIN(least, time);
	}
	return least;
}

static void ten_times_the_threads_and_mappings_cost_far_less_than_a_hundred_times(void **state)
{
	(void)state;
	assert_in_range(time_for(5000), 0, 35 * time_for(500));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(memory_stays_the_same),
		cmocka_unit_test(a_mapping_replaces_what_it_overlaps_in_its_own_process),
		cmocka_unit_test(
			ten_times_the_threads_and_mappings_cost_far_less_than_a_hundred_times),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
