#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# "make static" gives one file that needs nothing else. Here it is the only program in its root.
#
# test-all: host

load ../lib/helpers

ROOT=$BATS_FILE_TMPDIR/root

setup_file() {
	make -s -C "$TOP" "-j$(nproc)" WERROR=1 CFLAGS=-O0 "O=$BATS_FILE_TMPDIR" static
	install -D "$BATS_FILE_TMPDIR/pmcount-static" "$ROOT/pmcount"
	cp "$TOP"/tests/host/recordings/* "$ROOT"
}

setup() {
	cd "$ROOT" || return
}

alone() {
	unshare --map-root-user --root="$ROOT" --wd=/ /pmcount "$@"
}

# same ARG...: the static build prints what the ordinary one does.
same() {
	run pmcount "$@"
	local expected=$output expected_status=$status

	assert [ "${#lines[@]}" -gt 5 ]
	run "-$expected_status" alone "$@"
	assert_output "$expected"
}

@test "report, diff and check work in an empty root" {
	same report --json -i v1-zstd.data
	same report -i v1-phases.data --marks v1-phases.marks
	same diff v1-phases.data v1-phases-slow.data
	same check -i perf-group-6.1.data
	same record --help
}

@test "marks in UTF-16 are refused by name where there is no converter" {
	iconv -t UTF-16 v1-phases.marks >wide.marks
	run -125 alone report -i v1-phases.data --marks wide.marks
	assert_output --partial 'cannot read UTF-16 or Latin-1: save it as UTF-8'
}
