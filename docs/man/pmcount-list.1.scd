pmcount-list(1) "pmcount" "pmcount manual"

; SPDX-License-Identifier: GPL-2.0-only

# NAME

pmcount-list - list the events of this machine

# SYNOPSIS

*pmcount list* [*hw*|*sw*|*cache*|*pmu*|*vendor*|*tracepoint*|_PATTERN_]...

# DESCRIPTION

Prints a line for each event: its name, its kind in brackets, and then another name, its encoding or
a description. Arguments choose kinds, or names that contain _PATTERN_, in either case and with the
shell's wildcards. Generic and cache events are listed only if the PMU takes them. The module is not
needed.

# EVENT SYNTAX

*-e*, like the library's *pmcount_events_parse*(), takes events with commas between: at most 1024, of
at most 255 characters each. Events in braces count together or not at all. A name is looked up as
generic, raw, numeric, a breakpoint, an alias, a tracepoint and a vendor's, in that order. For a
misspelt name, the nearest one is suggested. A name before the braces is allowed, and not used.

Any name but a vendor's may be followed by terms, as in cycles/name=_TEXT_/: *name*, *config*,
*config1* and *config2*, and for an alias its PMU's fields.

*cycles*, *task-clock*, *L1-dcache-load-misses*
	A generic hardware, software or cache event. Software events need no PMU. perf's other
	spellings of cache events work too, such as l1d-read-miss.

*offcpu-time*
	The time for which threads were asleep or waiting for a CPU; see *--off-cpu* in
	*pmcount-record*(1). *stat* counts it for commands, processes and threads, not for CPUs.

*r*HEX
	The raw encoding of one of the CPU's events, such as r1d3.

_TYPE_*:*_CONFIG_
	The two numbers of a perf_event_attr, such as 1:2 for page-faults.

_PMU_*/*_TERM_*,*...*/*
	An event of a PMU in /sys/bus/event_source/devices, such as cpu/event=0xd3,umask=0x1/. A term
	is one of its aliases, alone or after *event=*, which brings its scale and unit;
	_FIELD_=_NUMBER_ for a field in its format directory, or config, config1 or config2; a field
	alone, which means 1; *r*HEX; or *name=*_TEXT_, to rename it. *cpu* stands for every type of
	core. A name without its number, such as uncore_imc, or with the shell's wildcards, stands for
	all such units, summed.

	Only *stat* takes PMUs other than the cores', and only outside braces. Those that CPUs share
	need *-a*, or *-C* with a CPU of their cpumask.

_ALIAS_
	The same without the PMU, if only the cores or one kind of unit has it.

_SYSTEM_*:*_NAME_
	A tracepoint: for *stat*, outside braces, with access to tracefs. With wildcards, each match is
	an event.

*mem:*_ADDRESS_[*/*_LENGTH_][*:rwx*]
	A hardware breakpoint: for *stat*, outside braces. The default is 4 bytes, read or written.

_EVENT_*.*_MASK_
	A vendor's name, such as MEM_LOAD_RETIRED.L1_MISS, if libpfm4 is installed and knows the CPU.
	The tool loads it the first time that nothing else knows a name. A final :S or :I is a unit
	mask if the event has one of that name, and otherwise a modifier; libpfm4's invert is :i.

## Modifiers

They follow a name or a closing brace after a colon, and a closing slash directly. Those after braces
are added to each event's own.

*u*, *k*, *h*
	Count only user, kernel or hypervisor mode. The kernel's clocks count both modes whatever
	they name, and the tool says so; a clock takes samples only in the mode named.

*G*, *H*
	Count only in guests, or only in the host. Without *H*, an event also counts inside virtual
	machines that the target runs, where the PMU can. A sample taken there is charged to the
	host's code that entered the machine.

*I*
	Leave out idle time.

*W*
	After braces: *stat* multiplexes the events if they do not fit.

*S*, *D*, *P*, *X*
	Accepted, and change nothing.

At kernel.perf_event_paranoid=2, a user without CAP_PERFMON may count user mode only. The tool then
adds :u to events that name no mode, and says so. Context switches happen in the kernel, so
context-switches:u is 0.

## Several types of core

A generic or raw event, an alias, and cpu/.../ each become one event for every type of core that has
it, and the counts are summed. A raw number may mean different things on each type: name the PMU, as
in cpu_core/r1d3/, to count on one. A vendor's name counts on the one PMU that libpfm4 chooses. On
Intel, a type of core with no CPU online at the start is left out.

Where the kernel cannot aim a generic event at one of Arm's PMUs, as on 6.1, pmcount uses that PMU's
own alias for it, such as inst_retired for instructions.

## What is refused

Intel's topdown-\* events, by name or by encoding
	They count only in a kernel group led by slots, and a module's counters cannot be grouped.
	Those from before Ice Lake, such as topdown-slots-issued, are ordinary events, and work.

:p, :e, :b, :R
	Precise sampling, exclusive use of the PMU, counting through BPF and retirement latency are not
	supported. :P, which asks for as much precision as there is, gets none, and *record* says so.

period=, freq=, call-graph= and perf's other terms that do not say what to count
	All events share these: use *record -c*, *-F* and *--call-graph*.

perf's metrics, duration_time, user_time and system_time
	These are not events of the kernel. *stat* prints the times anyway.

A hardware event on a machine without a PMU
	The message says "no hardware PMU".

# EXIT STATUS

0 if an event was listed, 1 if none was, and 125 for a bad option.

# NOTES

Events of uncore PMUs have been tested only against made-up sysfs trees.

# SEE ALSO

*pmcount*(1), *pmcount-record*(1), *pmcount-stat*(1), *perf-list*(1)
