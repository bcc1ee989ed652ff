#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets $stderr.
#
# What stat and record say and do on the scripted machine of tests/host/golden/scripted.c.
#
# test: host

load ../lib/helpers

setup() {
	PATH=$PMCOUNT_BUILD/tests/host/golden:$PATH
	cd "$BATS_TEST_TMPDIR" || return
}

@test "an empty file that others could read becomes private before it is recorded into" {
	install -m 644 /dev/null perf.data
	scripted record -e cycles:u true
	assert_equal "$(stat -c %a perf.data)" 600
}

@test ":P on a hardware event is said to give no precise samples" {
	for events in cycles:uP '{cycles,cs}:Pu' 'cycles:Pu,cs:u' cycles/name=x/uP; do
		run -0 scripted record -e "$events" true
		assert_output --partial 'no precise samples'
	done
	for events in cycles:u cs:uP cycles/name=P/u; do
		run -0 scripted record -e "$events" true
		refute_output --partial precise
	done
}
