#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# pmcount check with clocks alone, and on a big-endian machine's recordings.
#
# test-all: x86_64:6.1 s390x:6.1
# ci: x86_64:6.1

load ../../lib/helpers
load ../../lib/check

setup_file() {
	guest_start --icount
}

@test "the hardware checks are skipped with the reason, and the clock checks run" {
	run -125 --separate-stderr guest 'pmcount check --json'
	assert_equal "$(verdicts | xargs)" "$(
		xargs <<-EOF
			group-counts=skip clock-groups=fail clock-counts=fail running-time=skip
			resume=pass rate-limit=pass timestamps=pass
		EOF
	)"
	assert_regex "$(query '.checks[0].reason')" 'no hardware PMU'
}

@test "the host judges the guest's recordings" {
	local record="perf record -q -N -e '{cpu-clock,cpu-clock}:S' -c 100000" work='sh loop'

	guest "echo 'i=0; while [ \$i -lt 10000 ]; do i=\$((i + 1)); done' >loop &&
		echo 1000 >$LIMIT && $record -o file.data $work && $record -o - $work >pipe.data"
	cd "$BATS_TEST_TMPDIR"
	for name in file pipe; do
		guest_get $name.data
		run -1 pmcount check --json -i $name.data clock-groups clock-counts resume
		assert_equal "$(verdicts | xargs)" "clock-groups=fail clock-counts=pass resume=pass"
		assert_equal "$(query .checks)" \
			"$(guest "pmcount check --json -i $name.data clock-groups clock-counts resume" |
				jq .checks)"
	done
}
