pmcount-data(5) "pmcount" "pmcount manual"

; SPDX-License-Identifier: GPL-2.0-only

# NAME

pmcount-data - the format of pmcount's recordings

# DESCRIPTION

A recording is a perf.data, made only of perf's own record types and header features. This page gives
pmcount's conventions on top of that, as of format version 3. The layouts are in
_userspace/cli/perfdata/format.h_ of the source. Numbers are in the recording machine's byte order,
and times in nanoseconds.

Every later pmcount opens versions 1 to 3. New kinds of note, and new fields at the end of a note's fixed
part, may appear without a new version: skip those that you do not know, and take those that are
missing as zero. A reader should refuse a version above its own.

# LAYOUT

. In a file: the header, the ids and the attrs. In a pipe (*-o -*, or any output that cannot seek):
  the 16-byte header, and an ATTR record for each member.
. FEATURE records.
. An EVENT_UPDATE with each member's name.
. The START note.
. The records, compressed under *-z*.
. In a file: the feature table and its sections.

While a file is being written, its feature bitmap is zero, and its data section begins at the FEATURE
records and ends at the last record known to be written. That is what remains if the recorder is
killed; ignore any bytes after it. On closing, the data section is moved past the FEATURE records and
the bitmap is set. A recording is complete if it has a TOTALS note marked final.

Under *-z*, the COMPRESSED records together hold one zstd stream. Each is flushed, expands to at most
64 KiB, and has a size that need not be a multiple of 8. An inner record may straddle two of them.

The features are HOSTNAME, OSRELEASE, VERSION, ARCH, NRCPUS, TOTAL_MEM, CMDLINE, EVENT_DESC,
CLOCK_DATA (for *perf script -F tod*), and where they apply GROUP_DESC, CLOCKID and COMPRESSED. A
closed file also has BUILD_ID and SAMPLE_TIME. A closed file and a pipe have CPU_TOPOLOGY, and where
the machine tells them CPUDESC, CPUID and NUMA_TOPOLOGY. A pipe lacks a feature of more than 64 KiB,
which CPU_TOPOLOGY reaches at about 800 cores.

# EVENTS AND SAMPLES

There is one attr for each member, in the order given, and no other. Member _n_, from 0, has the id
_n_ + 1. An attr is 120 bytes long, so that older releases of perf accept it. An event that exists on
several types of core is described by the first.

If the START note has the flag INDEPENDENT, which is version 3, each SAMPLE record is one sample of one
member. *Its period is its weight*: an estimate, so periods add up to the totals only on average. The deltas
in THREAD notes are then 0. *offcpu-time* is PERF_COUNT_SW_BPF_OUTPUT, as in perf, with ordinary samples.

Without that flag, one sample of the group is one SAMPLE record for each member, adjacent and in order, alike but for the
id and the period. *The period is the member's delta*: its count since that thread's previous sample,
or that CPU's in a recording of CPUs. Under *freeze*, a sample that ends a gap is not written. perf's
group format, PERF_SAMPLE_READ, is not used, because perf's releases subtract its values differently
and other readers do not subtract them.

A member whose delta is 0 has no record, since flame graph scripts count a period of 0 as 1. A sample
therefore ends at the first record that is not a later member's with the same time and CPU. In
version 1 every member has a record. That is the only difference, so such a recording of one
event is still written as version 1.

A sample has IDENTIFIER, IP, TID, TIME, CPU and PERIOD, 56 bytes, and its mode in misc. *-g* adds
CALLCHAIN, and on arm64 REGS_USER with the link register. *--call-graph dwarf* adds CALLCHAIN with the
kernel's frames alone, REGS_USER and STACK_USER. *--clock both* adds WEIGHT, which holds the cheap clock's time.
*--all-cgroups* adds CGROUP. With *-G* or *--for-each-cgroup*, deltas are each cgroup's on one CPU,
and a CPU's THREAD note is their sum.

# OTHER RECORDS

Records are in order of time. Only MMAP2, COMM, FORK, EXIT and their LOST can come late, by one
FINISHED_ROUND at most. Those that are synthesized for what existed before the recording have the
time 0.

*MMAP2*
	An executable mapping, the kernel or a module, with its build id if it has one.

*COMM*, *FORK*, *EXIT*
	As in perf, for the measured threads only.

*CGROUP*
	Under *--all-cgroups*, the id and the path of each cgroup that exists or is made.

*THROTTLE*, *UNTHROTTLE*
	The whole group, on one CPU. They carry the first member's id.

*LOST* with the first member's id
	Samples of the group that found the ring full. If samples have deltas, the next covers their
	counts, except under *freeze*.

*LOST_SAMPLES*
	The same number again for each member, from which perf works out the share lost. In version 3,
	once for all members, with the first one's id.

*LOST* with the id 0
	MMAP2, COMM, FORK or EXIT records. Before Linux 6.0, those that were dropped after the last one
	that fitted go uncounted.

*READ*
	A thread's whole count of one member, for *perf report -T*. The THREAD note has it too.

# NOTES IN THE FILE

What perf has no record for travels in notes. A note is an EVENT_UPDATE that sets the first member's
unit to the empty string, which changes nothing. The seven bytes after that NUL are "pmcount"; then
come the note's kind, its time and its fields. Unlike a header feature, a note works in a pipe and
survives the recorder's death.

1 *START*, once and first
	The format version, number of members, kind of target, clock, throttle policy, period or
	frequency, budget, trigger, and the wall-clock time.

2 *CLOCKS*, after START and before each TOTALS
	One instant on the raw (under *-k mono*, the monotonic) and the cheap clock. Under *--clock cheap* it also comes ahead of
	samples, 10 ms or more apart on each CPU.

3 *SPAN*, after each UNTHROTTLE
	The CPU, when the span began, and how much of it targets ran throttled.

4 *THREAD*, as a thread ends, and for each thread or CPU that is left whenever counting stops
	Its name, time on a CPU, each member's exact count so far, and the delta since its last sample
	or note. With *offcpu-time*, also its time waiting for a CPU, and asleep.

5 *TOTALS*, twice a second and last
	Exact counts; time enabled, running and throttled; the budget in force; samples produced, left
	out and lost; flags; and at the end, a command's user and system time.

# PART OF A RUN

A file of *--switch-output* or *--overwrite* is a complete recording, whose START note has the time
at which that part began. The counts and times in its THREAD, READ and TOTALS records are since then.
What was there before is told by synthesized records, and by a THROTTLE for each throttled CPU. A span
that began earlier is cut to the file, and its throttled time in proportion.

A switch leaves deltas alone. So the last THREAD note of a thread that runs on has a delta of 0, and
its periods and deltas equal its count only over all files. Under *--overwrite*, TOTALS notes come by
the amount of records, not by the clock.

# WORKING THINGS OUT

A thread's count
	Its last THREAD note. With deltas and *stretch*, that equals its samples' periods plus its notes' deltas.

Which thread a tid means
	A tid is free again after a THREAD note that says it ended.

A thread's life
	From its FORK, or START if it has none or one at time 0, to its THREAD note. Its life less its
	run time is its time off the CPU.

User against kernel
	Samples' periods, by the mode in misc; or the last TOTALS note's user and system time.

The place of a CLOCK_MONOTONIC_RAW time
	Under *raw* and *both*, times are on that clock, in the recorder's time namespace. Under
	*cheap*, interpolate between the neighbouring CLOCKS notes.

The time of day
	START's wall-clock time plus the time since START.

# SEE ALSO

*pmcount-record*(1), *pmcount-report*(1), *perf_event_open*(2)
