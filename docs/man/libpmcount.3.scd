libpmcount(3) "pmcount" "pmcount manual"

; SPDX-License-Identifier: LGPL-2.1-or-later

# NAME

libpmcount - count and sample groups of performance counters from a program

# SYNOPSIS

```
#include <pmcount.h>

cc -o prog prog.c $(pkg-config --cflags --libs pmcount)
```

# DESCRIPTION

libpmcount measures threads or CPUs through _/dev/pmcount_. It depends on libc alone, and never
prints, exits or loads the module. This page says which function does what; _<pmcount.h>_, for C and
C++, has each one's arguments and errors.

A _session_ has up to 16 _members_, the events that are counted together, and may have a _trigger_,
the event that sets when all are sampled. With PMCOUNT_OPT_INDEPENDENT each member samples by itself
instead, which gives each a true profile. A session is opened, configured, attached and started, in that
order. Use a session, with its reader, from one thread at a time. Sessions are independent of each
other, and different rings may be read from different threads.

Counters belong to a CPU. At each context switch, the module credits what they have gained to the
_account_ of the thread that ran.

# CONFIGURING

*pmcount_session_open*(), *pmcount_session_close*()
	Make a session, and end it with all that it owns.

*pmcount_session_add_events*()
	Add members by name, in the syntax of *pmcount-list*(1), and optionally make the first the
	trigger as well.

*pmcount_session_add*(), *pmcount_session_set_trigger*()
	The same with parsed events. The trigger need not be a member.

*pmcount_session_set*()
	Set a PMCOUNT_OPT\_\* option: the period or frequency, the throttle policy, the budget, the
	clock, a sample's fields, the depth of call chains, the user registers and stack to copy, the
	rings' size, and which threads are followed.

*pmcount_session_info*(), *pmcount_session_config*()
	What the module offers, and what the first attach agreed with it.

*pmcount_session_placement*()
	Where the counters are, in words. For a caller who may measure whole CPUs, they stay on the
	PMU while other threads run, which makes sleeping and waking cheaper.

# TARGETS

The first attach fixes the members, the trigger and the options. Thread ids are those of the caller's
PID namespace.

This thread
	*pmcount_session_attach_thread*() with the id 0.

Also the threads and children that it starts
	Set PMCOUNT_OPT_INHERIT first.

A command, from its first instruction
	Set PMCOUNT_OPT_ON_EXEC as well, attach and start, then fork and exec.

A running process
	Set PMCOUNT_OPT_INHERIT, and call *pmcount_session_attach_process*(). To learn of its end,
	*poll*(2) the descriptor that *pmcount_session_pidfd*() gives, and ask for another until there is
	none: the later ones are for the children that it left behind.

CPUs
	*pmcount_session_attach_cpu*() for each. One that goes offline is counted again when it returns.

Cgroups
	*pmcount_session_add_cgroup*() for each, then attach the CPUs. Only those cgroups' tasks, and
	their descendants', are counted and sampled. All share one set of counters.

# COUNTING

*pmcount_session_start*(), *pmcount_session_pause*()
	A session begins paused. A pause stops what is reported, not the counters, so a paused session
	still holds them.

*pmcount_session_read*(), *pmcount_session_read_cpu*(), *pmcount_session_read_cgroup*()
	The totals, which are never scaled. A read of running targets may take the members one after
	another, microseconds apart; samples and snapshots take them together.

Look at the totals' flags before you use them:

PMCOUNT_TOTALS_F_INVALID
	Somebody took a member's counter, so the members no longer cover the same time.

PMCOUNT_TOTALS_F_PARTIAL
	Something that ran is missing: what followed a set-uid exec, unless the next flag is set.

PMCOUNT_TOTALS_F_NO_MEMORY
	There was no memory to count a new thread, or a CPU that came online.

PMCOUNT_TOTALS_F_TRIGGER_EVICTED
	Samples are missing. The totals hold, unless PMCOUNT_TOTALS_F_INVALID is set too.

# SAMPLING

The _reader_ merges all CPUs' rings by time, and turns each thread's or CPU's cumulative values into
deltas. With PMCOUNT_OPT_PER_THREAD, a session without a trigger has a reader too, for each thread's
counts.

*pmcount_session_reader*()
	Get it, after the first attach and before the first start.

*pmcount_session_fd*()
	A descriptor for *poll*(2) or *epoll*(7), level- or edge-triggered. It becomes readable at the
	watermark only, so fresh data from a slow source also takes a timer.

*pmcount_reader_next*()
	The next item, or 0 at the end of a round. To finish, pause and read one more round: it has each
	live thread's last counts, and any loss that a full ring could not report.

*pmcount_reader_snapshot*()
	Add every live thread's, or CPU's, counts to the next round.

*pmcount_reader_peek*()
	The same, but with deltas of zero, so that the next sample's still reach back to the last.

*pmcount_sample_field*()
	Find an optional field, such as the call chain, in a sample.

An item's record is one of these. Skip any other.

PMCOUNT_RECORD_SAMPLE
	_deltas_ is what this thread counted since its previous item. With PMCOUNT_RECORD_F_GAP, on this
	or any record, the interval was frozen or paused and its deltas are zero. Under
	PMCOUNT_OPT_INDEPENDENT the one delta that is not zero is the sample's weight, and other items have
	none: a thread's whole is in its _counts_.

PMCOUNT_RECORD_THREAD_END, PMCOUNT_RECORD_SNAPSHOT
	_deltas_ is the remainder; _counts_ and _total_run_time_ are the thread's whole. With the
	member *offcpu-time*, _wait_time_ is the part of that in which it waited for a CPU.

PMCOUNT_RECORD_LOST
	Records were dropped. Their counts are in the thread's next deltas, unless it was the thread's
	end that was lost.

PMCOUNT_RECORD_THROTTLE, PMCOUNT_RECORD_UNTHROTTLE
	Throttling began, or ended, on a CPU.

PMCOUNT_RECORD_CLOCKS
	One instant on both clocks; see CLOCKS.

# MAPPINGS AND NAMES

One iterator gives the measured threads' mappings, names, forks and exits in order of time, both as
perf's records and decoded. It reads what existed before from _/proc_. The rest comes from the best
source that the caller is allowed; *pmcount-record*(1) describes them under SYMBOLS.

*pmcount_mappings_open*(), *pmcount_mappings_close*()
	Make one for a session that is attached, and not yet started.

*pmcount_mappings_add_process*(), *pmcount_mappings_add_thread*()
	Tell it what was attached to. For a session on CPUs, add the process -1.

*pmcount_mappings_next*()
	The next change up to a time. Ask for all that precede each of the reader's items, and after a
	round for all that preceded its beginning.

*pmcount_mappings_quiet_until*()
	Which samples need no such call, for a reader that counts its instructions.

*pmcount_mappings_fd*()
	A descriptor to poll beside the session's.

*pmcount_mappings_info*(), *pmcount_mappings_lost*()
	The source, and what is missing.

# ONE RING AT A TIME

The cheapest way to read takes records where they lie, with no merge and no deltas. It suits a session
on CPUs, where each ring stands alone. Use either the rings or the reader. _<pmcount_uapi.h>_ describes
the records.

*pmcount_session_ring*(), *pmcount_session_ring_fd*()
	One CPU's ring, and a descriptor that polls it alone.

*pmcount_session_sideband_fd*()
	For an attached session on threads: a descriptor with perf's records of their mappings, names and
	forks on one CPU. Map it as one from *perf_event_open*(2); see PMCOUNT_IOC_SIDEBAND_FD.

*pmcount_ring_next*(), *pmcount_ring_release*()
	Take the next record; give back the space of all that were taken. Both are inline, and exported
	too for other languages' bindings.

# CLOCKS

Times are on CLOCK_MONOTONIC_RAW, or with PMCOUNT_CLOCK_CHEAP on the scheduler clock.
PMCOUNT_CLOCK_MONOTONIC puts CLOCK_MONOTONIC in the raw clock's place.

*pmcount_session_clocks*()
	The present instant on both.

*pmcount_clockmap_new*(), *pmcount_clockmap_add*(), *pmcount_clockmap_free*()
	Collect such pairs.

*pmcount_clockmap_to_raw*(), *pmcount_clockmap_to_cheap*()
	Convert a time, by interpolating between the neighbouring pairs.

# A THREAD'S OWN COUNTERS

These use plain pinned perf events, and need no module.

*pmcount_self_open*(), *pmcount_self_close*()
	Count up to 16 events in the calling thread.

*pmcount_self_read*()
	Read them, one after the other. It fails if a count is not whole.

*pmcount_self_is_direct*()
	Whether a read needs no system call. That takes arm64 with the sysctl
	_kernel.perf_user_access_ at 1 (Linux 5.17 and later), or x86-64 with
	_/sys/bus/event_source/devices/cpu/rdpmc_ above 0; one type of core; and hardware events only.

# EVENTS

These need no session, and no module.

*pmcount_events_new*(), *pmcount_events_parse*(), *pmcount_events_free*()
	Make a list of events from text.

*pmcount_events_count*(), *pmcount_events_get*()
	Walk it.

*pmcount_events_set_resolver*()
	Teach it more names. The library itself knows no vendor's.

*pmcount_events_fall_back_to_user*()
	Add :u where the caller may count user mode only.

*pmcount_events_fit*()
	Find how many events get a counter at the same time.

*pmcount_event_name*(), *pmcount_event_group*(), *pmcount_event_sample_read*(), *pmcount_event_kind*(), *pmcount_event_scale*(), *pmcount_event_unit*()
	An event's properties.

*pmcount_event_nr_attrs*(), *pmcount_event_attr*(), *pmcount_event_on_cpu*(), *pmcount_event_open*()
	Its perf_event_attr for each type of core, and *perf_event_open*(2) of one.

*pmcount_event_names*()
	List the names that can be parsed.

# RETURN VALUE

A function that returns int gives a negative errno on failure. One that makes an object gives NULL and
sets errno. *pmcount_error*() then returns one line that names the cause and, if there is one, the
fix.

# VERSIONS

*pmcount_version*() returns the library's release. Released functions, constants and layouts never
change; later releases only add to them.

# EXAMPLES

_pmcount-region.c_ counts a region of its own code, _pmcount-stream.c_ prints a command's samples
as they are taken, and _pmcount-top.c_ shows a process's threads live. They are installed with the library's documentation.

# SEE ALSO

*pmcount*(1), *pmcount-list*(1), *perf_event_open*(2)
