#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# Races and failures, judged by KASAN, UBSAN, lockdep and kmemleak. "make soak" is the long form.
#
# test-all: debug

# shellcheck disable=SC2016 # The guest expands these.

load ../../lib/helpers

export GUEST_TIMEOUT=900

setup_file() {
	guest_start --cpus 4 --share "$TOP/tests/stress"
}

guest_setup() {
	guest 'cd /proc/sys/kernel && echo 1000 >perf_event_max_sample_rate &&
		echo 0 >perf_cpu_time_max_percent'
}

@test "two recorders at once follow a forking workload, and the module then unloads" {
	run -0 guest 'work="for i in 1 2 3 4 5 6; do spin 2000000 2000000 & done; wait"
		pmcount record -o outer.data -e "{cycles,page-faults}:S" -c 1000000 -- \
			pmcount record -o inner.data -e "{cycles,cycles}:S" -c 1000000 \
			--throttle freeze -- sh -c "$work" >/dev/null &&
		rmmod pmcount && modprobe pmcount'
	for file in outer.data inner.data; do
		guest_get $file
		run -0 --separate-stderr host_perf 6.1 script -i "$BATS_TEST_TMPDIR/$file" -F comm
		assert_output --partial spin
	done
}

@test "no thread's values fall when overflows land in context switches" {
	guest pingpong cycles 2000
	guest pingpong task-clock 1000
}

@test "a recorder is killed while inherited children live, and the module then unloads" {
	guest 'rm -f born
		pmcount record -e "{cycles,page-faults}:S" -c 1000000 -- sh -c "
			while [ ! -e stop ]; do spin 200000 200000; echo >>born; done
			rm stop" >/dev/null 2>&1 &
		until [ -s born ]; do sleep 0.1; done
		kill -9 $! && wait
		rmmod pmcount && rm born || exit
		until [ -s born ]; do sleep 0.1; done
		touch stop
		while [ -e stop ]; do sleep 0.1; done
		modprobe pmcount'
}

@test "every allocation and user copy fails in turn" {
	run -0 guest ./checks faults
	for step in open configure attach map ring_fd snapshot read; do
		assert_line --regexp "^task $step [1-9]"
		assert_line --regexp "^cpu $step [1-9]"
	done
	assert_line --regexp '^task fork [1-9]'
	assert_line --regexp '^task sideband [1-9]'
	assert_line --regexp '^cgroups cgroup [1-9]'
	assert_line --regexp '^cgroups attach [1-9]'
}

@test "random calls from many threads, under fork storms, hotplug, kills and unloads" {
	guest ./checks stress 1 20
}

@test "loading and unloading leaves nothing" {
	guest ./checks cycles 10
}

@test "after all that, kmemleak finds nothing" {
	guest ./checks leaks
}
