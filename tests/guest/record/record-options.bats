#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are awk's or the guest's; bats sets $stderr.
#
# record's options, notices and errors.
#
# test: latest

load ../../lib/helpers
load ../../lib/record

setup_file() {
	guest_start --icount
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	limit_rate 2000
}

@test "in a time namespace, samples and mappings are on its clock" {
	fetch 'unshare -T -f --monotonic 86400 pmcount record -e cycles:u -- spin 10000000'
	groups 1 | awk -v pid="$(truth process 2)" '$1 != pid' >samples
	all_lines samples "\$3 > $(truth window 2) && \$3 < $(truth window 3)"
	holds "$(truth window 2) > 86400e9"
	stock script -i perf.data --show-task-events --ns -F time | tr -d .: |
		awk '/PERF_RECORD_FORK/' >forks
	all_lines forks "\$1 > $(truth window 2) && \$1 < $(truth window 3)"
}

@test "-F sets the rate, and --max-rate a budget" {
	limit_rate 20000
	# Finding the period, while the program starts, takes some thirty samples more.
	fetch 'pmcount record -e cycles:u -F 3000 -- spin 800000000'
	near "$(said '# samples taken')" 2430 5
	fetch 'pmcount record -e cycles:uS -c 50000 --max-rate 500 -- spin 100000000'
	near "$(said '# samples taken')" 50 20
	near "$(groups 1 | sum 4)" 100000000 5
}

@test "-F above the kernel's limit is said, and sampling goes on" {
	limit_rate 20000
	fetch 'pmcount record -e cycles:u -F 50000 -- spin 50000000'
	grep 'above kernel.perf_event_max_sample_rate, 20000' said
	# Periods aim a fifth below the budget, and interrupts lengthen the loop's 50 ms by about 3.
	near "$(said '# samples taken')" "$(said 'fit # samples') * 0.8 * 0.053" 10
}

# Of 1,600 samples, 5% is seven standard deviations.
@test "a limit that falls during the run is said, and sampling goes on" {
	limit_rate 100000
	fetch 'pmcount record -e cycles:u -c 20000 -- sh -c "cd /proc/sys/kernel
		echo 25 >perf_cpu_time_max_percent; echo 20000 >perf_event_max_sample_rate
		echo 0 >perf_cpu_time_max_percent; spin 100000000"'
	grep 'budget fell .* kernel.perf_event_max_sample_rate is now 20000' said
	holds "$(said 'fit # samples') <= 20000"
	near "$(groups 1 | sum 4)" 100000000 5
}

@test "errors come before the command, and spare the recording before" {
	refused "cyclez" -e cyclez
	refused 'counter' -e "{cycles$(printf ',instructions%.0s' {1..8})}"
	refused 'too many events: 17' -e "cs$(printf ',cs%.0s' {1..16})"
	refused "period.* not '0'" -c 0
	refused 'cannot write to /missing/perf.data: No such file' -o /missing/perf.data
	refused 'cannot write to /dev/full: No space' -o /dev/full
	refused 'cannot write to .: Is a directory' -o .
	refused 'freeze.*give -c' --throttle freeze
	refused '-c and -F' -c 1000 -F 1000
	refused "-m takes.*'2G'" -m 2G
	refused 'no CPU 7' -C 7
}

@test "the command's streams and status pass through" {
	run -3 --separate-stderr guest "echo in | pmcount record -- sh -c 'cat; echo err >&2; exit 3'"
	assert_output in
	assert_regex "$stderr" $'(^|\n)err\n'
	run -127 --separate-stderr guest 'rm -rf try; mkdir try; cd try; echo earlier >perf.data
		pmcount record missing || status=$?; ! pmcount record -o new missing; ls; cat *; exit $status'
	assert_output $'perf.data\nearlier'
}
