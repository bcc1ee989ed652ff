#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are the guest's; bats sets $stderr.
#
# Counting on a machine without a PMU.
#
# test-all: x86_64:6.1

load ../../lib/helpers
load ../../lib/stat

setup_file() {
	guest_start
}

@test "software events work" {
	counts 'pmcount stat -x, -e task-clock,page-faults spin 100000000; perf stat -x, -e faults spin 2'
	near "$(cell 1 1) * 1e6" "$(truth process 4 | head -1)" 50
	near "$(cell 2 1)" "$(cell 3 1)" 20
}

@test "a hardware event says why it cannot be counted" {
	for events in cycles task-clock,cycles r1d3 cpu/event=1/; do
		stat_refuses 'no hardware PMU' -e "$events"
	done
	run -125 guest 'pmcount explain true'
	assert_output --regexp 'no hardware PMU.*explain --step'
}

@test "the default events fall back, say so, and keep their names" {
	counts 'pmcount stat -x, true'
	assert_regex "$(cat said)" 'no hardware PMU: counting software events only'
	holds "$(cell 1 1) > 0"
	assert_equal "$(cell 5 1,3)" '<not supported>,cycles'
}
