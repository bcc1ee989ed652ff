#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are awk's or the guest's; bats sets $stderr.
#
# Counts by thread, and of processes that are running already.
#
# test: 6.1 latest
# test-all: 6.12 amd:6.1
# ci:

load ../../lib/helpers
load ../../lib/stat

setup_file() {
	guest_start --icount
}

@test "five threads each get their own counts, with software and hardware events interleaved" {
	counts "LD_BIND_NOW=1 pmcount stat --per-thread -x, \
		-e task-clock,instructions:u,page-faults,cycles:u $FIVE"
	judge_threads 1
	assert_equal "$(wc -l <rows)" 24
}

# The last of a thread's 200 slices ends with the thread, not with a switch.
@test "a sample at each switch gives a thread's run time" {
	fetch "pmcount record -c 1 -e '{context-switches,task-clock}:S' -- \
		spin -y 1000000 200000000 200000000"
	groups 2 >samples
	assert_equal "$(truth thread 2 | wc -l)" 2
	for tid in $(truth thread 2); do
		near "$(awk -v tid="$tid" '$1 == tid' samples | sum 5)" \
			"$(awk -v tid="$tid" '$1 == "thread" && $2 == tid { print $4 }' truth)" 2
	done
}

@test "attaching gives the true total, whether the main thread leaves before or after" {
	for main_ms in 0 1000; do
		counts "crowd orphans $main_ms & sleep 0.5; pmcount stat -x, -e instructions:u -p \$!"
		near "$(cell 1 1)" 300000000 0.05
		assert_equal "$(cat said)" ''
	done
}

@test "record attaches too" {
	fetch 'crowd orphans 0 & sleep 0.5; pmcount record -e cycles:u -c 1000000 -p $!'
	near "$(said '#  cycles')" 300000000 0.05
	assert_equal "$(groups 1 | cut -d' ' -f1 | sort -u | wc -l)" 6
}

@test "-t counts the named thread alone, and ends with it" {
	counts 'crowd orphans 0 & sleep 0.5
		pmcount stat -x, -e instructions:u -t $(ls /proc/$!/task | sort -n | tail -1)
		wait'
	near "$(cell 1 1)" 50000000 0.05
}

@test "record -t samples the named thread alone" {
	fetch 'crowd orphans 0 & sleep 0.5; tid=$(ls /proc/$!/task | sort -n | tail -1); echo tid $tid
		pmcount record -e cycles:u -c 1000000 -t $tid; wait'
	near "$(said '#  cycles')" 50000000 0.05
	assert_equal "$(groups 1 | cut -d' ' -f1 | sort -u)" "$(truth tid 2)"
}

@test "live threads have rows, and intervals by thread add up" {
	counts 'spin 900000000 900000000 >/dev/null & sleep 0.01
		pmcount stat --per-thread -x, -I 20 -e instructions:u -p $! sleep 0.1; kill $!'
	assert_equal "$(cut -d' ' -f2 rows | sort -u | grep -c '^spin-')" 3
	near "$(sum 3 <rows)" "$(cell '$' 1) * 1e9" 10
}

# Each thread sleeps once. One that was stopped, however briefly, would sleep again.
@test "attaching to a server neither interrupts nor wakes its threads" {
	counts 'crowd server 30 & sleep 0.5
		pmcount stat --per-thread -x, -e cs -p $! true; pmcount record -e cs -p $! true; wait'
	assert_equal "$(cat truth)" 'interrupted 0 woken 30'
	assert_equal "$(wc -l <rows)" 31
}

@test "-v says where the counters are, and where mappings and names come from" {
	counts 'pmcount stat -v -e cs true; pmcount record -v -e cs true'
	assert_equal "$(grep -c 'the counters are on each CPU, and kept there' said)" 2
	grep 'mappings and names come from an event on each CPU' said
	counts "chmod 666 /dev/pmcount; echo 2 >/proc/sys/kernel/perf_event_paranoid
		$AS_NOBODY pmcount record -v -e cs -o /dev/null true"
	grep 'only while a measured thread runs' said
	grep 'mappings and names come from the module' said
}

@test "a process under a debugger is attached to like any other" {
	counts 'strace -f -o /dev/null -e none crowd orphans 1000 & sleep 0.5
		pmcount stat -x, -e instructions:u -p $(pgrep -x crowd); wait'
	near "$(cell 1 1)" 300000000 0.05
	assert_equal "$(cat said)" ''
}

@test "a stopped process stays stopped, and one that runs goes on" {
	run -0 guest 'sleep 100 & running=$!; sleep 100 & stopped=$!; sleep 0.1; kill -STOP $stopped
		pmcount stat -o - -x, -e cs -p $running,$stopped sleep 0.1 | cut -d, -f3
		cut -d" " -f3 /proc/$running/stat /proc/$stopped/stat; kill -KILL $running $stopped'
	assert_output $'cs\nS\nT'
}

@test "ids are those of the caller's PID namespace" {
	counts 'unshare -pf --mount-proc sh -c "sleep 1 & sleep 0.1
		pmcount stat --per-thread -x, -e cs -p 2"'
	assert_equal "$(cell 1 1)" sleep-2
	run -125 guest 'unshare -pf pmcount stat -p 1 true'
	assert_output --partial 'the /proc of this PID namespace'
}

@test "hundreds of threads need few descriptors" {
	counts "crowd idle 200 & pid=\$!; sleep 1
		ulimit -n 32; pmcount stat --per-thread -x, -e cs,faults -p \$pid sleep 0.1
		! pmcount stat -e $(repeated 17 cs) -p \$pid true; status=\$?; kill \$pid; exit \$status"
	assert_equal "$(wc -l <rows)" 402
	assert_regex "$(cat said)" "limit of 32 open files .* 'ulimit -n'"
}

@test "a thread's name stays text" {
	counts "for format in -x, --json ''; do
		pmcount stat --per-thread \$format -e cs crowd named \"\$(printf '=a,\"b\\033[2J')\"; done"
	assert_regex "$(sed -n 1p stderr)" "^\"'=a,\"\"b\\?\\[2J-[0-9]+\",[0-9]+,,cs,"
	assert_equal "$(sed -n 2p stderr | jq -r .comm)" '=a,"b?[2J'
	refute_regex "$(cat stderr)" $'\033'
}
