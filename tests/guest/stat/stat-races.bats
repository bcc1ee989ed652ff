#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Quoted programs are awk's or the guest's.
#
# Attaching while threads really run at once.
#
# test-all: 6.1

load ../../lib/helpers
load ../../lib/stat

setup_file() {
	guest_start --cpus 4
}

# A chain that is missed gives 200 page faults too few, and one that is counted twice 200 too many.
@test "attaching 100 times to threads that make threads never misses one or counts one twice" {
	GUEST_TIMEOUT=900 counts 'mkfifo go done; crowd relay go done & pid=$!
		turn="printf . >go; read line <done"; sh -c "$turn"; sh -c "$turn"
		for i in $(seq 100); do pmcount stat -x, -e page-faults -p $pid sh -c "$turn"; done
		printf q >go; wait $pid'
	cut -d' ' -f1 rows | sort | uniq -c
	assert_equal "$(cat said)" ''
	assert_equal "$(wc -l <rows)" 100
	all_lines rows '$1 >= 400 && $1 < 420'
}

# A seventeenth event does not fit in the session, so it gets plain perf counters.
@test "an event outside the session has every thread once, or is marked partial" {
	GUEST_TIMEOUT=900 counts 'rm -f go done; mkfifo go done; crowd relay go done & pid=$!
		turn="printf . >go; read line <done"; sh -c "$turn"; sh -c "$turn"
		for i in $(seq 10); do
			pmcount stat -x, -e "$(printf cs,%.0s $(seq 16))page-faults" -p $pid sh -c "$turn"
		done; printf q >go; wait $pid'
	grep page-faults rows >faults
	assert_equal "$(wc -l <faults)" 10
	all_lines faults '$1 < 420 && ($1 >= 400 || $NF == "partial")'
}
