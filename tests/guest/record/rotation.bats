#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are awk's or the guest's; bats sets $stderr.
#
# record --switch-output and --overwrite.
#
# test: 6.1
# test-all: latest
# ci:

load ../../lib/helpers
load ../../lib/record

PAIR="-e '{cycles,instructions}:Su'"

setup_file() {
	guest_start --icount
	mkdir "$BATS_FILE_TMPDIR/root"
	guest 'tar -ch $(command -v shares) 2>/dev/null' | tar -x --no-same-owner -m -C "$BATS_FILE_TMPDIR/root"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	limit_rate 100000
}

# fetch_all TEXT: like fetch, but leaves the names of the rotated files in $files, the oldest first.
fetch_all() {
	rm -f perf.data*
	guest "rm -f perf.data*; { $*; } >truth 2>said || { cat said >&2; exit 1; }
		tar -c perf.data* truth said" | tar -x --no-same-owner -m
	cat said
	files=(perf.data*)
	for file in "${files[@]}"; do
		assert_regex "$file" '^perf\.data\.20[0-9]{14}$'
	done
}

# each COMMAND...: runs it for each file, under the name perf.data.
each() {
	for file in "${files[@]}"; do
		ln -f "$file" perf.data
		"$@" || return
	done
	rm perf.data
}

# reported FILTER: of pmcount's report, for jq.
reported() {
	pmcount report --json 2>/dev/null | jq -r "$1"
}

# Both releases of perf read the file without a complaint, and know where nearly all samples are.
has_symbols() {
	for version in 6.1 latest; do
		host_perf "$version" script -i perf.data --symfs "$BATS_FILE_TMPDIR/root" -G \
			-F comm,ip,sym >listing 2>complaints
		no_complaints complaints
		holds "$(grep -cE '^ *shares .* (sixty|forty)$' listing) > 0.95 * $(wc -l <listing)"
	done
}

@test "each rotated file opens alone, and together they have every count and sample once" {
	fetch_all "pmcount record $PAIR -c 200000 --switch-output -- sh -c '
		shares 200000000 & for turn in 1 2 3; do sleep 0.08; kill -USR2 \$PPID; done; wait'"
	assert_equal "${#files[@]}" 4
	whole=$(said '#  cycles')
	near "$whole" 400000000 0.5
	each has_symbols
	assert_equal "$(each reported '.file.complete, .totals.accuracy' | sort -u | xargs)" 'exact true'
	assert_equal "$(each reported '.totals.counts[0]' | sum 1)" "$whole"
	assert_equal "$(each reported '.threads[].counts[0]' | sum 1)" "$whole"
	assert_equal "$(each final_counts | awk 'NR % 2' | sum 2)" "$whole"
	each groups 2 >samples
	assert_equal "$(cut -d' ' -f3 samples | sort -u | wc -l) $(wc -l <samples)" \
		"$(said '# samples taken') $(said '# samples taken')"
	assert_equal "$(($(sum 4 <samples) + $(each last_deltas | sum 1)))" "$whole"
	# A switch cuts no sample's period short.
	all_lines samples '$4 > 150000'
}

# The recorder is stopped until its ring is full, and is asked to switch as it goes on.
@test "losses just before a switch are in one file, and delivered plus lost is produced" {
	for events in page-faults:u page-faults:uS; do
		fetch_all "pmcount record -e $events -c 1 -m 8 --switch-output -- sh -c '
			kill -STOP \$PPID; phases faults=3000 wait=300 faults=3000 wait=300 faults=100 &
			sleep 0.15; kill -USR2 \$PPID; kill -CONT \$PPID; sleep 0.05; kill -STOP \$PPID
			sleep 0.25; kill -USR2 \$PPID; kill -CONT \$PPID; wait'"
		assert_equal "${#files[@]}" 3
		holds "$(said '# lost') > 4000"
		each reported '.totals | "\(.samples) \(.lost) \(.counts[0])"' >reports
		cat reports
		assert_equal "$(sum 2 <reports)" "$(said '# lost')"
		assert_equal "$(each records SAMPLE | sum 1)" $(($(said '# samples taken') - $(said '# lost')))
		assert_equal "$(each stock script -i perf.data --show-lost-events |
			awk '/PERF_RECORD_LOST lost/ { print $NF }' | sum 1)" "$(said '# lost')"
		# Each fault is one sample, so this holds for each file too.
		all_lines reports '$1 + $2 == $3'
	done
	# A delta does not bring lost counts into the next file. Those of a sleep whose end was lost are missing.
	paste reports <(each eval '{ groups 1 2>/dev/null | cut -d" " -f4; last_deltas; } | sum 1') >deltas
	all_lines deltas '$4 <= $3 && $4 > $3 - 300'
}

@test "files are switched by time and by size, and the oldest are removed" {
	fetch_all "pmcount record -a -z -e page-faults -c 100 --switch-output=1s -- sh -c 'date +%s%N
		phases wait=300 faults=1000 wait=1000 faults=2000 wait=1000 faults=4000'"
	assert_equal "$(each reported '.totals.counts[0] / 1000 | round' | xargs)" '1 2 4'
	each stock script -i perf.data -F comm,tod --ns | awk '$1 == "phases" { print $2, $3 }' |
		date -f - +%s%N | awk -v start="$(cat truth)" '{ print int(($1 - start) / 1e8) }' >tenths
	# The program's start makes a few faults too, one of which may be sampled.
	assert_equal "$(uniq tenths | grep -vx 0 | xargs)" '3 13 23'
	fetch_all 'pmcount record -e page-faults -c 1 --switch-output=100K --switch-max-files 3 -- \
		phases faults=20000'
	assert_equal "${files[*]}" "$(sed -n 's|.* MB to /share/||p' said | tail -3 | xargs)"
	holds "$(grep -c ' MB to ' said) >= 7"
	near "$(stat -c %s "${files[1]}")" 120000 20
}

@test "--overwrite writes nothing until asked, and then the recent past, with its symbols" {
	fetch_all "pmcount record $PAIR -c 50000 -m 64K --overwrite --switch-output -- sh -c '
		shares 150000000; cat perf.data* | wc -c; kill -USR2 \$PPID; sleep 0.1; shares 10000000'"
	assert_equal "$(cat truth) ${#files[@]}" '0 2'
	each has_symbols
	# The second file has all that followed the first, and nothing of it.
	near "$(each reported '.totals.counts[0]' | tail -1)" 20000000 3
	ln "${files[0]}" perf.data
	holds "$(stat -c %s perf.data) > 65536 && $(stat -c %s perf.data) < 4 * 65536"
	near "$(reported '.totals.counts[0]')" "$(groups 2 | sum 4)" 1
	assert_equal "$(reported '[.threads[].counts[0]] | add')" "$(reported '.totals.counts[0]')"
	near "$(reported .totals.elapsed_ns)" "$(reported '.totals.counts[0]')" 25
}

@test "--overwrite alone writes at the end, also to a pipe, and a short run whole" {
	fetch "pmcount record $PAIR -c 50000 --overwrite -o - -- sh -c '
		kill -USR2 \$PPID; shares 10000000' >perf.data"
	grep 'SIGUSR2 is ignored without --switch-output' said
	has_symbols
	assert_equal "$(groups 2 | wc -l)" "$(said '# samples taken')"
	assert_equal "$(reported '.totals.counts[0]')" "$(said '#  cycles')"
}

# The queue may have touched more of its two chunks of 256 KiB. tests/unit/rotation.c counts bytes.
@test "a flight recorder's memory is the same after a run ten times as long" {
	fetch "pmcount record -e page-faults -c 1 -m 64K --overwrite -- sh -c '
		for turns in 6 54; do
			for turn in \$(seq \$turns); do phases thread=other faults=1500; done
			sleep 1; grep RssAnon /proc/\$PPID/status
		done'"
	cat truth
	holds "$(said '# samples taken') > 60 * 1500"
	holds "$(truth RssAnon: 2 | tail -1) - $(truth RssAnon: 2 | head -1) < 600"
}

@test "a switch while the events are disabled loses and doubles nothing" {
	fetch_all "mkfifo ctl ack; pmcount record $PAIR -D -1 --control fifo:ctl,ack --switch-output -- sh -c '
		phases loop=40000000 wait=300 loop=10000000 wait=300 loop=40000000 wait=300 loop=20000000 &
		for command in ping enable disable enable; do
			echo \$command >ctl; read reply <ack; sleep 0.15; kill -USR2 \$PPID; sleep 0.15
		done; wait'"
	assert_equal "$(each reported '.totals.counts[0] / 1e7 | round' | xargs)" '0 1 0 2 0'
	assert_equal "$(each reported '[.threads[].counts[0]] | add / 1e7 | round' | xargs)" '0 1 0 2 0'
}

@test "a disk that fills ends the switching with a message, and not the command" {
	run -125 guest 'mkdir -p small && mount -t tmpfs -o size=200k none small && cd small &&
		pmcount record -q -e page-faults -c 1 --switch-output=50K -- sh -c "
			phases faults=10000 wait=1000; echo finished"'
	assert_output --regexp 'perf.data: No space left on device.*finished'
	guest 'for file in small/*; do pmcount report -i $file >/dev/null || exit; done; umount small'
}

@test "a wrong switch is refused before the command starts" {
	refused "takes signal, a size.*not '10'" --switch-output=10
	refused "not '1ms'" --switch-output=1ms
	refused 'needs --switch-output' --switch-max-files 2
	refused 'renames files, and /dev/null is not one' --switch-output -o /dev/null
}

@test "under load on two CPUs, dumps open in perf, and rotated files add up" {
	local load='for cpu in 0 1; do
			taskset -c $cpu sh -c "for turn in 1 2 3 4 5 6 7 8; do phases faults=1500; done" &
		done; for turn in 1 2 3 4; do sleep 0.2; kill -USR2 $PPID; done; wait'

	guest_start --cpus 2
	fetch_all "pmcount record -e page-faults -c 7 -g --switch-output -- sh -c '$load'"
	whole=$(said '#  page-faults')
	holds "$whole > 24000 && ${#files[@]} > 1"
	assert_equal "$(each reported '.totals.counts[0]' | sum 1)" "$whole"
	assert_equal "$(each reported '.threads[] | select(.exact) | .counts[0]' | sum 1)" "$whole"
	fetch_all "pmcount record -a -e page-faults:u -c 1 -g -m 64K --overwrite --switch-output -- sh -c '$load'"
	for version in 6.1 latest; do
		each host_perf "$version" script -i perf.data -G -F comm,ip,dso >listing
		holds "$(grep -c '^ *phases .*(/usr/bin/phases)' listing) > 500"
		run ! grep -E '^ *:[0-9]|^ *phases .*unknown' listing
	done
}
