pmcount-record(1) "pmcount" "pmcount manual"

; SPDX-License-Identifier: GPL-2.0-only

# NAME

pmcount-record - sample counters into a perf.data

# SYNOPSIS

*pmcount record* [_OPTION_...] [*--*] [_COMMAND_ [_ARG_...]]

# DESCRIPTION

Samples _COMMAND_ from its exec, with all of its threads and children, or else the processes, threads
or CPUs that an option names. With such an option, _COMMAND_ only sets how long; without _COMMAND_,
the recording ends with its targets, or at a signal.

Up to 16 events are counted together, and their totals are exact however they are sampled. Each samples
by itself, with or without braces, and a sample's period is its weight: the number of events that it
stands for.

With *:S*, as in *-e '{cycles,instructions}:S'*, the first event samples for all. Each event's period is
then what it has counted since the previous sample of that thread, or of that CPU under *-a* and *-C*.
That gives exact ratios over time, but a true profile only of the first event.

On s390 only software events can be sampled, and *cpu-clock* is the default.

The other options of *perf-record*(1) are refused by name, with what to do instead.

# OPTIONS

*-e*, *--event* _EVENTS_
	Add hardware events of the CPU, or software events; see *pmcount-list*(1). The default is
	*cycles*, or, with a notice, *cpu-clock* where there is no PMU.

*-c*, *--count* _N_
	Sample every _N_ counts: at least 128 for a hardware event, and nanoseconds for a clock. Periods
	are drawn at random between half of _N_ and one and a half times it. With *:S* they are exact, and each thread keeps what
	is left of its period across context switches.

*-F*, *--freq* _N_|*max*
	Adapt the period to take _N_ samples in a second of running. The default is 4000; *max* is
	kernel.perf_event_max_sample_rate. Periods are drawn at random, so as not to fall in step with
	a loop: within half of their mean. With *:S* they are within a sixteenth, or exponentially
	distributed while context switches outnumber samples.

*-a*, *--all-cpus*
	Sample every CPU.

*-C*, *--cpu* _LIST_
	Sample these CPUs, such as 0,2-3.

*-p*, *--pid* _PID_,...
	Sample these running processes, and the threads and children that they go on to start. Without
	_COMMAND_, the recording lasts until those children have ended too, as when a server forks into the
	background.

*-t*, *--tid* _TID_,...
	Sample these running threads alone.

*-G*, *--cgroup* _NAME_++
*--for-each-cgroup* _NAME_,...
	Sample only the tasks of these cgroups, named as in *pmcount-stat*(1), on the CPUs of *-C* or
	else on all. With *:S*, a period is what that cgroup has counted on that CPU since its previous
	sample there. Totals are over all of them. The second option implies *--all-cgroups*.

*--off-cpu*
	Add the event *offcpu-time*, and *-g*. A wait makes a sample as it ends, with a chance in
	proportion to its length, and one that is longer than the period weighs its own length. The period
	is that of a clock, and grows if a CPU takes more such samples than *-F* in a second. Threads that are
	still off the CPU when the events are disabled, the output is switched or the run ends get a sample
	with their user stack. On CPUs, the kernel's own threads are left out, and the module takes 32 MiB.

*--all-cgroups*
	Put its thread's cgroup in each sample, for *perf report --sort cgroup*. Without the right to
	measure CPUs, a cgroup that an unmeasured task makes during the run has no name.

*-i*, *--no-inherit*
	Leave out the threads and children that _COMMAND_, or a process of *-p*, goes on to start.

*-D*, *--delay* _MS_|_MS_-_MS_,...|*-1*++
*--control* *fifo:*_CTL_[,_ACK_]|*fd:*_CTL_[,_ACK_]++
*--timeout* _MS_
	Sample only part of the run, as in *pmcount-stat*(1). Totals and deltas leave out what was
	counted while the events were disabled. Mappings and names are followed throughout.

*-g*, *--call-graph* *fp*
	Record call chains, in the kernel and in user mode, by frame pointers. On x86, a sample in
	the first or last instructions of a visit to the kernel has no user frames, since they could
	be an earlier visit's. On arm64 the link register is recorded too, from which perf finds a leaf
	function's caller. Chains are cut at kernel.perf_event_max_stack, and the closing lines say
	how many were.

*--call-graph* *dwarf*[,_SIZE_]
	Record the kernel's call chain, the user registers and _SIZE_ bytes of the user stack (8192;
	at most 65528), for perf to unwind. This needs no frame pointers, and works on arm64 and
	x86-64. Each member's sample has its own copy, so *-z* saves much.

*-o*, *--output* _FILE_
	The default is _perf.data_. Once the recording has begun, a file that was there is renamed
	_FILE_.old. *-* is standard output, and the command's own standard output then goes to
	standard error; unlike perf, pmcount never writes there unless asked. Standard output, a FIFO
	and a device get perf's pipe format.

*-z*[_N_], *--compression-level*[=_N_]
	Compress with zstd, at level _N_ (1 to 22; 0 for none). The default level is 1. perf reads
	the file if it was built with zstd.

*-m*, *--mmap-pages* _N_
	The size of each CPU's ring, in pages or with the suffix B, K, M or G, rounded up to a power
	of two. The default is 512K and the most is 1G.

*--switch-output*[=*signal*|_SIZE_|_TIME_]
	Go on in a new file at each SIGUSR2, and also after each _SIZE_ of records (with B, K, M or G,
	before compression) or each _TIME_ (with s, m, h or d). See SEVERAL FILES. Without this
	option, SIGUSR2 is ignored with a notice.

*--switch-max-files* _N_
	Remove the oldest file of this run, so that _N_ are left.

*--overwrite*
	Be a flight recorder: keep only the recent past, in memory, and write it when the output is
	switched or the run ends. Until then _FILE_ is empty or absent. See SEVERAL FILES.

*--throttle* *stretch*|*freeze*
	What to do when samples would come faster than the budget. *stretch* (the default) lengthens
	the period, and the samples cover the whole count. *freeze* keeps the period and samples in
	bursts, and all members leave out the same intervals; it needs *-c* unless the first event is
	a clock.

*--max-rate* _N_
	The budget, in samples a second on one CPU. The default is a little less than
	kernel.perf_event_max_sample_rate. Software events other than the clocks have a budget only
	if this option gives one.

*--clock* *raw*|*cheap*|*both*
	The samples' clock; see CLOCKS.

*-k*, *--clockid* *mono*|*raw*
	Stamp records with CLOCK_MONOTONIC, which *perf inject --jit* needs, or with
	CLOCK_MONOTONIC_RAW, the default. Marks do not work with *mono*.

*-N*, *--no-buildid-cache*
	Copy nothing into perf's build-id cache; see SYMBOLS.

*-q*, *--quiet*
	Print nothing but errors. *pmcount report* still warns of losses and of counts that are not whole.

*-v*, *--verbose*
	Say where the counters are placed, as in *pmcount-stat*(1), and which source gives mappings and
	names; see SYMBOLS.

# OUTPUT

The closing lines, on standard error, are for people: programs should use *pmcount report --json*.

A count and an event
	The total over all targets, which neither throttling nor losses touch.

*taken*
	Every sample that the module produced: those in the file, those left out, and those lost.

*left out*
	Under *freeze*, the first sample after each pause, whose deltas would span it.

*lost*
	The ring was full: raise *-m*, or sample less often. With *:S* and *stretch*, the next sample
	covers the counts.

*skipped*
	Overflows in the middle of a context switch or of another sample, which make none. With *:S*, the
	next sample covers their counts.

*throttled for*
	How much of the targets' running time was sampled less often than asked, and the budget at
	the end.

*the samples cover*
	Under *freeze*. To estimate a whole from deltas, multiply them by the running time over this.

A further line says so if a member lost its counter, a set-uid exec ended the
counting, memory ran out, the kernel lowered its limit, or the PMU never interrupted or never counted. After two
seconds, a terminal also gets a line of progress.

# THE FILE

Its format is in *pmcount-data*(5). It is readable by its owner alone.

If the disk is slow
	Up to 64 MiB, or an eighth of the limit of the recorder's cgroup, waits in memory while the
	rings go on being emptied. Past that the rings fill, and samples are lost and counted. Memory
	does not grow with the run.

If the disk fills, or the pipe closes
	The recording ends with a message, and is readable up to there. The command is left to
	finish, and the status is 125.

If nobody reads the pipe
	A signal that asks the recorder to stop ends it within seconds, in the same way.

If the recorder is killed
	The file lacks the last half second at most, and whatever a slow disk had not yet taken. It
	has no header features, so *perf script -F tod* refuses it and the newest perf warns that
	HEADER_NRCPUS is missing.

If the machine loses power
	pmcount does not call *fsync*(2), so what survives is up to the file system.

# SEVERAL FILES

Under *--switch-output*, _FILE_ is renamed _FILE_._TIMESTAMP_ once it is complete, the last one too.
The timestamp is the local time down to hundredths of a second, such as 2025013117450299, or the next
that is free. Sampling goes on while a file is written.

Each file opens alone. It begins with the names and mappings that held when it began, and its totals
and threads' counts are those of its own time. Over all files they add up to the whole run, which the
closing lines give. Each sample is in one file, with the period that it would have had in a single
one, so a thread's first period in a file may reach back into the one before.

*--overwrite* keeps at least as many bytes of records as *-m* gives, for each online CPU, and up to
about twice that; more for a group with call chains. The oldest go an eighth at a time, and an
eighth is at least about 140 bytes for each live thread. Beyond that,
its memory follows the number of live threads and mappings, of processes whose exits were lost, and under *--all-cgroups* of
the cgroups that have existed.
What has been written is not kept, so no two files overlap.

# SYMBOLS

The file has the measured processes' mappings and names, the kernel's and its modules' addresses, and
build ids. With CAP_SYS_ADMIN it names BPF programs too. Modules that are loaded during the run get no
symbols. Mappings and names come from the first of these sources that the user is allowed:

One event on each CPU
	With CAP_PERFMON, or kernel.perf_event_paranoid of 0 or less. Nothing is copied to a new
	thread. The recorder sees every process, and writes only the measured ones. Twice a second it
	interrupts each CPU, to see that its event has not died in a hotplug.

The module
	Its event on each CPU listens only while a measured thread runs there. Nothing is copied to a
	new thread. Records of exits do not name the parent.

_/proc_, with a notice
	When file descriptors or locked memory ran out. A process is looked up after it is sampled,
	so one that lives less than half a second may lack symbols. So may one that starts on a CPU
	within half a second of its coming online.

Where perf can read _/proc/kcore_, it may misplace a BPF program that was loaded during the run and has
gone since, in its own recordings too. Give it *--kallsyms* with a copy of _/proc/kallsyms_ then.

Before Linux 7.3, asking the kernel for build ids can damage the mappings in everyone else's recordings.
There, and always with the second source, pmcount reads them itself. A program in another root then has
one only if it is still running up to half a second after it was mapped.

As each file is closed, the programs and libraries that may have samples, and the kernel's symbols, are
copied into perf's build-id cache unless they are there. perf then finds them after a rebuild or an
upgrade, but for one that both ended and was replaced before that. One that has been deleted, or is in
another root, is copied as soon as it is seen; under *-a* and *-C*, one that was running already must
still be running at the end. A deleted library takes CAP_SYS_ADMIN. The cache is _~/.debug_, or
buildid.dir of *perf-config*(1), and is used only if it and the home directory are the user's own.
*perf-buildid-cache*(1) empties it.

Without a copy, perf looks for a program under the name that it had in its own root. A notice names the
first that is not there, as happens with a container, and says how to get its symbols.

# CLOCKS

*raw* (the default)
	CLOCK_MONOTONIC_RAW, in the recorder's time namespace, to compare samples with a program's
	own timestamps.

*cheap*
	The scheduler clock, which perf uses by default. The file pairs it with the raw clock every
	10 ms or so, and *pmcount report --marks* interpolates. It takes more instructions than *raw*,
	and pays only where the clock source is slow to read: HPET or the ACPI PM timer. *record* says
	when that is so.

*both*
	Raw, with the cheap time in *perf script -F +weight*, to line samples up with a trace that is
	on the scheduler clock.

Under each, and under *-k mono*, *perf script -F tod* prints the time of day.

# EXIT STATUS

As in *pmcount*(1), or 0 without a command or if the SIGTERM of *--timeout* or *stop* ended it. If pmcount failed before the command started, no file has
been changed.

# EXAMPLES

```
pmcount record -e '{cycles,instructions}:u' -c 100000 -- ls
pmcount record -a -g -z -- sleep 1
pmcount record -a -g --overwrite --switch-output --switch-max-files 5
pmcount record -o - -- ls | lz4 >perf.data.lz4
```

# SEE ALSO

*pmcount*(1), *pmcount-report*(1), *pmcount-diff*(1), *pmcount-stat*(1), *perf-report*(1),
*perf-script*(1)
