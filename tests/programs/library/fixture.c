// SPDX-License-Identifier: GPL-2.0-only
/* library-test NAME runs one case, in a process of its own since sessions are inherited. */
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fixture.h"

struct pmcount_session *session;
struct harvest harvest;

static struct {
	const char *name;
	void (*run)(void);
} cases[128], *chosen;
static size_t nr_cases;
static struct pmcount_reader *reader;

void add_case(const char *name, void (*run)(void))
{
	cases[nr_cases].name = name;
	cases[nr_cases++].run = run;
}

void set(enum pmcount_option option, uint64_t value)
{
	ok(pmcount_session_set(session, option, value));
}

void describe(const char *events, uint64_t period)
{
	session = pmcount_session_open();
	ok(session ? 0 : -1);
	ok(pmcount_session_add_events(session, events, period));
	if (period)
		set(PMCOUNT_OPT_PERIOD, period);
}

void attach(void)
{
	ok(pmcount_session_attach_thread(session, 0));
	reader = pmcount_session_reader(session);
}

void attach_cpu(int cpu)
{
	ok(pmcount_session_attach_cpu(session, cpu));
	reader = pmcount_session_reader(session);
}

void start(void)
{
	ok(pmcount_session_start(session));
}

static void add_to_thread(const struct pmcount_item *item)
{
	struct thread_sum *thread = harvest.threads;

	while (thread < harvest.threads + harvest.nr_threads && thread->id != item->who->id)
		thread++;
	if (thread == harvest.threads + harvest.nr_threads)
		assert_true(++harvest.nr_threads < MAX_THREADS);
	assert_false(thread->ended);
	thread->id = item->who->id;
	thread->tid = item->who->tid;
	thread->deltas += item->deltas[0];
	thread->ended = item->record->type == PMCOUNT_RECORD_THREAD_END;
	if (item->record->type == PMCOUNT_RECORD_SAMPLE)
		thread->samples++;
	else
		thread->count = item->counts[0];

	harvest.deltas += item->deltas[0];
	harvest.run_time += item->run_time;
	if (item->deltas[0] > harvest.largest_delta)
		harvest.largest_delta = item->deltas[0];
}

void gather(void)
{
	const struct pmcount_item *item;
	int result;

	while ((result = pmcount_reader_next(reader, &item)) > 0) {
		const struct pmcount_record *record = item->record;

		assert_in_range(record->time, harvest.last_time, UINT64_MAX);
		assert_in_range(record->type, 1, PMCOUNT_RECORD_CLOCKS);
		harvest.last_time = record->time;
		harvest.records[record->type]++;
		harvest.flags |= item->flags;
		if (record->type == PMCOUNT_RECORD_SAMPLE)
			harvest.cpus |= 1ULL << record->cpu;
		if (record->type == PMCOUNT_RECORD_LOST)
			harvest.lost += ((const struct pmcount_lost_record *)record)->samples;
		if (record->type == PMCOUNT_RECORD_UNTHROTTLE)
			harvest.span_time +=
				((const struct pmcount_throttle_record *)record)->duration;
		if (item->who)
			add_to_thread(item);
		if (harvest.visit)
			harvest.visit(item);
	}
	ok(result);
}

struct pmcount_totals totals(void)
{
	struct pmcount_totals result;

	ok(pmcount_session_read(session, &result));
	return result;
}

struct pmcount_totals finish(void)
{
	ok(pmcount_session_pause(session));
	if (reader)
		gather();
	return totals();
}

struct thread_sum *thread_of(pid_t tid)
{
	size_t i = 0;

	while (i < harvest.nr_threads && harvest.threads[i].tid != (uint32_t)tid)
		i++;
	assert_true(i < harvest.nr_threads);
	return &harvest.threads[i];
}

pthread_t spawn(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, function, argument), 0);
	return thread;
}

void fault_pages(size_t count)
{
	size_t page = sysconf(_SC_PAGESIZE);
	volatile char *memory = mmap(NULL, count * page, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_true(memory != MAP_FAILED);
	madvise((void *)memory, count * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++)
		memory[i * page] = 1;
	munmap((void *)memory, count * page);
}

void pin_to(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	assert_int_equal(sched_setaffinity(0, sizeof(cpus), &cpus), 0);
}

void set_rate_limit(unsigned int rate)
{
	FILE *file = fopen("/proc/sys/kernel/perf_event_max_sample_rate", "w");

	assert_non_null(file);
	fprintf(file, "%u\n", rate);
	assert_int_equal(fclose(file), 0);
}

static void run_chosen(void **state)
{
	(void)state;
	chosen->run();
	pmcount_session_close(session);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(run_chosen) };

	for (chosen = cases; argc == 2 && chosen < cases + nr_cases; chosen++) {
		if (!strcmp(argv[1], chosen->name))
			return cmocka_run_group_tests(tests, NULL, NULL);
	}
	fputs("usage: library-test CASE\n", stderr);
	return 2;
}
