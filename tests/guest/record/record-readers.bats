#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Quoted programs are awk's or the guest's.
#
# A recording means the same to every reader, and describes the machine as perf's own does.
#
# test-all: 6.1 x86_64:latest
# ci: 6.1

load ../../lib/helpers
load ../../lib/record

setup_file() {
	guest_start --cpus 2
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# machine VERSION FILE: what perf says of the CPUs. perf 6.1 leaves the revision out of its MIDR.
machine() {
	host_perf "$1" report -i "$2" --header-only -I |
		grep -E '^# (cpudesc|cpuid|sibling|CPU [0-9]+:|node[0-9]+ (cpu list|meminfo))' |
		sed -E 's/, free = .*//; s/(cpuid : 0x.{10}).(.{4})./\1x\2x/'
}

@test "a member that counted nothing has no sample, and report still has every count" {
	for options in '' -g; do
		fetch "pmcount record -e '{cpu-clock,page-faults,alignment-faults}:S' -c 2000000 $options -- \
			sh -c 'for turn in 1 2 3; do spin 30000000; done'"
		stock script -i perf.data -G -F period,event >samples
		all_lines samples '$1 > 0'
		assert_equal "$(grep -c cpu-clock samples)" "$(said '# samples taken')"
		holds "$(grep -c page-faults samples) > 0"
		holds "$(grep -c page-faults samples) < $(said '# samples taken')"
		pmcount report --json >report.json
		assert_equal "$(jq .totals.samples report.json)" "$(said '# samples taken')"
		near "$(jq '[.intervals[].counts[1]] | add' report.json)" "$(said '#  page-faults')" 1
	done
}

@test "the CPU's model and topology are those in perf's own header, in a file and in a pipe" {
	fetch 'perf record -q -e cs -o theirs.data true; pmcount record -e cs true
		pmcount record -e cs -o - true >piped.data'
	guest_get theirs.data
	guest_get piped.data
	machine latest theirs.data >expected
	grep '^# cpuid' expected
	grep '^# CPU 1: Core ID' expected
	for version in 6.1 latest; do
		diff expected <(machine "$version" perf.data)
		diff expected <(machine "$version" piped.data)
	done
}
