#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are awk's or the guest's; bats sets $stderr.
#
# Two CPUs of different types, which come and go.
#
# test: 6.1 latest
# test-all: 6.12
# ci:

load ../../lib/helpers
load ../../lib/stat

ONLINE=/sys/devices/system/cpu/cpu1/online
MOVING="sh -c 'taskset -p 1 \$\$; spin 40000000; taskset -p 2 \$\$; spin 60000000' >/dev/null"

setup_file() {
	guest_start --icount --hybrid
}

teardown() {
	guest "echo 1 >$ONLINE"
	guest_check
}

@test "a task is counted on either type of core" {
	for cpu in 0 1; do
		counts "taskset -c $cpu pmcount stat -x, -e instructions:u,r8:u,cpu/inst_retired/u \
			spin 50000000"
		for row in 1 2 3; do
			near "$(cell "$row" 1)" 50000000 1
			assert_equal "$(cell "$row" 5,8)" 100.00,
		done
	done
}

@test "a task that moves is counted on both, and time on the other type is not scaled up" {
	counts "pmcount stat -x, -e instructions:u \
		-e armv8_cortex_a53/instructions/u,armv8_cortex_a72/inst_retired/u $MOVING"
	near "$(cell 1 1)" 100000000 3
	near "$(cell 2 1)" 40000000 4
	near "$(cell 3 1)" 60000000 4
	near "$(cell 2 1) + $(cell 3 1)" "$(cell 1 1)" 0.01
	near "$(cell 2 5)" 40 8
	near "$(cell 3 5)" 60 8
}

@test "an event of one type of core is marked where its share is not known" {
	local big=armv8_cortex_a72/inst_retired/u

	counts "pmcount stat -x, -e $big,$(repeated 8 instructions:u) taskset -c 1 spin 100000000"
	assert_equal "$(cell 1,2 8)" $'partial\nestimate'
	assert_regex "$(cat said)" '^[^:]*: events that only some types.*put them in braces$'
	counts "pmcount stat -x, --per-thread -e $big,instructions:u $MOVING"
	# The shell, two tasksets, and two spins of two threads each.
	assert_equal "$(grep -c "$big.*partial" rows)" 7
	assert_equal "$(grep -c 'instructions:u' rows)" 7
	refute grep 'instructions:u.*partial' rows
}

@test "report says that a member counted on one type of core, and gives it no ratio" {
	local big=armv8_cortex_a72/inst_retired/u

	fetch "pmcount record -e cycles:u,instructions:u,$big -c 1000000 $MOVING"
	near "$(said '.counted for #%')" 60 8
	pmcount report --json >json 2>warnings
	assert_equal "$(jq -r '.ratios[].name' json)" IPC:u
	assert_regex "$(cat warnings)" "$big counted for only (5[5-9]|6[0-4])\.[0-9]% of the time"

	fetch "pmcount record -e $big,${big/inst_retired/event=0x11},cycles:u -c 1000000 $MOVING"
	assert_equal "$(pmcount report --json | jq -c '[.ratios[].numerator]')" '[1]'
}

@test "estimates are right for a task that moves" {
	counts "pmcount stat -x, -e $(repeated 8 instructions:u) \
		sh -c 'taskset -c 0 spin 150000000; taskset -c 1 spin 250000000'"
	for row in {1..8}; do
		near "$(cell "$row" 1)" 400000000 5
		assert_equal "$(cell "$row" 8)" estimate
	done
}

@test "-a covers every CPU, whatever the tool's affinity, and -C only those named" {
	counts 'taskset -c 0 pmcount stat -x, -a -A -e instructions:u taskset -c 1 spin 50000000'
	assert_equal "$(cell 1,2 1)" $'CPU0\nCPU1'
	near "$(cell 2 2)" 50000000 1
	counts 'taskset -c 0 pmcount stat -x, -C 1 -e instructions:u spin 50000000'
	holds "$(cell 1 1) < 1000000"
}

@test "a shared PMU's event is refused on CPUs that cannot count it" {
	run -125 guest 'mkdir -p fake/box; echo 9 >fake/box/type; echo 0 >fake/box/cpumask
		unshare -m sh -c "mount --bind fake /sys/bus/event_source/devices
			pmcount stat -C 1 -e box/config=1/ true"'
	assert_output --regexp "'box/config=1/' can be counted only on the CPUs in its PMU's cpumask"
}

@test "a CPU that goes and comes back loses nothing, and counts again" {
	counts "taskset -c 0 pmcount stat -x, -a -A -e instructions:u sh -c '
		taskset -c 1 spin 40000000; echo 0 >$ONLINE; echo 1 >$ONLINE; taskset -c 1 spin 60000000'"
	near "$(cell 2 2)" 100000000 1
	assert_equal "$(cell 2 9)$(cat said)" ''
}

# Of 2,000 samples, 5% is seven standard deviations.
@test "it is sampled again, too" {
	limit_rate 100000
	fetch "taskset -c 0 pmcount record -a -e cycles:u -c 20000 sh -c '
		taskset -c 1 spin 40000000; echo 0 >$ONLINE; echo 1 >$ONLINE; taskset -c 1 spin 60000000'"
	groups 1 >samples
	assert_equal "$(truth thread 2 | wc -l)" 2
	for tid in $(truth thread 2); do
		near "$(awk -v tid="$tid" '$1 == tid && $2 == 1' samples | sum 4)" \
			"$(awk -v tid="$tid" '$1 == "thread" && $2 == tid { print $3 }' truth)" 5
	done
}

@test "an estimate that died with its CPU says that it is partial" {
	counts "taskset -c 0 pmcount stat -x, -a -A -e $(repeated 8 instructions:u) sh -c '
		sleep 0.1; echo 0 >$ONLINE; echo 1 >$ONLINE'"
	assert_equal "$(cell 1,2 1,9)" $'CPU0,estimate\nCPU1,estimate+partial'
	assert_regex "$(cat said)" 'a CPU that went offline'
}

@test "a CPU that is offline at the start is an error for -C, and joins -a when it comes" {
	guest "echo 0 >$ONLINE"
	stat_refuses "CPU 1 is offline.*chcpu -e 1" -C 1
	counts "pmcount stat -x, -a -A -e instructions:u sh -c '
		echo 1 >$ONLINE; sleep 0.2; taskset -c 1 spin 50000000'"
	near "$(cell 2 2)" 50000000 1
}
