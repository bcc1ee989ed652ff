#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are awk's or the guest's; bats sets $stderr.
#
# The flags that scripts pass to perf, which is in the guest to compare with.
#
# test: 6.1

load ../../lib/helpers
load ../../lib/stat

setup_file() {
	guest_start --icount --cpus 3
}

# CPUs 0 and 2 are one core's threads, on socket 10. CPU 1 is on socket 2.
guest_setup() {
	guest 'cd /sys/devices/system/cpu; for place in 0/physical_package_id=10 0/core_id=7 \
		1/physical_package_id=2 1/core_id=7 2/physical_package_id=10 2/core_id=7; do
		file=$(mktemp); echo ${place#*=} >$file; place=${place%=*}
		mount --bind $file cpu${place%/*}/topology/${place#*/} || exit
	done'
}

@test "--per-core and --per-socket have perf's rows, and add up their CPUs" {
	local work="sh -c 'for cpu in 0 1 2; do taskset -c \$cpu phases faults=\$((10000 << cpu)); done'"

	for option in --per-core --per-socket; do
		counts "perf stat -a $option -x, -e page-faults true"
		theirs=$(cell 1,2 1,2,5)
		counts "pmcount stat -a $option -x, -e page-faults -- $work"
		assert_equal "$(cell '1,$' 1,2,5)" "$theirs"
		near "$(cell 1 3)" 20000 3
		near "$(cell 2 3)" 50000 3
	done
	counts 'pmcount stat -C 1,2 --per-core -r 2 --json -e cs true'
	assert_equal "$(jq -r '"\(.core) \(."aggregate-number")"' stderr | xargs)" 'S2-D0-C7 1 S10-D0-C7 1'
	counts 'pmcount stat -a --per-socket -e cpu-clock -I 100 --interval-count 1'
	assert_regex "$(cat rows)" ' S10 +2 +[0-9.]+ msec cpu-clock'
	stat_refuses 'per-core.*needs -a or -C' --per-core
	stat_refuses '-A and --per-socket cannot' -a -A --per-socket
}

@test "each -d adds the events that perf's does" {
	for options in -d '-d -d' -dddd; do
		counts "perf stat $options -x, -e cs true"
		theirs=$(cell '1,$' 3 | grep .)
		counts "pmcount stat $options -x, -e cs true"
		assert_equal "$(cell '1,$' 3)" "$theirs"
	done
	counts 'pmcount stat -d -x, true'
	assert_equal "$(cell '5p;$' 3 | xargs)" 'cycles LLC-load-misses'
	assert_equal "$(cat said)" ''
}

@test "-i leaves out threads and children" {
	local work='phases faults=1000 thread=other faults=4000'

	counts "pmcount stat -x, -e page-faults $work; pmcount stat -i -x, -e page-faults $work"
	near "$(cell 1 1)" 5000 10
	near "$(cell 2 1)" 1000 10
	counts "mkfifo go; sh -c 'read word <go; phases faults=4000; exec phases faults=1000' &
		pmcount stat -i -x, -e page-faults -p \$! -- sh -c 'echo >go; sleep 1'"
	near "$(cell 1 1)" 1000 15
	fetch "pmcount record -i -e page-faults -c 100 $work"
	near "$(said '#  page-faults')" 1000 10
}

@test "--append keeps what the file had" {
	run -0 guest 'echo earlier >counts; pmcount stat -x, -e cs -o counts --append true
		cut -d, -f3 counts; pmcount stat -x, -e faults -o counts true; cut -d, -f3 counts'
	assert_output $'earlier\ncs\nfaults'
}

@test "record -q prints errors, and nothing else" {
	fetch 'pmcount record -q -e page-faults,cs -c 1 phases faults=1000'
	assert_equal "$(cat said)" ''
	holds "$(records SAMPLE) >= 1000"
	run -127 guest 'pmcount record -q missing'
	assert_output --partial "cannot run 'missing'"
	run guest 'pmcount record -q -a -o - | head -c 100 >/dev/null'
	assert_output --partial 'Broken pipe'
}
