pmcount-stat(1) "pmcount" "pmcount manual"

; SPDX-License-Identifier: GPL-2.0-only

# NAME

pmcount-stat - count events of a command, of running threads or of CPUs

# SYNOPSIS

*pmcount stat* [_OPTION_...] [*--*] [_COMMAND_ [_ARG_...]]

# DESCRIPTION

Counts _COMMAND_ from its exec, with all of its threads and children, or else the processes, threads
or CPUs that an option names. With such an option, _COMMAND_ only sets how long; without _COMMAND_,
counting ends with its targets, or at a signal. The counts go to standard error. _COMMAND_ keeps its
streams, limits, signal actions, affinity and environment.

The options below mean what they do in *perf-stat*(1). Its others are refused by name, with what to
do instead.

# OPTIONS

*-e*, *--event* _EVENTS_
	Add events; see *pmcount-list*(1). The default is task-clock (cpu-clock for CPUs),
	context-switches, cpu-migrations, page-faults, cycles, instructions, branches and
	branch-misses; without a PMU, only the software events among them.

*-d*, *--detailed*
	Add the loads and load misses of the level 1 data cache and of the last level. Twice, also those
	of the level 1 instruction cache and the TLBs; three times, also prefetches. If that is more than
	the counters hold, all hardware events outside braces are estimates, and have no ratios.

*-a*, *--all-cpus*
	Count on every CPU, whatever the tool's own affinity. A CPU that goes offline keeps its
	counts, and goes on when it is back. One that was offline at the start joins within 50 ms of
	coming online, and a newly plugged one within a second.

*-C*, *--cpu* _LIST_
	Count on these CPUs, such as 0,2-3. They must be online.

*-p*, *--pid* _PID_,...
	Count these processes, with their future threads and children. They are not stopped. Ids are
	those of the tool's PID namespace, whose _/proc_ must be mounted.

*-t*, *--tid* _TID_,...
	Count these threads, and no others.

*--for-each-cgroup* _NAME_,...
	Count all events in each of these cgroups, on the CPUs of *-C* or else on all. See CGROUPS.

*-G*, *--cgroup* _NAME_,...
	Likewise in one cgroup or, given as many names as events, each event in its own.

*-i*, *--no-inherit*
	Leave out the threads and children that _COMMAND_, or a process of *-p*, goes on to start.

*-A*, *--no-aggr*
	With *-a* or *-C*, print a row for each CPU.

*--per-core*, *--per-socket*
	Likewise for each core, such as S0-D0-C3, or each socket, such as S0, with the number of its
	CPUs that are counted.

*--per-thread*
	Print a row for each thread, ended or alive, with its run time. A tid that was reused has
	two. If threads end faster than the tool reads them, it says how many rows are
	missing. Takes up to 16 hardware and software events that fit at once.

*-I*, *--interval-print* _MS_
	Print the counts of every _MS_ milliseconds, and of the last, shorter interval. They add up
	to the whole.

*--interval-count* _N_
	Stop after _N_ intervals of *-I*. _COMMAND_ is left to finish.

*-D*, *--delay* _MS_|_MS_-_MS_,...|*-1*
	Enable the events _MS_ milliseconds after the start, or only in these ranges of time. With
	*-1* they stay disabled until *--control* enables them. See WINDOWS.

*--control* *fifo:*_CTL_[,_ACK_]|*fd:*_CTL_[,_ACK_]
	Read commands from _CTL_, and acknowledge each on _ACK_. These are FIFOs that exist, or open
	descriptors, which _COMMAND_ inherits too. See WINDOWS.

*--timeout* _MS_
	Stop after _MS_ milliseconds, and send _COMMAND_ SIGTERM.

*-r*, *--repeat* _N_
	Run _COMMAND_ _N_ times, at most 100000; 1 is the same as no *-r*. Not with *-I* or
	*--per-thread*. Print the mean of all runs, its standard error in percent, the range, and the
	outliers, which stay in the mean. Of four runs or more, an outlier is one that lies further
	from the median than 3.5 standard deviations, as estimated from the median absolute
	deviation, than 2% of the median, and than 10.

*-x*, *--field-separator* _SEP_
	Print separated values. *\\t* is a tab.

*-j*, *--json*
	Print one JSON object on a line for each count.

*-o*, *--output* _FILE_
	Print to _FILE_; *-* is standard output. Messages still go to standard error, and begin with
	"pmcount: ".

*--append*
	Add to the end of that _FILE_, instead of replacing it.

*-v*, *--verbose*
	Say where the counters are placed. They belong to a CPU, and each context switch credits what
	they have gained to the thread that ran. For a user who may measure whole CPUs they stay on
	the PMU while other tasks run, which makes sleeping and waking cheaper. The counts are the same.

# HOW EVENTS ARE COUNTED

Events in braces, at most 16 in all
	By the module, exactly, and all or none. A set that does not fit is refused, with how many
	do.

Software events, and hardware events that all fit
	By the module too, up to 16 in all.

Hardware events that do not all fit
	The kernel multiplexes them on the counters that braces leave. Each count is scaled up, which
	assumes that the program behaves the same throughout.

Tracepoints, breakpoints, other PMUs' events, and events past the 16th
	By *perf_event_open*(2), and flagged if they were multiplexed.

Whether a set fits is found by running it on the tool's own thread, on each type of core, which takes
the NMI watchdog and other profilers into account. Their exact counts stay exact.

A thread is counted until the tracepoint sched_process_exit. On Linux 6.1 that comes after its memory
is freed, which perf leaves out, so a very short process counts about a quarter more in kernel mode.

On a machine with several types of core, an event counts on all that have it and is summed. An event
of one type, such as cpu_atom/instructions/, shows the share of the time that the task spent there,
and is never scaled up.

# CGROUPS

A name is relative to where cgroup2 is mounted, or to the hierarchy that has the controller
perf_event; that mount point may come first. An empty name is "/". If the list of
*--for-each-cgroup* has one of {}[]()|\*+?^$, each name is a basic regular expression, for the cgroups
that exist at the start, without their leading "/".

A cgroup's count includes those below it, and every task from when it joins until it leaves. One that
is removed keeps its count, and one in which nothing ran has 0. Up to 4096 cgroups share one set of
counters, so none is multiplexed. The events must be hardware and software events that fit at once,
at most 16. The rights needed are those for *-a*.

# WINDOWS

*--control* takes these commands. Each ends at a newline or a NUL, or where its sender stops writing.

*enable*, *disable*
	Start or stop all events. Under *-I*, *disable* also ends an interval.

*stop*
	End the run, as *--timeout* does.

*ping*
	Do nothing.

Once a command has taken effect, _ACK_ gets five bytes: "ack", a newline and a NUL. Any other command,
such as perf's *enable* _EVENT_, is acknowledged too, and ignored with a notice.

The elapsed time, and so "CPUs utilized", leaves out the time when the events were disabled, which
perf includes. A run or an interval in which they were never enabled is *<not counted>*. The command's
user and system time cannot be divided, and is not printed. After *-D* with one number, *-I* and
*--timeout* count from the end of the delay. Each run of *-r* begins afresh.

# OUTPUT

The table is for people, may change, and follows LC_NUMERIC. The other two formats ignore the locale,
and change only by gaining fields at the end, keys, or flags. Control characters and bytes that are
not UTF-8 become "?" in all three.

In place of a value there may be *<not supported>*, if the PMU lacks the event, or *<not counted>*,
if it never had a counter or cannot be trusted. An event that the PMU lacks is an error if it is in
braces or the only one. A target that slept throughout has counts of 0.

A ratio, such as instructions per cycle, is printed only if the module counted both events, for the
same time, in the same modes, and neither has a flag.

## Flags

*estimate*
	The event was multiplexed, and its count is scaled up from its share of the time. A share
	below 100% without this flag is that of an event which only some types of core have.

*partial*
	Something went uncounted: what followed a set-uid exec, a thread or CPU for which the kernel
	had no memory, a thread's last counts if the tool fell behind, or some of the runs. Noticing a
	set-uid exec takes at least one event that the module counts.

	Or the module did not count the event, and its CPU went offline, or a thread began while *-p*
	was attaching.

	Or only some types of core have the event, and its share of the time is not known: it was
	multiplexed, or the row is a thread's.

*invalid*
	It, or an event counted with it, lost its counter to another user of the PMU. No value is
	printed.

*evicted*
	This is the event that lost its counter.

*stuck*
	The PMU counted no cycle or instruction although the target ran. No value is printed.

## Separated values

Fields 1 to 10 are those of *perf-stat*(1). Text is quoted as in RFC 4180 if it holds the separator
or a quote, and gets a leading apostrophe if it begins with =, +, - or @.

. With *-I*: seconds since the start.
. With *-A*: CPU and its number. With *--per-thread*: _COMM_-_TID_. With *--per-core* or
  *--per-socket*, two fields: its name, and the number of CPUs.
. The value: a whole number, or six decimals if the event has a scale.
. Its unit, or nothing.
. The event. With cgroups, a second field has the cgroup.
. With *-r*: the standard error of the mean, such as 0.25%.
. The nanoseconds for which it counted; for a thread, its run time.
. That time's share of the whole, in percent.
. The ratio, or nothing.
. Its unit, or nothing.
. The flags, joined by +, or nothing.
. With *-r*, three more: the least value, the greatest, and the outlying runs, counted from 1 and
  joined by +.

## JSON

*interval*, *cpu*, *core*, *socket*, *thread*
	As fields 1 and 2, where they apply; *cpu* is the number alone, as a string. A thread also
	has *comm* and *tid*, and a core or a socket has its number of CPUs in *aggregate-number* and
	*counters*, which are its names in older and newer releases of perf.

*counter-value*, *unit*, *event*
	Fields 3 to 5, as strings; and *cgroup*, if there is one.

*event-runtime*, *pcnt-running*
	Fields 7 and 8.

*metric-value*, *metric-unit*
	Fields 9 and 10, if there is a ratio.

*count*
	The value as a 64-bit whole number, before the event's scale (so nanoseconds for a clock); or
	null.

*elapsed*
	The nanoseconds that the run or the interval took, with the events enabled.

*flags*
	An array of strings.

*variance*, *runs*, *stddev*, *min*, *max*, *outliers*
	With *-r*: field 6 as a number; how many runs had a value; the standard deviation of one run
	and the range, in the terms of *count*; and an array of objects with *run* and *count*.

# EXIT STATUS

That of _COMMAND_, or 128 plus the signal that ended it; with *-r*, the first that was not 0. Without
a command, or if the SIGTERM of *--timeout* or *stop* ended it, 0. 125 if pmcount itself failed, 126 if _COMMAND_ could not be run, and 127 if it was not
found.

# SEE ALSO

*pmcount*(1), *pmcount-explain*(1), *pmcount-list*(1), *pmcount-record*(1), *perf-stat*(1)
