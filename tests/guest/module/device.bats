#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are the guest's; bats sets $stderr.
#
# Each way in which a first run can fail has its own message, with the command that mends it.
#
# test: 6.1
# test-all: latest

load ../../lib/helpers
load ../../lib/stat

KO='/lib/modules/$(uname -r)/updates/pmcount.ko'
STAT='pmcount stat -x, -e cs true'
# These run a command while they hold six of the seven counters, or all. A later session of
# pmcount would give them back, and perf does not.
HOG="pmcount stat -a -o /dev/null -e '{$(repeated 6 sw_incr)}'"
HOG_ALL="perf stat -a -o /dev/null -e cycles:D,$(repeated 6 sw_incr:D)"

setup_file() {
	guest_start
}

guest_setup() {
	guest "cp $KO /tmp/original.ko"
}

teardown() {
	guest "cp /tmp/original.ko $KO; rmmod pmcount || true; modprobe pmcount
		echo 2 >/proc/sys/kernel/perf_event_paranoid" 2>/dev/null
	guest_check
}

# fails_with PATTERN TEXT
fails_with() {
	run -125 guest "$2"
	assert_output --regexp "^pmcount: .*$1"
	assert_equal "${#lines[@]}" 1
}

@test "the module is loaded when it is missing" {
	guest "rmmod pmcount && $STAT && test -c /dev/pmcount"
}

@test "not installed, installed for another kernel only, or not indexed" {
	local hidden="mount -t tmpfs none /lib/modules; cd /lib/modules"

	guest 'rmmod pmcount'
	fails_with 'is not installed: .*apt install pmcount-dkms' "unshare -m sh -c '$hidden; $STAT'"
	fails_with 'built for another kernel, 4.19.0: .*dkms autoinstall' "unshare -m sh -c '$hidden
		mkdir -p 4.19.0/updates/dkms; touch 4.19.0/updates/dkms/pmcount.ko.xz; $STAT'"
	fails_with 'sudo depmod' "unshare -m sh -c '$hidden
		mkdir -p \$(uname -r)/updates; touch $KO; $STAT'"
}

@test "not loaded, and no right to load it" {
	fails_with "may not load it: run 'sudo modprobe pmcount'" \
		"rmmod pmcount; $AS_NOBODY ${STAT/cs/cs:u}"
}

@test "no permission on the device" {
	fails_with 'no permission to open /dev/pmcount: .*usermod -aG pmcount' \
		"$AS_NOBODY ${STAT/cs/cs:u}"
}

@test "built for another kernel" {
	fails_with 'built for another kernel than .*dkms install' \
		"rmmod pmcount; sed -i 's/\\(vermagic=[^ ]*\\) SMP/\\1 XXX/' $KO; $STAT"
}

@test "a container without the device, or without the system call" {
	fails_with "is loaded, but /dev/pmcount is missing.*--device /dev/pmcount" \
		"unshare -m sh -c 'mount -t tmpfs none /dev; $STAT'"
	for error in EPERM ENOSYS; do
		fails_with 'perf_event_open system call is filtered out.*seccomp' \
			"strace -o /dev/null -e inject=perf_event_open:error=$error $STAT"
	done
}

@test "a module that is older than the tool is refused, and both versions are named" {
	local version newer

	version=$(guest 'pmcount --version' | cut -d' ' -f2)
	newer=${version//[0-9]/9}
	fails_with "module is version $version, older than libpmcount $newer.*modprobe -r" \
		"sed 's/${version//./\\.}/$newer/g' /usr/bin/pmcount >pmcount; chmod +x pmcount; ./$STAT"
}

@test "perf_event_paranoid is named, with the level that would do" {
	guest 'chmod 666 /dev/pmcount; echo 3 >/proc/sys/kernel/perf_event_paranoid'
	fails_with 'paranoid is 3, which forbids all counting.*paranoid=2' \
		"$AS_NOBODY ${STAT/cs/cs:u}"
	fails_with 'paranoid is 3, which forbids all counting without CAP_SYS_ADMIN' \
		"$AS_NOBODY --inh-caps +perfmon --ambient-caps +perfmon ${STAT/cs/cs:u}"
	guest 'echo 2 >/proc/sys/kernel/perf_event_paranoid'
	fails_with 'forbids counting kernel mode.*paranoid=1' "$AS_NOBODY ${STAT/cs/cs:k}"
	fails_with 'forbids measuring a whole CPU.*paranoid=0' "$AS_NOBODY ${STAT/cs/cs -a}"
	run -125 guest "$AS_NOBODY ${STAT/cs/cs:u -t 1}"
	assert_output --partial "thread 1: it is another user's"
	run -0 guest "$AS_NOBODY ${STAT/cs/faults}"
	assert_line --partial 'counting user mode only'
	assert_line --regexp '^[1-9][0-9]*,,faults:u,'
}

# blames_watchdog PATTERN TEXT: TEXT says PATTERN, and how to free the watchdog's counter if it is on.
# The guests have no NMI watchdog, so its sysctl is forged.
blames_watchdog() {
	for on in 0 1; do
		run guest "rm -rf forged; mkdir forged; cp /proc/sys/kernel/perf_event_* forged
			echo $on >forged/nmi_watchdog
			unshare -m sh -c \"mount --bind forged /proc/sys/kernel; $2\""
		assert_output --regexp "$1"
		if ((on && ${HELPS:-1})); then
			assert_output --partial 'sysctl kernel.nmi_watchdog=0'
		else
			refute_output --partial watchdog
		fi
	done
}

@test "too few counters are free at the start" {
	blames_watchdog 'only 1 of the 2 hardware' "$HOG pmcount stat -e '{cycles,cycles}' true"
	blames_watchdog 'only 1 of the 2 hardware' "$HOG pmcount record -e cs,cycles,cycles true"
	blames_watchdog 'too few counters are free' "$HOG pmcount check group-counts"
}

@test "a counter is taken away in mid-run" {
	local victim="sh -c 'echo >up; cat down; echo >up' & cat up
		$HOG_ALL sh -c 'echo >down; cat up'; wait"

	guest 'mkfifo up down'
	blames_watchdog 'INVALID: a member lost' "pmcount stat -e '{cs,cycles}' $victim"
	blames_watchdog 'INVALID: a member lost' "pmcount record -e cs,cycles $victim"
	# Here two counters are missing, so the watchdog's one would not help.
	HELPS=0 blames_watchdog 'samples are missing' "pmcount record -e cycles,cycles $victim"
}

# A kernel that has begun to insist on signatures cannot stop, so this comes last.
@test "a rejected signature" {
	fails_with "rejects the pmcount module's signature.*mokutil --import" \
		"rmmod pmcount; echo 1 >/sys/module/module/parameters/sig_enforce; $STAT"
}
