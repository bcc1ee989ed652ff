#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# Keeps the fuzzers working. "make fuzz" is the long form.
#
# test-all: host

load ../lib/helpers

@test "every fuzzer builds, and finds nothing in a short run" {
	local sources=("$TOP"/tests/host/fuzz/*.c)

	O=$PMCOUNT_BUILD run -0 "$TOP/tests/host/fuzz/run" quick
	assert_equal "$(grep -c '^ok .* [1-9][0-9]* edges' <<<"$output")" ${#sources[@]}
}
