// SPDX-License-Identifier: GPL-2.0-only
/* pmcount check -i, on pipe-format recordings that no guest's kernel would give. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "check/recording.h"
#include "perfdata/format.h"

#define PERIOD 100000ULL
#define PAUSE (30 * PERIOD)
#define SKEW 30
#define NR_CPUS 2

/* One thread on one CPU. */
struct stream {
	uint32_t cpu, tid;
	uint64_t counts[NR_ROLES];
};

static FILE *file;
static uint64_t now;

static uint64_t id_of(int role, uint32_t cpu)
{
	return 100 + 10 * role + cpu;
}

static void put_record(uint32_t type, const void *body, size_t size)
{
	struct perf_event_header header = { .type = type, .size = sizeof(header) + size };

	assert_int_equal(fwrite(&header, sizeof(header), 1, file), 1);
	assert_int_equal(fwrite(body, size, 1, file), 1);
}

static void begin(uint64_t member_config)
{
	const uint64_t header[] = { PERFDATA_MAGIC, PERFDATA_PIPE_HEADER_SIZE };

	file = tmpfile();
	assert_non_null(file);
	assert_int_equal(fwrite(header, sizeof(header), 1, file), 1);
	for (int role = 0; role < NR_ROLES; role++) {
		struct {
			struct perf_event_attr attr;
			uint64_t ids[NR_CPUS];
		} body = { .ids = { id_of(role, 0), id_of(role, 1) } };

		body.attr = (struct perf_event_attr){
			.size = sizeof(body.attr),
			.config = role == MEMBER ? member_config : PERF_COUNT_HW_CPU_CYCLES,
			.sample_period = role == LEADER ? PERIOD : 0,
			.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
				       PERF_SAMPLE_READ,
			.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
			.inherit = 1,
			.exclude_kernel = 1,
			.sample_id_all = 1,
		};
		put_record(PERFDATA_RECORD_ATTR, &body, sizeof(body));
	}
}

/* A pid and a tid that are equal, so that the word is the same in either byte order. */
static uint64_t who(const struct stream *stream)
{
	return (uint64_t)stream->tid << 32 | stream->tid;
}

static void sample(struct stream *stream, uint64_t extra)
{
	const uint64_t body[] = {
		who(stream),
		now += PERIOD,
		id_of(LEADER, stream->cpu),
		NR_ROLES,
		stream->counts[LEADER] += PERIOD,
		id_of(LEADER, stream->cpu),
		stream->counts[MEMBER] += PERIOD + SKEW + extra,
		id_of(MEMBER, stream->cpu),
	};

	put_record(PERF_RECORD_SAMPLE, body, sizeof(body));
}

static void mark(const struct stream *stream, uint32_t type, int role)
{
	const uint64_t id = id_of(role, stream->cpu),
		       body[] = { now, id, id, who(stream), now, id };

	put_record(type, body, sizeof(body));
}

/* Three streams in step, of which the last is throttled, in the name of @role. */
static void record_ticks(int role, uint64_t extra)
{
	struct stream streams[] = { { 0, 7, { 0, 0 } },
				    { 1, 8, { 5, 900000 } },
				    { 0, 8, { 0, 0 } } };

	for (int tick = 0; tick < 10; tick++) {
		for (int i = 0; i < 9; i++)
			sample(&streams[i % 3], 0);
		mark(&streams[2], PERF_RECORD_THROTTLE, role);
		sample(&streams[2], 0);
		sample(&streams[0], 0);
		now += PAUSE;
		mark(&streams[2], PERF_RECORD_UNTHROTTLE, role);
		sample(&streams[2], extra);
	}
}

static struct finding group_counts(void)
{
	struct outcome outcome = { .check = checks };
	struct perfdata_reader *reader;
	struct recording *recording;
	struct finding finding;
	char error[256];

	assert_int_equal(fseek(file, 0, SEEK_SET), 0);
	reader = perfdata_open_fd(dup(fileno(file)), error, sizeof(error));
	assert_non_null(reader);
	recording = recording_read(reader);
	assert_non_null(recording);
	assert_string_equal(perfdata_info(reader)->damage, "");
	recording_check(recording, &outcome);
	assert_int_equal(arrlenu(outcome.findings), 1);
	finding = outcome.findings[0];
	arrfree(outcome.findings);
	recording_free(recording);
	perfdata_close(reader);
	fclose(file);
	return finding;
}

static void steady_skew_on_several_cpus_and_threads(void **state)
{
	struct finding finding;

	(void)state;
	begin(PERF_COUNT_HW_CPU_CYCLES);
	record_ticks(LEADER, 0);
	finding = group_counts();
	assert_int_equal(finding.verdict, VERDICT_PASS);
	assert_int_equal(finding.skew, SKEW);
	assert_int_equal(finding.samples, 120);
	assert_int_equal(finding.throttles, 10);
	assert_int_equal(finding.outliers, 0);
}

static void throttles_of_any_member_are_understood(void **state)
{
	(void)state;
	for (int role = 0; role < NR_ROLES; role++) {
		struct finding finding;

		begin(PERF_COUNT_HW_CPU_CYCLES);
		record_ticks(role, PAUSE);
		finding = group_counts();
		assert_int_equal(finding.verdict, VERDICT_FAIL);
		assert_int_equal(finding.seen - finding.expected, PAUSE + SKEW);
		assert_int_equal(finding.outliers, 0);
	}
}

static void different_members_are_not_compared(void **state)
{
	(void)state;
	begin(PERF_COUNT_HW_INSTRUCTIONS);
	record_ticks(LEADER, PAUSE);
	assert_int_equal(group_counts().verdict, VERDICT_SKIP);
}

static void a_lost_throttle_is_no_outlier(void **state)
{
	struct stream stream = { .tid = 7 };
	uint64_t lost[] = { id_of(LEADER, 0), 3, who(&stream), 0, id_of(LEADER, 0) };
	struct finding finding;

	(void)state;
	begin(PERF_COUNT_HW_CPU_CYCLES);
	for (int i = 0; i < 20; i++)
		sample(&stream, 0);
	lost[3] = now += PAUSE;
	put_record(PERF_RECORD_LOST, lost, sizeof(lost));
	sample(&stream, PAUSE);
	finding = group_counts();
	assert_int_equal(finding.verdict, VERDICT_INCONCLUSIVE);
	assert_int_equal(finding.outliers, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steady_skew_on_several_cpus_and_threads),
		cmocka_unit_test(throttles_of_any_member_are_understood),
		cmocka_unit_test(different_members_are_not_compared),
		cmocka_unit_test(a_lost_throttle_is_no_outlier),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
