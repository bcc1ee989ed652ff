#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# test: 6.1 latest
# test-all: 6.12 5.10 intel:6.1 amd:latest rt 16k armv9:latest
# ci: 6.12 5.10 amd:latest

load ../../lib/helpers

setup_file() {
	guest_start --icount
}

setup() {
	guest 'sysctl -q kernel.perf_event_max_sample_rate=100000'
}

@test "a thread counts regions of its own code" {
	guest library-test region
}

@test "threads born before and during a pause count nothing in it and everything after" {
	guest library-test pause_counting
}

@test "and are not sampled in it" {
	guest library-test pause_sampling
}

@test "an exec by a second thread counts nothing twice" {
	guest library-test exec_by_second_thread
}

@test "counters taken away in mid-run make samples and totals invalid" {
	guest library-test eviction
}

@test "also when only a thread that has ended knew of it" {
	guest library-test eviction_without_samples
}

@test "a second session on a measured thread leaves the first one right" {
	guest library-test nested_sessions
}

@test "two sessions on one thread count exactly on a PMU that flexible events fill" {
	# Room can come too late while earlier sessions are still being freed.
	guest 'sleep 2; library-test flexible_neighbour'
}

@test "a session on a PMU that flexible events fill stays exact while others come and go" {
	[[ $GUEST_KERNEL == rt ]] || skip "only on PREEMPT_RT do perf's mutexes inherit priority"
	guest library-test newcomers_on_a_full_pmu
}

@test "a thread's own pinned events keep their counters, and the session says that it has none" {
	guest library-test own_pinned_events
}

@test "misuse is refused" {
	guest library-test misuse
}

@test "stretch keeps to the budget and lets go when it can" {
	guest library-test stretch_returns
}

@test "the budget follows a kernel limit that falls in mid-run" {
	guest library-test limit_falls
}

@test "at one sample per tick, stretch goes on and freeze is refused" {
	guest library-test lowest_limit
}

@test "a frequency is met, and is not called throttling" {
	guest library-test frequency
}

@test "a paused session keeps to its frequency" {
	guest library-test frequency_in_pause
}

@test "page faults are all sampled under a low kernel limit" {
	guest library-test synchronous_is_not_throttled
}

@test "but keep to a budget of the user's" {
	guest library-test synchronous_with_budget
}

@test "under the kernel's throttling, freeze's running time is that of the kept deltas" {
	guest library-test freeze_by_kernel
}

@test "and under the user's budget" {
	guest library-test freeze_by_budget
}

@test "an epoll loop keeps up with a one-page ring" {
	guest library-test epoll_loop
}

@test "a ring is read and polled alone" {
	guest library-test one_ring
}

@test "delivered + lost = produced, across pauses" {
	guest library-test full_ring
}

@test "members that sample by themselves each weigh what they counted" {
	guest library-test independent_members
}

@test "every optional field is where the library says" {
	guest library-test fields
}

@test "the cheap clock comes with pairs that put samples inside the workload's window" {
	guest library-test cheap_clock
}

@test "the streaming example prints times on the reader's clock in a time namespace" {
	run -0 guest 'unshare --time --monotonic 86400 --fork \
		pmcount-stream "{cycles,cycles}:u" 100000 spin 10000000'
	# shellcheck disable=SC2016 # awk's.
	run -0 awk '$1 == "thread" { tid = $2 } $1 == "window" { begin = $2; end = $3 }
		/^[0-9]/ { time[NR] = $1; who[NR] = $2; unequal += $3 != $4 }
		END {
			for (i in time) inside += who[i] == tid && time[i] > begin && time[i] < end
			print (begin > 86400e9), (inside >= 99 && inside <= 101), unequal
		}' <<<"$output"
	assert_output "1 1 0"
}

@test "the region example counts only its sorting" {
	run -0 guest 'pmcount-region; pmcount stat -x, -e instructions:u pmcount-region cs 2>&1'
	local region=${lines[1]% *} whole=${lines[3]%%,*}

	# Filling the array takes about 3 x 100,000 x 8 more.
	((whole - region > 1000000 && whole - region < 5000000))
}

@test "the demo shows perf wrong and pmcount right" {
	run -0 guest pmcount-demo
	assert_line --regexp '^  pmcount record .* (99|100)\.[0-9]% +(99|100)\.[0-9]%'
	assert_line --regexp '^  perf record .* 1?[0-9]\.[0-9]% '
}

@test "call chains go as deep as the kernel allows, and say when they are truncated" {
	guest 'sysctl -q kernel.perf_event_max_stack=400'
	guest library-test whole_chain
	guest library-test truncated_chain
	guest library-test default_chain
	guest library-test chain_too_deep
}

@test "samples hold the user registers and stack" {
	guest library-test user_state
	guest library-test stack_too_large
}

@test "samples can be on CLOCK_MONOTONIC" {
	guest library-test monotonic_clock
}
