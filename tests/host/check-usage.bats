#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# What pmcount check refuses before it touches the kernel.
#
# test: host

load ../lib/helpers

# refused MESSAGE ARG...
refused() {
	run -125 --separate-stderr pmcount check "${@:2}"
	assert_output ''
	# shellcheck disable=SC2154 # bats sets it.
	assert_regex "$stderr" "$1"
}

@test "bad options exit 125, which git bisect takes for no verdict" {
	refused "no check 'groups'" groups
	refused 'add --risky' two-samplers
	refused 'takes pass or fail' --expect maybe
	refused '-c takes a whole number' -c 0
	refused 'cycels' -e cycels
	refused 'cannot be made to throttle' -e page-faults
	refused 'do not go with -i' -i perf.data -c 1000
}

@test "what is no recording gives no verdict" {
	refused 'No such file' -i "$BATS_TEST_TMPDIR/missing"
	refused 'check-usage.bats' --expect fail -i "$BATS_TEST_FILENAME"
}

@test "the help and the man page name the same checks" {
	run -0 sed -En '/^# CHECKS/,/^# OPTIONS/s/^\*([a-z-]+)\*$/\1/p' "$TOP/docs/man/pmcount-check.1.scd"
	assert_line group-counts
	assert_equal "$(pmcount check --help | sed -En 's/^  ([a-z][a-z-]+) .*/\1/p')" "$output"
}
