#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Quoted programs are awk's or the guest's.
#
# Counters go to whoever came first, and nothing that others do can hang the module.
#
# test: latest
# test-all: 6.1 intel:6.1 amd:latest rt
# ci: intel:6.1

load ../../lib/helpers
load ../../lib/stat

setup_file() {
	guest_start --icount --append nmi_watchdog=0
}

guest_setup() {
	limit_rate 100000
	guest 'mkdir -p /sys/fs/cgroup/a; mkfifo question answer'
}

# How many counters take instructions.
counters() {
	[[ $GUEST_PMU == intel ]] && echo 5 || echo 6
}

IN_CGROUP='sh -c "echo \$\$ >/sys/fs/cgroup/a/cgroup.procs; exec halves naps 100000 250" &'

@test "random sessions of pmcount and perf are exact when they say so, and stay so" {
	for seed in 1 2 3; do
		guest "SEED=$seed COUNTERS=$(counters) library-test first_come_first_served"
	done
}

@test "every counter can sample, and its total is exact" {
	local events

	events=$(repeated "$(counters)" instructions:u)
	[[ $GUEST_PMU == amd ]] || events+=,cycles:u
	for group in "$events" "{$events}:S"; do
		fetch "pmcount record -N -e '$group' -- spin 20000000"
		awk '$3 ~ /:u$/ { print $2 }' said | uniq -c >totals
		all_lines totals "NR == 1 && \$1 >= $(counters) && \$2 > 2e7 && \$2 < 2.03e7"
	done
}

@test "a plain record needs only the one counter that stat -a leaves" {
	local events

	events=$(repeated $(($(counters) - 1)) instructions:u)
	[[ $GUEST_PMU == amd ]] || events=cycles:u,$events
	[[ $GUEST_PMU != intel ]] || events=cycles:u,$(repeated 4 instructions:u)
	fetch "pmcount stat -a -x, -o rows -e '{$events}' -- pmcount record -N -- spin 50000000; cat rows"
	near "$(said '#  cycles')" 52000000 4
	holds "$(said '# samples taken') > 0"
	run ! grep -E 'INVALID|invalid' said truth
}

@test "a second session that does not fit is told so, and the first is exact" {
	fetch "halves naps 1000000 100 & target=\$!
		pmcount stat -x, -o first -e '{$(repeated 4 instructions:u)}' -p \$target & sleep 0.1
		pmcount stat -x, -e '{$(repeated 4 instructions:u)}' -p \$target -- sleep 0.05; wait
		grep instr first; : >perf.data"
	grep -q INVALID said
	all_lines truth '$0 ~ /^[0-9]+,,instructions:u,[0-9]+,100.00,,,$/'
}

@test "perf's events for a cgroup get the counters of a session whose task sleeps" {
	fetch "$IN_CGROUP
		pmcount stat -e '{$(repeated 4 instructions:u)}' -o /dev/null -- halves naps 10000 250 & sleep 0.1
		perf stat -x, -a -e $(repeated 4 instructions:u) --for-each-cgroup a -- sleep 0.3; wait
		: >perf.data"
	all_lines said '$0 ~ /^[0-9]+,,instructions:u,a,[0-9]+,100.00/'
}

@test "perf's pinned events for a cgroup outlive a session on the CPU" {
	fetch "$IN_CGROUP
		perf stat -x, -a -e $(repeated 4 instructions:uD) -G a -- sleep 0.5 & sleep 0.2
		pmcount stat -a -e '{$(repeated 3 instructions:u)}' -- sleep 0.1 2>&1; wait; : >perf.data"
	all_lines said '$0 ~ /^[0-9]+,,instructions:uD,a,[0-9]+,100.00/'
	grep -q INVALID truth
}

@test "perf's flexible events that came first stay exact, and the newcomer is told" {
	local events

	events=$(repeated $(($(counters) - 1)) instructions:u)
	fetch "perf stat -x, -a -e $events -- sh -c '
		! pmcount stat -e \"{instructions:u,instructions:u}\" true 2>&1'; : >perf.data"
	all_lines said '$0 ~ /^[0-9]+,,instructions:u,[0-9]+,100.00/'
	grep -q 'only 1 of the 2' truth
	fetch "perf stat -x, -e $events -- halves naps 100000 250 & sleep 0.1
		pmcount stat -a -e '{instructions:u,instructions:u}' -- sleep 0.1 2>&1; wait; : >perf.data"
	all_lines said '$0 ~ /^[0-9]+,,instructions:u,[0-9]+,100.00/'
	grep -q INVALID truth
}

@test "beside perf's events that leave room, a session misses nothing of a switch" {
	fetch "perf stat -o /dev/null -e instructions,cycles -- \
		pmcount stat -x, -e instructions -- halves naps 1000 50 >/dev/null; : >perf.data"
	all_lines said '$0 ~ /^[0-9]+,,instructions,[0-9]+,100.00/'
}

@test "a session on a cgroup is valid beside older events that only just leave room" {
	local events ours=1

	# AMD has no counter for cycles alone.
	[[ $GUEST_PMU != amd ]] || ours=2
	events=$(repeated $(($(counters) - ours)) instructions:u)
	fetch "perf stat -x, -o theirs -e $events -- ${IN_CGROUP%&} & sleep 0.1
		pmcount stat -x, -a -e cycles,instructions --for-each-cgroup a -- sleep 0.1; wait
		grep instr theirs; : >perf.data"
	all_lines said '$0 ~ /^[0-9]+,,[a-z]+,a,[0-9]+,100.00/'
	all_lines truth '$0 ~ /^[0-9]+,,instructions:u,[0-9]+,100.00/'
}

@test "at one sample a second, and at the shortest periods, nothing stops and totals are exact" {
	for limit in 1 100000; do
		limit_rate $limit
		for events in cycles,instructions:u '{cycles,instructions:u}:S' cpu-clock,instructions:u; do
			fetch "pmcount record -N -c 128 -e '$events' -- spin 20000000"
			near "$(said '#  instructions:u')" 20150000 0.75
			holds "$(said '# samples taken') >= 4"
		done
	done
	limit_rate 100000
}

@test "with the kernel's own limit off, an event that counts its interrupts does not lock up a CPU" {
	guest_start
	for events in cycles cycles:S 'cpu-clock -c 1' 'page-faults -c 1'; do
		GUEST_TIMEOUT=60 guest "pmcount record -N -c 128 -o /dev/null -e $events -- spin 2000000"
	done
}

@test "a real-time task that hogs a CPU hangs neither a session nor rmmod, and is left in peace" {
	guest_start --cpus 2 --append 'nmi_watchdog=0 nohz_full=1'
	GUEST_TIMEOUT=90 run -0 guest "echo -1 >/proc/sys/kernel/sched_rt_runtime_us; taskset -p 1 \$\$
		perf stat -C 1 -e $(repeated 8 cycles) -o /dev/null -- sh -ec '
			taskset 2 chrt -f 90 spin 1000000000000 >/dev/null & sleep 0.5
			pmcount stat -a -x, -e \"{cycles,cycles}\" -- sleep 0.1
			library-test other_cpus_are_left_alone
			rmmod pmcount; modprobe pmcount
			kill -9 \$!'"
	assert_line --partial 'INVALID: a member lost its counter'
}
