#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # The guest and the build root expand these.
#
# The newest kernel with the patches of series/, for make test-patched. It is built for two
# architectures, and again with each patch left out. The fourth patch changes a header, so the tests
# without it come last.

load ../lib/helpers
load ../lib/check
load ../lib/record

# Tests that set breakpoints are left out, since they hang in QEMU on any kernel.
SELFTESTS='remove_on_exec watermark_signal mmap'
# Those that open events, by parts of their names.
PERF_TESTS="openat PERF_RECORD_ 'Software clock' 'dummy software' 'exit events' 'mmap interface' \
	'Event groups' backward 'Event times' 'Track with' 'time to TSC'"
export GUEST_TIMEOUT=300

setup_file() {
	TREE=$("$TOP/tests/kernel/make-tree" --series)
	export TREE
	cd "$BATS_FILE_TMPDIR" || return
	cp -r "$TREE"/tools/testing/selftests/{perf_events,kselftest*.h} .
	for arch in arm64 x86_64; do
		mkdir $arch
		# shellcheck disable=SC2086 # One word per test.
		"$TOP/tests/vm/buildroot" --arch $arch -- sh -ec 'for name; do
			$CC -O2 -D_GNU_SOURCE= -I. -o "$0/$name" "perf_events/$name.c"; done' \
			$arch throttle $SELFTESTS
	done
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# boot TAG [PMU]
boot() {
	git -C "$TREE" checkout -q "$1"
	export GUEST_KERNEL=$TREE GUEST_PMU=${2:-} GUEST_ARCH=arm64
	[[ -z $GUEST_PMU ]] || GUEST_ARCH=x86_64
	guest_start --icount
	for program in "$BATS_FILE_TMPDIR/$GUEST_ARCH"/*; do
		guest_put "$program"
	done
}

# Sets $count to what perf's last sample has of a loop of 1,000,000,000, and $scaled to its estimate.
record_loop() {
	local enabled running

	limit_rate 1000
	guest 'perf record -o perf.data -e cycles:Su --running-time -c 400000 -- spin 1000000000'
	guest 'perf report -i perf.data -D' | grep -Eo '(enabled|running|value) [0-9a-f]{16}' | tail -n 3 >last
	read -r _ enabled _ running _ count < <(xargs <last)
	count=$((16#$count))
	scaled=$((count * 16#$enabled / 16#$running))
	echo "# counted $count, scaled to $scaled" >&3
}

# Sets $first and $second to the numbers of samples of a group's two events, which overflow together.
record_pair() {
	limit_rate 1000
	guest "perf record -o perf.data -e '{cycles,instructions}:u' -c 100000 -- spin 200000000"
	guest 'perf script -i perf.data -F event' >events
	first=$(grep -c cycles events) second=$(grep -c instructions events)
	echo "# $first and $second samples" >&3
}

# No emulated PMU has precise events, so that check is skipped.
all_passes() {
	run -0 --separate-stderr guest 'pmcount check --json --risky'
	assert_equal "$(verdicts | grep -v =pass)" precise-group=skip
	run -0 guest ./throttle
	assert_line --partial 'pass:4 fail:0'
	record_loop
	holds "$count < 500000000"
	near "$scaled" 1000000000 2
}

# fails CHECK: and so does the selftest.
fails() {
	run -1 --separate-stderr guest "pmcount check --json --risky $1"
	query '"# " + .checks[0].reason' >&3
	run -1 guest ./throttle
}

# Prints those of the kernel's and perf's own tests that pass.
own_tests() {
	guest "for name in $SELFTESTS; do ./\$name | sed -n 's/^ok [0-9]* //p'; done
		perf test $PERF_TESTS 2>&1 | sed -n 's/ *: Ok\$//p'" | grep -v SKIP | sort
}

@test "checkpatch has nothing to say" {
	cd "$TREE"
	run -0 scripts/checkpatch.pl --no-signoff --ignore FILE_PATH_CHANGES -g stock..series
}

@test "all passes on arm64, and perf's scaling recovers a throttled loop" {
	boot series
	all_passes
	own_tests >"$BATS_FILE_TMPDIR/passed"
}

@test "the same on Intel" {
	boot series intel
	all_passes
	record_pair
	near "$first" "$second" 10
}

@test "the same on AMD" {
	boot series amd
	all_passes
}

@test "the checks' reproducers pass too" {
	boot series
	build_reproducers
	assert_equal "$(run_reproducers)" "${REPRODUCERS[*]/%/=0}"
}

@test "without the first patch, a group with two samplers stays stopped" {
	boot without-1
	fails two-samplers
}

@test "without the second, clocks disagree" {
	boot without-2
	fails clock-groups
}

@test "without the third, task-clock counts too much" {
	boot without-3
	fails clock-counts
}

@test "without the fifth, Intel's driver stops sampling one event, and AMD's warns" {
	boot without-5 intel
	record_pair
	holds "$first > 2 * $second || $second > 2 * $first"
	run -123 "$TOP/tests/vm/run" --kernel "$TREE" --arch x86_64 --pmu amd --icount -- \
		pmcount check --risky two-samplers
	assert_output --partial 'New overflows for inactive PMCs'
}

@test "without the fourth, scaling does not recover the count" {
	boot without-4
	fails running-time
	record_loop
	holds "$scaled < 500000000"
}

@test "each test of the kernel's and perf's that passes without the series passes with it" {
	boot stock
	own_tests >passed
	echo "# $(wc -l <passed) pass without, $(wc -l <"$BATS_FILE_TMPDIR/passed") with" >&3
	holds "$(wc -l <passed) > 10"
	assert_equal "$(comm -23 passed "$BATS_FILE_TMPDIR/passed")" ''
}
