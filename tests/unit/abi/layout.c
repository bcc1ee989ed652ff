// SPDX-License-Identifier: GPL-2.0-only
/*
 * The binary interface of the module and the library, which holds if this file compiles.
 * Programs that are already built rely on these numbers. Add to them; change only the SIZE
 * of a struct that grows at its end, or reserved space that is put to use.
 */
#include "pmcount.h"

#define SIZE(name, size) _Static_assert(sizeof(struct pmcount_##name) == (size), "size")
#define TAIL(name, field, offset) \
	_Static_assert(offsetof(struct pmcount_##name, field) == (offset), "offset")
#define FIELD(name, field, offset, size) \
	TAIL(name, field, offset);       \
	_Static_assert(sizeof(((struct pmcount_##name *)0)->field) == (size), "size")
#define VALUE(name, value) _Static_assert((name) == (value), "value")

SIZE(info, 64);
FIELD(info, version, 0, 16);
FIELD(info, features, 16, 8);
FIELD(info, flags, 24, 8);
FIELD(info, fields, 32, 8);
FIELD(info, nr_cpus, 40, 4);
FIELD(info, hz, 44, 4);
FIELD(info, reserved, 48, 16);

SIZE(config, 128);
FIELD(config, flags, 0, 8);
FIELD(config, fields, 8, 8);
FIELD(config, nr_members, 16, 4);
FIELD(config, throttle, 20, 4);
FIELD(config, clock, 24, 4);
FIELD(config, max_rate, 28, 4);
FIELD(config, kernel_rate, 32, 4);
FIELD(config, frequency, 36, 4);
FIELD(config, ring_size, 40, 4);
FIELD(config, watermark, 44, 4);
FIELD(config, ring_stride, 48, 8);
FIELD(config, reader_offset, 56, 8);
FIELD(config, writer_offset, 64, 8);
FIELD(config, writer_size, 72, 8);
FIELD(config, data_offset, 80, 8);
FIELD(config, clock_offset, 88, 8);
FIELD(config, reserved, 96, 32);

SIZE(descriptor, 8);
FIELD(descriptor, fd, 0, 4);
FIELD(descriptor, role, 4, 4);

SIZE(attach, 32);
FIELD(attach, descriptors, 0, 8);
FIELD(attach, nr_descriptors, 8, 4);
FIELD(attach, culprit, 12, 4);
FIELD(attach, reserved, 16, 16);

SIZE(count, 32);
FIELD(count, value, 0, 8);
FIELD(count, time_enabled, 8, 8);
FIELD(count, time_running, 16, 8);
FIELD(count, flags, 24, 4);
FIELD(count, reserved, 28, 4);

SIZE(totals, 640);
FIELD(totals, cpu, 0, 4);
FIELD(totals, flags, 4, 4);
FIELD(totals, nr_members, 8, 4);
FIELD(totals, max_rate, 12, 4);
FIELD(totals, time_enabled, 16, 8);
FIELD(totals, time_running, 24, 8);
FIELD(totals, time_throttled, 32, 8);
FIELD(totals, samples, 40, 8);
FIELD(totals, lost_samples, 48, 8);
FIELD(totals, lost_records, 56, 8);
FIELD(totals, skipped, 64, 8);
FIELD(totals, throttles, 72, 8);
FIELD(totals, reserved, 80, 48);
FIELD(totals, members, 128, 512);

SIZE(cgroup_totals, 648);
FIELD(cgroup_totals, cgroup, 0, 4);
FIELD(cgroup_totals, reserved, 4, 4);
FIELD(cgroup_totals, totals, 8, 640);

SIZE(snapshot, 32);
FIELD(snapshot, records, 0, 8);
FIELD(snapshot, size, 8, 8);
FIELD(snapshot, flags, 16, 8);
FIELD(snapshot, reserved, 24, 8);
VALUE(PMCOUNT_SNAPSHOT_F_ALL, 1);

SIZE(clocks, 16);
FIELD(clocks, raw, 0, 8);
FIELD(clocks, cheap, 8, 8);

SIZE(ring_writer, 24);
FIELD(ring_writer, head, 0, 4);
FIELD(ring_writer, busy, 4, 4);
FIELD(ring_writer, lost_samples, 8, 8);
FIELD(ring_writer, lost_records, 16, 8);

SIZE(ring_reader, 4);
FIELD(ring_reader, tail, 0, 4);

SIZE(record, 16);
FIELD(record, type, 0, 1);
FIELD(record, mode, 1, 1);
FIELD(record, size, 2, 2);
FIELD(record, flags, 4, 2);
FIELD(record, cpu, 6, 2);
FIELD(record, time, 8, 8);

SIZE(who, 16);
FIELD(who, id, 0, 8);
FIELD(who, pid, 8, 4);
FIELD(who, tid, 12, 4);

SIZE(sample, 40);
FIELD(sample, header, 0, 16);
FIELD(sample, who, 16, 16);
FIELD(sample, ip, 32, 8);
TAIL(sample, values, 40);

SIZE(member_sample, 56);
FIELD(member_sample, header, 0, 16);
FIELD(member_sample, who, 16, 16);
FIELD(member_sample, ip, 32, 8);
FIELD(member_sample, weight, 40, 8);
FIELD(member_sample, member, 48, 4);
TAIL(member_sample, fields, 56);

SIZE(thread_record, 56);
FIELD(thread_record, header, 0, 16);
FIELD(thread_record, who, 16, 16);
FIELD(thread_record, run_time, 32, 8);
FIELD(thread_record, comm, 40, 16);
TAIL(thread_record, values, 56);

SIZE(throttle_record, 48);
FIELD(throttle_record, header, 0, 16);
FIELD(throttle_record, who, 16, 16);
FIELD(throttle_record, period, 32, 8);
FIELD(throttle_record, duration, 40, 8);

SIZE(lost_record, 32);
FIELD(lost_record, header, 0, 16);
FIELD(lost_record, samples, 16, 8);
FIELD(lost_record, records, 24, 8);

SIZE(clocks_record, 32);
FIELD(clocks_record, header, 0, 16);
FIELD(clocks_record, clocks, 16, 16);

VALUE(PMCOUNT_MAX_MEMBERS, 16);
VALUE(PMCOUNT_MAX_CORE_TYPES, 4);
VALUE(PMCOUNT_MIN_HW_PERIOD, 128);
VALUE(PMCOUNT_MAX_CALLCHAIN, 128);
VALUE(PMCOUNT_MAX_CGROUPS, 4096);
VALUE(PMCOUNT_MAX_RING_SIZE, 0x40000000);
VALUE(PMCOUNT_MAX_RATE, 1000000000);
VALUE(PMCOUNT_FEATURE_WATCH_EXITS, 0x1);
VALUE(PMCOUNT_FEATURE_KERNEL_CALLCHAIN, 0x2);
VALUE(PMCOUNT_FEATURE_USER_CALLCHAIN, 0x4);
VALUE(PMCOUNT_FEATURE_KEEP_COUNTERS, 0x8);
VALUE(PMCOUNT_FEATURE_CLOCK_MONOTONIC, 0x10);
VALUE(PMCOUNT_FEATURE_CGROUPS, 0x20);
VALUE(PMCOUNT_FEATURE_SIDEBAND, 0x40);
VALUE(PMCOUNT_CONFIG_CPUS, 0x1);
VALUE(PMCOUNT_CONFIG_INHERIT, 0x2);
VALUE(PMCOUNT_CONFIG_ON_EXEC, 0x4);
VALUE(PMCOUNT_CONFIG_PER_THREAD, 0x8);
VALUE(PMCOUNT_CONFIG_WATCH_EXITS, 0x10);
VALUE(PMCOUNT_CONFIG_MAX_STACK, 0x20);
VALUE(PMCOUNT_CONFIG_INDEPENDENT, 0x40);
VALUE(PMCOUNT_FIELD_RUN_TIME, 0x1);
VALUE(PMCOUNT_FIELD_CHEAP_TIME, 0x2);
VALUE(PMCOUNT_FIELD_PERIOD, 0x4);
VALUE(PMCOUNT_FIELD_CGROUP, 0x8);
VALUE(PMCOUNT_FIELD_REGS_USER, 0x2000000000000000);
VALUE(PMCOUNT_FIELD_STACK_USER, 0x4000000000000000);
VALUE(PMCOUNT_FIELD_CALLCHAIN, 0x8000000000000000);
VALUE(PMCOUNT_THROTTLE_STRETCH, 0);
VALUE(PMCOUNT_THROTTLE_FREEZE, 1);
VALUE(PMCOUNT_CLOCK_RAW, 0);
VALUE(PMCOUNT_CLOCK_CHEAP, 1);
VALUE(PMCOUNT_CLOCK_MONOTONIC, 2);
VALUE(PMCOUNT_ROLE_TRIGGER, 0xffffffff);
VALUE(PMCOUNT_COUNT_F_EVICTED, 0x1);
VALUE(PMCOUNT_TOTALS_F_PAUSED, 0x1);
VALUE(PMCOUNT_TOTALS_F_INVALID, 0x2);
VALUE(PMCOUNT_TOTALS_F_TRIGGER_EVICTED, 0x4);
VALUE(PMCOUNT_TOTALS_F_PARTIAL, 0x8);
VALUE(PMCOUNT_TOTALS_F_NO_MEMORY, 0x10);
VALUE(PMCOUNT_IOC_TYPE, 0xb9);
VALUE(PMCOUNT_IOC_INFO, 0x8040b940);
VALUE(PMCOUNT_IOC_CONFIGURE, 0xc080b941);
VALUE(PMCOUNT_IOC_ATTACH, 0xc020b942);
VALUE(PMCOUNT_IOC_START, 0xb943);
VALUE(PMCOUNT_IOC_PAUSE, 0xb944);
VALUE(PMCOUNT_IOC_READ, 0xc280b945);
VALUE(PMCOUNT_IOC_SNAPSHOT, 0xc020b946);
VALUE(PMCOUNT_IOC_SAMPLE_WAITERS, 0xc020b94d);
VALUE(PMCOUNT_SW_OFF_CPU, 10);
VALUE(PMCOUNT_IOC_CLOCKS, 0x8010b947);
VALUE(PMCOUNT_IOC_RING_FD, 0xb948);
VALUE(PMCOUNT_IOC_SIDEBAND_FD, 0xb94c);
VALUE(PMCOUNT_IOC_KEEP_COUNTERS, 0xb949);
VALUE(PMCOUNT_IOC_ADD_CGROUP, 0xb94a);
VALUE(PMCOUNT_IOC_READ_CGROUP, 0xc288b94b);
VALUE(PMCOUNT_RECORD_SAMPLE, 1);
VALUE(PMCOUNT_RECORD_THROTTLE, 2);
VALUE(PMCOUNT_RECORD_UNTHROTTLE, 3);
VALUE(PMCOUNT_RECORD_LOST, 4);
VALUE(PMCOUNT_RECORD_THREAD_END, 5);
VALUE(PMCOUNT_RECORD_SNAPSHOT, 6);
VALUE(PMCOUNT_RECORD_CLOCKS, 7);
VALUE(PMCOUNT_MODE_NONE, 0);
VALUE(PMCOUNT_MODE_KERNEL, 1);
VALUE(PMCOUNT_MODE_USER, 2);
VALUE(PMCOUNT_RECORD_F_GAP, 0x1);
VALUE(PMCOUNT_RECORD_F_THROTTLED, 0x2);
VALUE(PMCOUNT_RECORD_F_INVALID, 0x4);
VALUE(PMCOUNT_RECORD_F_PAUSED, 0x8);
VALUE(PMCOUNT_RECORD_F_DETACHED, 0x10);
VALUE(PMCOUNT_RECORD_F_BY_KERNEL, 0x20);
VALUE(PMCOUNT_RECORD_F_TRUNCATED, 0x40);
VALUE(PMCOUNT_RECORD_F_BECAME_LEADER, 0x80);

VALUE(PMCOUNT_EVENT_SOFTWARE, 0);
VALUE(PMCOUNT_EVENT_CORE, 1);
VALUE(PMCOUNT_EVENT_TRACEPOINT, 2);
VALUE(PMCOUNT_EVENT_OTHER, 3);
VALUE(PMCOUNT_EVENT_UNCORE, 4);
VALUE(PMCOUNT_NAMES_HARDWARE, 0x1);
VALUE(PMCOUNT_NAMES_SOFTWARE, 0x2);
VALUE(PMCOUNT_NAMES_CACHE, 0x4);
VALUE(PMCOUNT_NAMES_PMU, 0x8);
VALUE(PMCOUNT_NAMES_TRACEPOINT, 0x10);
VALUE(PMCOUNT_OPT_INHERIT, 0);
VALUE(PMCOUNT_OPT_ON_EXEC, 1);
VALUE(PMCOUNT_OPT_PER_THREAD, 2);
VALUE(PMCOUNT_OPT_PERIOD, 3);
VALUE(PMCOUNT_OPT_FREQUENCY, 4);
VALUE(PMCOUNT_OPT_THROTTLE, 5);
VALUE(PMCOUNT_OPT_MAX_RATE, 6);
VALUE(PMCOUNT_OPT_CLOCK, 7);
VALUE(PMCOUNT_OPT_FIELDS, 8);
VALUE(PMCOUNT_OPT_RING_PAGES, 9);
VALUE(PMCOUNT_OPT_WATERMARK, 10);
VALUE(PMCOUNT_OPT_MAX_STACK, 11);
VALUE(PMCOUNT_OPT_REGS_USER, 12);
VALUE(PMCOUNT_OPT_STACK_USER, 13);
VALUE(PMCOUNT_OPT_INDEPENDENT, 14);
VALUE(PMCOUNT_OPT_EXCLUDE_CALLCHAIN_USER, 15);

/* The library's own structs have pointers. Inline functions put the first into programs. */
#define POINTER sizeof(void *)

TAIL(ring, data, 0);
FIELD(ring, mask, POINTER, 4);
FIELD(ring, position, POINTER + 4, 4);
FIELD(ring, head, POINTER + 8, 4);
TAIL(ring, writer, 2 * POINTER + 8);
TAIL(ring, reader, 3 * POINTER + 8);

/* i386 aligns this to 4 bytes, the others to 8. */
#define RUN_TIME (2 * POINTER + _Alignof(uint64_t))

TAIL(item, record, 0);
TAIL(item, who, POINTER);
FIELD(item, flags, 2 * POINTER, 4);
FIELD(item, run_time, RUN_TIME, 8);
FIELD(item, deltas, RUN_TIME + 8, 128);
FIELD(item, counts, RUN_TIME + 136, 128);
FIELD(item, total_run_time, RUN_TIME + 264, 8);
FIELD(item, wait_time, RUN_TIME + 272, 8);

VALUE(PMCOUNT_MAPPINGS_CPUS, 0);
VALUE(PMCOUNT_MAPPINGS_MODULE, 1);
VALUE(PMCOUNT_MAPPINGS_PROC, 2);
FIELD(mappings_status, source, 0, 4);
FIELD(mappings_status, unreadable, 4, 4);
TAIL(mappings_item, record, 0);
