#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# pmcount_self_*(), against loops of known length.
#
# test: 6.1
# test-all: latest intel:6.1 amd:latest
# ci: intel:6.1

load ../../lib/helpers

# With several CPUs, QEMU's Arm PMU counts the instructions of all.
setup_file() {
	guest_start --icount --cpus "$([[ $GUEST_ARCH == x86_64 ]] && echo 2 || echo 1)"
}

# allow_user_access 0|1
allow_user_access() {
	if [[ $GUEST_ARCH == x86_64 ]]; then
		guest "echo $1 >/sys/bus/event_source/devices/cpu/rdpmc"
	else
		guest "sysctl -q kernel.perf_user_access=$1"
	fi
}

setup() {
	allow_user_access 1
}

@test "a thread reads its own counters exactly, without a system call" {
	run -0 guest library-test self_direct
	echo "# ${lines[2]}" >&3
}

@test "also while it is preempted, moved and sampled" {
	guest library-test self_disturbed
}

@test "where user access is off, or an event has no register, a system call reads them" {
	guest library-test self_software
	allow_user_access 0
	guest library-test self_forbidden
}

@test "too many events, another thread and a child of fork() get no wrong count" {
	guest library-test self_misuse
}
