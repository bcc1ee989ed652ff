#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are awk's or the guest's; bats sets $stderr.
#
# What is recorded, on several CPUs and as other users. Page faults are exact on any guest.
#
# test-all: 6.1 x86_64:latest s390x:6.1 intel:latest amd:6.1 rt
# ci: 6.1 x86_64:latest

load ../../lib/helpers
load ../../lib/record

# Touches 2,000 fresh pages.
FAULTS='dd if=/dev/zero of=/dev/null bs=8000k count=1 status=none'
NOBODY='setpriv --reuid nobody --regid nogroup --clear-groups'

setup_file() {
	guest_start --cpus 2 --append transparent_hugepage=never
}

guest_setup() {
	limit_rate 100000
	guest 'chmod 666 /dev/pmcount; echo 2 >/proc/sys/kernel/perf_event_paranoid
		cp "$(command -v dd)" stranger'
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# origins: COMM DSO, for the samples in user mode.
origins() {
	stock script -i perf.data -F comm,ip,dso | awk '{ print $1, $3 }' | sort -u
}

@test "software events are recorded, with equal members that hold the count" {
	fetch "pmcount record -e '{page-faults,page-faults}:S' -c 100 -- $FAULTS"
	groups 2 >samples
	all_lines samples '$4 == $5 && $4 >= 99 && $4 <= 100'
	holds "$(wc -l <samples) >= 20"
	assert_equal "$(wc -l <samples)" $(($(said '#  page-faults') / 100))
	assert_equal "$(final_counts | sum 2)" $((2 * $(said '#  page-faults')))
}

@test "without a PMU, the default says that it is cpu-clock, and cycles says why not" {
	! guest_has_pmu || skip "this guest has a PMU"
	fetch 'pmcount record -- spin 50000000'
	[[ $GUEST_ARCH == s390x ]] || grep 'no hardware PMU.*cpu-clock' said
	assert_equal "$(stock script -i perf.data -F event | sort -u | xargs)" cpu-clock:
	refused 'no hardware PMU' -e cycles
}

# A CPU's last, unfinished period is in no sample.
@test "under -a and -C, deltas are each CPU's" {
	fetch "pmcount record -a -e '{page-faults,page-faults}:S' -c 100 -- sh -c '
		taskset 1 $FAULTS; taskset 2 $FAULTS'"
	groups 2 >samples
	all_lines samples '$4 == $5 && $4 <= 100'
	for cpu in 0 1; do
		holds "$(awk -v cpu=$cpu '$2 == cpu' samples | sum 4) >= 2000 - 100"
	done
	holds "$(said '#  page-faults') - $(sum 4 <samples) <= 200"
	fetch "pmcount record -C 1 -e page-faults:S -c 100 -- sh -c 'taskset 1 $FAULTS; taskset 2 $FAULTS'"
	groups 1 >samples
	all_lines samples '$2 == 1'
	holds "$(sum 4 <samples) >= 2000 - 100"
}

@test "-a and -p name a process that was running already" {
	for target in -a '-p $!'; do
		fetch "rm -f up; mkfifo up; sh -c 'echo >up; while :; do :; done' & cat up
			pmcount record -e cpu-clock:u $target -- sleep 0.5; status=\$?; kill \$!
			[ \$status = 0 ]"
		origins | grep -E '^sh \(/usr/bin/dash\)'
	done
}

@test "other processes' names and mappings stay out of the file" {
	fetch "rm -f go gone; mkfifo go gone; { cat go; ./stranger --version; echo >gone; } &
		pmcount record -e page-faults:u -c 1 -- sh -c 'echo >go; cat gone; taskset 2 spin 2 2'"
	stock script -i perf.data --show-task-events --show-mmap-events >listing
	run ! grep stranger listing
	assert_equal "$(grep -c 'spin.*PERF_RECORD_FORK' listing)" 2
	origins | grep 'spin .*/libc.so'
}

@test "an ordinary user records a command and its children, in user mode" {
	fetch "$NOBODY pmcount record -e page-faults -c 1 -- sh -c 'taskset 1 spin 2; taskset 2 spin 2 2'"
	grep 'user mode' said
	run ! grep /proc said
	assert_equal "$(stock script -i perf.data -F event | sort -u | xargs)" page-faults:u:
	origins >found
	grep 'spin .*/libc.so' found
	run ! grep unknown found
	assert_equal "$(groups 1 | sum 4)" "$(said '#  page-faults')"
}

@test "an ordinary user's file has every fork and exit of the command, and nobody else's" {
	fetch "rm -f go gone; mkfifo -m 666 go gone; { cat go; ./stranger --version; echo >gone; } &
		$NOBODY pmcount record -e page-faults -c 1 -- sh -c 'echo >go; read -r _ <gone
			exec crowd short 40'"
	stock script -i perf.data --show-task-events --show-mmap-events >listing
	run ! grep stranger listing
	assert_equal "$(records FORK) $(records EXIT)" '40 41'

	# An exec ends the first thread, and gives its id to the second.
	fetch "$NOBODY pmcount record -e page-faults -c 1 -- phases thread=second exec=true"
	stock script -i perf.data --show-task-events | grep -c 'EXIT(\([0-9]*\):\1)' | grep -x 2
}

@test "without locked memory for the side-band, /proc stands in, with a notice" {
	cat >busy <<-'EOF'
		until grep -q '/usr/bin/das[h]' perf.data; do
			turn=0
			while [ $((turn += 1)) -lt 2000 ]; do :; done
		done
	EOF
	guest_put busy
	fetch "limit=/proc/sys/kernel/perf_event_mlock_kb; before=\$(cat \$limit); echo 0 >\$limit
		prlimit --memlock=0 $NOBODY pmcount record -m 16 -e cpu-clock:u -F 500 -- sh busy
		status=\$?; echo \$before >\$limit; [ \$status = 0 ]"
	grep 'ulimit -l.*reading them from /proc' said
	origins | grep -E '^sh \(/usr/bin/dash\)'
}

@test "in a PID namespace, ids are its own and others' are not revealed" {
	fetch "rm -f go gone; mkfifo go gone; { cat go; ./stranger --version >&2; echo >gone; } &
		unshare -pf --mount-proc pmcount record -a -e page-faults:u -c 1 -- sh -c '
			echo >go; cat gone; spin 2'"
	stock script -i perf.data --show-task-events --show-mmap-events -F comm,pid >listing
	run ! grep stranger listing
	grep -E "^ *spin +$(truth process 2) *$" listing
	holds "$(truth process 2) < 20"
	awk '!/PERF_RECORD/' listing >samples
	all_lines samples '$NF < 20'
}

@test "a CPU that goes and comes back is sampled again, with symbols" {
	guest_has_pmu || skip "hotplug is tested on the guests that have a PMU"
	fetch "online=/sys/devices/system/cpu/cpu1/online
		pmcount record -a -e page-faults:u -c 1 -- sh -c \"echo 0 >\$online; echo 1 >\$online
			sleep 3; taskset 2 spin 2\""
	stock script -i perf.data -F comm,cpu,ip,dso | grep -E 'spin +\[001\].*/libc.so'
}

@test "an ordinary user has symbols on a CPU that comes online, and comes again" {
	guest_has_pmu || skip "hotplug is tested on the guests that have a PMU"
	fetch "online=/sys/devices/system/cpu/cpu1/online; echo 0 >\$online
		rm -f go gone; mkfifo -m 666 go gone
		{ cat go; echo 1 >\$online; sleep 3; echo 0 >\$online; echo 1 >\$online; echo >gone; } &
		$NOBODY pmcount record -e page-faults -c 1 -- sh -c 'echo >go; cat gone; exec taskset 2 spin 2'"
	stock script -i perf.data -F comm,cpu,ip,dso | grep -E 'spin +\[001\].*/libc.so'
}

@test "perf annotate finds the instructions" {
	[[ $GUEST_ARCH == "$(uname -m)" ]] || skip "the host's objdump is for another machine"
	fetch 'pmcount record -e cpu-clock:u -- shares 100000000'
	mkdir -p root/usr/bin
	guest_get /usr/bin/shares root/usr/bin/shares
	stock annotate -i perf.data --symfs root --stdio sixty >listing
	holds "$(grep -Ew 'dec|jne' listing | sum 1) > 90"
}

@test "a set-uid exec is said to end the counting" {
	fetch "cp \$(command -v spin) setuid && chmod 4755 setuid &&
		$NOBODY pmcount record -e page-faults:u -c 1 -- sh -c 'exec ./setuid 2'"
	grep 'partial.*set-uid' said
	pmcount report -x, | grep '^thread,[0-9]*,[a-z]*,partial,'
}

@test "without a command, a signal ends the recording whole" {
	fetch 'pmcount record -a -e cpu-clock -F 500 & until [ -s perf.data ]; do sleep 0.1; done
		spin 50000000; kill -TERM $!; wait $!'
	assert_equal $(($(groups 1 | wc -l) + $(said '# left out' || echo 0))) "$(said '# samples taken')"
	holds "$(said '# samples taken') > 0"
}
