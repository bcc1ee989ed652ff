#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# Every later release must open these recordings. Add files for a new format; never remake these.
#
# Each is of "spin 4000000 6000000" in an arm64 --icount guest, with -e '{cycles,instructions}:u'
# and a limit of 2000 samples a second. The figures are those that the recorder printed.
#
#	v1-plain.data	-c 50000
#	v1-zstd.data	-c 200000 -z -g --throttle freeze --clock cheap
#	v1-pipe.data	-c 50000 --clock both -o -
#	v2-plain.data	-c 50000, with page-faults as a third member
#	v3-plain.data	-c 50000, with each member sampling by itself
#
# test: host

load ../lib/helpers
load ../lib/record

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# judge NAME SAMPLES SUM_OF_DELTAS TOTAL MICROSECONDS_THROTTLED CLOCK
judge() {
	cp "$TOP/tests/host/recordings/$1.data" perf.data
	for version in 6.1 latest; do
		groups 2 host_perf "$version" >samples 2>complaints
		no_complaints complaints
		all_lines samples "\$4 == \$5"
		assert_equal "$(wc -l <samples) $(sum 4 <samples)" "$2 $3"
	done
	pmcount report --json -i perf.data >report.json
	assert_equal "$(jq -c '[.file.format_version, .file.complete, .clock, .events[].name]' report.json)" \
		"[1,true,\"$6\",\"cycles:u\",\"instructions:u\"]"
	assert_equal "$(jq -c '.totals | [.samples, .counts[], (.throttled_ns / 1000 | round)]' report.json)" \
		"[$2,$4,$4,$5]"
	assert_equal "$(jq -c '[.threads[].counts[0] / 10000 | floor] | sort' report.json)" '[10,400,600]'
}

@test "a plain recording of version 1 opens" {
	judge v1-plain 22 9455355 10106328 10423 raw
}

# They are of one CPU at 1 GHz, and their threads end long after their last samples.
@test "the picture shows no rate above the CPU's" {
	for name in v1-plain v1-pipe v1-phases v1-phases-slow; do
		pmcount report -i "$TOP/tests/host/recordings/$name.data" --svg >picture.svg
		assert_equal "$(grep -Eo '>[0-9.]+ G<' picture.svg | sort -u)" '>1.2 G<'
		pmcount report -i "$TOP/tests/host/recordings/$name.data" -I 1 --json >report.json
		holds "$(jq '[.intervals[] | .counts[0], .throttled_ns] | max' report.json) < 1.02e6"
	done
}

@test "a compressed recording of version 1 opens" {
	judge v1-zstd 23 4600000 10106328 5486 cheap
}

@test "a recording of version 2, whose members leave out deltas of 0, opens whole" {
	cp "$TOP/tests/host/recordings/v2-plain.data" perf.data
	run -0 --separate-stderr pmcount report --json
	# shellcheck disable=SC2154 # bats sets it.
	assert_equal "$stderr" ''
	assert_equal "$(jq -c '[.file.format_version, .file.complete, .sampling]' <<<"$output")" '[2,true,"leader"]'
	assert_equal "$(jq -c '.totals | [.samples, .counts[], (.throttled_ns / 1000 | round)]' <<<"$output")" \
		'[19,10106348,10106348,54,10777]'
	assert_equal "$(jq -c '[.events[].sampled]' <<<"$output")" '[10106348,10106348,54]'
	assert_equal "$(jq -c '[.threads[].counts[0] / 10000 | floor] | sort' <<<"$output")" '[10,400,600]'
	for version in 6.1 latest; do
		assert_equal "$(host_perf "$version" script -i perf.data -F event | grep -c cycles)" 19
	done
}

@test "a recording of version 3 opens, and its weights add up as they do for perf" {
	cp "$TOP/tests/host/recordings/v3-plain.data" perf.data
	pmcount report --json >report.json
	assert_equal "$(jq -c '[.file.format_version, .file.complete, .sampling, .warnings]' report.json)" \
		'[3,true,"independent",[]]'
	assert_equal "$(jq -c '.totals | [.samples, .counts[], (.throttled_ns / 1000 | round)]' report.json)" \
		'[21,10106348,10106348,10791]'
	for version in 6.1 latest; do
		host_perf "$version" script -i perf.data -F period,event >samples
		assert_equal "$(jq -c '[.events[].sampled]' report.json)" \
			"[$(grep cycles samples | sum 1),$(grep instructions samples | sum 1)]"
	done
}

@test "a piped recording of version 1 opens" {
	judge v1-pipe 22 9450743 10106372 10396 both
}
