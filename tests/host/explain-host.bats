#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # The quoted program is for another shell.
#
# Single-stepping whole programs, which takes minutes under emulation.
#
# test: host

load ../lib/helpers
load ../lib/stat

# step STATUS COMMAND...
step() {
	local status=0

	pmcount explain --step "${@:2}" 2>stderr || status=$?
	cat stderr
	! grep -q 'step cannot work' stderr || skip 'ptrace is refused on this machine'
	assert_equal "$status" "$1"
}

@test "stepping tells the dynamic loader from the program" {
	step 0 bare_dynamic
	assert_equal "$(figure 'in the program' | tail -1)" 2004
	holds "$(figure 'in the dynamic loader' | tail -1) > 5000"
}

@test "stepping follows signals, threads and children" {
	step 3 family 00002
	short=$(figure 'single steps')
	step 3 family 10002
	near "$(figure 'single steps') - $short" 40000 2
}

@test "a long run shows its progress, and a signal ends it with what there is" {
	pmcount explain --step sh -c 'grep -q "^TracerPid:.0" /proc/$$/status || exec sleep 1000' 2>stderr &
	for _ in {1..600}; do
		! grep -q 'stepped\|cannot work' stderr || break
		sleep 0.1
	done
	! grep -q 'step cannot work' stderr || skip 'ptrace is refused on this machine'
	kill $!
	wait $! || true
	assert_regex "$(cat stderr)" 'stepped [0-9,]+ .*instructions.*single steps[^[]*\[partial\]'
}
