#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# Each option of perf stat and perf record is either pmcount's too, or refused with advice.
#
# test: host

load ../lib/helpers
load ../lib/usage

# perf_options COMMAND
perf_options() {
	host_perf 6.1 "$1" -h 2>&1 | grep -E '^( {4}-[A-Za-z][, ]| {8}--[a-z])' |
		sed -E 's/^ +//; s/  .*//' | grep -oE '(^|, )--?[A-Za-z][a-z0-9-]*' | tr -d ', '
}

@test "no option of perf 6.1 is merely unknown" {
	for command in stat record; do
		run -0 perf_options "$command"
		assert_line --partial --all-user
		mapfile -t options < <(grep -vxFf <(help_options "$command" && echo --json-output) <<<"$output")
		for option in "${options[@]}"; do
			run -125 pmcount "$command" "$option" true
			[[ $output == "pmcount: perf's option $option is not supported: "?* ]] ||
				echo "$command $option: $output" >>"$BATS_TEST_TMPDIR/unknown"
		done
	done
	[[ ! -e $BATS_TEST_TMPDIR/unknown ]] || fail "$(cat "$BATS_TEST_TMPDIR/unknown")"
}

@test "a refusal is by name, also with a value or among other letters" {
	run -125 pmcount stat --all-user true
	assert_output --partial 'end each event with :u'
	run -125 pmcount record --uid=root
	assert_output --partial "option --uid is not supported: give -p"
	run -125 pmcount record -agb true
	assert_output --partial 'option -b is not supported'
}

@test "refusals touch neither abbreviations nor the command's own options" {
	run -125 pmcount record --thr slow true
	assert_output --partial '--throttle takes'
	run -125 pmcount stat -A ls --all-user -n
	assert_output --partial 'needs -a or -C'
}
