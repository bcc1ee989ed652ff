#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are awk's or the guest's; bats sets $stderr.
#
# -D, --control, --timeout and --interval-count.
#
# test: latest
# test-all: 6.1
# ci:

load ../../lib/helpers
load ../../lib/stat

# 30,000,000 instructions fall inside the two windows of this command, and 150,000,000 outside.
WORK='sh -c '\''say() { echo $1 >ctl; read reply <ack; [ $reply = ack ] || exit 9; }
	phases loop=50000000; say enable; phases loop=10000000; say disable; say ping
	phases loop=50000000; say enable; say enable; phases loop=20000000; say disable
	phases loop=50000000'\'
# One thread runs 10, 20 and 40 million instructions, at 0, 300 and 600 ms or a little later.
STEPS='phases loop=10000000 wait=300 loop=20000000 wait=300 loop=40000000'

setup_file() {
	guest_start --icount
}

guest_setup() {
	guest 'mkfifo ctl ack'
}

@test "stat --control counts what perf does, in the windows alone" {
	counts "perf stat -x, -o theirs -e instructions:u -D -1 --control fifo:ctl,ack -- $WORK
		grep instructions theirs | cut -d, -f1"
	theirs=$(cat truth)
	near "$theirs" 30000000 3
	counts "pmcount stat -x, -e instructions:u -D -1 --control fifo:ctl,ack -- $WORK"
	near "$(cell 1 1)" "$theirs" 0.1
	assert_equal "$(sed 's/.* //' said | xargs)" 'disabled enabled disabled enabled disabled'
	# The module does not count a tracepoint.
	counts "mount -t tracefs none /sys/kernel/tracing; pmcount stat -x, -D -1 --control fd:3,4 \
		-e instructions:u,sched:sched_process_exec -- $WORK 3<>ctl 4<>ack"
	near "$(cell 1 1)" "$theirs" 0.1
	assert_equal "$(cell 2 1)" 2
}

@test "windows hold for threads' rows, CPUs, repeated runs and intervals" {
	local stat='pmcount stat -x, -e instructions:u -D -1 --control fifo:ctl,ack'

	counts "$stat --per-thread -- $WORK"
	assert_equal "$(awk '$2 > 1e6 { printf "%.0f ", $2 / 1e6 }' rows)" '10 20 '
	run ! grep partial rows
	counts "$stat -a -- $WORK"
	near "$(cell 1 1)" 30000000 3
	counts "$stat -r 2 -- $WORK"
	near "$(cell 1 1)" 30000000 3
	counts "$stat -I 10000 -- $WORK"
	near "$(cell 1 2)" 10000000 5
	near "$(cell 2 2)" 20000000 5
	assert_equal "$(cell 3 2)" '<not counted>'
}

@test "record --control has the windows' counts, in its totals, threads and samples" {
	fetch "pmcount record -e cycles:uS -c 300000 -D -1 --control fifo:ctl,ack -- $WORK"
	near "$(said '#  cycles')" 30000000 3
	near "$(final_counts | sum 2)" "$(said '#  cycles')" 0.01
	near "$(groups 1 | sum 4) + $(last_deltas | sum 1)" "$(said '#  cycles')" 0.01
	run -0 pmcount report -i perf.data
	assert_output --partial 'recorded with -D or --control'
}

@test "-D leaves out the start, or all but some ranges, and rates are by the time enabled" {
	counts "pmcount stat -x, -e instructions:u -D 150 -- $STEPS"
	near "$(cell 1 1)" 60000000 0.1
	counts "pmcount stat -x, -e instructions:u -D 0-150,500-2000 -- $STEPS"
	near "$(cell 1 1)" 50000000 1
	counts "pmcount stat -x, -e instructions:u -D -1 -- $STEPS"
	assert_equal "$(cell 1 1)" '<not counted>'
	counts 'pmcount stat -x, -e task-clock -D 50 -- phases loop=100000000'
	near "$(cell 1 1)" 50 10
	near "$(cell 1 6)" 1 3
	fetch "pmcount record -e cycles:uS -c 3000000 -D 150-500 -- $STEPS"
	near "$(said '#  cycles')" 20000000 0.1
	near "$(final_counts | sum 2)" 20000000 0.1
	near "$(groups 1 | sum 4) + $(last_deltas | sum 1)" 20000000 0.1
	fetch "pmcount record -e cycles:u -D -1 -- $STEPS"
	grep 'nothing ran while the events were enabled' said
}

@test "--timeout and stop end the command, which is no failure" {
	counts "pmcount stat -x, -e instructions:u -D 150 --timeout 300 -- $STEPS && ! pgrep phases"
	near "$(cell 1 1)" 20000000 0.1
	fetch "pmcount record -e cycles:u --timeout 450 -- $STEPS"
	near "$(said '#  cycles')" 30000000 1
	fetch "pmcount record -e cycles:u --control fifo:ctl -- sh -c '
		phases loop=20000000; printf stop >ctl; exec sleep 1000'"
	near "$(said '#  cycles')" 20000000 5
	counts 'pmcount stat -x, -a -e cpu-clock --timeout 200'
	near "$(cell 1 1)" 200 2
	run -3 counts 'pmcount stat --timeout 5000 -- sh -c "exit 3"'
}

@test "--interval-count prints so many intervals, and leaves the command to finish" {
	run -3 counts "pmcount stat -x, -e instructions:u -I 200 --interval-count 2 -- sh -c '
		$STEPS; exit 3'"
	assert_equal "$(awk '{ printf "%.1f %.0f ", $1, $2 / 1e7 }' rows)" '0.2 1 0.4 2 '
	counts 'pmcount stat -x, -a -e cs -I 100 --interval-count 3'
	assert_equal "$(wc -l <rows)" 3
}

@test "commands are taken as programs send them, and each gets perf's five bytes" {
	counts 'exec 3<>ctl 4<>ack; pmcount stat -a -e cs -D -1 --control fifo:ctl,ack &
		for command in "enable\n\0" "disable\r\n" "enable\0" disable "enable cs\n" "\nstop\n"; do
			printf "$command" >&3; head -c 5 <&4 | od -An -c
		done; wait $!'
	assert_equal "$(tr -d ' ' <truth | uniq -c | tr -d ' ')" '6ack\n\0'
	assert_equal "$(grep -c 'Events enabled' said)" 2
	grep "ignoring 'enable cs'" said
}

@test "a controller that has gone costs neither the counts nor CPU time" {
	counts 'echo ping | { pmcount stat -x, -a -e cycles --control fd:0,1 -- sleep 0.5; echo $? >&2; } | :'
	assert_equal "$(cell 2 1)" 0
	counts ': | perf stat -x, -e task-clock -- pmcount stat -o /dev/null --control fd:0 -- sleep 1'
	holds "$(cell 1 1) < 100"
}

@test "a wrong window is refused before the command starts" {
	stat_refuses 'cannot open missing: .*mkfifo' --control fifo:missing
	stat_refuses '/etc/passwd is not a FIFO' --control fifo:ctl,/etc/passwd
	stat_refuses 'descriptor 9 is not open for reading' --control fd:9
	stat_refuses "takes fifo:CTL.*not 'ctl'" --control ctl
	stat_refuses "-D takes.*not '20-10'" -D 20-10
	stat_refuses "-D takes.*not '1s'" -D 1s
	stat_refuses 'needs -I' --interval-count 2
}
