#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# What check prints to show a fault gives the same verdict with the module gone and without the tool.
#
# test-all: 6.1 latest
# ci:

load ../../lib/helpers
load ../../lib/check

setup_file() {
	guest_start --icount
}

guest_setup() {
	guest 'rmmod pmcount'
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	guest "echo 100000 >$LIMIT"
}

@test "each program gives the verdict that the kernel's source predicts" {
	local groups=1 samplers=0

	if guest_at_least 6.16; then
		groups=0 samplers=1
	fi
	build_reproducers
	assert_equal "$(run_reproducers)" "$(
		xargs <<-EOF
			group-counts=$groups clock-groups=1 clock-counts=1 running-time=1 resume=0 rate-limit=0
			timestamps=0 refresh-clock=0 disabled-sibling=0 two-samplers=$samplers
		EOF
	)"
	# Under the default limit nothing is throttled, and there are more samples than 2000 allows.
	run -2 guest "echo 100000 >$LIMIT; ./group-counts"
	assert_line --partial 'nothing was throttled'
	run -1 guest ./rate-limit
}

@test "a failure names commands that show it, and stock perf's do" {
	guest_at_least 6.16 && skip "this kernel passes group-counts"
	run -1 guest 'pmcount check group-counts'
	sed -n 's/^#  *\$ //p' <<<"$output" >commands
	run -1 guest "$(sed -n 's/^#.*C program that shows it: //p' <<<"$output")"
	assert_line --partial 'int main'
	run -0 --separate-stderr guest "set -e; $(cat commands)"
	awk '$1 == time && $2 > 2 * period { wide++ } { time = $1; period = $2 } END { exit wide < 10 }' \
		<<<"$output"
}

@test "a check that did not run has no program" {
	run -125 --separate-stderr guest 'pmcount check --reproducer --risky precise-group'
	assert_output ''
	run -125 guest 'pmcount check --reproducer'
	assert_output --partial 'name one'
}
