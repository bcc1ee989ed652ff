#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# The clocks, where the raw one is slow.
#
# test-all: x86_64:6.1

load ../../lib/helpers
load ../../lib/record

setup_file() {
	guest_start --icount --append clocksource=hpet
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "record says that the raw clock is costly, unless it is not used" {
	fetch 'pmcount record -e cpu-clock -- spin 5000000'
	grep 'clock source is hpet.*--clock cheap' said
	fetch 'pmcount record -e cpu-clock --clock cheap -- spin 5000000'
	run ! grep hpet said
	assert_regex "$(stock script -i perf.data -F comm,ip,dso)" 'spin .*/usr/bin/spin'
}

@test "cheap times convert to within 2 us of the raw ones" {
	guest clock_cost >truth
	cat truth
	holds "$(truth error 3) < 2000"
}
