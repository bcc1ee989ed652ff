#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are awk's or the guest's; bats sets $stderr.
#
# What "pmcount stat" counts for a command, and how it prints it.
#
# test: 6.1
# test-all: latest 6.12 intel:6.1 intel:latest amd:6.1 amd:latest amd-legacy:6.1 rt 16k armv9:latest
# ci: latest intel:6.1

load ../../lib/helpers
load ../../lib/stat

# The PMU's name; its name and code for instructions, and its code for cycles; libpfm's name for
# instructions; and a generic event that it lacks.
case $GUEST_PMU in
intel) PMU=cpu NAME=instructions CODE=c0 CYCLES=3c VENDORS=INST_RETIRED ABSENT=cache-misses ;;
amd*) PMU=cpu NAME=instructions CODE=c0 CYCLES=76 VENDORS=RETIRED_INSTRUCTIONS ABSENT=bus-cycles ;;
*) PMU=armv8_pmuv3 NAME=inst_retired CODE=08 CYCLES=11 VENDORS=INST_RETIRED ABSENT=cache-misses ;;
esac

# Another of libpfm's names.
case $GUEST_PMU in
intel) OTHER=BR_INST_RETIRED.NEAR_RETURN ;;
amd*) OTHER=RETIRED_NEAR_RETURNS ;;
*) OTHER=L1D_CACHE_REFILL ;;
esac

# How many counters are free for instructions, and how many for those and cycles together. On x86,
# the NMI watchdog holds one more.
FREE=6 FREE_WITH_CYCLES=7
[[ -z $GUEST_PMU ]] || FREE=5 FREE_WITH_CYCLES=5

setup_file() {
	guest_start --icount
}

@test "a static program of known length is counted exactly, by any name of the event" {
	counts "pmcount stat -x, -e instructions:u,r${CODE#0}:u,r00$CODE:u bare
		pmcount stat -x, -e cpu/event=0x$CODE/u,$NAME:u -e '{$PMU/$NAME,name=mine/}:u' bare"
	assert_equal "$(cut -d' ' -f1,2 <(tr -s ' ' <rows))" "2004 instructions:u
2004 r${CODE#0}:u
2004 r00$CODE:u
2004 cpu/event=0x$CODE/u
2004 $NAME:u
2004 mine:u"
}

@test "a vendor's name is counted, and suggested" {
	counts "pmcount stat -x, -e $VENDORS:u bare"
	assert_equal "$(cell 1 1,3)" "2004,$VENDORS:u"
	[[ $GUEST != armv9:* ]] || skip "libpfm has no names to suggest for a core that only QEMU has"
	stat_refuses "did you mean '$OTHER'" -e "${OTHER%?}"
}

@test "user and kernel counts add up" {
	counts 'pmcount stat -x, -e instructions:u,instructions:k,instructions,faults:u,faults:k,faults ls'
	holds "$(cell 1 1) > 0 && $(cell 2 1) > 0"
	near "$(cell 1 1) + $(cell 2 1)" "$(cell 3 1)" 0.1
	assert_equal $(($(cell 4 1) + $(cell 5 1))) "$(cell 6 1)"
}

@test "twelve events on fewer counters are estimated and marked, and refused in braces" {
	local events

	events=$(repeated 6 cycles:u,instructions:u)
	counts "pmcount stat -x, -e $events,task-clock spin 400000000"
	for row in {1..12}; do
		near "$(cell "$row" 1)" 400000000 5
		holds "$(cell "$row" 5) > 30 && $(cell "$row" 5) < 90"
		assert_equal "$(cell "$row" 6-)" ,,estimate
	done
	assert_equal "$(cell 13 5,8)" 100.00,
	counts "pmcount stat -e $events spin 40000000; pmcount stat --json -e $events spin 40000000"
	assert_equal "$(grep -Ec '\([0-9.]+%\) \[estimate\]$' stderr)" 12
	assert_equal "$(grep -Fc '"flags":["estimate"]' stderr)" 12
	stat_refuses "only $FREE_WITH_CYCLES of the 12 hardware events in braces fit" -e "'{$events}'"
}

@test "events in braces stay exact beside those that share, and one without a turn is not counted" {
	counts "pmcount stat -x, -e '{$(repeated $FREE instructions:u)},instructions:u' bare"
	assert_equal "$(cell $FREE 1,5,8)" 2004,100.00,
	assert_equal "$(cell $((FREE + 1)) 1,5)" '<not counted>,0.00'
}

@test "a tracepoint, an uncore event with a scale, and more than sixteen events are counted" {
	counts "mount -t tracefs none /sys/kernel/tracing 2>/dev/null
		pmcount stat -x, -e sched:sched_process_fork,$(repeated 18 faults:u) spin 2 2 2"
	assert_equal "$(cell 1 1,8)" 3,
	assert_equal "$(cell 2,19 1 | sort -u | grep -c '^[1-9]')" 1
	stat_refuses "take 'sched:sched_switch' out of the braces" -e "'{cycles,sched:sched_switch}'"

	# Two units that are really the cycle counter, at one cycle for each instruction.
	counts "pmu=$PMU cycles=0x$CYCLES"'
		pmus=/sys/bus/event_source/devices
		for unit in fake/uncore_box_0 fake/uncore_box_1; do
			mkdir -p $unit/events $unit/format
			cat $pmus/$pmu/type >$unit/type
			(cd $unit; echo 0 >cpumask; echo config:0-15 >format/event; cd events
				echo event=$cycles >ticks; echo 1e-9 >ticks.scale; echo Secs >ticks.unit)
		done
		unshare -m sh -c "mount --bind fake $pmus
			pmcount stat -x, -a -e box/ticks/ spin 1000000000; ! pmcount stat -e ticks true"'
	near "$(cell 1 1)" 2 2
	assert_equal "$(cell 1 2,3)" Secs,box/ticks/
	assert_regex "$(cat said)" 'cannot follow a task: use -a'
}

@test "the command keeps its streams, status, limits and signals" {
	local probe='ulimit -n; ulimit -l; grep -E "^(Sig(Blk|Ign)|Cpus_allowed):" /proc/self/status
		ls /proc/self/fd; env'

	run -3 --separate-stderr guest \
		"echo in | pmcount stat -o out -e cs -- sh -c 'cat; echo err >&2; exit 3'"
	assert_output in
	assert_equal "$stderr" err
	run -139 guest "pmcount stat -e cs -- sh -c 'kill -SEGV \$\$'"
	run -127 guest 'pmcount stat -e cs no-such-program'
	assert_output "pmcount: cannot run 'no-such-program': No such file or directory"
	run -126 guest 'pmcount stat -e cs /etc'
	guest "ulimit -Sn 100; ulimit -Sl 64; trap '' INT
		sh -c '$probe' >plain; pmcount stat -o out -e cs sh -c '$probe' | cmp - plain"
}

@test "a signal to the tool reaches the command, and the counts are still printed" {
	run -143 guest 'pmcount stat -x, -e task-clock sleep 100 & sleep 1; kill $!; wait $!'
	assert_output --regexp '^[0-9.]+,msec,task-clock'
	run -0 guest 'pmcount stat -x, -a -e cpu-clock & sleep 1; kill -INT $!; wait $!'
	assert_output --regexp '^9[0-9][0-9]\.[0-9]+,msec,cpu-clock'
}

@test "an interrupt that ends the command ends the script around the tool" {
	guest 'echo "pmcount stat -x, -e task-clock sleep 100; echo went on" >script'
	run -130 guest 'setsid env --default-signal=INT bash script & sleep 1; kill -INT -$!; wait $!'
	assert_output --regexp '^[0-9.]+,msec,task-clock'
	refute_output --partial 'went on'
}

@test "a clock that names a mode says that it counts both" {
	counts 'pmcount stat -x, -e task-clock:k spin 50000000'
	near "$(cell 1 1)" 51 4
	assert_regex "$(cat said)" 'task-clock:k is the time in user and kernel mode together'
}

@test "mistakes are refused before the command starts" {
	stat_refuses "unknown event 'instrutcions': did you mean 'instructions'" -e instrutcions
	stat_refuses "slash is missing in 'cpu/event=8'" -e cpu/event=8
	stat_refuses "'event' is too large for its (8|12|16) bits" -e cpu/event=0x10000/
	stat_refuses 'topdown events count only in a kernel group' -e topdown-retiring
	stat_refuses "does not support the event '$ABSENT'" -e "'{cycles,$ABSENT}'"
	stat_refuses 'too many events in braces: 17, where at most 16' -e "'{$(repeated 17 cs)}'"
	stat_refuses "cannot write to '/no/such'" -o /no/such
	stat_refuses 'there is no CPU 9' -C 9
	stat_refuses 'there is no process 99999' -p 99999
	stat_refuses '-a and -p cannot be used together' -a -p 1
	stat_refuses 'needs -a or -C' -A
	stat_refuses '-r takes a whole number from 1' -r 0
	stat_refuses "only $FREE of the 7 hardware events fit" --per-thread -e "$(repeated 7 instructions)"
	run -125 guest 'pmcount stat -o /dev/full true'
	assert_output --partial 'cannot write the counts: No space left'
}

@test "an event that this PMU lacks is named, and the others are counted" {
	counts "pmcount stat -x, -e $ABSENT,instructions:u bare"
	assert_equal "$(cell 1,2 1)" $'<not supported>\n2004'
	assert_regex "$(cat said)" "does not support the event '$ABSENT'"
}

@test "separated values are in perf's order, and JSON has perf's keys" {
	counts 'for tool in perf pmcount; do $tool stat -x, -r 2 -e instructions:u bare; done'
	assert_equal "$(cell 2 1-4,6)" "$(cell 1 1-4,6)"
	# The fifth is one run's time: a nanosecond for each instruction, and some microseconds for
	# putting the counter on the PMU and taking it off.
	holds "$(cell 1 5) > 2004 && $(cell 2 5) > 2004"
	counts 'pmcount stat -x, -r 2 -e instructions spin 50000000'
	near "$(cell 1 5)" "$(cell 1 1)" 0.5
	counts 'pmcount stat --json -o - -e task-clock,cycles:u,instructions:u bare'
	run -0 jq -c '[.event, .["counter-value"], .count, .["pcnt-running"] == 100, .flags,
		.["metric-value"] == 1, .["metric-unit"]]' truth
	assert_line -n 2 '["instructions:u","2004",2004,true,[],true,"insn per cycle"]'
}

@test "a ratio needs two members that count in the same modes" {
	counts 'pmcount stat -x, -e instructions:u,instructions:k,cycles:k,task-clock bare'
	assert_equal "$(cell 1,3 6,7)" $',\n1.000,insn per cycle\n,'
}

@test "a locale with a decimal comma changes the table, and neither CSV nor JSON" {
	printf '%s\n' LC_NUMERIC 'decimal_point ","' 'thousands_sep "."' 'grouping 3' \
		'END LC_NUMERIC' >definition
	mkdir comma
	localedef --quiet -c -i ./definition ./comma || [[ -f comma/LC_NUMERIC ]]
	guest 'mkdir -p locales/comma'
	guest_put comma/LC_NUMERIC locales/comma/LC_NUMERIC
	run -0 guest 'export LOCPATH=/share/locales LC_NUMERIC=comma
		for format in -x: --json ""; do pmcount stat $format -e instructions:u bare; done
		pmcount stat -o /dev/null printf %.1f 2'
	assert_line --regexp '^2004::"instructions:u":[0-9]+:100\.00:'
	assert_line --partial '"pcnt-running":100.00,"count":2004'
	assert_line --regexp ' 2\.004 +instructions:u'
	assert_line '2,0'
}

@test "intervals add up to the whole" {
	counts 'pmcount stat -x, -I 10 -e instructions:u spin 45000000'
	assert_equal "$(wc -l <rows)" 5
	near "$(cell 2 1)" 0.02 5
	near "$(cell 2 2)" 10000000 5
	holds "$(sum 2 <rows) - 45000000 > 0 && $(sum 2 <rows) - 45000000 < 300000"
}

@test "repeats give the mean, the spread and the outlier" {
	local command='sh -c "echo >>runs; [ \$(wc -l <runs) = 4 ] && spin 50000000 || spin 2"'

	counts "rm -f runs; pmcount stat -r 5 --json -e instructions:u $command"
	run -0 jq '.runs == 5 and (.outliers | map(.run)) == [4] and .outliers[0].count == .max and
		(.max - .min - 5e7 | fabs) < 1e5 and (.count - .min - 1e7 | fabs) < 1e5 and
		(.stddev - 5e7 / (5 | sqrt) | fabs) < 1e5' stderr
	assert_output true
	counts "rm -f runs; pmcount stat -r 5 -e instructions:u $command"
	assert_regex "$(cat stderr)" '\(5 runs\).*\+- [0-9.]+%.*outliers: 5[0-9]{7} \(run 4\)'
	run -1 guest 'pmcount stat -r 2 -e cs false'
	assert_output --partial 'the command failed in 2 of 2 runs'
}

@test "a group that loses a counter in mid-run is invalid as a whole, in every format" {
	for format in '-x,' --json ''; do
		counts "pmcount stat $format -e '{cycles,instructions},cs' sh -c 'sleep 2; spin 1000' &
			sleep 1; perf stat -a -o /dev/null -e '{$(repeated $FREE instructions)}:D' sleep 2; wait"
		assert_equal "$(grep -c '<not counted>.*invalid' stderr)" 2
		assert_equal "$(grep -c 'instructions.*evicted' stderr)" 1
		assert_regex "$(cat said)" 'lost its counter to another user'
	done
}

@test "a later session that took a sleeping command's counters costs it nothing" {
	counts "pmcount stat -x, -e '{cycles,instructions}' sh -c 'sleep 2; spin 1000' &
		sleep 1; pmcount stat -a -o later -e '{$(repeated $FREE instructions)}' sleep 2 || :; wait"
	assert_equal "$(cell 1 5) $(cell 2 5)" '100.00 100.00'
	guest 'grep evicted later'
}

@test "counters that another user holds from the start are not promised" {
	run -125 guest "pmcount stat -a -o /dev/null -e '{$(repeated $((FREE - 1)) instructions)}' \
		pmcount stat -e '{instructions,instructions}' true"
	assert_output --partial 'only 1 of the 2 hardware events in braces fit'
}

@test "counting that stops at a set-uid exec is partial, in every format" {
	guest 'cp /usr/bin/spin setuid; chown nobody setuid; chmod u+s setuid'
	for format in '-x,' --json '' --per-thread; do
		counts "pmcount stat $format -e instructions:u sh -c 'exec ./setuid 10000000'"
		assert_regex "$(cat rows)" 'instructions:u.*partial'
		assert_regex "$(cat said)" 'counting stopped where a set-uid program was run'
	done
	counts "pmcount stat -x, -e $(repeated 17 faults) sh -c 'exec ./setuid 10000000'"
	assert_equal "$(cell 17 8)" partial
}

@test "list shows what can be counted, and nothing else" {
	run -0 guest 'pmcount list hw cache sw pmu'
	assert_line --regexp '^cycles +\[hardware\] also cpu-cycles$'
	assert_line --regexp "^$PMU/$NAME/ +\[pmu\] event=0x0*$CODE$"
	refute_line --partial "$ABSENT"
	guest "pmcount stat -o /dev/null -e $(cut -d' ' -f1 <<<"$output" | paste -sd,) true" 2>said
	assert_equal "$(cat said)" ''
	run -0 guest "pmcount list 'm*r-FAULTS' | cut -d' ' -f1"
	assert_output $'minor-faults\nmajor-faults'
	run -1 guest 'pmcount list nothing-has-this-name'
}

@test "a tracepoint with wildcards is an event for each match" {
	counts "mount -t tracefs none /sys/kernel/tracing 2>/dev/null
		pmcount stat -x, -e 'sched:sched_process_[ef]*,cs' sh -c '/bin/true; /bin/true; :'"
	assert_equal "$(cell '1,$' 3 | sort | xargs)" \
		"cs $(printf 'sched:sched_process_%s\n' exec exit fork free | xargs)"
	assert_equal "$(grep process_fork rows | cut -d' ' -f1)" 2
}
