#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# test: host

load ../lib/helpers
load ../lib/usage

setup() {
	# shellcheck source=packaging/completion.bash
	. "$TOP/packaging/completion.bash"
	cd "$BATS_TEST_TMPDIR" || return
}

# offers WORD...: prints what is offered for the last word. Words are split as bash splits them.
offers() {
	COMP_WORDS=(pmcount "$@") COMP_CWORD=$# COMP_WORDBREAKS=' =:'
	_pmcount pmcount || true
	printf '%s\n' "${COMPREPLY[@]}" | LC_ALL=C sort -u
}

@test "every command is offered" {
	assert_equal "$(offers '' | grep -v '^-' | xargs)" "${COMMANDS[*]}"
}

@test "the options offered are those of --help, and the command knows each" {
	for command in "${COMMANDS[@]}"; do
		assert_equal "$(offers "$command" - | grep -vx -e -h -e --help)" "$(help_options "$command")"
		for option in $(help_options "$command"); do
			# The first --help is the option's value, if it takes one, and may be refused as such.
			run pmcount "$command" "$option" --help --help </dev/null
			assert_regex "$status $output" "^(0 [Uu]sage: pmcount $command|125 pmcount: )"
			refute_output --regexp '(unknown|unrecognized|invalid) option'
		done
	done
	assert_equal "$(offers record --thr)" --throttle
}

@test "an option's values are offered" {
	assert_equal "$(offers record --throttle '')" $'freeze\nstretch'
	assert_equal "$(offers record --clock = c)" cheap
	assert_equal "$(offers record --clock =)" $'both\ncheap\nraw'
	assert_equal "$(offers record -F '')" max
	assert_equal "$(offers record -c '')" ''
	assert_equal "$(offers record -g --thr)" --throttle
	assert_equal "$(offers record --call-graph '')" $'dwarf\nfp'
	assert_equal "$(offers check --json rate)" rate-limit
	touch 'a b.data'
	assert_equal "$(offers record -c 100 -o a)" 'a b.data'
	run offers stat -p ''
	assert_line "$$"
}

@test "the last event of a list is completed" {
	assert_equal "$(offers stat -e task-c)" task-clock
	assert_equal "$(offers record --event "'{cpu-clock,task-c")" '{cpu-clock,task-clock'
	assert_equal "$(offers stat -e cpu-clock : u,task-c)" u,task-clock
}

@test "the measured command gets none of pmcount's options" {
	run offers record -e cpu-clock mktem
	assert_line mktemp
	run offers stat -- mktem
	assert_line mktemp
	assert_equal "$(offers record make --thr)" ''
}
