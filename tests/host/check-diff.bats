#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154 # bats sets $stderr.
#
# pmcount diff on two results of check. The recordings are of a kernel before and after 6.16.
#
# test: host

load ../lib/helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	pmcount check --json -i "$TOP/tests/host/recordings/perf-group-6.1.data" >old.json || (($? == 1))
	pmcount check --json -i "$TOP/tests/host/recordings/perf-group-latest.data" >new.json
}

# with_verdict VERDICT: new.json, with that for group-counts.
with_verdict() {
	jq ".checks[0].events[0].verdict = \"$1\"" new.json
}

@test "a fix and a break are named, with the reasons, in 72 columns" {
	run -0 pmcount diff old.json new.json
	assert_line --index 0 --regexp '^B against A: 1 fixed, 0 broken, 1 still passing'
	assert_line --regexp '^  A: 6\.1\..* aarch64$'
	assert_line --regexp '^  group-counts +cycles[:Su]* +fail +pass +fixed$'
	assert_line --partial '  A: the group was not throttled as one'
	refute_line --regexp '.{73}'
	refute_output --partial resume
	run -0 pmcount diff new.json - <old.json
	assert_line --regexp '^  group-counts .* pass +fail +broken$'
	run -0 pmcount diff --json old.json old.json
	assert_equal "$(jq -c '.checks[0] | [.name, .a, .b, .change]' <<<"$output")" \
		'["group-counts","fail","fail","still failing"]'
}

@test "a failure that is no longer judged is not called fixed" {
	with_verdict skip >skip.json
	with_verdict inconclusive >inconclusive.json
	jq 'del(.checks[0])' new.json >absent.json
	for name in skip inconclusive absent; do
		run -0 pmcount diff old.json $name.json
		assert_line --index 0 --partial ' 0 fixed'
		assert_line --regexp "^  group-counts .* fail +(-|$name)\$"
	done
}

@test "a result is read as a console or an editor saves it" {
	{ echo 'pmcount: checking resume' && cat old.json && echo '$ exit'; } | sed 's/$/\r/' >console
	{ printf '\357\273\277' && jq -c . old.json; } >marked
	iconv -t UTF-16 old.json >wide
	for name in console marked wide; do
		diff <(pmcount diff old.json old.json) <(pmcount diff $name $name)
	done
}

@test "another machine is said, and control characters stay off the terminal" {
	jq '.arch = "x86_64" | .checks[0].events[0].reason = "a\u001b[2Jb"' new.json >other.json
	run -0 --separate-stderr pmcount diff old.json other.json
	assert_regex "$stderr" 'arch differs too, x86_64 against aarch64'
	assert_line '  B: a?[2Jb'
}

@test "what is no whole result is refused" {
	head -c 2000 old.json >cut.json
	echo '{"checks": 5}' >odd.json
	for name in cut.json odd.json "$TOP/tests/host/recordings/v1-plain.data"; do
		run -125 pmcount diff new.json "$name"
		assert_output --partial "$name is not a whole result"
	done
	pmcount check -i "$TOP/tests/host/recordings/perf-group-latest.data" >text
	run -125 pmcount diff text text
	assert_output --partial 'save that with --json'
	run -125 pmcount diff <(cat old.json) <(cat new.json)
	assert_output --partial 'from a regular file'
}
