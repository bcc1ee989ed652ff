#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# pmcount check on kernels that were mended or broken on purpose. It builds a kernel and relinks it
# several times, so it has a target of its own: make test-patched. PATCHED_TREE moves the tree.

load ../lib/helpers
load ../lib/check

setup_file() {
	GUEST=$("$TOP/tests/kernel/make-tree" ${PATCHED_TREE:+"$PATCHED_TREE"})
	export GUEST
}

# boot TAG
boot() {
	git -C "$GUEST" checkout -q "$1"
	guest_start --icount
}

# with_fault NUMBER STATUS VERDICTS ARG...
with_fault() {
	run "-$2" --separate-stderr guest "echo $1 >/sys/module/kernel/parameters/perf_fault &&
		pmcount check --json --risky ${*:4}"
	assert_equal "$(query '[.checks[].events[].verdict] | unique | join(" ")')" "$3"
}

@test "the bisect recipe finds the fix" {
	cd "$GUEST"
	git bisect start --term-old=broken --term-new=mended fixed stock
	run git bisect run "$TOP/tests/vm/run" --kernel . --icount -- \
		pmcount check --expect fail group-counts
	git bisect reset
	assert_success
	assert_line "$(git rev-parse fix) is the first mended commit"
}

@test "the fix turns the verdict to pass" {
	boot fixed
	run -0 --separate-stderr guest 'pmcount check --json --risky'
	assert_equal "$(verdicts | grep -v =pass | xargs)" "running-time=fail precise-group=skip"
}

@test "a half-done fix is caught" {
	boot half-done
	run -1 --separate-stderr guest 'pmcount check --json group-counts resume'
	assert_equal "$(verdicts | xargs)" "group-counts=fail resume=fail"
	assert_regex "$(query '.checks[1].reason')" 'the member stood still'
}

@test "each fault is caught by its check" {
	boot faults
	with_fault 1 1 fail rate-limit
	with_fault 1 125 inconclusive -e cycles:u group-counts resume timestamps
	with_fault 2 1 fail rate-limit
	with_fault 3 1 fail resume two-samplers
	with_fault 4 1 fail timestamps
	with_fault 5 1 fail timestamps
	with_fault 6 1 fail disabled-sibling
	with_fault 7 1 fail refresh-clock
	with_fault 8 125 inconclusive -e cycles:u group-counts
	assert_regex "$(query '.checks[0].reason')" 'never interrupts'
	with_fault 9 0 pass running-time
}
