#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets $stderr.
#
# The limits of "pmcount diff --fail-above", and the advice of diff and report, on kept recordings.
# By its recorder's own figures, v1-pipe has 10,106,372 of each event, and v1-plain 10,106,328.
#
# test: host

load ../lib/helpers

setup() {
	cd "$BATS_TEST_TMPDIR" && cp "$TOP"/tests/host/recordings/*.data .
}

@test "a rise above any limit exits 1, and says how large it is" {
	run -0 --separate-stderr pmcount diff --fail-above instructions:u=0.0005% v1-plain.data v1-pipe.data
	assert_line --index 0 --partial 'B against A: 0.00044% more instructions:u'
	assert_equal "$stderr" ''
	run -1 --separate-stderr pmcount diff --json --fail-above instructions:u=0.0004% \
		--fail-above cycles:u=1% v1-plain.data v1-pipe.data
	assert_equal "$(jq '.events[1].b.count' <<<"$output")" 10106372
	assert_equal "$stderr" \
		'pmcount: instructions:u rose by 0.00044%, from 10,106,328 to 10,106,372, which is above the limit of 0.0004%'
	run -0 pmcount diff --fail-above instructions:u=0% v1-pipe.data v1-plain.data
}

@test "a missing or inexact count exits 125, even beside a limit that is exceeded" {
	run -125 pmcount diff --fail-above instructions=5% --fail-above cycles:u=0% v1-plain.data v1-pipe.data
	assert_output --partial 'not in both recordings, which share cycles:u, instructions:u'
	run -125 pmcount diff --fail-above page-faults:u=5% v1-plain.data v2-plain.data
	run -125 pmcount diff --fail-above cycles:u=5% perf-plain.data v1-plain.data
	assert_output --partial 'in perf-plain.data: it is only a sum of samples'
	head -c 5000 v1-plain.data >cut.data
	run -125 pmcount diff --fail-above cycles:u=5% v1-plain.data cut.data
	assert_output --partial 'in cut.data: it is partial'
}

@test "a limit that is not EVENT=N% is refused" {
	for limit in cycles:u cycles:u= cycles:u=5 cycles:u=% =5% cycles:u=-1% cycles:u=nan% \
		cycles:u=1e9% cycles:u=0,5% cycles:u=1.2.3% cycles:u=5%x; do
		run -125 pmcount diff --fail-above "$limit" v1-plain.data v1-plain.data
		assert_output "pmcount: --fail-above takes an event and a percentage, such as instructions:u=0.5%, not '$limit'"
	done
	pmcount check --json -i perf-group-latest.data >check.json
	run -125 pmcount diff --fail-above cycles:u=5% check.json check.json
}

@test "the perf diff that is suggested works, and none is where it would not" {
	local arguments

	mv v1-phases.data "it's.data"
	mv -- v1-phases-slow.data -slow.data
	arguments=$(pmcount diff -- "it's.data" -slow.data | sed -n 's/^For the functions that differ: perf //p')
	run -0 eval "host_perf latest $arguments"
	assert_line "# Event 'instructions'"

	run -0 pmcount diff v1-plain.data - <v1-zstd.data
	refute_output --partial 'perf diff'
	run -0 pmcount diff v1-plain.data <(cat v1-zstd.data)
	refute_output --partial 'perf diff'
	run -0 pmcount diff v1-plain.data v1-cpus.data
	refute_output --partial 'perf diff'
}

@test "a compressed file is piped into diff as its message says" {
	gzip -k v1-plain.data
	run -125 pmcount diff v1-plain.data.gz v1-plain.data
	assert_output --partial "pipe 'gzip -dc' in, and name the file '-'"
	run -0 pmcount diff - v1-plain.data < <(gzip -dc v1-plain.data.gz)
	assert_line --index 0 'B against A: same instructions:u; no clear difference'
}
