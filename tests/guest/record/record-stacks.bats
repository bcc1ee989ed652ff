#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are awk's or the guest's; bats sets $stderr.
#
# Call chains as the guest's own perf unwinds them, and the clock that compilers' logs use.
#
# test-all: 6.1 intel:6.1 armv9:latest
# ci: 6.1 intel:6.1

load ../../lib/helpers
load ../../lib/record

RECORD='pmcount record -c 2000000'

setup_file() {
	guest_start --icount
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# stacks: leaves a line for each sample in leaf(), with its functions up to main(), as in "outer*3".
stacks() {
	guest 'perf script -i perf.data --max-stack 400 --no-inline -F ip,sym' | awk -v RS= '
		$2 == "leaf" {
			for (i = 2; i <= NF && $(i - 2) != "main"; i += 2) {
				for (n = 1; $(i + 2) == $i; n++)
					i += 2
				printf "%s%s%s", (i > 2 ? " " : ""), $i, (n > 1 ? "*" n : "")
			}
			print ""
		}' >found
	holds "$(wc -l <found) >= 10"
}

@test "DWARF gives every frame once, for each member" {
	fetch "$RECORD -e '{cycles,instructions}:u' --call-graph dwarf -- frames 2"
	stacks
	assert_equal "$(sort -u found)" 'leaf caller outer*3 main'
	assert_equal "$(stock script -i perf.data -G -F event | sort -u | xargs)" 'cycles:u: instructions:u:'
}

@test "DWARF unwinds a process that was running already" {
	fetch "frames 2 & sleep 0.005; $RECORD -e cycles:u --call-graph dwarf -p \$!"
	stacks
	assert_equal "$(sort -u found)" 'leaf caller outer*3 main'
}

@test "the copy of a thread's stack has all of its frames, and nothing of the next mapping" {
	fetch "$RECORD -e cycles:u --call-graph dwarf -- frames 2 thread"
	stacks
	all_lines found '/^leaf caller outer\*3 start /'
	# The main thread, whose stack is deeper, may be sampled while the program starts.
	stock script -i perf.data -D | awk '
		/PERF_RECORD_SAMPLE/ && match($0, /[0-9]+\/[0-9]+:/) { split(substr($0, RSTART, RLENGTH - 1), id, "/") }
		/ustack: size/ && id[1] != id[2] { print $4 + 0 }' >sizes
	all_lines sizes '$1 < 8192'
}

@test "a small copy of the stack gives fewer frames" {
	fetch "$RECORD -e cycles:u --call-graph dwarf,250 -- frames 100"
	stacks
	all_lines found '$2 == "caller" && $NF != "main"'
}

@test "the link register gives the caller of a function with no frame" {
	[[ $GUEST_ARCH == arm64 ]] || skip "only arm64 has one"
	fetch "$RECORD -e cycles:u -g -- frames 2"
	stacks
	assert_equal "$(sort -u found)" 'leaf caller outer*3 main'
}

@test "a 32-bit program has the frames that perf finds" {
	[[ $GUEST_ARCH == arm64 ]] || skip "only arm64 has a 32-bit compiler"
	"$TOP/tests/vm/buildroot" -- sh -c '$CC32 -O1 -marm -mapcs-frame -static -I"$0" -o frames32 \
		"$0/programs/workloads/frames.c"' "$TOP/tests"
	guest_put frames32
	guest 'perf record -o perf.data -c 2000000 -e cycles:u -g -- ./frames32 2'
	stacks
	sort -u found >theirs
	fetch "$RECORD -e cycles:u -g -- ./frames32 2"
	stacks
	# perf 6.1 finds caller() there too, and perf 7.3 does not, whichever tool recorded.
	all_lines found '/outer\*3 main$/'
	assert_equal "$(sort -u found)" "$(cat theirs)"
}

@test "chains that are cut are counted, and the sysctl that is named makes them whole" {
	fetch "$RECORD -e cycles:u -g -- frames 200"
	stacks
	cut=$(said '# call chains were cut short.*kernel.perf_event_max_stack')
	# A rare sample falls on the way to leaf() or back, where its chain may be cut or whole.
	on_the_way=$(guest 'perf script -i perf.data -G -F ip,sym' | awk '$2 ~ /^(outer|caller)$/' | wc -l)
	holds "$cut >= $(wc -l <found) && $cut <= $(wc -l <found) + $on_the_way"
	fetch "sysctl -q kernel.perf_event_max_stack=400; $RECORD -e cycles:u -g -- frames 200"
	run ! grep 'cut short' said
	stacks
	all_lines found '/outer\*20[01] main$/'
}

# The namespace's offset shows whether samples and side-band records both follow it.
@test "-k mono stamps with CLOCK_MONOTONIC, and perf inject --jit accepts that" {
	fetch "unshare -Tf --monotonic 1000 $RECORD -e cycles:u -k mono -- frames 0"
	stock script -i perf.data --ns --show-mmap-events -F time | awk '{ print $1 + 0 }' >stamps
	all_lines stamps "\$1 > $(truth time 2 | head -1) - 0.1 && \$1 < $(truth time 2 | tail -1) + 0.1"
	stock evlist -i perf.data -v | grep -E 'clockid: 1\b.*clockid: 1\b'
	guest 'perf inject --jit -i perf.data -o injected.data'
	assert_equal "$(pmcount report --json | jq -r .clock)" mono
}
