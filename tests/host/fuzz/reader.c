// SPDX-License-Identifier: GPL-2.0-only
/*
 * The library's reader, with the input in the module's place. Records are framed as the
 * module guarantees, and say anything. The input also chooses when the session starts
 * and pauses, and how far the reader has got by then.
 */
#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "reader.h"
#include "session.h"

#define NR_CPUS 5
#define RING_SIZE 4096
#define MAX_WORDS 32

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int __wrap_ioctl(int fd, unsigned long command, void *argument);

struct ring {
	struct pmcount_ring_writer writer;
	struct pmcount_ring_reader reader;
	struct pmcount_lost_record unreported;
	char *data;
};

static struct run {
	const uint8_t *input, *end;
	struct pmcount_session session;
	struct pmcount_ring mapped[NR_CPUS];
	struct ring rings[NR_CPUS];
	uint64_t now, last_time;
	uint64_t produced, delivered; /* samples; a reported loss is delivered too */
	const struct pmcount_record *held;
	uint64_t held_copy[MAX_WORDS];
} run;

static uint8_t byte(void)
{
	return run.input < run.end ? *run.input++ : 0;
}

/* Of any magnitude, from two bytes. */
static uint64_t word(void)
{
	uint64_t digits = (uint64_t)(int8_t)byte();

	return digits << byte() % 64;
}

static size_t least_size(uint8_t type)
{
	size_t values = run.session.nr_members * sizeof(uint64_t);

	if (type == PMCOUNT_RECORD_SAMPLE)
		return sizeof(struct pmcount_sample) + values +
		       (run.session.config.fields ? sizeof(uint64_t) : 0);
	return sizeof(struct pmcount_thread_record) + values;
}

static size_t make_record(uint64_t *words, uint8_t type, uint16_t cpu)
{
	struct pmcount_record header = { .type = type, .cpu = cpu };
	uint64_t value;

	header.size = (uint16_t)(least_size(type) + byte() % 2 * sizeof(uint64_t));
	header.flags = byte();
	header.time = run.now += byte() % 4;
	memcpy(words, &header, sizeof(header));
	words[2] = word();
	words[2] += !words[2];
	value = word();
	for (size_t i = 3; i < header.size / sizeof(uint64_t); i++)
		words[i] = value * i;
	return header.size;
}

static void put(struct ring *ring, const void *record, size_t size)
{
	for (size_t i = 0; i < size; i += 8, ring->writer.head += 8) {
		char *place = ring->data + ring->writer.head % RING_SIZE;

		memcpy(place, (const char *)record + i, 8);
		memcpy(place + RING_SIZE, place, 8);
	}
}

static void produce(uint16_t cpu, uint8_t type)
{
	struct ring *ring = &run.rings[cpu];
	struct pmcount_lost_record *lost = &ring->unreported;
	uint64_t words[MAX_WORDS];
	size_t size = make_record(words, type, cpu);
	bool sample = type == PMCOUNT_RECORD_SAMPLE;

	assert(ring->writer.head - ring->reader.tail <= RING_SIZE);
	run.produced += sample;
	if (ring->writer.head - ring->reader.tail + sizeof(*lost) + size > RING_SIZE) {
		++*(sample ? &ring->writer.lost_samples : &ring->writer.lost_records);
		++*(sample ? &lost->samples : &lost->records);
		return;
	}
	if (lost->samples || lost->records) {
		lost->header = (struct pmcount_record){ .type = PMCOUNT_RECORD_LOST,
							.size = sizeof(*lost),
							.time = run.now };
		put(ring, lost, sizeof(*lost));
		lost->samples = lost->records = 0;
	}
	put(ring, words, size);
}

static int snapshot(struct pmcount_snapshot *request)
{
	size_t count = byte() % 64, most = count * (least_size(PMCOUNT_RECORD_SNAPSHOT) + 8);
	uint64_t *words = (uint64_t *)(uintptr_t)request->records;

	if (most > request->size) {
		request->size = most;
		errno = ENOSPC;
		return -1;
	}
	for (request->size = 0; count--;)
		request->size += make_record(&words[request->size / 8], PMCOUNT_RECORD_SNAPSHOT, 0);
	return 0;
}

/* The clock may seem to lag, as if the newest records had come just after it was read. */
int __wrap_ioctl(int fd, unsigned long command, void *argument)
{
	(void)fd;
	if (command == PMCOUNT_IOC_CLOCKS)
		((struct pmcount_clocks *)argument)->raw = run.now - byte() % 8;
	return command == PMCOUNT_IOC_SNAPSHOT ? snapshot(argument) : 0;
}

static void check_deltas(const struct pmcount_item *item)
{
	const struct pmcount_thread_record *whole = (const void *)item->record;
	const struct pmcount_sample *sample = (const void *)item->record;
	const __u64 *values = item->record->type == PMCOUNT_RECORD_SAMPLE ? sample->values :
									    whole->values;

	assert(item->who->id == sample->who.id);
	for (size_t i = 0; i < run.session.nr_members; i++)
		assert(item->deltas[i] <= (item->flags & PMCOUNT_RECORD_F_GAP ? 0 : values[i]));
}

/* Returns false at the end of a round. */
static bool consume(void)
{
	const struct pmcount_item *item;
	int result;

	assert(!run.held || !memcmp(run.held, run.held_copy, run.held->size));
	result = pmcount_reader_next(run.session.reader, &item);
	assert(result >= 0);
	run.held = result ? item->record : NULL;
	if (!result)
		return false;
	memcpy(run.held_copy, run.held, run.held->size);

	if (run.held->type == PMCOUNT_RECORD_LOST) {
		run.delivered += ((const struct pmcount_lost_record *)run.held)->samples;
		return true;
	}
	run.delivered += run.held->type == PMCOUNT_RECORD_SAMPLE;
	assert(run.held->time >= run.last_time);
	run.last_time = run.held->time;
	if (item->who)
		check_deltas(item);
	return true;
}

static void set_up(void)
{
	struct pmcount_session *session = &run.session;

	session->configured = true;
	session->nr_members = 1 + byte() % PMCOUNT_MAX_MEMBERS;
	session->info.nr_cpus = NR_CPUS;
	session->config.flags = PMCOUNT_CONFIG_PER_THREAD;
	session->config.fields = byte() & PMCOUNT_FIELD_RUN_TIME;
	session->config.ring_size = RING_SIZE;
	session->rings = run.mapped;
	for (int cpu = 0; cpu < NR_CPUS; cpu++) {
		struct ring *ring = &run.rings[cpu];
		uint32_t start = -8U * byte();

		ring->data = malloc(2 * RING_SIZE);
		ring->writer.head = ring->reader.tail = start;
		run.mapped[cpu] = (struct pmcount_ring){
			ring->data, RING_SIZE - 1, start, start, &ring->writer, &ring->reader,
		};
	}
	if (!pmcount_session_reader(session))
		abort();
}

static void act(uint8_t action, uint8_t operand)
{
	static const uint8_t types[] = { PMCOUNT_RECORD_SAMPLE, PMCOUNT_RECORD_SAMPLE,
					 PMCOUNT_RECORD_THREAD_END, PMCOUNT_RECORD_THROTTLE, 200 };

	if (action < sizeof(types)) {
		for (int count = 1 + operand / 16; count--;)
			produce(operand % NR_CPUS, types[action]);
	} else if (action == sizeof(types)) {
		while (operand-- && consume())
			;
	} else if (action == sizeof(types) + 1) {
		pmcount_reader_snapshot(run.session.reader);
	} else {
		(operand % 2 ? pmcount_session_start : pmcount_session_pause)(&run.session);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	run = (struct run){ .input = data, .end = data + size, .now = 100 };
	set_up();
	while (run.input < run.end) {
		uint8_t action = byte() % 8;

		act(action, byte());
	}
	pmcount_session_pause(&run.session);
	/* The round in progress, and one more. */
	for (int rounds = 0; rounds < 2;)
		rounds += !consume();
	assert(run.delivered == run.produced);

	pmc_reader_free(run.session.reader);
	for (int cpu = 0; cpu < NR_CPUS; cpu++)
		free(run.rings[cpu].data);
	return 0;
}
