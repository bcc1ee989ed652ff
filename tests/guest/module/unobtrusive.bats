#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are awk's or the guest's; bats sets $stderr.
#
# Measuring disturbs neither its target nor the machine, and what they do does not mislead it.
#
# test: latest
# test-all: 6.1
# ci:

load ../../lib/helpers
load ../../lib/stat

# Four times, sleeps for long enough to stop the tick, and then runs for 10 ms.
DOZER="phases$(printf ' wait=200 loop=10000000%.0s' 1 2 3 4)"

setup_file() {
	guest_start --icount
}

guest_setup() {
	limit_rate 100000
}

@test "a session does not stop the machine" {
	# Whatever stops the machine runs in this thread, as the lockup watchdog does every 4 s.
	guest 'sysctl -q kernel.watchdog=0'
	run -0 --separate-stderr guest 'turns() { grep ^voluntary /proc/$(pgrep -x migration/0)/status; }
		turns; pmcount stat --per-thread -e cs spin 2 >&2 && pmcount record spin 2 >&2 && turns'
	assert_regex "${lines[0]}" '[0-9]$'
	assert_equal "${lines[1]}" "${lines[0]}"
}

# The loops are longer here, so that 5% of their samples is six standard deviations.
@test "a CPU without a tick is not throttled, and its idle time is not the next task's" {
	for event in cpu-clock cycles; do
		fetch "pmcount record -a -F 9000 -e $event -- ${DOZER//loop=10000000/loop=40000000}"
		run ! grep throttled said
		assert_equal "$(records THROTTLE)" 0
		near "$(stock script -i perf.data -F comm,period | grep -w phases | sum 2)" 163500000 5
	done
}

@test "the time that a measured thread sleeps is in none of its samples" {
	fetch "pmcount record -e {cycles,task-clock}:S -- $DOZER"
	groups 2 >samples
	all_lines samples '$4 < 5e6 && $5 < 5e6'
	near "$(said '#  cycles')" 41500000 5
	near "$(said '#  task-clock')" 41500000 5
}

@test "threads that end while kprobes are switched off have their rows" {
	counts 'mount -t debugfs none /sys/kernel/debug 2>/dev/null; cd /sys/kernel/debug/kprobes
		pmcount stat --per-thread -x, -e instructions:u \
			sh -c "echo 0 >enabled && crowd short 3 && echo 1 >enabled"'
	assert_equal "$(grep -c ^crowd- rows)" 4
	assert_equal "$(cat said)" ''
}

@test "after an exec by a second thread, each thread has one row and an id of its own" {
	counts 'pmcount stat --per-thread -x, -e instructions:u \
		phases loop=10000000 thread=second loop=20000000 exec=true'
	assert_equal "$(awk '{ print int($2 / 1e6) }' rows | sort | xargs)" '10 20'
	assert_equal "$(sed -E 's/^[a-z]+-([0-9]+) .*/\1/' rows | sort -u | wc -l)" 2
}

@test "a security module that forbids reading or controlling perf's events forbids pmcount's" {
	guest_at_least 6.4 || skip "BPF security modules cannot attach on arm64 before 6.4"
	run -0 guest 'deny_hook task_setioprio pmcount stat -e cs true'
	for hook in perf_event_read perf_event_write; do
		run -125 guest "deny_hook $hook pmcount stat -e cs true"
		assert_output --partial 'security module'
	done
}
