#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Quoted programs are awk's or the guest's.
#
# What a current Arm core has and the Cortex-A72 lacks.
#
# test-all: armv9:latest
# ci:

load ../../lib/helpers
load ../../lib/stat

setup_file() {
	guest_start --icount
}

@test "the kernel runs at EL2, with pointer authentication and BTI" {
	guest 'dmesg | grep "started at EL2" && dmesg | grep "VHE mode initialized"
		grep -w paca /proc/cpuinfo | grep -w bti'
}

@test "a 64-bit event takes one counter and not a chain of two, and counts exactly" {
	counts "pmcount stat -x, -e $(repeated 6 armv8_pmuv3/inst_retired,long/u) bare"
	assert_equal "$(cell 1,6 1 | xargs)" '2004 2004 2004 2004 2004 2004'
}

@test "signed return addresses give a whole call chain" {
	"$TOP/tests/vm/buildroot" -- sh -c '$CC -O1 -fno-omit-frame-pointer -mbranch-protection=standard \
		-o signed "$0/programs/workloads/frames.c"' "$TOP/tests"
	guest_put signed
	fetch 'pmcount record -c 2000000 -e cycles:u -g -- ./signed 2'
	guest 'perf script -i perf.data --no-inline -F ip,sym' | awk -v RS= '$2 == "leaf"' >chains
	assert_equal "$(grep -cw main chains)" "$(grep -cw leaf chains)"
	holds "$(grep -cw leaf chains) >= 10 && $(grep -cw outer chains) == 3 * $(grep -cw leaf chains)"
}
