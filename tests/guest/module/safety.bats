#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# What the module refuses, and to whom. docs/security.md states what is tested here.
#
# test: 6.1 latest
# test-all: 6.12 5.10 intel:6.1
# ci: 5.10

# shellcheck disable=SC2016 # The guest expands these.

load ../../lib/helpers

MEMBER='setpriv --reuid 1000 --regid 1000 --groups 900'
STRANGER='setpriv --reuid 1001 --regid 1001 --clear-groups'

setup_file() {
	guest_start ${GUEST_PMU:+--skid 100}
}

# There is no udev here, so this does what the rule would.
guest_setup() {
	guest 'stat -c "%a %U %G" /dev/pmcount >/tmp/mode
		echo pmcount:x:900: >>/etc/group && chgrp pmcount /dev/pmcount && chmod 660 /dev/pmcount
		echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent'
}

# at LEVEL TEXT...: runs TEXT with that kernel.perf_event_paranoid.
at() {
	guest "echo $1 >/proc/sys/kernel/perf_event_paranoid && { ${*:2}; }"
}

# table CALLER: for each level from -1 to 3, what perf_event_open and pmcount allow.
table() {
	guest "setpriv --reuid 1002 --regid 1002 --clear-groups sleep 1000 >/dev/null 2>&1 &
		until [ \"\$(cat /proc/\$!/comm)\" = sleep ]; do sleep 0.1; done
		for level in -1 0 1 2 3; do
			echo \$level >/proc/sys/kernel/perf_event_paranoid
			echo \$level \$($1 permitted table \$!)
		done
		kill \$!"
}

@test "unknown flags, reserved space and values out of range are refused" {
	guest refusals config
}

@test "a smaller struct is refused, and a larger one unless its rest is zero" {
	guest refusals sizes
}

@test "calls out of order are refused" {
	guest refusals order
}

@test "descriptors that are not perf's, inherited, enabled or for another target are refused" {
	guest refusals descriptors
}

@test "keeping counters on a CPU takes a descriptor for a whole CPU" {
	guest refusals keeping
}

@test "the side-band is for an attached session on tasks, and is no perf descriptor" {
	guest refusals sideband
}

@test "the library keeps counters for those who may measure a whole CPU, and for nobody else" {
	run -0 at 0 "$MEMBER permitted placement"
	assert_output --partial 'kept there'
	run -0 at 1 "$MEMBER permitted placement"
	assert_output --partial 'only while a measured thread runs'
}

@test "a trigger needs rings, a period, and its own right to call chains" {
	guest refusals triggers
}

@test "a session's triggers are of one kind, which a failed attach does not fix" {
	guest refusals trigger_kinds
}

@test "other PMUs, precise events and members with a cgroup are refused" {
	guest refusals pmus
}

@test "only the reader's page is writable, and no mapping is private" {
	guest refusals mappings
}

@test "without a udev rule the device is root's alone" {
	run -0 guest cat /tmp/mode
	assert_output '600 root root'
}

@test "root may do everything at every level" {
	local all='own own-chain kernel kernel-chain cpu other cgroup'

	run -0 table ''
	assert_output "$(printf "%s perf: $all pmcount: $all\n" -1 0 1 2 3)"
}

@test "a member may do what perf_event_open allows, also as root of a user namespace" {
	for caller in "$MEMBER" "$MEMBER unshare -Ur"; do
		run -0 table "$caller"
		assert_output - <<-EOF
			-1 perf: own own-chain kernel kernel-chain cpu cgroup pmcount: own own-chain kernel kernel-chain cpu cgroup
			0 perf: own own-chain kernel kernel-chain cpu cgroup pmcount: own own-chain kernel kernel-chain cpu cgroup
			1 perf: own own-chain kernel kernel-chain pmcount: own own-chain kernel kernel-chain
			2 perf: own own-chain pmcount: own own-chain
			3 perf: pmcount:
		EOF
	done
}

@test "anyone else may do nothing, whatever perf_event_open allows" {
	run -0 table "$STRANGER"
	assert_output - <<-EOF
		-1 perf: own own-chain kernel kernel-chain cpu cgroup pmcount:
		0 perf: own own-chain kernel kernel-chain cpu cgroup pmcount:
		1 perf: own own-chain kernel kernel-chain pmcount:
		2 perf: own own-chain pmcount:
		3 perf: pmcount:
	EOF
}

@test "no kernel address reaches a user-mode session, by skid or by call chain" {
	for event in cycles cpu-clock; do
		run -0 at 2 "$MEMBER permitted addresses $event:u"
		assert_output '0 in samples, 0 in chains'
	done
	run -0 at 1 "$MEMBER permitted addresses cycles"
	assert_output --regexp '^[1-9][0-9]* in samples, [1-9][0-9]* in chains$'
}

@test "nothing is counted, sampled, attached or shown after a set-uid exec" {
	guest 'install -m 755 /usr/bin/permitted /plain && install -m 4755 /usr/bin/permitted /suid'
	run -0 at 2 "$MEMBER permitted exec /plain"
	assert_output - <<-EOF
		counted: yes
		sampled: yes
		partial: no
		an earlier descriptor: Success
		mappings seen: yes
		other processes seen: no
	EOF
	run -0 at 2 "$MEMBER permitted exec /suid"
	assert_output - <<-EOF
		counted: no
		sampled: no
		partial: yes
		an earlier descriptor: No such process
		mappings seen: no
		other processes seen: no
	EOF
}

@test "a session on a CPU does not show ids from outside its PID namespace" {
	local busy='while :; do :; done >/dev/null 2>&1 &'

	run -0 at 0 "$busy unshare --pid --fork $MEMBER permitted ids; $MEMBER permitted ids; kill \$!"
	assert_line --index 0 --regexp '^[1-9][0-9]* hidden, 0 others$'
	assert_line --index 1 --regexp '^0 hidden, [1-9][0-9]* others$'
}

@test "a member records a command of their own at paranoid 2" {
	at 2 "$MEMBER pmcount record -g -o /tmp/own.data -e '{cycles,page-faults}:S' -c 1000000 -- \
		spin 100000000"
	guest_get /tmp/own.data
	run -0 --separate-stderr host_perf latest script -i "$BATS_TEST_TMPDIR/own.data" -F comm,event,ip
	assert_output --regexp 'spin +cycles:.*u'
	refute_output --regexp ' ffff[0-9a-f]{12}'
}

@test "a user's sessions are limited, and root's are not" {
	run -0 at 2 "ulimit -n 5000; $MEMBER limits sessions 4200; limits sessions 4200"
	assert_output - <<-EOF
		4096
		this user has as many pmcount sessions as one may: close some
		given back
		4200
	EOF
}

# One CPU's allowance holds one default ring, of 128 + 2 pages; 1,040 KiB hold two more.
@test "a user's rings are limited by RLIMIT_MEMLOCK, and root's by half of memory" {
	run -0 at 2 "ulimit -l 0; $MEMBER limits rings 9 128; $MEMBER unshare -Ur limits rings 9 128"
	assert_equal "${lines[0]}, ${lines[2]}, ${lines[3]}" '1, given back, 1'
	assert_line --index 1 --regexp "^rings of 512 KiB .* raise 'ulimit -l'"
	run -0 at 2 "ulimit -l 1040; $MEMBER limits rings 9 128; limits rings 9 128"
	assert_equal "${lines[0]}, ${lines[3]}" '3, 9'
	run -0 guest limits rings 1 262144
	assert_output $'0\nnot enough memory for rings of 1048576 KiB for each CPU'
}

# systemd puts every login and service in one.
@test "rings can be mapped in a memory cgroup, and are charged to it" {
	run -0 --separate-stderr guest 'cd /sys/fs/cgroup && echo +memory >cgroup.subtree_control &&
		mkdir recorder && echo $$ >recorder/cgroup.procs &&
		pmcount record -o /dev/null -m 32M -e page-faults -- cat recorder/memory.current'
	((output > 32 << 20)) || [[ $GUEST_KERNEL == 5.10 ]]
}

@test "a thread's counters are limited, also for root" {
	run -0 guest limits thread 600
	assert_equal "${lines[0]}, ${lines[2]}" '512, given back'
	assert_line --index 1 --partial 'as many pmcount counters as one may'
}

@test "a user's counters are limited" {
	[[ $GUEST_KERNEL == 6.12 ]] || skip 'it is slow, and the same on every kernel'
	GUEST_TIMEOUT=600 run -0 at 2 "$MEMBER limits counters 140000"
	assert_line --index 0 131072
	assert_line --index 1 --partial 'as many pmcount counters as one may'
	assert_line --index 2 'given back'
}
