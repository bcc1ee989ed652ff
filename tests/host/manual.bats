#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# The manual names what the product has, and nothing that it lacks.
#
# test: host

load ../lib/helpers
load ../lib/usage

setup() {
	cd "$TOP" || return
}

# man_options COMMAND: the options that head the entries of its page's OPTIONS.
man_options() {
	sed -n '/^# OPTIONS/,/^# /{/^\*-/p}' "docs/man/pmcount-$1.1.scd" |
		grep -oE '\*--?[A-Za-z][a-z-]*' | tr -d '*' | LC_ALL=C sort -u
}

@test "every command has a man page that pmcount(1) names, with the options of its --help" {
	for command in "${COMMANDS[@]}"; do
		assert grep -qFx "*pmcount-$command*(1)" docs/man/pmcount.1.scd
		assert_equal "$(man_options "$command")" "$(help_options "$command")"
	done
	assert_equal "$(help_options diff | xargs)" '--fail-above --json'
}

@test "pmcount help COMMAND is that command's help" {
	for command in "${COMMANDS[@]}"; do
		run -0 pmcount help "$command"
		assert_line --index 0 --partial "pmcount $command "
		assert_output "$(pmcount "$command" --help)"
	done
}

@test "the man pages build" {
	make -s "O=$BATS_TEST_TMPDIR" man
	assert grep -q '^\.TH "libpmcount" "3"' "$BATS_TEST_TMPDIR/man/libpmcount.3"
}

@test "every function of the library is in libpmcount(3), and has a comment in the header" {
	run -0 sed -En 's/^\t(pmcount_\w+);$/\1/p' userspace/lib/libpmcount.map
	assert_line pmcount_session_read
	for function in "${lines[@]}"; do
		assert grep -qF "*$function*()" docs/man/libpmcount.3.scd
		grep -B1 -E "^[a-z].*[ *]$function\(" userspace/lib/pmcount.h | head -1 | grep -q '\*/$' ||
			fail "pmcount.h has no comment for $function"
	done
}

@test "every link in the manual leads to a file" {
	run -0 grep -oP '\]\(\K[^)#:]+(?=[)#])' README.md CONTRIBUTING.md docs/*.md
	assert_line README.md:docs/installing.md
	for link in "${lines[@]}"; do
		[[ -e $(dirname "${link%%:*}")/${link#*:} ]] || fail "broken link: $link"
	done
}

@test "make help names targets that exist" {
	local rules=$BATS_TEST_TMPDIR/rules

	make --print-data-base --dry-run help >"$rules"
	run -0 sed -En 's/^  (\S+) .*/\1/p' <(make -s help)
	assert_line test
	for target in "${lines[@]}"; do
		assert grep -q "^$target:" "$rules"
	done
}
