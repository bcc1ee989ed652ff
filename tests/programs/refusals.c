// SPDX-License-Identifier: GPL-2.0-only
/*
 * refusals GROUP
 *
 * What the raw interface must refuse, and with which errno. Each refusal sits beside
 * the nearest request that is taken, so that it is refused for the reason meant.
 */
#include <err.h>
#include <linux/hw_breakpoint.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#include "raw.h"

#define TRIGGER PMCOUNT_ROLE_TRIGGER
#define EXPECT(wanted, result) expect(wanted, result, #result, __LINE__)
/* A configuration that differs from a good one in these fields. */
#define CONFIG(...) (&(struct pmcount_config){ .nr_members = 1, __VA_ARGS__ })
#define ATTACH(config, ...)                                          \
	attach(config, (struct pmcount_descriptor[]){ __VA_ARGS__ }, \
	       ARRAY_SIZE(((struct pmcount_descriptor[]){ __VA_ARGS__ })))

static uint32_t page;
static int failures, culprit;

static void expect(long wanted, long result, const char *text, int line)
{
	if (result == wanted)
		return;
	warnx("line %d: %s gave %ld, not %ld", line, text, result, wanted);
	failures++;
}

static int configured(struct pmcount_config *config)
{
	int fd = raw_open();

	if (fd < 0 || raw_ioctl(fd, PMCOUNT_IOC_CONFIGURE, config))
		err(2, "cannot configure");
	return fd;
}

static int configure(struct pmcount_config *config)
{
	int fd = raw_open(), result = raw_ioctl(fd, PMCOUNT_IOC_CONFIGURE, config);

	close(fd);
	return result;
}

static void test_config(void)
{
	struct pmcount_config *config;

	EXPECT(0, configure(CONFIG()));
	for (int bit = 7; bit < 64; bit++)
		EXPECT(-EINVAL, configure(CONFIG(.flags = 1ULL << bit)));
	for (int bit = 4; bit < 61; bit++)
		EXPECT(-EINVAL, configure(CONFIG(.fields = 1ULL << bit)));
	for (int bit = 1; bit < 5; bit++) {
		EXPECT(0, configure(CONFIG(.flags = 1 << bit, .fields = 1 << bit % 3)));
		EXPECT(-EINVAL, configure(CONFIG(.flags = PMCOUNT_CONFIG_CPUS | 1 << bit)));
	}
	for (int i = 0; i < 4; i++) {
		config = CONFIG();
		config->reserved[i] = 1ULL << 63;
		EXPECT(-EINVAL, configure(config));
	}
	EXPECT(-EINVAL, configure(&(struct pmcount_config){ .nr_members = 0 }));
	EXPECT(0, configure(&(struct pmcount_config){ .nr_members = PMCOUNT_MAX_MEMBERS }));
	EXPECT(-EINVAL, configure(&(struct pmcount_config){ .nr_members = 17 }));
	EXPECT(-EINVAL, configure(CONFIG(.throttle = 2)));
	EXPECT(-EINVAL, configure(CONFIG(.clock = 3)));
	EXPECT(0, configure(CONFIG(.max_rate = PMCOUNT_MAX_RATE, .frequency = PMCOUNT_MAX_RATE)));
	EXPECT(-EINVAL, configure(CONFIG(.max_rate = PMCOUNT_MAX_RATE + 1)));
	EXPECT(-EINVAL, configure(CONFIG(.frequency = PMCOUNT_MAX_RATE + 1)));
	EXPECT(-EINVAL, configure(CONFIG(.frequency = 1, .throttle = PMCOUNT_THROTTLE_FREEZE)));
	EXPECT(-EINVAL, configure(CONFIG(.flags = PMCOUNT_CONFIG_INDEPENDENT,
					 .throttle = PMCOUNT_THROTTLE_FREEZE)));
	EXPECT(0, configure(CONFIG(.ring_size = page, .watermark = page / 2)));
	EXPECT(-EINVAL, configure(CONFIG(.ring_size = page, .watermark = page / 2 + 1)));
	EXPECT(-EINVAL, configure(CONFIG(.ring_size = page / 2)));
	EXPECT(-EINVAL, configure(CONFIG(.ring_size = 3 * page)));
	EXPECT(-EINVAL, configure(CONFIG(.ring_size = 2 * PMCOUNT_MAX_RING_SIZE)));
}

static unsigned long resized(unsigned long command, size_t size)
{
	return _IOC(_IOC_DIR(command), _IOC_TYPE(command), _IOC_NR(command), size);
}

/* A caller that was built against a later header, in which @command's struct has grown. */
static void check_grown(int fd, unsigned long command, const void *argument, int wanted)
{
	size_t size = _IOC_SIZE(command);
	uint64_t buffer[128];

	memcpy(buffer, argument, size);
	EXPECT(-EINVAL, raw_ioctl(fd, resized(command, size - 8), buffer));
	EXPECT(-EINVAL, raw_ioctl(fd, resized(command, 0), buffer));
	buffer[size / 8] = 1;
	buffer[size / 8 + 1] = 1;
	if (_IOC_DIR(command) & _IOC_WRITE) {
		EXPECT(-E2BIG, raw_ioctl(fd, resized(command, size + 8), buffer));
		buffer[size / 8] = 0;
	}
	EXPECT(wanted, raw_ioctl(fd, resized(command, size + 8), buffer));
	EXPECT(0, (long)buffer[size / 8]);
	EXPECT(1, (long)buffer[size / 8 + 1]);
	EXPECT(-EFAULT, raw_ioctl(fd, command, NULL));
}

static void test_sizes(void)
{
	struct pmcount_descriptor descriptor = { raw_event(raw_software(0, 0), 0, -1), 0 };
	struct pmcount_attach request = { .descriptors = (uintptr_t)&descriptor,
					  .nr_descriptors = 1 };
	int fd = raw_open();

	check_grown(fd, PMCOUNT_IOC_INFO, &(struct pmcount_info){}, 0);
	check_grown(fd, PMCOUNT_IOC_CONFIGURE, CONFIG(.flags = PMCOUNT_CONFIG_PER_THREAD), 0);
	check_grown(fd, PMCOUNT_IOC_ATTACH, &request, 0);
	check_grown(fd, PMCOUNT_IOC_READ, &(struct pmcount_totals){ .cpu = -1 }, 0);
	check_grown(fd, PMCOUNT_IOC_SNAPSHOT, &(struct pmcount_snapshot){}, -ENOSPC);
	check_grown(fd, PMCOUNT_IOC_CLOCKS, &(struct pmcount_clocks){}, 0);
	EXPECT(-EINVAL, raw_ioctl(fd, resized(PMCOUNT_IOC_START, 8), &request));

	request.reserved[1] = 1;
	EXPECT(-EINVAL, raw_ioctl(fd, PMCOUNT_IOC_ATTACH, &request));
	EXPECT(-EINVAL, raw_ioctl(fd, PMCOUNT_IOC_READ,
				  &(struct pmcount_totals){ .cpu = -1, .reserved[5] = 1 }));
	EXPECT(-EINVAL,
	       raw_ioctl(fd, PMCOUNT_IOC_SNAPSHOT, &(struct pmcount_snapshot){ .reserved[0] = 1 }));
	EXPECT(-EINVAL,
	       raw_ioctl(fd, PMCOUNT_IOC_SNAPSHOT, &(struct pmcount_snapshot){ .flags = 2 }));
	EXPECT(-EFAULT,
	       raw_ioctl(fd, PMCOUNT_IOC_SNAPSHOT, &(struct pmcount_snapshot){ .size = -1ULL }));
	EXPECT(-EINVAL, raw_attach(fd, &descriptor, 0));
	EXPECT(-EINVAL, raw_attach(fd, &descriptor, -1U));
	EXPECT(-EFAULT, raw_attach(fd, NULL, 1));
}

static int map(int fd, uint64_t offset, size_t size, int protection, int flags)
{
	void *area = mmap(NULL, size, protection, flags, fd, (off_t)offset);

	return area == MAP_FAILED ? -errno : munmap(area, size);
}

static void test_order(void)
{
	static const unsigned long later[] = { PMCOUNT_IOC_ATTACH,   PMCOUNT_IOC_START,
					       PMCOUNT_IOC_PAUSE,    PMCOUNT_IOC_READ,
					       PMCOUNT_IOC_SNAPSHOT, PMCOUNT_IOC_CLOCKS };
	struct pmcount_totals buffer = {};
	int fd = raw_open();

	for (size_t i = 0; i < ARRAY_SIZE(later); i++)
		EXPECT(-EBADFD, raw_ioctl(fd, later[i], &buffer));
	EXPECT(-EBADFD, map(fd, 0, page, PROT_READ, MAP_SHARED));
	EXPECT(-ENXIO, raw_ioctl(fd, PMCOUNT_IOC_RING_FD, NULL));
	EXPECT(-ENOTTY, raw_ioctl(fd, _IO(PMCOUNT_IOC_TYPE, 0x7f), NULL));
	EXPECT(-ENOTTY, raw_ioctl(fd, PERF_EVENT_IOC_ENABLE, NULL));
	EXPECT(-EINVAL, raw_result(read(fd, &buffer, 8)));
	EXPECT(-EINVAL, raw_result(write(fd, &buffer, 8)));

	EXPECT(-EINVAL, raw_ioctl(fd, PMCOUNT_IOC_CONFIGURE, CONFIG(.clock = 3)));
	EXPECT(0, raw_ioctl(fd, PMCOUNT_IOC_CONFIGURE, CONFIG()));
	EXPECT(-EBUSY, raw_ioctl(fd, PMCOUNT_IOC_CONFIGURE, CONFIG()));
	EXPECT(-ENXIO, raw_ioctl(fd, PMCOUNT_IOC_READ, &(struct pmcount_totals){ .cpu = 0 }));
	EXPECT(-ENXIO, raw_ioctl(fd, PMCOUNT_IOC_READ, &(struct pmcount_totals){ .cpu = -2 }));
	EXPECT(-ENXIO, map(fd, 0, page, PROT_READ, MAP_SHARED));
}

static int attach(struct pmcount_config *config, const struct pmcount_descriptor *descriptors,
		  unsigned int count)
{
	struct pmcount_attach request = { .descriptors = (uintptr_t)descriptors,
					  .nr_descriptors = count };
	int fd = configured(config), result = raw_ioctl(fd, PMCOUNT_IOC_ATTACH, &request);

	culprit = request.culprit;
	close(fd);
	return result;
}

static int event(struct perf_event_attr attr, pid_t tid, int cpu)
{
	int fd = raw_event(attr, tid, cpu);

	if (fd < 0)
		err(2, "perf_event_open of type %u", attr.type);
	return fd;
}

static int clock_on(pid_t tid, int cpu, uint64_t period)
{
	return event(raw_software(PERF_COUNT_SW_CPU_CLOCK, period), tid, cpu);
}

static void test_descriptors(void)
{
	struct pmcount_config *two = &(struct pmcount_config){ .nr_members = 2 };
	struct pmcount_config *cpus = CONFIG(.flags = PMCOUNT_CONFIG_CPUS);
	struct perf_event_attr inherited = raw_software(0, 0), enabled = inherited;
	int own = clock_on(0, -1, 0), others;
	pid_t child = fork();

	if (!child)
		_exit(pause());
	others = clock_on(child, -1, 0);
	inherited.inherit = 1;
	enabled.disabled = 0;

	EXPECT(0, ATTACH(two, { own, 1 }, { own, 0 }));
	EXPECT(-EBADF, ATTACH(two, { -1, 1 }, { own, 0 }));
	EXPECT(0, culprit);
	EXPECT(-EBADF, ATTACH(two, { own, 0 }, { eventfd(0, 0), 1 }));
	EXPECT(1, culprit);
	EXPECT(-EBADF, ATTACH(CONFIG(), { raw_open(), 0 }));
	EXPECT(-EBADF, ATTACH(CONFIG(), { memfd_create("[perf_event]", 0), 0 }));
	EXPECT(-EBADF, ATTACH(CONFIG(), { open("/tmp/[perf_event]", O_CREAT, 0600), 0 }));
	EXPECT(-EINVAL, ATTACH(CONFIG(), { event(inherited, 0, -1), 0 }));
	EXPECT(-EINVAL, ATTACH(CONFIG(), { event(enabled, 0, -1), 0 }));

	EXPECT(-EINVAL, ATTACH(two, { own, 0 }));
	EXPECT(-EINVAL, ATTACH(CONFIG(), { own, 0 }, { own, 0 }));
	EXPECT(-EINVAL, ATTACH(CONFIG(), { own, 0 }, { own, 1 }));

	EXPECT(0, ATTACH(cpus, { clock_on(-1, 0, 0), 0 }));
	EXPECT(-EXDEV, ATTACH(cpus, { own, 0 }));
	EXPECT(-EXDEV, ATTACH(CONFIG(), { clock_on(-1, 0, 0), 0 }));
	EXPECT(-EXDEV, ATTACH(CONFIG(), { clock_on(0, 0, 0), 0 }));
	EXPECT(-EXDEV, ATTACH(two, { own, 0 }, { others, 1 }));
	EXPECT(0, ATTACH(CONFIG(), { others, 0 }));
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	EXPECT(-ESRCH, ATTACH(CONFIG(), { others, 0 }));
}

static int keep_counters(int descriptor)
{
	return raw_result(ioctl(raw_open(), PMCOUNT_IOC_KEEP_COUNTERS, (unsigned long)descriptor));
}

static void test_keeping(void)
{
	EXPECT(0, keep_counters(clock_on(-1, 0, 0)));
	EXPECT(-EXDEV, keep_counters(clock_on(0, -1, 0)));
	EXPECT(-EXDEV, keep_counters(clock_on(0, 0, 0)));
	EXPECT(-EBADF, keep_counters(-1));
	EXPECT(-EBADF, keep_counters(memfd_create("[perf_event]", 0)));
}

static int open_sideband(int fd, unsigned long cpu)
{
	return raw_result(ioctl(fd, PMCOUNT_IOC_SIDEBAND_FD, cpu));
}

static void test_sideband(void)
{
	struct pmcount_descriptor own = { clock_on(0, -1, 0), 0 };
	struct perf_event_attr attr = raw_software(PERF_COUNT_SW_DUMMY, 0);
	int fd = configured(CONFIG(.ring_size = page)), sideband;

	EXPECT(-EBADFD, open_sideband(raw_open(), 0));
	EXPECT(-ENXIO, open_sideband(configured(CONFIG()), 0));
	EXPECT(-EXDEV,
	       open_sideband(configured(CONFIG(.ring_size = page, .flags = PMCOUNT_CONFIG_CPUS)),
			     0));
	EXPECT(-EBADFD, open_sideband(fd, 0));
	EXPECT(0, raw_attach(fd, &own, 1));
	EXPECT(-ENXIO, open_sideband(fd, -1UL));
	sideband = open_sideband(fd, 0);
	EXPECT(1, sideband >= 0);

	EXPECT(-ENOTTY, raw_ioctl(sideband, PERF_EVENT_IOC_ENABLE, NULL));
	EXPECT(-EBADF, keep_counters(sideband));
	EXPECT(-EBADF, raw_result(ioctl(own.fd, PERF_EVENT_IOC_SET_OUTPUT, sideband)));
	EXPECT(-EBADF, raw_result(syscall(SYS_perf_event_open, &attr, -1, 0, sideband, 0)));
}

static void test_triggers(void)
{
	struct pmcount_config *rings = CONFIG(.ring_size = page);
	struct pmcount_config *chains = CONFIG(.ring_size = page,
					       .fields = PMCOUNT_FIELD_CALLCHAIN);
	struct perf_event_attr frequency = raw_cycles(1000), chained = raw_software(0, 1000000);
	int own = clock_on(0, -1, 0), trigger = clock_on(0, -1, 1000000);

	frequency.freq = 1;
	chained.sample_type = PERF_SAMPLE_CALLCHAIN;
	EXPECT(0, ATTACH(rings, { own, 0 }, { trigger, TRIGGER }));
	EXPECT(-EINVAL, ATTACH(CONFIG(), { own, 0 }, { trigger, TRIGGER }));
	EXPECT(-EINVAL, ATTACH(rings, { own, 0 }, { own, TRIGGER }));
	EXPECT(-EINVAL, ATTACH(rings, { trigger, TRIGGER }));
	EXPECT(-EINVAL, ATTACH(rings, { own, 0 }, { trigger, TRIGGER }, { trigger, TRIGGER }));
	EXPECT(-EINVAL, ATTACH(rings, { own, 0 }, { event(frequency, 0, -1), TRIGGER }));
	EXPECT(-EACCES, ATTACH(chains, { own, 0 }, { trigger, TRIGGER }));
	EXPECT(0, ATTACH(chains, { own, 0 }, { event(chained, 0, -1), TRIGGER }));
	for (int bit = 61; bit < 63; bit++)
		EXPECT(-EACCES, ATTACH(CONFIG(.ring_size = page, .fields = 1ULL << bit), { own, 0 },
				       { event(chained, 0, -1), TRIGGER }));
	EXPECT(-ERANGE, ATTACH(rings, { own, 0 },
			       { event(raw_cycles(PMCOUNT_MIN_HW_PERIOD - 1), 0, -1), TRIGGER }));
	EXPECT(-EDOM, ATTACH(CONFIG(.ring_size = page, .throttle = PMCOUNT_THROTTLE_FREEZE,
				    .kernel_rate = 1),
			     { own, 0 }, { trigger, TRIGGER }));
}

static void test_trigger_kinds(void)
{
	int fd = configured(CONFIG(.ring_size = page));
	struct pmcount_descriptor with_clock[] = {
		{ clock_on(0, -1, 0), 0 },
		{ clock_on(0, -1, 1000000), TRIGGER },
	};
	struct pmcount_descriptor with_faults[] = {
		with_clock[0],
		{ event(raw_software(PERF_COUNT_SW_PAGE_FAULTS, 1), 0, -1), TRIGGER },
	};
	struct pmcount_descriptor spoilt[] = { with_faults[0], { -1, TRIGGER }, with_faults[1] };

	/* Triggers are looked at from the last, so this one fails after a good one. */
	EXPECT(-EBADF, raw_attach(fd, spoilt, 3));
	EXPECT(0, raw_attach(fd, with_clock, 2));
	EXPECT(-EEXIST, raw_attach(fd, with_clock, 2));
	EXPECT(-EINVAL, raw_attach(fd, with_faults, 2));
}

static void test_pmus(void)
{
	struct perf_event_attr breakpoint = raw_attr(PERF_TYPE_BREAKPOINT, 0, 0);
	struct perf_event_attr in_cgroup = raw_software(0, 0), precise = in_cgroup;
	int id_file = open("/sys/kernel/tracing/events/sched/sched_switch/id", O_RDONLY);
	int cgroup = open("/sys/fs/cgroup", O_RDONLY);
	char id[16] = "";

	breakpoint.bp_type = HW_BREAKPOINT_W;
	breakpoint.bp_addr = (uintptr_t)&page;
	breakpoint.bp_len = sizeof(page);
	precise.precise_ip = 1;
	if (read(id_file, id, sizeof(id) - 1) < 1)
		err(2, "a tracepoint's id");
	EXPECT(0, ATTACH(CONFIG(), { event(raw_cycles(0), 0, -1), 0 }));
	EXPECT(-EOPNOTSUPP, ATTACH(CONFIG(), { event(breakpoint, 0, -1), 0 }));
	EXPECT(-EOPNOTSUPP, ATTACH(CONFIG(), { event(precise, 0, -1), 0 }));
	EXPECT(-EOPNOTSUPP,
	       ATTACH(CONFIG(),
		      { event(raw_attr(PERF_TYPE_TRACEPOINT, strtoul(id, NULL, 10), 0), 0, -1),
			0 }));
	EXPECT(-EOPNOTSUPP, ATTACH(CONFIG(.flags = PMCOUNT_CONFIG_CPUS),
				   { (int)syscall(SYS_perf_event_open, &in_cgroup, cgroup, 0, -1,
						  PERF_FLAG_PID_CGROUP),
				     0 }));
}

static void test_mappings(void)
{
	struct pmcount_config *config = CONFIG(.ring_size = page);
	int fd = configured(config), both = PROT_READ | PROT_WRITE;
	uint64_t writer = config->writer_offset, reader = config->reader_offset;
	uint64_t data = writer + config->data_offset;
	struct pmcount_info info;
	void *area;

	EXPECT(0, raw_ioctl(fd, PMCOUNT_IOC_INFO, &info));
	EXPECT(0, map(fd, reader, page, both, MAP_SHARED));
	EXPECT(0, map(fd, writer, config->writer_size, PROT_READ, MAP_SHARED));
	EXPECT(-EPERM, map(fd, reader, 2UL * page, both, MAP_SHARED));
	EXPECT(-EPERM, map(fd, writer, page, both, MAP_SHARED));
	EXPECT(-EPERM, map(fd, data, page, both, MAP_SHARED));
	EXPECT(-EINVAL, map(fd, reader, page, both, MAP_PRIVATE));
	EXPECT(-EINVAL, map(fd, writer, page, PROT_READ, MAP_PRIVATE));
	EXPECT(-EINVAL, map(fd, writer, config->writer_size + page, PROT_READ, MAP_SHARED));
	EXPECT(-ENXIO, map(fd, info.nr_cpus * config->ring_stride, page, PROT_READ, MAP_SHARED));
	EXPECT(-ENXIO, map(fd, config->ring_stride << 32, page, PROT_READ, MAP_SHARED));
	EXPECT(-ENXIO, raw_result(ioctl(fd, PMCOUNT_IOC_RING_FD, (unsigned long)info.nr_cpus)));
	EXPECT(-ENXIO, raw_result(ioctl(fd, PMCOUNT_IOC_RING_FD, -1UL)));

	area = raw_map_writer(fd, config, 0);
	EXPECT(-EACCES, raw_result(mprotect(area, page, both)));
	EXPECT(-EIO,
	       raw_result(pwrite(open("/proc/self/mem", O_RDWR), "x", 1, (off_t)(uintptr_t)area)));
	area = raw_map_reader(fd, config, 0);
	EXPECT(1, mremap(area, page, 2UL * page, MREMAP_MAYMOVE) == MAP_FAILED);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} groups[] = {
		{ "config", test_config },     { "sizes", test_sizes },
		{ "order", test_order },       { "descriptors", test_descriptors },
		{ "triggers", test_triggers }, { "pmus", test_pmus },
		{ "mappings", test_mappings }, { "trigger_kinds", test_trigger_kinds },
		{ "keeping", test_keeping },   { "sideband", test_sideband },
	};

	page = (uint32_t)getpagesize();
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(groups); i++) {
		if (!strcmp(argv[1], groups[i].name)) {
			groups[i].run();
			return !!failures;
		}
	}
	return 2;
}
