#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are other shells'; bats sets $stderr.
#
# No package is installed unannounced. dpkg, apt and sudo are stand-ins here: only "old" is installed.
#
# test: host

load ../lib/helpers

# stand_in NAME TEXT
stand_in() {
	printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir bin
	stand_in dpkg-query 'echo installed old'
	stand_in apt-get 'echo "$*" >>calls; echo "apt says much"; exit "${APT_STATUS:-0}"'
	stand_in sudo '[ "$1" != --non-interactive ] || shift; exec "$@"'
	PATH=$PWD/bin:$PATH
	unset CI DEBIAN_FRONTEND
	export TOP
}

# on_terminal ANSWER: the output goes to a log, so only what is written to the terminal shows.
on_terminal() {
	script -qec '"$TOP/scripts/need" old new >log 2>&1 </dev/null' /dev/null <<<"$1"
}

@test "nothing is said or done when nothing is missing" {
	run -0 setsid -w "$TOP/scripts/need" old
	assert_output ''
	assert [ ! -e calls ]
}

@test "without a terminal, what is missing is named and installed, by the guest runner too" {
	run -0 --separate-stderr setsid -w bash -c '. "$TOP/tests/vm/lib/common.sh"; need old new'
	assert_output ''
	assert_equal "$stderr" 'need: installing new'
	assert_regex "$(tail -1 calls)" ' install new$'
}

@test "on a terminal, only a yes installs" {
	for answer in n ''; do
		run -1 on_terminal "$answer"
		assert_output --regexp 'missing: new.*\[y/N\]'
		assert_regex "$(cat log)" 'nothing was installed.*apt-get install new$'
		assert [ ! -e calls ]
	done
	run -0 on_terminal y
	assert_regex "$(tail -1 calls)" ' install new$'
}

@test "a terminal is not asked in CI, or with DEBIAN_FRONTEND=noninteractive" {
	CI=true run -0 on_terminal n
	refute_output --partial '[y/N]'
	assert_equal "$(cat log)" 'need: installing new'
	DEBIAN_FRONTEND=noninteractive run -0 on_terminal n
	refute_output --partial '[y/N]'
	assert_equal "$(cat log)" 'need: installing new'
}

@test "a terminal's background job does not wait for an answer" {
	# timeout runs its command in a process group of its own.
	run -0 script -qec 'timeout -s KILL 120 "$TOP/scripts/need" new; exit $?' /dev/null </dev/null
	assert_output $'need: installing new\r'
}

@test "with nobody to type a password, sudo does not ask for one" {
	stand_in id 'echo 1000'
	stand_in sudo 'echo "$*" >>calls'
	run -0 setsid -w "$TOP/scripts/need" new
	assert_regex "$(tail -1 calls)" '^--non-interactive .* install new$'
}

@test "a failed installation shows what apt said" {
	APT_STATUS=100 run -1 setsid -w "$TOP/scripts/need" new
	assert_line 'apt says much'
	assert_line 'need: apt-get could not install new'
}
