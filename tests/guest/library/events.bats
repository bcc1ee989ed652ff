#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Quoted programs are awk's or the guest's.
#
# Strings that are drawn from perf's grammar give the attrs that "perf stat -vv" prints for them.
# SEED and COUNT draw others.
#
# test-all: latest

load ../../lib/helpers

setup_file() {
	guest_start
}

describe_machine() {
	guest 'mountpoint -q /sys/kernel/tracing || mount -t tracefs nodev /sys/kernel/tracing
		cd /sys/bus/event_source/devices; cd cpu 2>/dev/null || cd armv8*
		echo "pmu ${PWD##*/}"
		for name in events/*; do echo "alias ${name#*/}"; done
		for name in format/*; do echo "field ${name#*/} $(cat "$name")"; done
		printf "tracepoint %s\n" sched:sched_switch task:task_rename "sched:sched_sw*" "sch?d:*_fork"' |
		awk '$1 == "field" { n = split($3, bit, /[:-]/); $3 = n == 3 ? bit[3] - bit[2] + 1 : 1 } 1'
}

# in_batches FLAG COMMAND [SUFFIX] <STRINGS: runs COMMAND on the strings, each after FLAG.
in_batches() {
	local strings

	while mapfile -t -n 100 strings && ((${#strings[@]})); do
		guest "$2 $(printf -- "$1 %q " "${strings[@]}") ${3:-}"
	done
}

# theirs <STRINGS: in the form of event_attrs. strace lets every open succeed, since perf would try
# other attrs after a failure.
theirs() {
	in_batches -e 'strace --seccomp-bpf -f -o /dev/null -e trace=perf_event_open \
		-e inject=perf_event_open:retval=0 perf stat -vv' 'true 2>&1' | tee perf.log | awk '
		function hex(text) { return text == "" || text == 0 ? 0 : text ~ /^0x/ ? text : sprintf("%#x", text) }
		/^perf_event_attr:/ { delete attr }
		/^  [{a-z]/ { sub(/^  \{ [a-z_]+, /, ""); sub(/ \}/, ""); attr[$1] = $2 }
		/^sys_perf_event_open:/ && attr["read_format"] {
			for (i = split("bp_type config2 config1 config type", name); i; i--)
				printf "%s=%s ", name[i], hex(attr[name[i]])
			for (i = split("guest host idle hv kernel user", name); i; i--)
				printf "exclude_%s=%d%s", name[i], attr["exclude_" name[i]], (i > 1 ? " " : "\n")
		}'
}

@test "perf and pmcount make the same attrs of the same strings" {
	cd "$BATS_TEST_TMPDIR"
	describe_machine |
		awk -v seed="${SEED:-1}" -v count="${COUNT:-200}" -f "$BATS_TEST_DIRNAME/events.awk" >drawn
	in_batches '' event_attrs <drawn >ours
	assert_equal "$(grep refused ours)" ''
	theirs <drawn >expected
	assert_equal "$(grep -A 4 'syntax error' perf.log)" ''
	assert [ "$(wc -l <ours)" -ge "${COUNT:-200}" ]
	# perf sorts a group's members by PMU.
	diff <(cut -f 1 ours | paste - expected | sort) <(sort ours)
}
