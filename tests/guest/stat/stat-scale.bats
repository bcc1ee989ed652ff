#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Quoted programs are awk's or the guest's.
#
# Counts by thread, for many threads and many orders of events.
#
# test-all: 6.1 latest 6.12
# ci: latest

load ../../lib/helpers
load ../../lib/stat

setup_file() {
	guest_start --icount
}

orders() {
	local first rest

	(($# > 1)) || { echo "$1" && return; }
	for first; do
		mapfile -t rest < <(printf '%s\n' "$@" | grep -vx "$first")
		orders "${rest[@]}" | sed "s/^/$first,/"
	done
}

@test "five threads get their own counts in every order of four events" {
	counts "for events in $(orders task-clock instructions:u page-faults cycles:u | xargs); do
			LD_BIND_NOW=1 pmcount stat --per-thread -x, -e \$events $FIVE
		done"
	judge_threads 24
}

# The tool is looked at while it waits for room in a pipe, when it holds all of its rows.
@test "10,000 short threads give 10,000 rows, in memory that grows no faster" {
	local sizes=()

	for threads in 2500 10000; do
		counts "rm -f pipe; mkfifo pipe
			pmcount stat --per-thread -x, -o pipe -e instructions:u crowd short $threads &
			{ read -r first; grep RssAnon /proc/\$!/status; { echo \$first; cat; } >&2; } <pipe"
		assert_equal "$(grep -c '^crowd-' rows)" $((threads + 1))
		assert_equal "$(awk '$2 >= 1000 && $2 < 3000' rows | wc -l)" "$threads"
		sizes+=("$(truth RssAnon: 2)")
	done
	echo "# KiB for 2,500 and 10,000 threads: ${sizes[*]}" >&3
	holds "${sizes[1]} <= 4 * ${sizes[0]} && ${sizes[1]} < 10000"
}

@test "ends that a full ring dropped are counted" {
	counts 'pmcount stat --per-thread -x, -e '"$(repeated 16 cs)"' \
		sh -c "kill -STOP \$PPID; crowd short 3000; kill -CONT \$PPID"'
	lost=$(said '# threads ended faster than they could be read')
	near "$lost + $(grep -c ^crowd- rows) / 16" 3001 0.1
}

# The command inherits a nice value, so that would be no cure.
@test "with the priority that the notice advises, no end is dropped" {
	local stat cure

	stat="stat --per-thread -x, -e $(repeated 16 cs) chrt --fifo 1 crowd short 3000"
	run -0 guest "pmcount $stat 2>&1 | grep -v ^crowd-"
	cure=$(grep -Eo "chrt [^']+ pmcount" <<<"$output")
	counts "$cure $stat"
	assert_equal "$(grep -c ^crowd- rows)" $((3001 * 16))
}
