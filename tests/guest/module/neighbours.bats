#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Quoted programs are awk's or the guest's.
#
# Sessions share a PMU with each other and with perf, and everyone's counts stay right.
#
# test: 6.1
# test-all: latest

load ../../lib/helpers
load ../../lib/stat

MIXED=task-clock,instructions:u,page-faults,cycles:u
FOUR=cycles:u,instructions:u,cycles:u,instructions:u

setup_file() {
	guest_start --icount
}

guest_setup() {
	limit_rate 100000
	guest 'chmod 666 /dev/pmcount; echo 2 >/proc/sys/kernel/perf_event_paranoid
		mkfifo -m 666 ready go'
}

# together COMMAND...: runs the commands in the guest. In each, "$held PROGRAM..." starts
# PROGRAM only when every other has come that far. Leaves the streams of each in N.out and N.err.
together() {
	local script='' i

	for ((i = 1; i <= $#; i++)); do
		script+="{ ${!i}; } >$i.out 2>$i.err & "
	done
	guest "echo 'echo >ready; read -r _ <go; exec \"\$@\"' >held; held='sh held'
		export LD_BIND_NOW=1; rm -f [0-9].*; exec 3<>ready 4<>go
		$script
		timeout 20 head -n $# <&3 >/dev/null; seq $# | tr -cd '\n' >&4; wait; tar -c [0-9].*" |
		tar -x --no-same-owner -m
	tail -n 20 ./*.out ./*.err
	# The workloads did run at the same time.
	awk '$1 == "window" { if ($2 > begin) begin = $2; if (!end || $3 < end) end = $3 }
		END { exit begin >= end }' ./*.out
}

# whole FILE ROWS INSTRUCTIONS: so many separated rows have that count, from all of the time.
# Starting a shell and the workload takes less than a million more.
whole() {
	assert_equal "$(awk -F, -v loop="$3" '$1 >= loop && $1 < loop + 1e6 && $5 == 100' "$1" |
		wc -l)" "$2"
}

@test "six recorders of different commands, which need 12 counters, all get their counts and samples" {
	local commands=() user loop

	for i in 1 2 3 4 5 6; do
		user=$AS_NOBODY
		((i % 2)) || user=''
		commands+=("$user pmcount record -o $i.data -e {cycles,instructions}:Su -c 200000 -- \
			\$held spin -y 70000 $((20 + 2 * i))000000")
	done
	together "${commands[@]}"
	for i in 1 2 3 4 5 6; do
		loop=$((20 + 2 * i))000000
		cp "$i.data" perf.data
		cp "$i.out" truth
		final_counts | grep "^$(truth thread 2) " >finals
		all_lines finals "\$2 >= $loop && \$2 < $loop + 20000"
		groups 2 | grep "^$(truth thread 2) " >samples
		all_lines samples '$4 == $5 && $4 > 199000 && $4 < 201000'
		near "$(wc -l <samples)" $((loop / 200000)) 1
	done
}

@test "perf counts another task with counters that the session needs too" {
	for user in '' "$AS_NOBODY"; do
		together "$user pmcount record -o 1.data -e {$FOUR} -- \$held spin -y 50000 30000000" \
			"perf stat -x, -e $FOUR \$held spin -y 50000 20000000"
		whole 2.err 4 20000000
		cp 1.err said
		near "$(said '#  instructions')" 30500000 1.7
	done
}

@test "perf counts the measured task too" {
	together "pmcount stat --per-thread -x, -o 1.rows -e instructions:u,cycles:u -- \
		perf stat -x, -e instructions:u,cycles:u \$held spin -y 50000 20000000 20000000"
	whole 1.err 2 40000000
	assert_equal "$(awk -F, '$1 ~ /^spin-/ && $2 >= 2e7 && $2 < 2.002e7' 1.rows | wc -l)" 4
}

@test "perf counts the whole CPU with pinned events, from before a session and from within it" {
	local perf='perf stat -x, -a -e instructions:uD,instructions:uD,instructions:uD'

	together "pmcount record -o 1.data -e instructions:u -- \$held spin -y 50000 30000000" \
		"$perf \$held spin -y 50000 20000000"
	cp 1.err said
	near "$(said '#  instructions')" 30500000 1.7
	assert_equal "$(awk -F, '$1 >= 2e7 && $5 == 100' 2.err | wc -l)" 3

	# The session's counters may still be on the PMU while its only task sleeps.
	counts "pmcount record -e {$FOUR} -- sh -c 'spin -y 50000 9000000 9000000; echo >ready; cat go' \
			2>/dev/null &
		cat ready; $perf,instructions:uD spin 20000000; echo >go; wait"
	assert_equal "$(awk '$1 >= 2e7 && $1 < 2.1e7 && $4 == 100' rows | wc -l)" 4
}

@test "perf attaches and detaches, and no thread's count changes" {
	for events in cs,task-clock,cycles:u instructions:u,faults; do
		counts "LD_BIND_NOW=1 pmcount stat --per-thread -x, -e $MIXED \
				sh -c 'echo \$\$ >ready; read -r _ <go; exec $FIVE' &
			perf stat -o /dev/null -e $events -p \$(cat ready) sh -c 'echo >go; sleep 0.005'
			wait \$!"
		judge_threads 1
	done
}

@test "a user without CPU-wide rights gets each thread's counts, and nothing of a bystander's" {
	counts "spin -y 100000 9000000000 & bystander=\$!
		LD_BIND_NOW=1 $AS_NOBODY pmcount stat --per-thread -x, -e $MIXED $FIVE; kill \$bystander"
	sed -Ei 's/(task-clock|page-faults):u/\1/' rows
	judge_threads 1
}
