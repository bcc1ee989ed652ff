#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# pmcount check on Debian's kernels, whose faults are known from their source: see docs/checking.md.
#
# shellcheck disable=SC2016,SC2153,SC2154 # The guest expands; check.bash and bats set these.
#
# test: 6.1 latest
# test-all: 5.10 6.12
# ci:

load ../../lib/helpers
load ../../lib/check

setup_file() {
	guest_start --icount
}

# The verdict, and the exit status, of group-counts: 9734e25fbf5a is in 6.16.
setup() {
	groups=fail code=1
	if guest_at_least 6.16; then
		groups=pass code=0
	fi
}

guest_setup() {
	guest 'echo 2 >/proc/sys/kernel/perf_event_paranoid'
}

teardown() {
	guest "echo 25 >$PERCENT && echo 100000 >$LIMIT" || true
	guest_check
}

@test "every check gives the verdict that the source predicts" {
	run "-$code" --separate-stderr guest 'pmcount check --json'
	assert_equal "$(verdicts | xargs)" "$(
		xargs <<-EOF
			group-counts=$groups clock-groups=fail clock-counts=fail running-time=fail
			resume=pass rate-limit=pass timestamps=pass
		EOF
	)"
	assert_equal "$(query '[.checks[] | select(.sets_status | not).name] | join(" ")')" \
		"clock-groups clock-counts running-time"
	assert_equal "$(query '[.checks[].events[].run.reference_source] | unique[]')" module
	assert_regex "$stderr" 'checking group-counts.*checking timestamps'
	assert_equal "$(guest "cat $LIMIT $PERCENT" | xargs)" "100000 25"
}

@test "the risky probes pass" {
	local probes='refresh-clock disabled-sibling'

	# The newer kernels fail this one, but only if the task is not preempted for ten ticks.
	guest_at_least 6.16 || probes+=' two-samplers'
	run -0 guest "pmcount check --risky -e cycles:u,cpu-clock -c 100000 $probes"
}

@test "precise-group is skipped on a PMU without precise events, and the verdict counts that" {
	run -125 guest 'pmcount check --risky -e cpu-clock,cycles:u precise-group'
	assert_line 'ok 1 precise-group # SKIP this PMU has no precise events'
	assert_line '# verdict: inconclusive (0 known failures, 1 skipped)'
}

@test "the header describes the machine" {
	run -125 guest 'pmcount check --risky precise-group'
	assert_line --regexp '^# cpu: (MIDR 0x0*[1-9]|QEMU)'
	assert_line --regexp '^# pmu: (armv8_|skylake|cpu)'
	assert_line --regexp '^# hypervisor: (QEMU|some)$'
	assert_line '# HZ 250, perf_event_max_sample_rate 100000, perf_cpu_time_max_percent 25'
	run -125 --separate-stderr guest 'pmcount check --json --risky precise-group'
	assert_equal "$(query .machine.hz)" 250
}

@test "group-counts speaks KTAP, shows its evidence, and needs no sysctl" {
	run "-$code" guest 'pmcount check group-counts'
	assert_line --index 0 'KTAP version 1'
	assert_line --index 1 '1..1'
	assert_line --regexp ' throttles, skew 0, period [0-9]+, limit 100000$'
	if [[ $groups == pass ]]; then
		assert_line 'ok 1 group-counts'
	else
		assert_line 'not ok 1 group-counts'
		assert_output --regexp 'expected [0-9]+, seen [0-9]+.* throttle.* unthrottle.*> .* sample'
		assert_line --regexp 'fixed upstream by 9734e25fbf5a .* 6\.16'
	fi
	run "-$((!code))" guest 'pmcount check --expect fail group-counts'
}

@test "a known failure sets the status when it is named" {
	run -1 guest 'pmcount check clock-counts -e task-clock'
	assert_line --regexp '^not ok 1 clock-counts # known failure'
	run -125 guest 'pmcount check -e task-clock'
	assert_line --regexp '^ok 1 group-counts # SKIP -e names no event'
	assert_line --regexp '^ok 3 clock-counts # XFAIL known failure'
}

@test "the true count is the time that passed, with the module and without" {
	# Under --icount, a cycle is a nanosecond.
	local error='.checks[0].events[0].run | (.reference / .time_enabled - 1 | fabs) < 0.01'

	run -1 --separate-stderr guest 'pmcount check --json -e cycles -c 100000 running-time'
	assert_equal "$(query "$error")" true
	run -1 --separate-stderr guest 'rmmod pmcount
		pmcount check --json -e cycles -c 100000 running-time; status=$?
		test -e /dev/pmcount && status=99; modprobe pmcount; exit $status'
	assert_equal "$(query "$error")" true
	assert_equal "$(query '.checks[0].events[0].run.reference_source')" perf_event_open
}

@test "a long period is throttled by a lower limit, which is put back" {
	for percent in 25 0 100; do
		run "-$code" --separate-stderr guest "echo $percent >$PERCENT
			pmcount check --json -e '{cycles,cycles}:u' -c 50000 group-counts"
		assert_equal "$(query '.checks[0].events[].run | "\(.period) \(.limit_lowered)"')" \
			"50000 true"
		assert_equal "$(guest "cat $LIMIT $PERCENT" | xargs)" "100000 $percent"
	done
}

@test "the limit never falls to one sample a tick, which would stop the NMI watchdog" {
	run -125 --separate-stderr guest 'pmcount check --json -e cycles:u -c 10000000 resume'
	assert_equal "$(query '.checks[0].events[0].run.limit')" 500
	assert_output --partial 'choose a shorter period with -c'
	run -0 guest 'pmcount check -e cycles:u -c 100000 resume'
}

@test "a signal leaves the sysctls as they were" {
	for signal in 1 13 15; do
		run "-$((128 + signal))" guest "echo 0 >$PERCENT
			pmcount check -e cpu-clock -c 200000 >/dev/null &
			until [ \$(cat $LIMIT) != 100000 ]; do sleep 0.01; done
			kill -$signal \$!; wait \$!"
		assert_equal "$(guest "cat $LIMIT $PERCENT" | xargs)" "100000 0"
	done
}

@test "two at once leave the limit as it was" {
	run -0 guest "pmcount check -e cpu-clock -c 200000 resume & first=\$!
		until [ \$(cat $LIMIT) != 100000 ]; do sleep 0.01; done
		pmcount check -e cpu-clock -c 400000 resume && wait \$first"
	assert_equal "$(guest "cat $LIMIT")" 100000
}

@test "a user who may not lower the limit gets a verdict, or is told why not" {
	local nobody='setpriv --reuid=nobody --regid=nogroup --clear-groups'

	run "-$code" guest "$nobody pmcount check group-counts"
	run -125 guest "$nobody pmcount check -c 50000 --expect fail group-counts"
	assert_line --regexp '^ok 1 group-counts # SKIP inconclusive: no throttle happened; run as root'
	run "-$code" guest 'pmcount check -c 50000 group-counts'
}

@test "a user who may lock no memory is told of two cures, and each works" {
	local check='setpriv --reuid=nobody --regid=nogroup --clear-groups pmcount check -e cycles:u resume'
	local limit=/proc/sys/kernel/perf_event_mlock_kb

	run -125 guest "echo 0 >$limit; prlimit --memlock=0 $check"
	assert_output --partial "raise kernel.perf_event_mlock_kb or 'ulimit -l'"
	run -0 guest "prlimit --memlock=1048576 $check"
	run -0 guest "echo 516 >$limit; prlimit --memlock=0 $check"
}

@test "a counter that interrupts only at the tick gives no verdict" {
	run -125 guest 'pmcount check -e instructions:u group-counts'
	assert_line --partial 'SKIP inconclusive: no throttle happened'
}

@test "an event that a loop never causes is inconclusive" {
	run -125 guest 'pmcount check -e r0:u group-counts'
	assert_line --partial 'SKIP inconclusive: its counter stays at 0'
}

@test "timestamps holds under the lowest limit, and in a time namespace" {
	run -0 guest "echo 1 >$LIMIT
		unshare --time --fork --monotonic 86400 pmcount check -e cycles:u timestamps"
}

@test "stock perf's recordings are judged alike in every format" {
	local record="perf record -q -N -e '{cycles,cycles}:Su' -c 50000" work='taskset 1 sh loop'
	local compress=$record

	# Debian's perf 5.10 has no zstd.
	guest_at_least 6.1 || compress=${record/perf/perf-6.1}
	guest "echo 'i=0; while [ \$i -lt 10000 ]; do i=\$((i + 1)); done' >loop &&
		$record -o calm.data $work && echo 2000 >$LIMIT &&
		$record -o file.data $work && $record -o - $work >pipe.data &&
		$compress -z -o zstd.data $work && $record -a -o cpu.data $work &&
		$record -e '{cycles/period=5000000/,cycles/period=5000000/}:Su' -o two.data $work"
	cd "$BATS_TEST_TMPDIR"
	for name in calm file pipe zstd cpu two; do
		guest_get $name.data
	done

	run -125 pmcount check -i calm.data
	assert_line 'ok 1 group-counts # SKIP inconclusive: no throttle happened'
	for name in file pipe zstd cpu two; do
		run "-$code" pmcount check --json -i $name.data
		assert_equal "$(verdicts | grep -v =skip | xargs)" "group-counts=$groups resume=pass"
	done
	run "-$code" sh -c 'cat pipe.data | pmcount check -i -'

	run pmcount check --json -i file.data
	assert_equal "$(query '.checks[0].events[0].throttles')" \
		"$(guest 'perf report -D -i file.data' | grep -c 'PERF_RECORD_THROTTLE')"

	head -c "$(($(stat -c %s pipe.data) * 3 / 4 | 1))" pipe.data >cut.data
	run "-$code" pmcount check -i cut.data
	assert_line --partial '# the recording is not whole: '
}
