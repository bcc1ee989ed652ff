#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Quoted programs are awk's, the build root's or the guest's.
#
# The first release's tool and examples work with this module: in static/ with their own
# library, and in shared/ with this one.
#
# test-all: 6.1

load ../../lib/helpers
load ../../lib/stat

RELEASE=9f5ea4c
PAIR='-e {cycles,cycles}:Su'

# Every guest of a run of the tests uses the same build.
build_release() {
	local tree=$PMCOUNT_BUILD/release-$GUEST_ARCH

	mkdir -p "$tree"
	git -C "$TOP" archive $RELEASE | flock "$tree" tar -x --skip-old-files -C "$tree"
	cd "$tree" || return
	flock . "$TOP/tests/vm/buildroot" --arch "$GUEST_ARCH" -- sh -ec '
		make -s CC="$CC" AR="$AR" PKG_CONFIG="$PKG_CONFIG" CFLAGS= userspace
		mkdir -p static shared
		cp build/pmcount build/examples/* static
		$CC -o shared/pmcount $(find build/userspace/cli -name "*.o") build/libpmcount.so.0 \
			$($PKG_CONFIG --libs libkmod json-c libzstd) -lm
		for example in pmcount-region pmcount-stream; do
			$CC -o shared/$example build/userspace/examples/$example.o build/libpmcount.so.0
		done
		tar -c static shared' >"$BATS_FILE_TMPDIR/release.tar"
}

setup_file() {
	git -C "$TOP" cat-file -e "$RELEASE^{commit}" || skip "this checkout lacks commit $RELEASE"
	build_release
	guest_start --icount
}

guest_setup() {
	limit_rate 2000
	guest_put "$BATS_FILE_TMPDIR/release.tar"
	guest 'tar -xf release.tar && chmod 666 /dev/pmcount
		echo 2 >/proc/sys/kernel/perf_event_paranoid'
}

@test "stat gives each thread its counts, as root and as an ordinary user" {
	for tool in {,"$AS_NOBODY "}{static,shared}/pmcount; do
		counts "LD_BIND_NOW=1 $tool stat --per-thread -x, \
			-e task-clock,instructions:u,page-faults,cycles:u $FIVE"
		sed -Ei 's/(task-clock|page-faults):u/\1/' rows
		judge_threads 1
	done
}

@test "stat attaches to a process, and counts a CPU" {
	for tool in {static,shared}/pmcount; do
		counts "crowd orphans 0 & sleep 0.5; $tool stat -x, -e instructions:u -p \$!"
		near "$(cell 1 1)" 300000000 0.05
		counts "$tool stat -x, -a -e instructions:u spin 100000000"
		near "$(cell 1 1)" 100000000 1
	done
}

@test "record keeps a throttled group's members equal and whole" {
	for tool in {static,shared}/pmcount; do
		fetch "$tool record $PAIR -c 50000 -- spin 20000000 30000000 50000000"
		groups 2 >samples
		all_lines samples '$4 == $5'
		near "$(sum 4 <samples)" 100000000 5
		near "$(said '#  cycles')" 100000000 0.3
		holds "$(said 'throttled for #') > 90"
	done
}

@test "record meets a frequency with call chains, and report reads the file" {
	for tool in {static,shared}/pmcount; do
		fetch "$tool record -g -F 1000 -- shares 100000000 && $tool report --json"
		near "$(records SAMPLE)" 200 10
		assert_equal "$(jq .totals.samples truth)" "$(records SAMPLE)"
		stock script -i perf.data -F ip | awk -v RS= 'NF >= 3' ORS='\0' >chains
		holds "$(tr -cd '\0' <chains | wc -c) > 170"
	done
}

@test "the streaming example samples every period" {
	for example in {static,shared}/pmcount-stream; do
		counts "$example {cycles,cycles}:u 1000000 spin 50000000"
		awk -v tid="$(truth thread 2)" '/^[0-9]/ && $2 == tid' truth >samples
		all_lines samples '$3 == $4 && $3 > 999000 && $3 < 1001000'
		near "$(wc -l <samples)" 50 2
	done
}

@test "the region example counts what today's does" {
	counts 'pmcount-region; static/pmcount-region; shared/pmcount-region'
	mapfile -t regions < <(awk '/instructions/ { print $1 }' truth)
	assert_equal "${#regions[@]}" 3
	near "${regions[1]}" "${regions[0]}" 30
	near "${regions[2]}" "${regions[0]}" 30
}
