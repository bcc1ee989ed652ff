#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are awk's or the guest's; bats sets $stderr.
#
# Machines whose PMU has a driver that the module does not know. They have no test programs.
#
# test-all: riscv64:6.12 ppc64le:6.1
# ci:

load ../../lib/helpers
load ../../lib/stat

REFUSAL="does not know the driver of this machine's PMU \('cpu' on $GUEST_ARCH\).*use perf"
WORK="awk 'BEGIN { for (i = 0; i < 300000; i++) kept[i] = i }'"

setup_file() {
	guest_start
}

@test "the module is loaded, beside a PMU that counts for perf" {
	guest 'test -d /sys/module/pmcount'
	counts "perf stat -x, -e cycles $WORK"
	holds "$(cell 1 1) > 0"
}

@test "stat refuses a hardware event, names the PMU and points to perf" {
	for events in cycles instructions task-clock,cycles; do
		stat_refuses "$REFUSAL" -e "$events"
	done
}

@test "record refuses a hardware event, names the PMU and points to perf" {
	for events in cycles "'{cpu-clock,cycles}'"; do
		refused "$REFUSAL" -e "$events"
	done
}

@test "the default events are software's" {
	counts "pmcount stat -x, $WORK"
	assert_equal "$(cut -d, -f3 stderr | xargs)" 'task-clock context-switches cpu-migrations page-faults'
	fetch "pmcount record $WORK"
	holds "$(said '#  cpu-clock') > 0"
}

@test "software events count as under perf" {
	counts "pmcount stat -x, -e task-clock,page-faults $WORK; perf stat -x, -e page-faults $WORK"
	holds "$(cell 1 1) > 0"
	near "$(cell 2 1)" "$(cell 3 1)" 10
}

@test "every page fault that perf counts gives a sample" {
	fetch "pmcount record -e page-faults -c 1 $WORK"
	counts "perf stat -x, -e page-faults $WORK"
	near "$(records SAMPLE)" "$(cell 1 1)" 10
}

@test "cpu-clock samples the command where it works" {
	fetch "pmcount record -e cpu-clock -c 4000000 $WORK"
	guest 'perf script -i perf.data -F ip,dso' >places
	holds "$(grep -c 'awk)$' places) >= 5"
}
