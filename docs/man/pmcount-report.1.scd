pmcount-report(1) "pmcount" "pmcount manual"

; SPDX-License-Identifier: GPL-2.0-only

# NAME

pmcount-report - sum up a recording by thread, interval and mark

# SYNOPSIS

*pmcount report* [_OPTION_...]

# DESCRIPTION

Prints a recording's totals and ratios, the same by thread and by interval, the time throttled, the
losses, and the size by record type. For symbols, use *perf-report*(1).

The recording may be pmcount's or perf's, in the file or the pipe format, compressed with *-z* or
not, and of either byte order. Neither the module nor any privilege is needed. Whatever makes a
figure less than it seems is said on standard error.

The totals are one of:

*exact*
	The counters' own final values.

*partial*
	Too low: the recording lacks its final totals, a member lost its counter, a set-uid program
	ended the counting, or the kernel had no memory to count a thread.

*sampled*
	Sums of perf's samples.

A thread's counts are exact too, unless *~* precedes them: then they come from samples only, or are
partial. Intervals and marks always come from samples. Times are since the recording began, and clock
events count nanoseconds.

The line *sampling* says what a sample is:

*independent*
	Each event samples by itself, and a sample weighs its period. This is the default of *record*.

*leader*
	The first event samples, and each sample holds every member's delta, as with *{a,b}:S*.

A recording that was made with *--all-cgroups* or *--for-each-cgroup* also gets a row for each cgroup:
the sum of its own threads' samples, without those of the cgroups below it.

# OPTIONS

*-i*, *--input* _FILE_
	Read _FILE_ instead of _perf.data_; *-* is standard input.

*-I*, *--interval* _MS_
	Make intervals of so many milliseconds, at most 100,000 of them. By default their width is the
	least round one that gives no more than 20.

*--marks* _FILE_
	Also count from each mark to the next; see MARKS.

*--json*
	Print JSON.

*-x*, *--field-separator* _SEP_
	Print CSV, with _SEP_ between the fields; *\\t* is a tab.

*--svg* [_FILE_]
	Draw a timeline into _FILE_, with a panel for each member's rate and each ratio that has a
	name. It has no scripts, and refers to nothing outside itself. Without _FILE_, or with *-*,
	the picture goes to standard output in place of the report. An existing file is overwritten
	only if it is empty or begins with *<*.

# MARKS

A mark is a line of the form _time_,_label_. The lines may be in any order. The time is from
CLOCK_MONOTONIC_RAW in the recorder's time namespace, whichever *--clock* the recording used. If
it was made with *-k mono*, the time is from CLOCK_MONOTONIC.

A time with a fraction, or below 300,000,000, is in seconds; any other is in nanoseconds. It may also
end in *s*, *ms*, *us* or *ns*.

The separator may be a comma, a semicolon, a tab, a bar or blanks, and fields may be quoted as in CSV.
Decimal commas, grouped thousands, blank lines, *#* comments, titles, any line ending and a byte order
mark are understood. So are UTF-16 and Latin-1, where *iconv*(3) has their converters; a bare
initramfs lacks them. A header may put the columns in another order, and add others, if the names of two
of them are, or begin with, *time* and *label*.

A doubtful line is refused by its number: *5,25,load*, whose first comma may be a decimal one, or a
time that was rounded to *5.12346E+09*. So are marks that all lie before, or all after, a complete
recording. A file may have 1,000,000 marks and 64 MiB, and a line 4,096 bytes.

# ACCURACY OF INTERVALS AND MARKS

Under *independent* sampling, a row's count is the sum of the weights of the samples that fell in it. That
is an unbiased estimate, so the rows need not add up to the exact total. Each count and ratio is
followed by its standard error, under *+-*: about one over the square root of that event's samples in
the row. It is less for work that is steady throughout the row. An event with no sample in a row shows
0 and no error, though it may have counted a period or so. The time throttled is exact in total, and
is divided among the rows by where the samples fell, so a row's share is approximate.

Under *leader* sampling, a sample says how much its thread has counted since the one before, but not when in between, or
whether it slept. *report* takes the highest rate at which each member was ever seen to count, and
lays each delta before its sample, in the latest time that no other thread's counts take on that CPU,
over the time that it needs at that rate. So counts are placed late rather than early, and the errors
at the two ends of a phase cancel rather than add.

- The first member is right within one period for each thread. While throttled, that is the
  stretched period.
- Another member is right within what it counts in one such period.
- Under *stretch*, the rows add up to the total.
- Under *freeze*, the throttled time is left out, not scaled up. A warning gives the share that is
  left.

# RATIOS

These have names, with *:u* or *:k* where both events do, and after their PMU where they name one:
*IPC*, *GHz*, *branch-miss-rate*, *cache-miss-rate*, *L1-dcache-miss-rate*, *LLC-miss-rate* and
*dTLB-miss-rate*. A rate is a fraction of 1. Any other event is divided by the first. There are no
ratios if a member lost its counter, or if perf's recording was throttled. An event that only some
types of core have is set only against events of its own PMU.

# PERF'S RECORDINGS

- Totals and threads are sums of samples.
- The file does not show multiplexing, so sums are not scaled. More than three hardware events in
  several groups get a warning.
- Without *--sample-cpu* or *-a*, threads that shared a CPU may overlap in the intervals.
- An event that was recorded on each type of core has a column for each.
- The time throttled is that of the first event to be throttled, with each span taken as at most
  10 ms.
- Time on CPU is known only with cpu-clock or task-clock, and not for each thread.
- Files of *perf stat record*, and those in perf's first format, are refused by name.
- Marks need *perf record -k raw*, or *-k mono*.
- Of more than 16 events, the first 16 to be sampled are shown.
- A directory from *--threads* is read through *perf inject -i* _DIRECTORY_ *-o - | pmcount report -i -*.

# LARGE AND DAMAGED FILES

A recording is read once, from start to end. Memory follows the number of threads and marks, and the
records of two of the recorder's rounds, which are held to be put in order (at most 256 MiB).

A file that is cut at any byte, or whose recorder was killed, gives all that came before, and a
warning says at which byte it ends. Its totals are *partial*, unless the cut lies after the final
totals. One cut cannot be noticed: that of perf's own pipe format between two records.

# JSON

One object, to which later versions may add keys. What is not known is null. Times are in
nanoseconds. Each *counts* array follows the order of *events*, and each *ratios* array that of the
outer *ratios*.

*warnings*
	The sentences from standard error.

*file*
	*name*, *bytes*, *format_version* (null for perf's), *compressed*, *complete*, *hostname*,
	*os_release*, *arch*, and the recorder's *command* as an array.

*sampling*
	*independent* or *leader*.

*clock*, *throttle*, *start_ns*
	*raw*, *cheap*, *both* or *mono*; *stretch* or *freeze*; and the recording's start on that clock.

*events*
	For each: *name*; *evicted*, if it lost its counter; *sampled*, what its intervals add up to;
	*user* and *kernel*, its count in the samples of each mode, or null if it or the leader that
	samples it excludes one, or if that leader is another event that comes in bursts, such as page-faults.

*ratios*
	For each: *name*, and *numerator* and *denominator* as indexes into *events*.

*totals*
	*accuracy*, *elapsed_ns*, *on_cpu_ns*, *user_ns*, *kernel_ns*, *throttles*, *lost_records*
	(other than samples), *samples*, *lost*, *throttled_ns* (summed over CPUs), *counts*,
	*ratios*.

*threads*
	In order of appearance: *pid*, *tid*, *name*, *exact*, *on_cpu_ns*, *off_cpu_ns*, *samples*,
	*counts*, *ratios*. With *offcpu-time*, also *waiting_ns* (for a CPU) and *asleep_ns*.

*cpus*
	For pmcount's recordings of CPUs: *cpu*, *exact*, *samples*, *counts*, *ratios*.

*cgroups*
	Only if samples name theirs: *id*, *path*, *samples*, *counts*, *ratios*.

*intervals*, *marks*
	*begin_ns*, *end_ns*, *samples*, *lost*, *throttled_ns*, *counts*, *ratios*. A mark also has
	its *label*, which is null for the time before the first. Under pmcount's *independent* sampling,
	these and the cgroups also have *errors*: the standard error of each count.

*sizes*
	*type*, *records*, *bytes*. The type *header* is all that is no record. Records inside
	compressed ones are listed too, unpacked.

# CSV

A line of headings, then a line for each row: *kind*, *id*, *name*, *accuracy*, *begin_ns*, *end_ns*,
*on_cpu_ns*, *samples*, *lost*, *throttled_ns*, each event's count, each ratio. The kinds are *total*,
*cpu*, *thread*, *interval*, *start* (before the first mark), *mark* and *cgroup*. A field that does
not apply is empty. A name that begins with =, +, - or @ gets an apostrophe in front, so that a spreadsheet does
not run it.

# NOTES

In every form, a control character in a name or a label becomes "?". The text lists the 40 threads
with the highest first count; JSON and CSV list all.

# EXIT STATUS

0 if a report was printed, even of a recording that is cut short; otherwise 125.

# SEE ALSO

*pmcount*(1), *pmcount-record*(1), *pmcount-diff*(1), *perf-report*(1)
