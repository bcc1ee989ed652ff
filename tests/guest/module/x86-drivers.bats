#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Quoted programs are awk's or the guest's.
#
# What only x86's drivers do: NMIs, skid, and events that move from counter to counter.
#
# test-all: intel:6.1 amd:6.1 amd-legacy:6.1 intel:latest amd:latest amd-legacy:latest
# ci: intel:6.1 amd-legacy:6.1

load ../../lib/helpers
load ../../lib/stat

setup_file() {
	guest_start --icount --skid "${SKID:-100}"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "a throttled group keeps 99% of a loop, and identical members agree in every sample" {
	limit_rate 2000
	fetch "pmcount record -e '{cycles,cycles}:Su' -c 50000 -- spin 100000000"
	groups 2 >samples
	echo "# $(wc -l <samples) samples hold $(sum 4 <samples)" >&3
	all_lines samples '$4 == $5'
	near "$(sum 4 <samples)" 100000000 1
	holds "$(records THROTTLE) > 0"
}

# The driver for AMD's older cores loses a counter that overflows again inside its own handler.
@test "a trigger that counts its own interrupts, at the shortest period, goes on sampling" {
	limit_rate 2000
	fetch "pmcount record -e '{cycles,instructions:u}:S' -c 128 -- spin 100000000"
	groups 2 >samples
	near "$(sum 5 <samples)" 100000000 5
	holds "$(wc -l <samples) > 100"
}

# At one sample a tick, the trigger is nearly always throttled. Each session on the CPU comes
# before the next in the driver's list, so when the first ends, a new event moves the second.
@test "a trigger that is moved to another counter while it is throttled goes on sampling" {
	limit_rate 250
	for target in -a ''; do
		fetch "perf stat -a -o /dev/null -e cycles,cycles sleep 0.3 & sleep 0.1
			pmcount record $target -e '{cycles,cycles}:Su' -c 50000 -- sh -c '
				spin 300000000; perf stat -a -o /dev/null -e cycles true; exec spin 200000000'"
		groups 2 >samples
		all_lines samples '$4 == $5'
		near "$(awk -v tid="$(truth thread 2 | tail -1)" '$1 == tid' samples | sum 4)" 200000000 5
	done
}

@test "the NMI watchdog can come and go during a count" {
	run -0 guest "pmcount stat -x, -e '{cycles,cycles}:u' sh -c 'for on in 0 1 0 1; do
		echo \$on >/proc/sys/kernel/nmi_watchdog; spin 25000000; done >/dev/null'"
	near "${lines[0]%%,*}" 100000000 1
	assert_equal "${lines[1]}" "${lines[0]}"
}

@test "an event that takes no counter does not read another user's" {
	[[ $GUEST_PMU == intel ]] || skip "r1b00 is Intel's"
	run -0 guest 'chmod 666 /dev/pmcount; echo 2 >/proc/sys/kernel/perf_event_paranoid
		perf stat -a -o /dev/null -e instructions,instructions,instructions -- \
			setpriv --reuid 65534 --regid 65534 --clear-groups \
			pmcount stat -x, -e r1b00:u spin 10000000 >/dev/null'
	assert_line --regexp '^0,,r1b00:u,'
}

# Linux 6.18.2 to 6.18.19 crash on an event that is started after it was given a counter while stopped.
@test "every event is started as it is added" {
	limit_rate 250
	run -0 guest 'cd /sys/kernel/tracing; [ -f kprobe_events ] || mount -t tracefs none .; cd "$PWD"
		echo "p:add x86_pmu_add start=%si:u8" >kprobe_events; echo 1 >events/kprobes/enable
		for events in cycles,instructions {cycles,instructions}:S; do
			pmcount record -N -q -o /dev/null -D 10 -e $events -c 50000 -- spin 30000000 >/dev/null
		done
		echo 0 >events/kprobes/enable; grep -o "start=.*" trace | sort -u; : >kprobe_events'
	assert_output start=1
}

@test "overflows that land while the events are being added do not lock up the CPU" {
	limit_rate 100000
	for events in "{$(repeated 4 cycles)}:S" "$(repeated 4 cycles)"; do
		GUEST_TIMEOUT=60 guest "pmcount record -N -a -o /dev/null -c 128 -e '$events' -- spin 2000000"
	done
}
