pmcount-diff(1) "pmcount" "pmcount manual"

; SPDX-License-Identifier: GPL-2.0-only

# NAME

pmcount-diff - say why two recorded runs differ, or which checks a patch changed

# SYNOPSIS

*pmcount diff* [*--json*] [*--fail-above* _EVENT_=_N_%]... [_A_ _B_]

# DESCRIPTION

Compares the run recorded in _B_ with the one in _A_. They default to _perf.data.old_ and
_perf.data_, the last two recordings, and one of them may be *-*, standard input. Any recording that
*pmcount-report*(1) reads will do.

The first line gives the largest cause in words. Tables follow: time on and off CPU, user against
kernel, each event, the ten threads that changed most, and the size by record type. For symbols, use
*perf-diff*(1).

Threads are paired by name and, among those of one name, by order of birth: "worker #2" is the second
one born.

# OPTIONS

*--json*
	Print JSON.

*--fail-above* _EVENT_=_N_%
	Exit with 1 if _B_ counted more than _N_ percent more of _EVENT_ than _A_ did, and say so on
	standard error. _EVENT_ is spelt as in the report, with its modifiers: *instructions:u=0.5%*.
	The option may be repeated. Both counts must be exact: see EXIT STATUS.

# THE COUNT

The first line begins with the change in instructions, or else in the first event that is no clock.
Exact totals are *same* only if they are equal. Any other change is given to 0.01%, or to two digits if
it is smaller than 0.1%. Sums of perf's samples change by *about* so much, or show *no clear change*.

If a recording is partial, or is perf's and was throttled or lost over 2% of its samples, no cause is
named.

# THE CAUSE

It is the largest of three changes in time. A change of less than 2%, or of less than a millisecond,
is not called a cause. Whatever rests on samples or ticks is named only if it exceeds three standard
errors: a mode, or a thread that has no exact count.

In user mode, and in the kernel
	Time on CPU is exact. It is divided by the counts, if two of cycles, cycles:u and cycles:k are
	members on all cores; else by the samples' modes, if the first member is cycles or a clock in
	both modes; else by the command's *getrusage*(2). Samples understate a kernel that runs with
	interrupts masked, as in short system calls on arm64. The kernel divides the
	rusage at its ticks, which are taken to be 10 ms apart. Where the mode is in doubt, the change
	is said to be *on CPU*.

Off CPU
	The change in elapsed time that the change in time on CPU cannot explain. The sum over
	threads would mislead, since all threads that wait for a slow one are off CPU for longer.
	Sleeping and waiting for a CPU are not told apart.

Recordings of CPUs have no time on CPU, so only their counts and
elapsed time are compared. Where perf recorded an event once for each type of core, the sum leads.

# RESULTS OF CHECK

If _A_ or _B_ is a regular file that holds the output of *pmcount check --json*, both must be such
output, and their verdicts are compared. Text around the JSON, as in a console's log, is skipped.

Each check on each event is *fixed*, *broken*, *still failing*, *still passing*, or *not compared*
because one side skipped it, was inconclusive or lacks it. The text, for a commit message, counts
those, lists all that did not pass twice or skip twice, and gives both sides' reasons for what was
fixed or broken. A different architecture or CPU is said on standard error.

With *--json*, *a* and *b* have *name* and *kernel*, and each of *checks* has *name*, *event*, the
verdicts *a* and *b*, and *change*.

# JSON

For recordings: one object, to which later versions may add keys. What is not known for both runs is null, and so is
the side that lacks an event or a thread.

*summary*
	The cause in words, which may change between versions.

*cause*
	*user*, *kernel* or *off-cpu* for time spent there; *on-cpu* if the mode is not known; *count*
	if an event differs by 2% or more while the times are alike or not known; *elapsed* if nothing
	else is known to differ; or *none*. To catch a smaller change, use *--fail-above* or *events*.

*thread*
	The entry of *threads* that holds most of the cause, or null.

*a*, *b*
	*name*, *accuracy*, *elapsed_ns*, *on_cpu_ns*, *user_ns*, *kernel_ns*, *off_cpu_ns* (summed
	over threads), *warnings*.

*events*
	*name*, and under *a* and *b*: *count*, and *user* and *kernel* for its count in the samples
	of each mode.

*threads*
	Largest change first: *name*, *ordinal* (from 1), and under *a* and *b*: *tid*, *on_cpu_ns*,
	*off_cpu_ns*, and *counts* in the order of *events*.

*sizes*
	*type*, and under *a* and *b*: *records*, *bytes*.

# EXIT STATUS

*0*
	The runs were compared, and no limit was exceeded.

*1*
	A limit of *--fail-above* was exceeded.

*125*
	The runs could not be compared, or a limit could not be judged: one recording lacks its event,
	or the count is partial, is a sum of perf's samples, leaves out a type of core, or comes from a
	PMU that counts nothing.

# SEE ALSO

*pmcount*(1), *pmcount-record*(1), *pmcount-report*(1), *perf-diff*(1)
