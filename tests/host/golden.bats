#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# Each command prints what released versions printed. tests/host/golden/replay describes the files.
#
# test: host

load ../lib/helpers

same_as_released() {
	"$TOP/tests/host/golden/replay" "$TOP/tests/host/golden/$1.txt" >"$BATS_TEST_TMPDIR/now"
	diff -u "$TOP/tests/host/golden/$1.txt" "$BATS_TEST_TMPDIR/now"
}

@test "stat" {
	same_as_released stat
}

@test "record" {
	same_as_released record
}

@test "one recording, byte for byte" {
	same_as_released bytes
}

@test "report" {
	same_as_released report
}

@test "diff" {
	same_as_released diff
}

@test "check" {
	same_as_released check
}

@test "list, explain and the tool itself" {
	same_as_released other
}
