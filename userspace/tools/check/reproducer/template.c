// SPDX-License-Identifier: GPL-2.0-only
/*
 * What "pmcount check --reproducer" prints, from the first #include on. ../reproducer.c keeps or
 * drops each #ifdef block, so they must not nest, and puts EVENT, PERIOD and LIMIT in front.
 */
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define RING_SIZE (256 * 1024)

struct values {
	uint64_t nr, enabled, running, leader, member, third;
};

struct sample {
	struct perf_event_header header;
	uint64_t time;
	struct values values;
};

static void require(int condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "no verdict: %s\n", what);
		exit(2);
	}
}

static int open_event(struct perf_event_attr attr, int group)
{
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, group, 0);

	if (fd < 0)
		perror("perf_event_open");
	require(fd >= 0, "cannot open the event");
	return fd;
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_RAW, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void spin(uint64_t nanoseconds)
{
	for (uint64_t end = now() + nanoseconds; now() < end;)
		for (volatile int i = 0; i < 10000; i++)
			;
}

int main(void)
{
	struct perf_event_attr event = { EVENT, .size = sizeof(event), .use_clockid = 1,
					 .clockid = CLOCK_MONOTONIC_RAW };
	struct perf_event_attr leader = event, member = event;
	static struct sample *samples[RING_SIZE / 16];
	size_t page = getpagesize(), count = 0, throttles = 0;
	struct values total = { 0 };
	int failed = 0;

	leader.disabled = leader.pinned = 1;
	leader.sample_period = PERIOD;
	leader.sample_type = PERF_SAMPLE_TIME;
#ifdef READ
	leader.sample_type |= PERF_SAMPLE_READ;
#endif
	leader.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			     PERF_FORMAT_TOTAL_TIME_RUNNING;
#ifdef PRECISE
	leader.precise_ip = 1;
#endif
#ifdef TWO_SAMPLERS
	member.sample_period = PERIOD;
#endif
	int fd = open_event(leader, -1);

	open_event(member, fd);
#ifdef DISABLED_MEMBER
	member.disabled = 1;
	open_event(member, fd);
#endif
	struct perf_event_mmap_page *ring = mmap(NULL, page + RING_SIZE, PROT_READ | PROT_WRITE,
						 MAP_SHARED, fd, 0);

	require(ring != MAP_FAILED, "cannot map the ring");
#ifdef SCALING
	/* This one never samples, so it is never throttled. */
	int reference = open_event(event, -1);
#endif
	uint64_t begin = now();

#ifdef REFRESH
	ioctl(fd, PERF_EVENT_IOC_REFRESH, 3);
#endif
#ifdef THROTTLED
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
#endif
	spin(300000000);
#ifdef NAPS
	/* A task is also unthrottled when it is scheduled in. */
	for (int i = 0; i < 8; i++) {
		usleep(100);
		spin(7000000);
	}
#endif
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	uint64_t end = now();

	require(read(fd, &total, sizeof(total)) > 0, "the group lost its counters");
	/* Nothing was consumed, so the ring has not wrapped. */
	for (uint64_t at = 0; at < ring->data_head;) {
		struct sample *record = (void *)((char *)ring + page + at);

		throttles += record->header.type == PERF_RECORD_THROTTLE;
		if (record->header.type == PERF_RECORD_SAMPLE)
			samples[count++] = record;
		at += record->header.size;
	}
	printf("%.1f ms, %zu samples, %zu throttles; leader %.0f, member %.0f\n",
	       (end - begin) / 1e6, count, throttles, (double)total.leader, (double)total.member);
	require(samples[0] != NULL, "there is no sample");
#ifdef AGREE
	puts("The two events are identical, so their counts must agree.");
	failed = total.leader > 1.25 * total.member || total.member > 1.25 * total.leader;
#endif
#ifdef WITHIN_TIME
	puts("A clock must count no more nanoseconds than have passed.");
	failed = total.leader > 1.01 * (end - begin) || total.member > 1.01 * (end - begin);
#endif
#ifdef SCALING
	double scaled = (double)total.leader * total.enabled / total.running;
	uint64_t truth;

	require(read(reference, &truth, sizeof(truth)) > 0 && truth, "no true count");
	printf("count * enabled / running is %.0f, and must be near %.0f.\n", scaled,
	       (double)truth);
	failed = scaled < 0.95 * truth || scaled > 1.05 * truth;
#endif
#ifdef RESUMES
	uint64_t longest = 0, before = 0;

	for (size_t i = 0; i <= count; i++) {
		uint64_t time = i < count ? samples[i]->values.enabled : total.enabled;

		longest = time - before > longest ? time - before : longest;
		before = time;
	}
	printf("The loop ran for %.1f ms without a sample; a throttle must end at the next tick.\n",
	       longest / 1e6);
	puts("The member must go on counting too.");
	failed = longest > 50000000 || total.member < total.leader / 2;
#endif
#ifdef DISABLED_MEMBER
	printf("A member that was never enabled counted %.0f.\n", (double)total.third);
	failed |= total.third != 0;
#endif
#ifdef WITHIN_LIMIT
	struct timespec tick;
	struct rusage usage;

	/* The kernel counts samples afresh at each tick, and when the task is scheduled in. */
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	getrusage(RUSAGE_SELF, &usage);
	size_t allowed = (LIMIT * tick.tv_nsec / 1000000000 + 2) *
			 ((end - begin) / tick.tv_nsec + 2 + usage.ru_nvcsw + usage.ru_nivcsw);

	printf("The limit allows %zu samples.\n", allowed);
	failed = count > allowed;
#endif
#ifdef IN_ORDER
	puts("Sample times must never fall, and must lie inside the run.");
	for (size_t i = 0; i < count; i++)
		failed |= samples[i]->time < (i ? samples[i - 1]->time : begin) ||
			  samples[i]->time > end;
#endif
#ifdef REFRESH
	puts("PERF_EVENT_IOC_REFRESH allowed 3 samples.");
	failed = count > 3;
#endif
#ifdef NEEDS_THROTTLE
	require(throttles > 0, "nothing was throttled: lower the sysctl");
#endif
	puts(failed ? "FAIL" : "PASS");
	return failed;
}
