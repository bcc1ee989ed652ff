#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Quoted programs are awk's or the guest's.
#
# The emulated x86 PMUs are right, as stock perf sees them. pmcount has no part in this.
#
# test-all: intel:latest amd:6.1 amd-legacy:latest
# ci: intel:latest amd:6.1

load ../../lib/helpers
load ../../lib/record

SKID=100

# Without --icount, so that the counts owe nothing to QEMU's own.
setup_file() {
	guest_start --cpus 2 --skid $SKID
}

guest_setup() {
	limit_rate 100000
	guest 'rmmod pmcount'
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "Linux programs it with the vendor's driver" {
	local -A driver=(["intel"]='Skylake events.*Intel PMU driver.* version: +4'
		["amd"]='Fam17h\+ core perfctr, AMD PMU driver.* version: +2'
		["amd-legacy"]='Fam17h\+ core perfctr, AMD PMU driver.* version: +0')

	run -0 guest dmesg
	assert_output --regexp "${driver[$GUEST_PMU]}"
}

@test "every counter of each CPU counts a program of known length exactly" {
	local events='cycles:u,instructions:u,cycles:u,instructions:u,cycles:u,instructions:u'

	run -0 guest "sysctl -q kernel.nmi_watchdog=0
		for cpu in 0 1; do taskset -c \$cpu perf stat -x, -e '{$events}' bare; done"
	assert_equal "$(cut -d, -f1 <<<"$output" | uniq -c | xargs)" '12 2004'
}

@test "user and kernel counts add up" {
	run -0 guest "perf stat -x, -e '{instructions:u,instructions:k,instructions}' bare"
	holds "${lines[1]%%,*} > 10000"
	# AMD's older cores have no register that starts all counters at once.
	holds "(${lines[0]%%,*} + ${lines[1]%%,*} - ${lines[2]%%,*}) ^ 2 < 1000 ^ 2"
}

# The nth overflow comes after n periods, and its interrupt reads the second member $SKID later.
@test "a loop is sampled once in each period, late by the skid" {
	fetch "taskset -c 1 perf record -q -NB --no-bpf-event -e '{instructions,instructions}:Su' \
		-c 300 --sample-cpu bare"
	groups 2 >samples
	assert_equal "$(cut -d' ' -f5 samples | xargs)" "$((300 + SKID)) 300 300 300 300 300"
}
