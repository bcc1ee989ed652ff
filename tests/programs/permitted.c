// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the caller may measure, and what it then gets to see.
 *
 *	permitted table PID		the requests that perf_event_open() allows, then those
 *					that pmcount does; PID is another user's
 *	permitted addresses EVENT	how many samples and kernel addresses it sees of itself
 *	permitted ids			how many samples of CPU 0 are its own, hidden, or others'
 *	permitted placement		where the counters of a session on itself are
 *	permitted exec PROGRAM		what is counted of "PROGRAM fault"
 */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "pmcount.h"
#include "raw.h"
#include "programs/workloads/loop.h"

#define NR_FAULTS 2000
#define NR_SAMPLES 300

struct request {
	const char *name;
	const char *event;
	pid_t tid;
	int cpu;
	bool chain;
	uint64_t period;
};

/* NULL if it is refused. */
static struct pmcount_session *try_pmcount(const struct request *request)
{
	struct pmcount_session *session = pmcount_session_open();

	if (session && !pmcount_session_add_events(session, request->event, true) &&
	    !pmcount_session_set(session, PMCOUNT_OPT_PERIOD, request->period) &&
	    !pmcount_session_set(session, PMCOUNT_OPT_FIELDS,
				 request->chain ? PMCOUNT_FIELD_CALLCHAIN : 0) &&
	    !(request->cpu < 0 ? pmcount_session_attach_thread(session, request->tid) :
				 pmcount_session_attach_cpu(session, request->cpu)) &&
	    pmcount_session_reader(session) && !pmcount_session_start(session))
		return session;
	if (errno != EACCES)
		errx(2, "%s", pmcount_error());
	pmcount_session_close(session);
	return NULL;
}

static struct pmcount_session *must_start(const struct request *request)
{
	struct pmcount_session *session = try_pmcount(request);

	if (!session)
		errx(2, "%s", pmcount_error());
	return session;
}

static bool try_perf(const struct request *request)
{
	struct perf_event_attr attr = raw_cycles(request->period);
	int fd;

	attr.exclude_kernel = !!strstr(request->event, ":u");
	attr.exclude_callchain_kernel = attr.exclude_kernel;
	attr.sample_type = PERF_SAMPLE_IP | (request->chain ? PERF_SAMPLE_CALLCHAIN : 0);
	fd = raw_event(attr, request->tid, request->cpu);
	if (fd < 0 && fd != -EACCES && fd != -EPERM)
		err(2, "perf_event_open");
	return fd >= 0 && !close(fd);
}

static void print_table(pid_t other)
{
	const struct request requests[] = {
		{ "own", "cycles:u", 0, -1, false, 10000000 },
		{ "own-chain", "cycles:u", 0, -1, true, 10000000 },
		{ "kernel", "cycles", 0, -1, false, 10000000 },
		{ "kernel-chain", "cycles:k", 0, -1, true, 10000000 },
		{ "cpu", "cycles:u", -1, 0, false, 10000000 },
		{ "other", "cycles:u", other, -1, false, 10000000 },
	};
	int cgroup = open("/sys/fs/cgroup", O_RDONLY | O_CLOEXEC);
	struct perf_event_attr attr = raw_cycles(0);
	struct pmcount_session *session;

	printf("perf:");
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		if (try_perf(&requests[i]))
			printf(" %s", requests[i].name);
	}
	if (syscall(SYS_perf_event_open, &attr, cgroup, 0, -1, PERF_FLAG_PID_CGROUP) >= 0)
		printf(" cgroup");
	printf("\npmcount:");
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		session = try_pmcount(&requests[i]);
		if (session)
			printf(" %s", requests[i].name);
		pmcount_session_close(session);
	}
	session = pmcount_session_open();
	printf("%s\n",
	       session && pmcount_session_add_cgroup(session, cgroup) >= 0 ? " cgroup" : "");
}

static const struct pmcount_sample *next_sample(struct pmcount_session *session, void (*work)(void))
{
	const struct pmcount_item *item;

	for (;;) {
		if (pmcount_reader_next(pmcount_session_reader(session), &item) < 1)
			work();
		else if (item->record->type == PMCOUNT_RECORD_SAMPLE)
			return (const void *)item->record;
	}
}

/* Most overflows that come a little late then find the CPU in the kernel. */
static void call_kernel(void)
{
	for (int i = 0; i < 1000; i++) {
		loop(100);
		getppid();
	}
}

static bool is_kernel(uint64_t ip)
{
	return ip >> 63 && ip < PERF_CONTEXT_MAX;
}

static void print_addresses(const char *event)
{
	struct pmcount_session *session =
		must_start(&(struct request){ "", event, 0, -1, true, 200000 });
	unsigned long ips = 0, in_chains = 0;

	for (int i = 0; i < NR_SAMPLES; i++) {
		const struct pmcount_sample *sample = next_sample(session, call_kernel);
		const __u64 *chain = pmcount_sample_field(session, sample, PMCOUNT_FIELD_CALLCHAIN);

		ips += is_kernel(sample->ip) || sample->header.mode == PMCOUNT_MODE_KERNEL;
		for (uint64_t j = 1; j <= chain[0]; j++)
			in_chains += is_kernel(chain[j]) || chain[j] == PERF_CONTEXT_KERNEL;
	}
	printf("%lu in samples, %lu in chains\n", ips, in_chains);
}

static void spin(void)
{
	loop(2000000);
}

/* A busy process must share CPU 0. */
static void print_ids(void)
{
	struct pmcount_session *session =
		must_start(&(struct request){ "", "cpu-clock:u", -1, 0, false, 1000000 });
	unsigned long own = 0, hidden = 0, others = 0;

	while (own < 20 || hidden + others < 20) {
		const struct pmcount_who *who = &next_sample(session, spin)->who;

		if (who->pid == (uint32_t)getpid() && who->tid == who->pid)
			own++;
		else if (who->pid || who->tid)
			others++;
		else
			hidden++;
	}
	printf("%lu hidden, %lu others\n", hidden, others);
}

/* Says when the faults are done, and lives until its input ends. */
static void fault(void)
{
	size_t page = (size_t)getpagesize();
	char *memory = mmap(NULL, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), byte = 0;

	for (int i = 0; i < NR_FAULTS; i++) {
		*memory = 1;
		madvise(memory, page, MADV_DONTNEED);
	}
	if (write(STDOUT_FILENO, &byte, 1) != 1 || read(STDIN_FILENO, &byte, 1))
		exit(2);
}

static const struct perf_event_mmap_page *map_sideband(struct pmcount_session *session)
{
	void *ring = mmap(NULL, 9 * (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
			  pmcount_session_sideband_fd(session, 0), 0);

	if (ring == MAP_FAILED)
		err(2, "cannot map the side-band");
	return ring;
}

static void print_mappings(const struct perf_event_mmap_page *ring, pid_t child)
{
	const struct {
		struct perf_event_header header;
		uint32_t pid;
	} * record;
	bool own = false, others = false;

	for (uint64_t at = 0; at < ring->data_head; at += record->header.size) {
		record = (const void *)((const char *)ring + ring->data_offset + at);
		own |= record->header.type == PERF_RECORD_MMAP2 && record->pid == (uint32_t)child;
		others |= record->pid != (uint32_t)child;
	}
	printf("mappings seen: %s\n", own ? "yes" : "no");
	printf("other processes seen: %s\n", others ? "yes" : "no");
}

/* The guest has one CPU. */
static void print_exec(const char *program)
{
	struct pmcount_config config = { .nr_members = 1 };
	const struct perf_event_mmap_page *sideband;
	struct pmcount_descriptor early = {};
	int to[2], from[2], fd = raw_open();
	struct pmcount_session *session;
	struct pmcount_totals totals;
	char byte = 0;
	pid_t child;

	if (pipe2(to, O_CLOEXEC) || pipe2(from, O_CLOEXEC))
		err(2, "pipe");
	child = fork();
	if (!child) {
		if (dup2(to[0], 0) == 0 && dup2(from[1], 1) == 1 && read(0, &byte, 1) == 1)
			execl(program, program, "fault", NULL);
		_exit(2);
	}
	close(from[1]);
	session = must_start(&(struct request){ "", "page-faults:u", child, -1, false, 1 });
	sideband = map_sideband(session);
	early.fd = raw_event(raw_software(PERF_COUNT_SW_PAGE_FAULTS, 0), child, -1);
	if (write(to[1], &byte, 1) != 1 || read(from[0], &byte, 1) != 1 ||
	    pmcount_session_read(session, &totals) || raw_ioctl(fd, PMCOUNT_IOC_CONFIGURE, &config))
		errx(2, "%s did not run", program);

	printf("counted: %s\n", totals.members[0].value >= NR_FAULTS / 10 ? "yes" : "no");
	printf("sampled: %s\n", totals.samples >= NR_FAULTS / 10 ? "yes" : "no");
	printf("partial: %s\n", totals.flags & PMCOUNT_TOTALS_F_PARTIAL ? "yes" : "no");
	printf("an earlier descriptor: %s\n", strerror(-raw_attach(fd, &early, 1)));
	/* This process is not measured, and now has a mapping to report. */
	if (mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
		err(2, "mmap");
	print_mappings(sideband, child);
	close(to[1]);
	waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "table"))
		print_table((pid_t)strtol(argv[2], NULL, 10));
	else if (argc == 3 && !strcmp(argv[1], "addresses"))
		print_addresses(argv[2]);
	else if (argc == 2 && !strcmp(argv[1], "ids"))
		print_ids();
	else if (argc == 2 && !strcmp(argv[1], "placement"))
		puts(pmcount_session_placement(
			must_start(&(struct request){ "", "cycles:u", 0, -1, false, 10000000 })));
	else if (argc == 3 && !strcmp(argv[1], "exec"))
		print_exec(argv[2]);
	else if (argc == 2 && !strcmp(argv[1], "fault"))
		fault();
	else
		return 2;
	return 0;
}
