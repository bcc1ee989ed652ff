#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# A big-endian machine's recordings mean the same on a little-endian one.
#
# test-all: s390x:6.1

load ../../lib/helpers
load ../../lib/record
load ../../lib/report

setup_file() {
	guest_start
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# same_on_host RECORDER...: the guest's report on what RECORDER wrote to perf.data is the host's.
same_on_host() {
	fetch "$* && pmcount report --json"
	report
	expect '.file.arch == "s390x" and .file.complete and .totals.samples > 10'
	expect '.threads | any(.name == "busy")'
	assert_equal "$(jq . truth)" "$(field .)"
}

@test "pmcount's recording" {
	same_on_host pmcount record -z -e cpu-clock,page-faults -- phases thread=busy loop=100000000
}

@test "perf's recordings, as a file and as a pipe" {
	same_on_host perf record -NB --no-bpf-event -e cpu-clock,page-faults -- phases thread=busy loop=100000000
	same_on_host "perf record -o - -a -k raw -e '{cpu-clock,page-faults}:S' -- \
		phases thread=busy loop=100000000 >perf.data"
	expect '.clock == "raw"'
}
