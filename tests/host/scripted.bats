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
