#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Quoted programs are awk's or the guest's.
#
# offcpu-time against the workload's own clocks.
#
# test: latest
# test-all: 6.1 5.10 rt intel:6.1 amd:latest
# ci: intel:6.1

load ../../lib/helpers
load ../../lib/stat

setup_file() {
	guest_start --icount
	mkdir -p "$BATS_FILE_TMPDIR/usr/bin"
	guest_get /usr/bin/waits "$BATS_FILE_TMPDIR/usr/bin/waits"
}

guest_setup() {
	guest 'chmod 666 /dev/pmcount; chmod 777 .; echo 2 >/proc/sys/kernel/perf_event_paranoid
		echo 1 >/sys/module/pmcount/parameters/seed; mkdir -p /sys/fs/cgroup/a'
}

# fold [VERSION]: FUNCTION WEIGHT VARIANCE, for the functions of the workload that are in stacks.
fold() {
	host_perf "${1:-latest}" script -i perf.data --symfs "$BATS_FILE_TMPDIR" \
		-F comm,period,event,ip,sym | awk -v RS= '
		$1 == "waits" && $3 == "offcpu-time:" && match($0, /long_sleeps|short_sleeps|compete|hang/) {
			name = substr($0, RSTART, RLENGTH)
			weight[name] += $2
			# A wait that is longer than the period has its own length as its weight.
			if ($2 <= 500000) variance[name] += $2 * $2
		}
		END { for (name in weight) printf "%s %.0f %.0f\n", name, weight[name], variance[name] }'
}

# Within three standard errors, and 1% for where the workload's clocks put the switches' own time.
judge() {
	fold "$@" | tee folded
	awk 'NR == FNR { truth[$1] += $3; next }
		$1 in truth { seen++; bad += ($2 - truth[$1]) ^ 2 > (3 * sqrt($3) + truth[$1] / 100) ^ 2 }
		END { exit bad || seen != 3 }' truth folded || fail "$(cat truth)"
}

@test "each stack weighs its waits, long or short, for root and for an ordinary user" {
	for user in '' "$AS_NOBODY"; do
		fetch "$user pmcount record -N --off-cpu -- waits"
		judge 6.1
		judge latest
	done
}

@test "the same among all of a CPU's threads, and in a cgroup" {
	fetch 'pmcount record -N --off-cpu -a -- waits'
	judge
	fetch 'pmcount record -N --off-cpu -e cpu-clock -G a -- sh -c "
		waits >/dev/null; echo \$\$ >/sys/fs/cgroup/a/cgroup.procs; exec waits"'
	judge
}

@test "a thread's time running, waiting for a CPU and asleep adds up to its life" {
	fetch 'pmcount record -N --off-cpu -- waits'
	pmcount report --json | jq -r '.threads[] | "\(.tid) \(.on_cpu_ns) \(.waiting_ns) \(.asleep_ns)"' >threads
	read -r _ running waiting asleep < <(grep "^$(truth life 2) " threads)
	near $((running + waiting + asleep)) "$(truth life 3)" 1
	near "$asleep" "$(truth long_sleeps 3) + $(truth short_sleeps 3) + $(truth join 3)" 2
	competed=$(awk -v tid="$(truth life 2)" '$1 == "compete" && $2 == tid { print $3 }' truth)
	holds "$waiting >= 0.9 * $competed"
	# On PREEMPT_RT a thread also waits for the kernel's timer thread, which the workload cannot time.
	[[ $GUEST_KERNEL == rt ]] || near "$waiting" "$competed" 10
	run -0 pmcount report
	assert_line --regexp 'on CPU +waiting for CPU +asleep'
}

@test "a thread that is still asleep at the end has its stack and its whole wait" {
	for options in '-p $!' '-a' '-p $! --call-graph dwarf'; do
		fetch "waits hang >hung & until grep -qs life hung; do sleep 0.1; done
			pmcount record -N --off-cpu $options -- sleep 0.2; kill \$!; rm hung"
		[[ $options == *dwarf ]] || near "$(fold | awk '$1 == "hang" { print $2 }')" 200000000 5
		[[ $options == -a ]] || near "$(said '#  offcpu-time')" 200000000 5
	done
}

@test "a pause is in no wait" {
	fetch 'pmcount record -N --off-cpu -D 100-200,300-400 -- sleep 0.5'
	near "$(said '#  offcpu-time')" 200000000 2
	near "$(stock script -i perf.data -G -F period,event | grep offcpu | sum 1)" 200000000 2
}

@test "stat counts it for each thread, and the live view agrees" {
	local tid

	counts 'sh -c "sleep 0.1; exec waits" & target=$!
		pmcount-top $target 0.2 >top & pmcount stat --per-thread -x, -e task-clock,offcpu-time -p $target
		wait; sed -n "/in all/,\$p" top'
	tid=$(awk '$1 == "compete" { tid[$2] } $1 == "life" { delete tid[$2] } END { for (t in tid) print t }' truth)
	read -r _ _ running waiting asleep ipc < <(grep -E "^ +$tid " truth)
	near "$running" "$(awk -v row="waits-$tid" '$1 == row && /task-clock/ { print $2 }' rows)" 0.1
	near "$waiting + $asleep" "$(awk -v row="waits-$tid" '$1 == row && /offcpu/ { print $2 }' rows)" 0.1
	holds "$waiting > 40 && $asleep < 1"
	assert_equal "$ipc" 1.00
}

@test "what cannot be done is refused" {
	refused 'drop :S' "--off-cpu -e cycles:S"
	refused 'given twice' "-e offcpu-time,offcpu-time"
	run -125 guest 'pmcount stat -a -e offcpu-time true'
	assert_output --partial 'count it for threads'
}
