# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # The tests use these variables, and bats sets $output.
#
# What the tests of pmcount check share.

LIMIT=/proc/sys/kernel/perf_event_max_sample_rate
PERCENT=/proc/sys/kernel/perf_cpu_time_max_percent

# query FILTER: asks jq about the output of the last "run".
query() {
	jq -r "$1" <<<"$output"
}

verdicts() {
	query '.checks[] | "\(.name)=\(.verdict)"'
}

REPRODUCERS=(group-counts clock-groups clock-counts running-time resume rate-limit timestamps
	refresh-clock disabled-sibling two-samplers)

# Leaves each check's program in the guest, and its source in the working directory.
build_reproducers() {
	local name

	for name in "${REPRODUCERS[@]}"; do
		guest "pmcount check --reproducer --risky $name" >"$name.c" || [[ -s $name.c ]]
		run ! grep -i pmcount "$name.c"
	done
	# shellcheck disable=SC2016 # The build root expands these.
	"$TOP/tests/vm/buildroot" -- sh -ec 'for name; do
		$CC -O2 -Wall -Wextra -Werror -o "$name" "$name.c"; done' sh "${REPRODUCERS[@]}"
	for name in "${REPRODUCERS[@]}"; do
		guest_put "$name"
	done
}

# Prints NAME=STATUS for each, under the limit that the programs ask for.
run_reproducers() {
	guest "$(grep -o 'sysctl kernel.*' group-counts.c) >&2
		for name in ${REPRODUCERS[*]}; do ./\$name >&2 && echo \$name=0 || echo \$name=\$?; done" | xargs
}
