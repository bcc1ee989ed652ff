#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are awk's or the guest's; bats sets $stderr.
#
# A throttled group is recorded correctly.
#
# test: 6.1 latest
# test-all: 6.12 5.10 intel:latest amd:6.1 rt 16k armv9:latest
# ci: 5.10 intel:latest

load ../../lib/helpers
load ../../lib/record

PAIR="-e '{cycles,cycles}:Su'"
THREADS='spin 10000000 20000000 30000000 40000000'

setup_file() {
	guest_start --icount
}

guest_setup() {
	limit_rate 2000
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# judge_samples FILE: every worker has samples, with equal members that hold 95% of its loop.
judge_samples() {
	all_lines "$1" '$4 == $5' || return
	awk '$1 == "thread" { loop[$2] = $3; whole += $3; next }
		$1 in loop { held += $4; seen[$1] = 1 }
		END {
			for (tid in loop)
				if (!(tid in seen)) { print "no sample of thread " tid; exit 1 }
			print "the samples hold " held " of " whole
			exit held < 0.95 * whole || held > 1.001 * whole
		}' truth "$1"
}

# The loops are all but a few hundred instructions of a worker, and the start-up of the process.
judge_totals() {
	local total

	final_counts >finals
	awk 'NR == FNR { if ($1 == "thread") loop[$2] = $3; next }
		$1 in loop { seen++; if ($2 < loop[$1] || $2 > loop[$1] + 10000) bad = 1 }
		END { exit bad || seen != 2 * length(loop) }' truth finals || fail "$(cat finals truth)"
	total=$(said '#  cycles')
	assert_equal "$(grep -c " $total  cycles" said)" 2
	assert_equal "$(sum 2 <finals)" $((2 * total))
	holds "$total - $(truth process 3) < 300000"
}

@test "stretch samples every thread, with equal members that hold the count" {
	fetch "pmcount record $PAIR -c 50000 -- $THREADS"
	for version in 6.1 latest; do
		groups 2 host_perf "$version" >samples 2>complaints
		no_complaints complaints
		judge_samples samples
	done
	judge_totals
	assert_equal $(($(sum 4 <samples) + $(last_deltas | sum 1))) "$(said '#  cycles')"
	assert_equal "$(said '# samples taken')" "$(wc -l <samples)"
	assert_equal "$(said '# lost')" 0
	assert_equal "$(wc -l <said)" 5
	holds "$(wc -l <samples) <= 2000 * 0.11"
	holds "$(said 'throttled for #') > 90 && $(records THROTTLE) > 0"
	assert_equal "$(records THROTTLE)" "$(records UNTHROTTLE)"
}

@test "perf record fails the same test" {
	fetch "perf record -B -N --no-bpf-event --sample-cpu $PAIR -c 50000 -- $THREADS"
	holds "$(truth process 3) == 100000000"
	stock script -i perf.data --ns -F tid,cpu,time,period | tr -d '[].:' |
		awk 'NR % 2 { first = $0; next } { print first, $4 }' >samples
	run ! judge_samples samples
	assert_output --regexp 'no sample of thread|is wrong|samples hold'
}

@test "unthrottled, each delta is the period, and the total is what perf stat counts" {
	fetch "pmcount record $PAIR -c 1000000 -- spin 20000000"
	groups 2 >samples
	all_lines samples '$4 == $5 && $4 > 999000 && $4 < 1001000'
	holds "$(wc -l <samples) >= 19 && $(records THROTTLE) == 0"
	run ! grep throttled said
	# perf gives the command a longer environment, and the digits printed differ.
	count=$(guest 'perf stat -x, -e cycles:u -- spin 20000000 2>&1 >/dev/null' | cut -d, -f1)
	near "$(said '#  cycles')" "$count" 0.01
}

@test "freeze keeps members equal and deltas within two periods, yielding or not" {
	for workload in "$THREADS" 'spin -y 30000 15000000 15000000 15000000'; do
		fetch "pmcount record $PAIR -c 50000 --throttle freeze -- $workload"
		groups 2 >samples
		all_lines samples '$4 == $5 && $4 > 0 && $4 <= 100000'
		[[ $workload == *-y* ]] || judge_totals
		holds "$(said '#  cycles') - $(truth process 3) < 300000"
		holds "$(said '#  cycles') > $(truth process 3)"
		holds "$(said '# left out') > 0"
		assert_equal "$(said '# samples taken')" $(($(wc -l <samples) + $(said '# left out')))
	done
}

@test "freeze's deltas, scaled by enabled over running, give the truth" {
	fetch "pmcount record $PAIR -c 200000 --throttle freeze -- $THREADS"
	kept=$(groups 2 | sum 4)
	holds "$kept < 50000000"
	near "$kept * $(said 'of # ms') / $(said 'cover # ms')" 100000000 4
}

@test "a clock trigger reports the true run time, and never stalls" {
	for clock in task-clock cpu-clock; do
		fetch "pmcount record -e '{$clock,$clock}:S' -c 50000 -- spin 100000000 150000000"
		near "$(said "#  $clock")" "$(truth process 4)" 1
		groups 2 >samples
		near "$(sum 4 <samples)" "$(truth process 4)" 1
		near "$(sum 5 <samples)" "$(truth process 4)" 1
		# The kernel lifts a throttle at its next tick.
		all_lines samples '$4 < 12000000'
		holds "$(said 'throttled for #') > 200"
	done
}

@test "with no flag, times are CLOCK_MONOTONIC_RAW's, though the wall clock is stepped" {
	fetch 'pmcount record -- sh -c "date -s +1hour >&2; spin 10000000 10000000"'
	assert_regex "$(stock evlist -i perf.data -F)" '^cycles: sample_freq=4000$'
	stock script -i perf.data --ns -F tid,time,ip | tr -d .: |
		awk 'NR == FNR { if ($1 == "thread") worker[$2] = 1; next } $1 in worker' truth - >samples
	# A thread that has been joined may still be on its way out, at the kernel's 16-digit addresses.
	all_lines samples "\$2 > $(truth window 2) &&
		(\$2 < $(truth window 3) || length(\$3) == 16 && \$2 < $(truth window 3) + 5e6)"
	sort -c -n -k2,2 samples
}

# judge_losses PRODUCED: the closing lines and the file agree, and account for every sample.
judge_losses() {
	local lost

	lost=$(said '# lost')
	near "$(said '# samples taken')" "$1" 2
	holds "$lost > $1 / 2"
	assert_equal $(($(groups 2 2>/dev/null | wc -l) + lost)) "$(said '# samples taken')"
	assert_equal "$(stock script -i perf.data --show-lost-events 2>/dev/null |
		awk '/PERF_RECORD_LOST / { print $NF }' | sum 1)" "$lost"
	run stock report -i perf.data --stdio
	assert_output --partial "Total Lost Samples: $((2 * lost))"
}

@test "with a stopped reader and a ring that is full to the end, delivered + lost = produced" {
	local samples=$((60 * $(page_kib)))

	# The recorder goes on only once the command is a zombie.
	fetch "pmcount record $PAIR -c 600000 -m 1 -- sh -c \
		'echo \$\$ >pid; kill -STOP \$PPID; exec spin $((samples * 600000))' &
		until [ -s pid ] && grep -q ') Z' /proc/\$(cat pid)/stat; do sleep 0.3; done
		rm pid; kill -CONT \$!; wait \$!"
	judge_losses $samples
}

@test "when a stopped reader comes back, the next delta covers what was lost" {
	local samples=$((60 * $(page_kib)))

	# A sample is due every 0.6 ms, so the reader comes back for the last tenth.
	fetch "pmcount record $PAIR -c 600000 -m 1 -- sh -c \
		'kill -STOP \$PPID; spin $((samples * 600000)) & sleep $((samples * 540))e-6
		kill -CONT \$PPID; wait'"
	judge_losses $samples
	near "$(groups 2 2>/dev/null | sum 4)" $((samples * 600000)) 1
}
