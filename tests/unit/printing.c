// SPDX-License-Identifier: GPL-2.0-only
/* A recording of known content, from the writer to every form of report and diff; and stat's. */
#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "diff/cause.h"
#include "diff/print.h"
#include "perfdata/writer.h"
#include "report/data.h"
#include "report/svg.h"
#include "report/text.h"
#include "stat/print.h"
#include "util/jsonout.h"

#include <cmocka.h>

#define ORIGIN (5 * NSEC_PER_SEC)
/* Each millisecond has a sample of a million cycles, and twice as many instructions. */
#define PERIOD 1000000ULL
#define TID 8

static char printed[1 << 16];
static int saved_stdout, capture_fd;

static void capture(void)
{
	fflush(stdout);
	saved_stdout = dup(STDOUT_FILENO);
	capture_fd = memfd_create("stdout", 0);
	dup2(capture_fd, STDOUT_FILENO);
}

static void end_capture(void)
{
	fflush(stdout);
	dup2(saved_stdout, STDOUT_FILENO);
	memset(printed, 0, sizeof(printed));
	assert_true(pread(capture_fd, printed, sizeof(printed) - 1, 0) > 0);
	close(capture_fd);
	close(saved_stdout);
}

static void expect_text(const char *text)
{
	if (!strstr(printed, text))
		fail_msg("'%s' is not in:\n%s", text, printed);
}

static void expect_json(const char *pointer, const char *text)
{
	json_object *root = json_tokener_parse(printed), *value;

	assert_int_equal(json_pointer_get(root, pointer, &value), 0);
	assert_string_equal(json_object_get_string(value), text);
	json_object_put(root);
}

static void put_samples(struct write_queue *queue, uint64_t ms)
{
	for (uint64_t i = 0; i < 2 * ms; i++) {
		struct perfdata_sample *sample = queue_reserve(queue, sizeof(*sample));

		*sample = (struct perfdata_sample){
			.header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof(*sample) },
			.id = PERFDATA_MEMBER_ID(i % 2),
			.pid = TID,
			.tid = TID,
			.time = ORIGIN + (i / 2 + 1) * NSEC_PER_MSEC,
			.period = PERIOD << i % 2,
		};
	}
}

static void put_notes(struct write_queue *queue, uint64_t ms)
{
	uint64_t time = ms * NSEC_PER_MSEC, cycles = ms * PERIOD;
	struct {
		struct perfdata_thread thread;
		struct perfdata_thread_value counts[2];
		struct perfdata_totals totals;
		struct perfdata_total values[2];
	} notes = {
		.thread = { note_header(PERFDATA_NOTE_THREAD, ORIGIN + time, 2),
			    sizeof(notes.thread), .pid = TID, .tid = TID, .run_time = time,
			    .comm = "=a,<b" },
		.counts = { { cycles, 0 }, { 2 * cycles, 0 } },
		.totals = { note_header(PERFDATA_NOTE_TOTALS, ORIGIN + time, 2),
			    sizeof(notes.totals), .final = 1, .time_enabled = time },
		.values = { { cycles, time, time, 0 }, { 2 * cycles, time, time, 0 } },
	};

	memcpy(queue_reserve(queue, sizeof(notes)), &notes, sizeof(notes));
}

static int never(void)
{
	return 0;
}

/* Record a run of @ms to @path, which may be a FIFO. */
static void write_run(const char *path, uint64_t ms, int compression)
{
	struct perfdata_config config = {
		.start = { note_header(PERFDATA_NOTE_START, ORIGIN, 0), 2, .nr_members = 2 },
		.names = { "cycles", "instructions" },
		.arguments = (char *[]){ "record", "work", NULL },
		.compression = compression,
	};
	struct perfdata_writer writer = { 0 };
	struct write_queue queue;

	for (size_t i = 0; i < 2; i++)
		config.attrs[i] = (struct perf_event_attr){ .size = PERFDATA_ATTR_SIZE,
							    .config = i,
							    .sample_type = PERFDATA_SAMPLE_TYPE };
	assert_int_equal(perfdata_writer_open(&writer, output_open(path, never), &config), 0);
	queue_start(&queue, perfdata_writer_write, &writer);
	output_keep();
	put_samples(&queue, ms);
	queue_flush(&queue);
	put_notes(&queue, ms);
	queue_stop(&queue);
	assert_int_equal(perfdata_writer_close(&writer, &(struct buffer){ "", 0 }), 0);
}

/* The result lasts until the program ends. */
static struct analysis *analyse(const char *path, const struct mark *marks)
{
	return analysis_run(perfdata_open(path), path, marks, 0);
}

static void expect_run(const char *path, uint64_t ms)
{
	const struct analysis *analysis = analyse(path, NULL);

	assert_null(analysis->warnings);
	assert_int_equal(analysis->accuracy, ACCURACY_EXACT);
	assert_int_equal(analysis->sampled.samples, ms);
	assert_int_equal(analysis->sampled.counts[1], 2 * ms * PERIOD);
	assert_string_equal(analysis->info->args[2], "work");
}

/* 10,000 ms fill several of the queue's chunks. */
static void what_is_written_is_read_back(void **state)
{
	int fifo;

	(void)state;
	write_run("run", 10000, 0);
	write_run("run", 9000, 3);
	expect_run("run.old", 10000);
	expect_run("run", 9000);
	assert_int_equal(mkfifo("fifo", 0600), 0);
	fifo = open("fifo", O_RDONLY | O_NONBLOCK);
	write_run("fifo", 10, 0);
	assert_int_equal(dup2(fifo, STDIN_FILENO), STDIN_FILENO);
	expect_run("-", 10);
}

static void every_form_of_report_has_the_counts(void **state)
{
	struct analysis *analysis;
	char error[256];

	(void)state;
	write_run("run", 100, 0);
	analysis = analyse("run", marks_parse("5.04,solve", 10, error, sizeof(error)));
	capture();
	report_text(analysis);
	report_csv(analysis, ",");
	report_svg(analysis, stdout);
	end_capture();
	expect_text("instructions  200,000,000      100.0%");
	expect_text("solve    0.040000  60.0 ms       60  60,000,000   120,000,000  2.000");
	expect_text("\ntotal,,,exact,0,100000000,100000000,100,0,0,100000000,200000000,2\n");
	expect_text("\nthread,8,\"'=a,<b\",exact,");
	expect_text("\nmark,,solve,sampled,40000000,100000000,,60,0,0,60000000,120000000,2\n");
	/* The axes reach just past 1 G cycles and 2 G instructions a second. */
	expect_text(">1.2 G</text>");
	expect_text(">2.4 G</text>");
	capture();
	report_json(analysis);
	end_capture();
	expect_json("/totals/counts/1", "200000000");
	expect_json("/ratios/0/name", "IPC");
	expect_json("/threads/0/name", "=a,<b");
	expect_json("/marks/1/samples", "60");
}

static void both_forms_of_diff_name_the_cause(void **state)
{
	struct comparison *comparison;

	(void)state;
	write_run("run", 100, 0);
	write_run("run", 150, 0);
	comparison = comparison_new(analyse("run.old", NULL), analyse("run", NULL));
	comparison_explain(comparison);
	capture();
	diff_text(comparison);
	end_capture();
	expect_text("50% more instructions; 50.0 ms more in user mode");
	expect_text("+100,000,000  +50.0%");
	capture();
	diff_json(comparison);
	end_capture();
	expect_json("/cause", "user");
	expect_json("/events/1/b/count", "300000000");
	expect_json("/threads/0/a/on_cpu_ns", "100000000");
	comparison_free(comparison);
}

/* Five runs that count 1,000 page faults each, but for the third. */
static void print_runs(struct printer printer)
{
	struct pmcount_events *events = events_new();
	struct count_table table = { .nr_events = 1 };
	struct runs runs = { 0 };
	struct plan plan;

	must(pmcount_events_parse(events, "page-faults"));
	plan_make(&plan, events, 0);
	for (int run = 1; run <= 5; run++) {
		count_table_row(&table, 0, -1)->counts[0] = (struct count){ run == 3 ? 1500 : 1000,
									    70, 70, COUNT_PRESENT };
		runs_add(&runs, &table, NSEC_PER_SEC);
	}
	runs_finish(&runs);
	printer.out = stdout;
	printer.plan = &plan;
	printer.runs = &runs;
	capture();
	print_counts(&printer, &runs.table);
	end_capture();
	runs_free(&runs);
	count_table_clear(&table);
	plan_free(&plan);
	pmcount_events_free(events);
}

/* The mean is 1,100, and its standard error 100. */
static void every_form_of_stat_has_the_mean_and_the_outlier(void **state)
{
	(void)state;
	setenv("LC_ALL", "C", 1);
	print_runs((struct printer){ .title = "'work'" });
	expect_text("stats for 'work' (5 runs)");
	expect_text("( +- 9.09%, 1000 to 1500 )");
	expect_text("outliers: 1500 (run 3)");
	print_runs((struct printer){ .separator = ";" });
	assert_string_equal(printed, "1100;;page-faults;9.09%;70;100.00;;;;1000;1500;3\n");
	print_runs((struct printer){ .json = true });
	expect_json("/count", "1100");
	expect_json("/outliers/0/run", "3");
}

static char directory[] = "/tmp/pmcount-printing-XXXXXX";

static int enter_directory(void **state)
{
	(void)state;
	return !mkdtemp(directory) || chdir(directory);
}

static int remove_directory(void **state)
{
	(void)state;
	return unlink("run") || unlink("run.old") || unlink("fifo") || rmdir(directory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_written_is_read_back),
		cmocka_unit_test(every_form_of_report_has_the_counts),
		cmocka_unit_test(both_forms_of_diff_name_the_cause),
		cmocka_unit_test(every_form_of_stat_has_the_mean_and_the_outlier),
	};

	return cmocka_run_group_tests(tests, enter_directory, remove_directory);
}
