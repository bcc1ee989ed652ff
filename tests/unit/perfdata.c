// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <sys/param.h>
#include <zstd.h>

#include "draft.h"

#define NR_SAMPLES 12
#define SAMPLE_SIZE sizeof(struct perfdata_sample)
#define FORMAT_LOST (1U << 4)

struct result {
	bool opened;
	size_t samples;
	char message[256], first_name[256];
};

/* Samples must come with the periods 0, 1, 2..., and alternate between the two events. */
static struct result read_all(const struct draft *draft, size_t size, bool piped)
{
	int fd = draft_fd(draft, size, piped);
	const struct perfdata_record *record;
	struct perfdata_reader *reader;
	struct result result = { 0 };

	reader = perfdata_open_fd(fd, result.message, sizeof(result.message));
	result.opened = reader;
	while (reader && (record = perfdata_next(reader))) {
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		assert_int_equal(record->event, result.samples % 2);
		assert_int_equal(record->tid, 8);
		assert_int_equal(record->period, result.samples++);
	}
	if (reader) {
		snprintf(result.message, sizeof(result.message), "%s",
			 perfdata_info(reader)->damage);
		memcpy(result.first_name, perfdata_info(reader)->events[0].name,
		       sizeof(result.first_name));
		perfdata_close(reader);
	}
	return result;
}

static void put_numbered(struct draft *draft, uint64_t number)
{
	put_sample(draft, 1 + number % 2, 8, 100 + number, number);
}

static void put_samples(struct draft *draft)
{
	for (int i = 0; i < NR_SAMPLES; i++)
		put_numbered(draft, i);
}

enum {
	ATTRS_AT = 120,
	DATA_AT = ATTRS_AT + 2 * (DRAFT_ATTR_SIZE + 16),
	DATA_SIZE_AT = 48
};

/* The file format, whose one feature names the first event. */
static struct draft make_file(bool big_endian)
{
	struct draft draft = { .big_endian = big_endian };

	put64(&draft, PERFDATA_MAGIC, 104, DRAFT_ATTR_SIZE + 16, ATTRS_AT, DATA_AT - ATTRS_AT,
	      DATA_AT, NR_SAMPLES * SAMPLE_SIZE, 0, 0, 1 << PERFDATA_FEATURE_EVENT_DESC, 0, 0, 0);
	put64(&draft, 1, 2);
	for (uint64_t config = 0; config < 2; config++) {
		put_attr(&draft, config, PERFDATA_SAMPLE_TYPE, 0);
		put64(&draft, 104 + 8 * config, 8);
	}
	put_samples(&draft);
	put64(&draft, draft.size + 16, 32);
	put32(&draft, 1, 0, 1, 8);
	put_bytes(&draft, "a\033[name", 8);
	put64(&draft, 1);
	return draft;
}

static void expect_cut_at(const struct result *result, size_t size)
{
	char place[32];

	snprintf(place, sizeof(place), "cut short at byte %zu,", size);
	if (!strstr(result->message, size ? place : "empty"))
		fail_msg("a cut at %zu gave \"%s\"", size, result->message);
}

static void a_file_cut_at_any_byte_gives_what_came_before(void **state)
{
	(void)state;
	for (int way = 0; way < 4; way++) {
		struct draft draft = make_file(way & 1);
		struct result result = read_all(&draft, draft.size, way & 2);

		assert_string_equal(result.message, "");
		assert_string_equal(result.first_name, "a?[name");
		assert_int_equal(result.samples, NR_SAMPLES);
		for (size_t size = 0; size < draft.size; size++) {
			result = read_all(&draft, size, way & 2);
			expect_cut_at(&result, size);
			assert_int_equal(result.opened, size >= DATA_AT);
			if (result.opened)
				assert_int_equal(result.samples,
						 MIN((size - DATA_AT) / SAMPLE_SIZE, NR_SAMPLES));
		}
		free(draft.bytes);
	}
}

static void a_file_that_was_never_closed_is_read_to_its_end(void **state)
{
	struct draft draft = make_file(false);
	struct result result;

	(void)state;
	set_number(&draft, DATA_SIZE_AT, 0, 8);
	result = read_all(&draft, DATA_AT + NR_SAMPLES * SAMPLE_SIZE, false);
	assert_int_equal(result.samples, NR_SAMPLES);
	assert_string_equal(result.first_name, "cycles");
	assert_non_null(strstr(result.message, "unfinished"));
	free(draft.bytes);
}

/* One zstd stream in records that each expand to @chunk bytes, so that samples straddle them. */
static struct draft make_compressed(bool big_endian, uint32_t type, size_t chunk)
{
	struct draft draft = begin_pipe(big_endian, PERFDATA_SAMPLE_TYPE, 0);
	struct draft plain = { .big_endian = big_endian };
	ZSTD_CStream *stream = ZSTD_createCStream();

	put_samples(&plain);
	for (size_t at = 0; at < plain.size; at += chunk) {
		ZSTD_inBuffer in = { plain.bytes + at, MIN(chunk, plain.size - at), 0 };
		uint8_t packed[1024] = { 0 };
		ZSTD_outBuffer out = { packed, sizeof(packed), 0 };

		assert_int_equal(ZSTD_compressStream2(stream, &out, &in, ZSTD_e_flush), 0);
		begin_record(&draft, type, 0);
		if (type == PERFDATA_RECORD_COMPRESSED2)
			put64(&draft, out.pos);
		put_bytes(&draft, packed,
			  type == PERFDATA_RECORD_COMPRESSED2 ? roundup(out.pos, 8) : out.pos);
		end_record(&draft);
		put_round(&draft);
	}
	ZSTD_freeCStream(stream);
	free(plain.bytes);
	return draft;
}

static void compressed_records_are_one_stream_that_may_be_cut(void **state)
{
	(void)state;
	for (int way = 0; way < 4; way++) {
		struct draft draft = make_compressed(
			way & 1, way & 2 ? PERFDATA_RECORD_COMPRESSED2 : PERFDATA_RECORD_COMPRESSED,
			101);
		size_t samples = 0, silent = 0;

		for (size_t size = 0; size <= draft.size; size++) {
			struct result result = read_all(&draft, size, true);

			assert_true(result.samples >= samples);
			samples = result.samples;
			if (result.message[0])
				expect_cut_at(&result, size);
			else
				silent++;
		}
		assert_int_equal(samples, NR_SAMPLES);
		/* A pipe looks whole after each attr, and before and after the last round's end. */
		assert_int_equal(silent, 4);
		free(draft.bytes);
	}
}

static void records_come_in_order_of_time_across_rounds(void **state)
{
	static const int order[] = { 1, 4, 0, -1, 5, 2, 7, 3, -1, 6, 9, -1, 8, -1, 11, 10 };
	struct draft draft = begin_pipe(false, PERFDATA_SAMPLE_TYPE, 0);
	struct result result;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		if (order[i] < 0)
			put_round(&draft);
		else
			put_numbered(&draft, order[i]);
	}
	result = read_all(&draft, draft.size, true);
	assert_int_equal(result.samples, NR_SAMPLES);
	free(draft.bytes);
}

/* These overflow the reader's queue. Each run of five is written backwards. */
static void records_come_in_order_without_any_round(void **state)
{
	const size_t count = 1500000;
	struct draft draft = begin_pipe(false, PERFDATA_SAMPLE_TYPE, 0);

	(void)state;
	for (size_t i = 0; i < count; i++)
		put_numbered(&draft, i / 5 * 5 + 4 - i % 5);
	assert_int_equal(read_all(&draft, draft.size, false).samples, count);
	free(draft.bytes);
}

static void data_after_a_record_is_stepped_over(void **state)
{
	struct draft draft = begin_pipe(true, PERFDATA_SAMPLE_TYPE, 0);

	(void)state;
	begin_record(&draft, PERFDATA_RECORD_TRACING_DATA, 0);
	put32(&draft, 16, 0);
	end_record(&draft);
	put64(&draft, 0, 0);
	begin_record(&draft, PERFDATA_RECORD_AUXTRACE, 0);
	put64(&draft, 8, 0, 0, 0, 0);
	end_record(&draft);
	put64(&draft, 0);
	begin_record(&draft, 1000, 0);
	end_record(&draft);
	put_samples(&draft);
	assert_int_equal(read_all(&draft, draft.size, true).samples, NR_SAMPLES);
	free(draft.bytes);
}

static void put_values(struct draft *draft, uint64_t format)
{
	bool group = format & PERF_FORMAT_GROUP;

	put64(draft, group ? 2 : 500);
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		put64(draft, 30);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		put64(draft, 20);
	for (uint64_t i = 0; i <= group; i++) {
		if (group)
			put64(draft, 500 + i);
		if (format & PERF_FORMAT_ID)
			put64(draft, 1 + i);
		if (format & FORMAT_LOST)
			put64(draft, 40 + i);
	}
}

static void expect_values(const struct perfdata_record *record, uint64_t format)
{
	assert_int_equal(record->nr_values, format & PERF_FORMAT_GROUP ? 2 : 1);
	assert_int_equal(record->time_enabled, format & PERF_FORMAT_TOTAL_TIME_ENABLED ? 30 : 0);
	assert_int_equal(record->time_running, format & PERF_FORMAT_TOTAL_TIME_RUNNING ? 20 : 0);
	for (size_t i = 0; i < record->nr_values; i++) {
		struct perfdata_value value = perfdata_record_value(record, i);

		assert_int_equal(value.value, 500 + i);
		assert_int_equal(value.id, format & PERF_FORMAT_ID ? 1 + i : 0);
		assert_int_equal(value.lost, format & FORMAT_LOST ? 40 + i : 0);
	}
}

static const struct perfdata_record *next_of_type(struct perfdata_reader *reader, uint32_t type)
{
	const struct perfdata_record *record;

	while ((record = perfdata_next(reader))) {
		if (record->type == type)
			return record;
	}
	die("no record of type %u", type);
}

/* Every field up to the raw data, with the id in its old place, and one that follows. */
static void check_fields(bool big_endian, uint64_t format)
{
	struct draft draft = begin_pipe(big_endian, (2 * PERF_SAMPLE_RAW - 1) | PERF_SAMPLE_WEIGHT,
					format);
	const struct perfdata_record *record;
	struct perfdata_reader *reader;
	int fd;

	begin_record(&draft, PERF_RECORD_SAMPLE, 0);
	put64(&draft, 0x400000);
	put32(&draft, 7, 8);
	put64(&draft, 100, 0xdead, 2, 9);
	put32(&draft, 3, 0);
	put64(&draft, 1234);
	put_values(&draft, format);
	put64(&draft, 2, 0x401000, 0x402000);
	put32(&draft, 4, 0x72727272);
	put64(&draft, 77);
	end_record(&draft);
	begin_record(&draft, PERF_RECORD_COMM, 0);
	put32(&draft, 7, 8);
	put_bytes(&draft, "worker\0", 8);
	put32(&draft, 5, 6);
	put64(&draft, 101, 2, 9);
	put32(&draft, 3, 0);
	end_record(&draft);

	fd = draft_fd(&draft, draft.size, true);
	reader = must_open(fd);
	record = next_of_type(reader, PERF_RECORD_SAMPLE);
	assert_true(record->event == 1 && record->ip == 0x400000 && record->pid == 7 &&
		    record->tid == 8);
	assert_true(record->time == 100 && record->stream_id == 9 && record->cpu == 3 &&
		    record->period == 1234);
	expect_values(record, format);
	assert_int_equal(record->raw.left, 4);
	assert_memory_equal(record->raw.at, "rrrr", 4);
	record = next_of_type(reader, PERF_RECORD_COMM);
	assert_true(record->event == 1 && record->tid == 8 && record->time == 101 &&
		    record->cpu == 3);
	assert_string_equal(record->comm, "worker");
	perfdata_close(reader);
	free(draft.bytes);
}

static void every_read_format_is_decoded_in_both_byte_orders(void **state)
{
	(void)state;
	for (uint64_t format = 0; format < 2 * FORMAT_LOST; format++) {
		check_fields(false, format);
		check_fields(true, format);
	}
}

/* An allocation of any such size would fail, and end the test. */
static void no_size_in_a_file_is_trusted(void **state)
{
	static const uint64_t lies[] = { 1ULL << 46, UINT64_MAX, UINT64_MAX - 7 };
	struct draft draft = make_file(false);

	(void)state;
	for (size_t at = 8; at + 8 <= draft.size; at += 4) {
		uint64_t truth;

		if (at + 8 > DATA_AT && at < DATA_AT + NR_SAMPLES * SAMPLE_SIZE)
			continue;
		memcpy(&truth, draft.bytes + at, sizeof(truth));
		for (size_t i = 0; i < 2 * ARRAY_SIZE(lies); i++) {
			int fd;
			char error[256] = "";
			struct perfdata_reader *reader;
			size_t records = 0;

			set_number(&draft, at, lies[i / 2], 8);
			fd = draft_fd(&draft, draft.size, i % 2);
			reader = perfdata_open_fd(fd, error, sizeof(error));
			assert_true(reader || error[0]);
			while (reader && perfdata_next(reader))
				records++;
			assert_in_range(records, 0, draft.size / 8);
			if (reader)
				perfdata_close(reader);
		}
		memcpy(draft.bytes + at, &truth, sizeof(truth));
	}
	free(draft.bytes);
}

static void a_record_of_no_size_ends_the_reading(void **state)
{
	struct draft draft = make_file(false);
	struct result result;

	(void)state;
	set_number(&draft, DATA_AT + 3 * SAMPLE_SIZE + 6, 0, 2);
	result = read_all(&draft, draft.size, false);
	assert_int_equal(result.samples, 3);
	assert_non_null(strstr(result.message, "damaged at byte 576,"));
	free(draft.bytes);
}

static void a_newer_format_is_refused(void **state)
{
	struct draft draft = begin_pipe(false, PERFDATA_SAMPLE_TYPE, 0);
	struct result result;

	(void)state;
	put_start(&draft, PERFDATA_VERSION + 1, PERFDATA_CLOCK_RAW, 100);
	put_samples(&draft);
	result = read_all(&draft, draft.size, false);
	assert_false(result.opened);
	assert_non_null(strstr(result.message, "upgrade pmcount"));
	free(draft.bytes);
}

/* What note_read() gives a later release, whose struct has one more field, for such a note. */
static bool read_grown_note(uint64_t kind, size_t words, uint64_t first, uint64_t *added)
{
	static const size_t released[] = {
		[PERFDATA_NOTE_START] = 12, [PERFDATA_NOTE_TOTALS] = 16
	};
	struct draft draft = { .big_endian = true };
	struct perfdata_record record;
	struct {
		struct perfdata_note note;
		uint64_t fields[17];
	} grown;
	bool whole;

	memset(&grown, 0xff, sizeof(grown));
	begin_note(&draft, kind, 1000);
	for (size_t i = 0; i < words; i++)
		put64(&draft, i ? 77 : first);
	end_record(&draft);
	assert_true(perfdata_decode(
		&(struct perf_event_attr){ 0 },
		(struct cursor){ draft.bytes, draft.size, BYTE_ORDER != BIG_ENDIAN, false },
		&record));
	whole = note_read(&record, &grown.note, sizeof(grown.note) + 8 * (released[kind] + 1));
	if (whole)
		assert_int_equal(grown.fields[released[kind] - 1], 77);
	*added = grown.fields[released[kind]];
	free(draft.bytes);
	return whole;
}

static void a_field_that_an_old_note_lacks_is_zero(void **state)
{
	uint64_t added;

	(void)state;
	assert_true(read_grown_note(PERFDATA_NOTE_START, 12, 1, &added) && added == 0);
	assert_true(read_grown_note(PERFDATA_NOTE_START, 14, 1, &added) && added == 77);
	assert_false(read_grown_note(PERFDATA_NOTE_START, 11, 1, &added));
	/* The members' values follow at the offset in the first field, and are no fields. */
	assert_true(read_grown_note(PERFDATA_NOTE_TOTALS, 20, 176, &added) && added == 0);
	assert_true(read_grown_note(PERFDATA_NOTE_TOTALS, 21, 184, &added) && added == 77);
	assert_false(read_grown_note(PERFDATA_NOTE_TOTALS, 20, 168, &added));
}

static void other_kinds_of_file_are_refused_by_name(void **state)
{
	struct draft draft = begin_pipe(false, 0, 0);
	struct result result;

	(void)state;
	begin_record(&draft, PERFDATA_RECORD_STAT_CONFIG, 0);
	put64(&draft, 0);
	end_record(&draft);
	result = read_all(&draft, draft.size, true);
	assert_false(result.opened);
	assert_non_null(strstr(result.message, "'perf stat record'"));
	memcpy(draft.bytes, "PERFFILE", 8);
	result = read_all(&draft, draft.size, false);
	assert_false(result.opened);
	assert_non_null(strstr(result.message, "perf's first format"));
	free(draft.bytes);
}

/* That is how simpleperf writes it. */
static void tracing_data_may_be_inside_its_record(void **state)
{
	struct draft draft = begin_pipe(false, PERFDATA_SAMPLE_TYPE, 0);
	struct result result;

	(void)state;
	begin_record(&draft, PERFDATA_RECORD_TRACING_DATA, 0);
	put32(&draft, 20, 1, 2, 3, 4, 5);
	end_record(&draft);
	put_samples(&draft);
	result = read_all(&draft, draft.size, false);
	assert_string_equal(result.message, "");
	assert_int_equal(result.samples, NR_SAMPLES);
	free(draft.bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_field_that_an_old_note_lacks_is_zero),
		cmocka_unit_test(a_file_cut_at_any_byte_gives_what_came_before),
		cmocka_unit_test(a_file_that_was_never_closed_is_read_to_its_end),
		cmocka_unit_test(compressed_records_are_one_stream_that_may_be_cut),
		cmocka_unit_test(records_come_in_order_of_time_across_rounds),
		cmocka_unit_test(records_come_in_order_without_any_round),
		cmocka_unit_test(data_after_a_record_is_stepped_over),
		cmocka_unit_test(every_read_format_is_decoded_in_both_byte_orders),
		cmocka_unit_test(no_size_in_a_file_is_trusted),
		cmocka_unit_test(a_record_of_no_size_ends_the_reading),
		cmocka_unit_test(a_newer_format_is_refused),
		cmocka_unit_test(other_kinds_of_file_are_refused_by_name),
		cmocka_unit_test(tracing_data_may_be_inside_its_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
