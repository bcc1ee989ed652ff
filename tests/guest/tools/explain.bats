#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are the guest's; bats sets $stderr.
#
# "pmcount explain" against programs of known length.
#
# test: latest
# test-all: 6.1 6.12 x86_64:6.1 intel:6.1 amd:latest
# ci: intel:6.1

load ../../lib/helpers
load ../../lib/stat

setup_file() {
	guest_start --icount
}

needs_pmu() {
	guest_has_pmu || skip 'this guest has no PMU'
}

@test "the counter and single-stepping agree on a static program" {
	needs_pmu
	counts 'pmcount explain --step bare'
	assert_equal "$(figure 'user instructions')" 2004
	assert_equal "$(figure 'single steps')" 2004
	assert_equal "$(figure 'in the dynamic loader')" $'0\n0'
	assert_equal "$(figure 'distinct addresses')" 6
	assert_equal "$(figure 'user \+ kernel')" $((2004 + $(figure 'kernel instructions')))
	holds "$(figure 'kernel instructions') > 10000"
}

@test "the dynamic loader's share is told apart, and the program runs once" {
	needs_pmu
	counts 'pmcount explain bare_dynamic'
	near "$(figure 'in the program')" 2004 2
	holds "$(figure 'in the dynamic loader') > 5000"
	run -3 --separate-stderr guest 'pmcount explain sh -c "echo ran; exit 3"'
	assert_output ran
}

@test "stepping needs neither the module nor a PMU, as the advice without a PMU says" {
	if ! guest_has_pmu; then
		run -125 guest 'pmcount explain bare'
		assert_output --partial "'pmcount explain --step' needs no counter"
	fi
	counts 'rmmod pmcount; pmcount explain --step bare; ! test -e /dev/pmcount &&
		modprobe pmcount'
	assert_equal "$(figure 'single steps')" 2004
}

@test "stepping leaps over an exclusive pair, and notices one that it cannot get past" {
	[[ $GUEST_ARCH == arm64 ]] || skip 'only arm64 has exclusive pairs'
	counts 'pmcount explain --step bare_atomic'
	# An interrupt inside a pair costs one more turn of four instructions.
	holds "$(figure 'single steps') >= 68 && $(figure 'single steps') <= 80"
	assert_equal "$(figure 'distinct addresses')" 14
	counts 'pmcount explain --step bare_atomic stuck && exit 1; [ $? = 7 ]'
	assert_regex "$(cat said)" 'cannot get past the exclusive load/store pair at 0x'
	assert_regex "$(cat stderr)" 'single steps[^[]*\[partial\]'
}
