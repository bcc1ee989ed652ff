#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# Each guest is the machine that the other tests take it for.
#
# test: 6.1 latest
# test-all: 5.10 6.12 debug x86_64:6.1 x86_64:latest s390x:6.1 intel:6.1 rt 16k
# ci: 5.10 6.12 s390x:6.1
# shellcheck disable=SC2016 # The guest expands the quoted text.

load ../../lib/helpers

setup_file() {
	guest_start --icount
}

@test "the kernel, the architecture and perf are the ones asked for" {
	local version=${GUEST_KERNEL/debug/6.1}

	[[ ! $version =~ ^(rt|16k)$ ]] || version=6.12
	run -0 guest 'uname -m; uname -r; perf version'
	assert_line -n 0 "${GUEST_ARCH/arm64/aarch64}"
	if [[ $version == latest ]]; then
		guest_at_least 6.16
		version=$(grep -Eo '^[0-9]+\.[0-9]+' <<<"${lines[1]}")
	else
		refute guest_at_least 6.16
	fi
	assert_line -n 1 --regexp "^$version\."
	assert_line -n 2 --regexp "^perf version $version(\.|$)"
	[[ $GUEST_KERNEL != rt ]] || guest 'uname -v | grep PREEMPT_RT'
	[[ $GUEST_KERNEL != 16k ]] || assert_equal "$(page_kib)" 16
}

@test "the module is loaded, and modprobe finds it" {
	guest 'rmmod pmcount && modprobe pmcount && test -d /sys/module/pmcount'
}

@test "the usual tools are there" {
	guest 'for tool in awk dmesg lz4 pmcount setpriv strace tar taskset unshare zstd; do
		command -v $tool || exit; done'
	run -127 guest no-such-tool
	run -137 guest 'kill -KILL $$'
}

@test "the loopback interface is up, and there is no other" {
	run -0 guest 'cd /sys/class/net && grep . */flags /dev/null'
	assert_output lo/flags:0x9
}

@test "files travel both ways unchanged" {
	cd "$BATS_TEST_TMPDIR"
	head -c 2500000 /dev/urandom >there
	chmod 750 there
	guest_put there
	run -0 guest 'stat -c %a there && mv there back'
	assert_output 750
	guest_get back
	cmp there back
}

@test "a recording opens in the old perf and the new, in the guest and on the host" {
	local recorder=perf-6.1 readers=(6.1 latest)

	# The old perf cannot read what the new one records.
	[[ $GUEST_ARCH == arm64 ]] || recorder=perf readers=("$GUEST_KERNEL" latest)
	guest "$recorder record -q -e page-faults -c 1 -o faults.data true"
	guest_get faults.data
	samples=$(guest "$recorder script -i faults.data -F event" | grep -c page-faults)
	for version in "${readers[@]}"; do
		run -0 --separate-stderr host_perf "$version" script -F event \
			-i "$BATS_TEST_TMPDIR/faults.data"
		assert_equal "${#lines[@]}" "$samples"
		[[ $GUEST_ARCH == arm64 ]] || continue
		run -0 --separate-stderr guest "perf-$version script -i faults.data -F event"
		assert_equal "${#lines[@]}" "$samples"
	done
}

@test "an idle guest uses no time on the host" {
	guest true
	stat=/proc/$(<"$BATS_FILE_TMPDIR/guest/pid")/stat
	before=$(awk '{ print $14 + $15 }' "$stat")
	sleep 1
	assert [ $(($(awk '{ print $14 + $15 }' "$stat") - before)) -lt 5 ]
}
