#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are jq's or the guest's; bats sets $stderr.
#
# report and diff tell the truth about workloads of a known size.
#
# test: 6.1
# test-all: 6.12 latest
# ci:

load ../../lib/helpers
load ../../lib/record
load ../../lib/report

USER_PAIR="-e '{cycles,instructions}:Su'"
MARKED='phases loop=1330000 wait=20 mark=a loop=10050000 mark=b wait=30 mark=c loop=5000000 mark=d loop=3000000'

setup_file() {
	guest_start --icount
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	limit_rate 100000
}

# two_runs EVENTS STEPS: records two threads, then the same with STEPS added to the second.
two_runs() {
	local record="pmcount record -e '$1' -- phases thread=one loop=20000000 thread=two loop=20000000 wait=500"

	fetch "$record"
	mv perf.data perf.data.old
	fetch "$record $2"
	pmcount diff
	pmcount diff --json >report.json
}

@test "a throttled run's totals and threads are exact, and its intervals add up" {
	limit_rate 2000
	fetch "pmcount record $USER_PAIR -c 50000 -- spin 10000000 30000000"
	report
	expect '.warnings == [] and .file.complete and .totals.accuracy == "exact"'
	expect ".totals.counts[0] == $(said '# +cycles') and .totals.samples == $(said '# samples')"
	expect ".totals.throttled_ns / 1e6 | . > 20 and within($(said 'throttled for #'); 0.001)"
	expect '.ratios[0].name == "IPC:u" and .totals.ratios == [1]'
	assert_equal "$(grep -c ^thread truth)" 2
	# A thread reads its clock before its exit, and before any interrupt that falls into that.
	while read -r _ tid instructions cpu_time; do
		expect ".threads[] | select(.tid == $tid) | .name == \"spin\" and .exact and
			(.counts[1] | within($instructions; 5000)) and
			(.on_cpu_ns - $cpu_time | . > -200000 and . < 2000000)"
	done < <(grep ^thread truth)
	expect '([.intervals[].counts[0]] | add) == .totals.counts[0]'
	expect '([.intervals[].throttled_ns] | add) / .totals.throttled_ns | within(1; 0.1)'
	expect "([.sizes[].bytes] | add) == $(stat -c %s perf.data)"
	expect ".sizes[0] | .type == \"SAMPLE\" and .records == $(records SAMPLE)"

	report -I 2
	expect '.intervals[:-1] | length > 15 and all(.end_ns - .begin_ns == 2000000)'
	expect '.intervals[3:-3] | all(.counts[0] | within(2000000; 700000))'
}

@test "counts between marks are right within one period, on each clock" {
	for clock in raw cheap both; do
		fetch "pmcount record --clock $clock $USER_PAIR -c 200000 -- $MARKED"
		report --marks truth
		expect ".clock == \"$clock\" and [.marks[].label] == [null, \"a\", \"b\", \"c\", \"d\"]"
		expect '[[.marks[1:][].counts[1]], [10050000, 0, 5000000, 3000000]] | transpose |
			all(.[1] as $truth | .[0] | within($truth; 200000))'
		expect '.marks[2] | .end_ns - .begin_ns | within(30000000; 500000)'
	done
}

@test "independent samples put each event in its own phase, within their errors" {
	limit_rate 2000
	fetch "pmcount record -e cycles,page-faults -- \
		phases mark=load faults=10000 mark=wait wait=100 mark=solve loop=100000000 mark=end"
	report --marks truth
	expect '.sampling == "independent" and .warnings == [] and .totals.accuracy == "exact"'
	expect '.marks[1] | .errors[1] as $error | $error < 1000 and (.counts[1] | within(10000; 4 * $error))'
	expect '.marks[3] | .errors[0] as $error | $error < 15e6 and (.counts[0] | within(1e8; 4 * $error))'
	expect '.marks[3].counts[1] == 0 and .marks[3].ratios[0] == 0 and .marks[1].ratios[0] > 1e-4'
	expect '([.marks[].throttled_ns] | add) / .totals.throttled_ns | within(1; 0.05)'
	expect '.marks[2].throttled_ns < 20e6'
	run -0 pmcount report --marks truth
	assert_line --regexp '^  sampling +independent'
	assert_line --regexp '^  solve .* [0-9,]{10,} +[0-9]+% '
}

@test "under -k mono, marks are on CLOCK_MONOTONIC" {
	local recorder

	for recorder in 'pmcount record' 'perf record -NB --no-bpf-event'; do
		fetch "$recorder -k mono $USER_PAIR -c 200000 -- ${MARKED/phases/phases clock=1}"
		report --marks truth
		expect '.marks[] | select(.label == "a") | .counts[1] | within(10050000; 200000)'
	done
	echo 1766000000.5,wall >marks
	run -125 pmcount report --marks marks
	assert_output --partial 'Stamp them with CLOCK_MONOTONIC,'
}

@test "a second thread that execs is listed once" {
	guest "printf '#!/bin/sh\nexec phases loop=20000000\n' >again && chmod +x again"
	fetch "pmcount record -e instructions:u -- phases loop=20000000 thread=second loop=20000000 exec=./again"
	report
	expect '.threads | length == 2 and all(.exact) and (.[1].counts[0] | within(40000000; 1000000))'
	expect '([.threads[].counts[0]] | add) == .totals.counts[0]'
	expect '([.threads[].samples] | add) == .totals.samples'
}

@test "a sleep inside a throttled span is not called throttled" {
	limit_rate 2000
	fetch "pmcount record $USER_PAIR -c 50000 -- phases loop=20000000 mark=a wait=100 mark=b loop=20000000"
	report --marks truth
	expect '.marks[1].throttled_ns < 5000000 and .marks[2].throttled_ns > 15000000'
}

@test "marks from another clock are refused, with both ranges" {
	fetch "pmcount record -- true"
	echo 1766000000.5,wall >marks
	run -125 pmcount report --marks marks
	assert_output --regexp 'every mark lies after the recording: .*1766000000.5.*CLOCK_MONOTONIC_RAW'
}

@test "after kill -9, report has all but the last second, and says so" {
	local steps

	steps=$(printf ' mark=turn loop=2000000 wait=100%.0s' {1..30})
	fetch "{ pmcount record -z $USER_PAIR -c 100000 -- phases$steps &
		sleep 2.4; phases mark=killed; kill -9 \$!; } | sort -n"
	run -0 --separate-stderr pmcount report --marks truth
	assert_regex "$stderr" 'unfinished at byte [0-9]+'
	assert_line 'Totals (partial)'
	report --marks truth
	expect '.file.complete == false'
	expect ".start_ns + .totals.elapsed_ns > ($(sed -n 's/,killed//p' truth) - 1) * 1e9"
	expect '.marks[1:13] | length == 12 and all(.counts[0] | within(2000000; 100000))'
}

@test "a compressed pipe, and a file through a pipe, give the same report" {
	fetch "pmcount record -z -o - $USER_PAIR -c 100000 -- phases loop=5000000 | tee perf.data | lz4 |
		lz4 -d | pmcount report -i - --json"
	report
	expect '.file.compressed and .file.complete and (.totals.counts[0] | within(5000000; 200000))'
	assert_equal "$(jq 'del(.file.name)' truth)" "$(field 'del(.file.name)')"

	fetch "pmcount record $USER_PAIR -c 100000 -- phases loop=5000000"
	report
	expect '.totals.counts[0] | within(5000000; 200000)'
	assert_equal "$(pmcount report -i - --json < <(cat perf.data) | jq 'del(.file.name)')" \
		"$(field 'del(.file.name)')"
}

@test "a recording cut anywhere gives what came before, and says where it ends" {
	local size cut samples=0

	fetch "pmcount record $USER_PAIR -c 100000 -- phases loop=5000000"
	size=$(stat -c %s perf.data)
	for ((cut = 1; cut < size; cut += size / 11)); do
		head -c "$cut" perf.data >cut.data
		run --separate-stderr pmcount report -i cut.data --json
		assert_regex "$stderr" "cut short at byte $cut,"
		((status == 0)) || continue
		holds "$(jq .totals.samples <<<"$output") >= $samples"
		samples=$(jq .totals.samples <<<"$output")
	done
	assert_equal "$samples" "$(said '# samples')"
}

@test "what freeze leaves out and a full ring loses is said" {
	local stopped="sh -c 'kill -STOP \$PPID; phases loop=20000000; kill -CONT \$PPID; phases wait=50 loop=1000000'"

	limit_rate 2000
	fetch "pmcount record --throttle freeze $USER_PAIR -c 50000 -- phases loop=30000000"
	report
	expect '(.totals.counts[0] | within(30000000; 200000)) and .events[0].sampled < 10000000'
	expect '.warnings[0] | test("hold only [0-9.]+% of the count, since --throttle freeze")'

	limit_rate 100000
	fetch "pmcount record -m 1 $USER_PAIR -c 50000 -- $stopped"
	report --svg timeline.svg
	expect ".totals.lost > 200 and .totals.lost == $(said '# lost')"
	expect '([.intervals[].lost] | add) == .totals.lost and (.warnings | any(test("larger -m")))'
	grep -q '<rect class="lost"' timeline.svg
	fetch "pmcount record -m 64 $USER_PAIR -c 50000 -- $stopped"
	report
	expect '.warnings == []'
}

@test "under -a, CPUs are exact and threads are marked as sampled" {
	fetch "pmcount record -a $USER_PAIR -c 100000 -- phases thread=busy loop=10000000"
	report
	expect '.totals.on_cpu_ns == null and .cpus[0].exact'
	# The command's process may get a turn between the first snapshot and the start.
	expect '.cpus[0].counts[0] - .totals.counts[0] | within(0; 10000)'
	expect '.threads[] | select(.name == "busy") | (.exact | not) and
		(.counts[0] | within(10000000; 200000))'
}

@test "perf's own recordings are summed as perf sums them, and called sampled" {
	local options

	for options in '-e cycles,instructions -c 200000 -g -z' "-a -e '{cycles,instructions}:S' -c 200000"; do
		fetch "perf record -NB --no-bpf-event -k raw $options -- $MARKED"
		report --marks truth
		expect '.totals.accuracy == "sampled" and .file.complete and .file.format_version == null'
		expect ".totals.counts[1] == $(stock script -G -F event,period | grep instructions | sum 1)"
		expect '.marks[] | select(.label == "a") | .counts[0] | within(10050000; 800000)'
	done

	limit_rate 2000
	fetch "perf record -NB --no-bpf-event -o - -e '{cycles,instructions}:S' -c 50000 -- phases loop=30000000 >perf.data"
	report
	expect '.totals.throttles > 3 and .ratios == [] and (.warnings | any(test("throttled")))'
	expect '.totals.throttled_ns | within(26000000; 5000000)'
	echo 5.0,a >marks
	run -125 pmcount report --marks marks
	assert_output --partial 'perf record -k raw'
}

@test "names and labels stay text everywhere" {
	local name='="<a>&,?[2J' form

	fetch "pmcount record -- phases \"thread=\$(printf '=\"<a>&,\\033[2J')\" loop=5000000 \
		\"mark=\$(printf '@</text><script>\\033]0;x\\007\\233\\342')\" loop=5000000"
	cp perf.data $'<b>\033.data'
	for form in -I10 --json '-x,' --svg; do
		pmcount report -i $'<b>\033.data' --marks truth "$form" >"out$form"
	done
	pmcount diff perf.data $'<b>\033.data' >out-diff
	run -1 env LC_ALL=C grep -lP '[\x00-\x09\x0b-\x1f\x7f]|\xc2[\x80-\x9f]' out*

	grep -qF "  $name  " out-I10
	grep -qF "  $name  " out-diff
	assert_equal "$(jq -r '.threads[1].name, .marks[1].label' out--json)" \
		"$name"$'\n@</text><script>?]0;x???â'
	grep -qF ",\"'=\"\"<a>&,?[2J\",exact," out-x,
	grep -qF "mark,,'@</text>" out-x,
	assert_equal "$(xmllint --xpath 'count(//*[name() = "script" or name() = "b"])' out--svg)" 0
	assert_equal "$(xmllint --xpath 'string(//*[name() = "title"])' out--svg)" \
		'@</text><script>?]0;x???â'
}

@test "the picture has a panel for each member and IPC, the throttled span, and the marks" {
	limit_rate 2000
	fetch "pmcount record $USER_PAIR -c 50000 -- phases mark=idle wait=40 mark=busy loop=40000000"
	pmcount report --marks truth --svg timeline.svg | grep -q '^Totals'
	run xmllint --xpath '//*[@font-weight = "bold"]/text() | //*[@class = "halo"]/text()' timeline.svg
	assert_output $'perf.data\nidle\nbusy\ncycles:u\ninstructions:u\nIPC:u'
	# The loop takes the second half of the run, and so of the 900 pixels.
	assert_equal "$(xmllint --xpath 'sum(//*[@class = "throttled" and @height = 10]/@width) > 350 and
		not(//*[@class = "throttled" and @x > 100 and @x < 440])' timeline.svg)" true
	run -1 grep -E 'href|url\(|@import' timeline.svg

	run -125 pmcount report --svg perf.data
	assert_output --partial 'would overwrite perf.data'
	run -125 pmcount report --svg /dev/full
	assert_output --partial 'No space left'
}

@test "diff names more work in one thread" {
	two_runs '{cycles,instructions}:S' loop=30000000
	expect '.cause == "user" and .thread.name == "two"'
	expect '.thread.b.on_cpu_ns - .thread.a.on_cpu_ns | within(30000000; 1000000)'
	run pmcount diff
	assert_line --index 0 --regexp "^B against A: 7[0-9.]+% more instructions; .* ms more in user mode, mostly in thread 'two'$"
	assert_line --partial 'perf diff perf.data.old perf.data'
}

@test "diff names more time in the kernel, also if only user mode was counted" {
	local events

	for events in '{cycles,instructions}:S' '{cycles,cycles:u}:S'; do
		two_runs "$events" faults=15000
		expect '.cause == "kernel" and .thread.name == "two"'
	done
	# Only the ticks tell the mode now, and it takes many of them.
	two_runs '{cycles,instructions}:Su' faults=60000
	expect '.cause == "kernel" and .thread.name == "two"'
}

@test "diff names more time asleep, and finds nothing between equal runs" {
	two_runs '{cycles,instructions}:S' wait=3100
	expect '.cause == "off-cpu" and (.summary | test("; 3.[01].* s more off CPU$"))'
	for events in '{cycles,instructions}:S' cycles,instructions instructions:u; do
		two_runs "$events" ''
		expect '.cause == "none"'
	done
}

# Starting the program takes about 100,000 instructions, which lowers 10% by 0.005 points.
@test "diff gives changes of 0.1%, 1% and 10% in a loop within 0.01 points" {
	local percent record='pmcount record -F 100 -e instructions:u -- phases'

	fetch "$record loop=200000000"
	mv perf.data perf.data.old
	for percent in 0.1 1 10; do
		fetch "$record loop=$(awk "BEGIN { printf \"%d\", 2000000 * (100 + $percent) + 0.5 }")"
		pmcount diff --json >report.json
		expect ".summary | capture(\"^(?<n>[0-9.]+)% more instructions:u\").n | tonumber |
			within($percent; 0.0101)"
	done
}

@test "too many intervals are refused, and the larger -I that is advised works" {
	fetch 'pmcount record -- phases wait=101000'
	run -125 pmcount report -I 1
	assert_output --partial 'give a larger -I'
	report -I 1000
	expect '.intervals | length == 102'
}

@test "what is no recording is refused with the reason" {
	run -125 pmcount report
	assert_output --partial 'cannot open perf.data'
	echo 'time,label, and so on' >perf.data
	run -125 pmcount report
	assert_output --partial 'not in the perf.data format'
	gzip perf.data
	run -125 pmcount diff perf.data.gz -
	assert_output --partial "pipe 'gzip -dc'"
}
