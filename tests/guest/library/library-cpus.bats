#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # The guest expands these.
#
# test: 6.1
# test-all: latest 6.12 5.10 x86_64:6.1 s390x:6.1
# ci: latest s390x:6.1

load ../../lib/helpers

setup_file() {
	guest_start --cpus 2 --append transparent_hugepage=never
}

@test "the merge orders threads that move between CPUs while it reads" {
	guest library-test merge
}

@test "totals read while threads trade contexts never fall or jump" {
	guest library-test live_totals
}

@test "closing one session leaves another's counts right" {
	guest 'for run in 1 2 3; do library-test session_closes_beside || exit; done'
}

@test "a task that is moved while it runs is counted in its new cgroup at once" {
	guest library-test moved_while_running
}

@test "on a CPU that is plugged in later, a task is counted and its samples are called lost" {
	[[ $GUEST_ARCH == arm64 ]] || skip "one architecture's hotplug is enough"
	run -0 guest 'online=/sys/devices/system/cpu/cpu1/online
		echo 0 >$online && modprobe pmcount_absent &&
		pmcount record -g -e page-faults -c 1 -- sh -c "rmmod pmcount_absent; echo 1 >$online
			taskset 2 dd if=/dev/zero of=/dev/null bs=40000k count=1 status=none"'
	assert_line --regexp ' 10[0-9]{3}  page-faults$'
	assert_line --regexp ' 10[0-9]{3} lost'
}
