pmcount(1) "pmcount" "pmcount manual"

; SPDX-License-Identifier: GPL-2.0-only

# NAME

pmcount - count and sample groups of performance counters

# SYNOPSIS

*pmcount* _COMMAND_ [_OPTION_...]++
*pmcount* *--help* | *--version*

# DESCRIPTION

*pmcount* measures a command, running processes or whole CPUs with the processor's performance
counters and the kernel's software events. When samples come faster than
kernel.perf_event_max_sample_rate, the kernel throttles them, and perf's counts go wrong. pmcount's
kernel module keeps a group's counters running and reads them all in each sample, so that they stay
comparable and their totals exact.

Options are spelled as in *perf*(1) wherever perf has them, and recordings are perf.data files that
perf reads.

# COMMANDS

Each lists its options with *--help*.

*pmcount-stat*(1)
	Count events.

*pmcount-record*(1)
	Sample counters into a perf.data.

*pmcount-report*(1)
	Sum up a recording.

*pmcount-diff*(1)
	Say why two recorded runs differ.

*pmcount-list*(1)
	List the events of this machine.

*pmcount-explain*(1)
	Say why tools give different instruction counts for a command.

*pmcount-check*(1)
	Judge whether the kernel throttles perf's groups correctly.

# PERMISSIONS

_/dev/pmcount_ is open to root and to the group *pmcount*. To join it, run this and log in again:

```
sudo usermod -aG pmcount $USER
```

A member may measure what *perf_event_open*(2) allows that user, and no more. For one's own commands
in user mode, the sysctl kernel.perf_event_paranoid must be 2 or less; Debian and Ubuntu set it
higher.

The module is loaded at boot. If it is missing, *pmcount* loads it when run by root.

# EXIT STATUS

A command that runs a program exits with that program's status, or 128 plus the signal that ended
it. If SIGINT reached both and ended the program, pmcount prints its results and then dies of it
too. Otherwise:

*125*
	pmcount itself failed.

*126*
	The program could not be run.

*127*
	The program was not found.

*pmcount-check*(1) has statuses of its own.

# FILES

_/dev/pmcount_
	The module's device.

_perf.data_
	The recording that is written and read unless another is named.

_/etc/modules-load.d/pmcount.conf_
	Loads the module at boot, since only root can load one. With an empty file here, the module
	is loaded only when root first runs the tool.

# EXAMPLES

```
pmcount stat -e cycles,instructions -- ls
pmcount record -e '{cycles,instructions}:u' -- ls
pmcount report
```

# SEE ALSO

*libpmcount*(3), *pmcount-data*(5), *perf*(1), *perf_event_open*(2), *dkms*(8)
