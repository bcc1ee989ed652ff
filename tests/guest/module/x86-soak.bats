#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Quoted programs are awk's or the guest's.
#
# Two CPUs that really run at once, with late NMIs. SOAK_SECONDS makes the first two tests last that long.
#
# test-all: intel:6.1 amd:6.1 amd-legacy:6.1 intel:latest amd:latest amd-legacy:latest
# ci: intel:latest

load ../../lib/helpers
load ../../lib/record

: "${SOAK_SECONDS:=3}" "${SEED:=1}"
export GUEST_TIMEOUT=$((SOAK_SECONDS + 600))

setup_file() {
	guest_start --cpus 2 --skid 100 --share "$TOP/tests/stress"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	limit_rate 1000
}

# The drivers report a stray NMI without a warning, so the runner would not notice.
no_stray_nmi() {
	run -0 guest dmesg
	refute_output --regexp 'NMI received for unknown reason|irq loop stuck'
}

# A thread runs up to 2,000 instructions beside its loop. The recorder counts kernel mode, so that
# its NMIs land in context switches, and perf's counter makes the driver move the others.
@test "threads that yield and migrate are counted exactly, under a recorder and beside perf" {
	guest "end=\$((\$(date +%s) + $SOAK_SECONDS))"'
		while [ "$(date +%s)" -lt $end ]; do perf stat -a -o /dev/null -e cycles sleep 0.1; done &
		while [ "$(date +%s)" -lt $end ]; do
			LD_BIND_NOW=1 pmcount record -g -o /dev/null -e cycles -c 100000 -- \
				pmcount stat --per-thread -x, -e instructions:u,cycles:u \
				spin -y 1000000 10000000 20000000 30000000 40000000 50000000 || exit
		done; wait' >truth 2>rows
	awk 'NR == FNR { if ($1 == "thread") { loop["spin-" $2] = $3; threads++ }; next }
		!($1 in loop) { next }
		{ seen++ }
		$2 < loop[$1] || $2 > loop[$1] + 2000 || $1 in last && $2 != last[$1] { print; bad = 1 }
		{ last[$1] = $2 }
		END { exit bad || !seen || seen != 2 * threads }' truth FS=, rows
	echo "# $(grep -c ^thread truth) threads" >&3
	no_stray_nmi
}

@test "random calls from many threads, under fork storms, hotplug, kills and unloads" {
	guest "./checks stress $SEED $SOAK_SECONDS" | xargs echo '#' >&3
	((PIPESTATUS[0] == 0))
	no_stray_nmi
}

# At one sample a tick, every overflow is throttled. With -c, every switch stops the trigger.
@test "a late NMI that lands while the driver stops the trigger causes no warning" {
	limit_rate 250
	run -0 guest 'pmcount record -o /dev/null -e cycles -c 20011 -- \
		sh -c "taskset 1 timeout 15 perf bench sched pipe -l 100000000; true"'
	assert_line --regexp '^pmcount: [0-9]{3,} samples taken'
}
