#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# A silent debug kernel proves something only if its checks are on, and the runner knows their
# reports.
#
# test-all: debug
# ci:

load ../../lib/helpers

# fault NAME REPORT
fault() {
	run -123 "$TOP/tests/vm/run" --kernel debug -- modprobe vm_fault "fault=$1"
	assert_output --partial "$2"
}

@test "KASAN reports a use after free" {
	fault use-after-free 'BUG: KASAN: use-after-free'
}

@test "UBSAN reports a shift that is too wide" {
	fault shift 'UBSAN: shift-out-of-bounds'
}

@test "lockdep reports an inverted order" {
	fault lock-order 'possible circular locking dependency'
}

@test "sleeping with preemption off is reported" {
	fault atomic-sleep 'sleeping function called from invalid context'
}

@test "overflows arrive as NMIs, and kmemleak, fault injection and hotplug are there" {
	guest_start --cpus 2
	run -0 guest dmesg
	assert_output --regexp 'PMU driver, [0-9]+ counters available, using NMIs'
	guest 'cd /sys/kernel/debug && cat kmemleak failslab/times fail_page_alloc/times'
	guest 'cat /proc/self/fail-nth /proc/self/timens_offsets'
	guest 'echo 0 >/sys/devices/system/cpu/cpu1/online'
	run -0 guest nproc
	assert_output 1
}
