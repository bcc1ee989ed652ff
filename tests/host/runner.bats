#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# The promises of tests/vm/run, of the harness and of tests/run.
#
# test: host
# shellcheck disable=SC2016,SC2154 # Guests expand the quoted text, and bats sets $stderr.

load ../lib/helpers

# A first run may install packages, and says so on standard error.
setup_file() {
	vm -- true
}

setup() {
	unset PMCOUNT_VERBOSE
	cd "$BATS_TEST_TMPDIR" || return
}

vm() {
	"$TOP/tests/vm/run" "$@"
}

# suite NAME <TESTS: writes a bats file. "test" stands for "@test", which bats would take for ours.
suite() {
	{
		echo "load '$TOP/tests/lib/helpers'"
		sed 's/^test /@test /; s/^on /# test: /; s/^also on /# test-all: /'
	} >"$1.bats"
}

# The inner bats must see neither our state nor the internals that bats puts first on the PATH.
driver() {
	env -i HOME="$HOME" PATH="${PATH#"$BATS_LIBEXEC":}" O="$PMCOUNT_BUILD" \
		${XDG_CACHE_HOME:+"XDG_CACHE_HOME=$XDG_CACHE_HOME"} \
		${PMCOUNT_CACHE:+"PMCOUNT_CACHE=$PMCOUNT_CACHE"} "$TOP/tests/run" "$@" 3>&-
}

@test "streams and status are the command's own, in a copy of the shared directory" {
	mkdir -p 'a dir/below'
	head -c 3000000 /dev/urandom >'a dir/below/noise'
	status=0
	vm --share 'a dir' -- sh -c 'cat below/noise; tac below/noise >&2; rm -r below; exit 42' \
		>out 2>err || status=$?
	assert_equal "$status" 42
	cmp out 'a dir/below/noise'
	tac 'a dir/below/noise' | cmp - err
}

@test "arguments arrive as they were given" {
	local words=('' 'a  b' '$HOME' '"' "'" '*' $'two\nlines' '`id`;' --cpus $'\xff')

	vm -- printf '<%s>' "${words[@]}" >out
	printf '<%s>' "${words[@]}" | cmp - out
}

@test "output that cannot be written fails the run" {
	full() { vm -- echo lost >/dev/full; }

	run -125 full
	assert_output --partial 'No space left'
}

@test "a WARN fails a command that succeeded, and is shown however much follows it" {
	run -123 --separate-stderr vm -- sh -c 'modprobe vm_fault fault=warn; dmesg -C
		for i in $(seq 400); do echo "line $i" >/dev/kmsg; done; echo done'
	assert_output 'done'
	assert_regex "$stderr" 'WARNING: .*vm_fault'
}

@test "a command that hangs gives 124, and what it printed" {
	run -124 --separate-stderr vm --timeout 2 -- sh -c 'echo before; sleep 1000'
	assert_output before
	assert_regex "$stderr" 'did not end in 2 s'
}

@test "a kernel that does not boot gives 125" {
	run -125 vm --append rdinit=/missing -- true
	assert_output --partial 'Kernel panic'
	assert_output --partial 'did not boot'
}

@test "a boot that takes too long gets three tries" {
	PMCOUNT_BOOT_TIMEOUT=1 run -125 vm --append 'rdinit=/missing rootwait root=/dev/missing' -- true
	assert_equal "$(grep -c 'booting again' <<<"$output")" 2
	assert_output --partial 'did not boot'
}

@test "a kernel that does not build gives 125" {
	mkdir tree
	touch tree/{Kbuild,Kconfig}
	printf '%%:\n\t@echo this tree is broken; false\n' >tree/Makefile
	run -125 vm --kernel tree -- true
	assert_output --partial 'this tree is broken'
}

@test "bad options give 125 and are named" {
	run -125 vm --kernel 4.4 -- true
	assert_output --partial "unknown kernel '4.4'"
	run -125 vm --arch vax -- true
	assert_output --partial "unknown architecture 'vax'"
	run -125 vm --cpus 0 -- true
	assert_output --partial '--cpus takes'
	run -125 vm --share nowhere -- true
	assert_output --partial '--share takes'
	run -125 vm --pmu intel -- true
	assert_output --partial '--pmu needs --arch x86_64'
	run -125 vm --arch x86_64 --pmu via -- true
	assert_output --partial "--pmu takes intel, amd or amd-legacy, not 'via'"
	run -125 vm --arch x86_64 --skid 1 -- true
	assert_output --partial '--skid needs --pmu'
	run -125 vm --arch x86_64 --armv9 -- true
	assert_output --partial '--armv9 needs --arch arm64'
	run -125 vm --icount
	assert_output --partial 'no command'
}

@test "under --icount, a program's count repeats exactly" {
	run -0 vm --icount -- sh -c 'for i in 1 2 3; do
		setarch -R perf stat -x, -e instructions:u true 2>&1 | cut -d, -f1; done'
	assert_line -n 0 --regexp '^[1-9][0-9]{4,}$'
	assert_line -n 1 "${lines[0]}"
	assert_line -n 2 "${lines[0]}"
}

@test "under --hybrid, each half of the CPUs has a PMU that counts only there" {
	run -0 vm --hybrid --cpus 4 -- sh -c 'cat /sys/bus/event_source/devices/armv8*/cpus
		taskset -c 3 perf stat -x, -e armv8_cortex_a53/cpu_cycles/,armv8_cortex_a72/cpu_cycles/ true'
	assert_line 0-1
	assert_line 2-3
	assert_line --regexp '^<not counted>,,armv8_cortex_a53'
	assert_line --regexp '^[1-9][0-9]*,,armv8_cortex_a72'
}

@test "a guest does not outlive a runner that was killed" {
	mkfifo out
	TMPDIR=$PWD "$TOP/tests/vm/run" -- sh -c 'echo up; sleep 1000' >out 3>&- &
	read -r <out
	qemu=$(cat pmcount-vm.*/pid)
	kill -0 "$qemu"
	kill -KILL $!
	timeout 20 tail --pid "$qemu" -f /dev/null
}

@test "the harness fails the test that hurt the kernel, and gives the next a new guest" {
	suite faults <<-'EOF'
		on 6.1
		setup_file() { guest_start; }
		guest_setup() { guest 'echo ready >state'; }
		test "warns" { run guest 'modprobe vm_fault fault=warn'; }
		test "oopses" { run guest 'modprobe vm_fault fault=oops'; }
		test "hangs" { GUEST_TIMEOUT=1 run guest 'sleep 1000'; }
		test "recovers" { [ "$(guest cat state)" = ready ]; }
	EOF
	run -1 driver faults.bats
	assert_line --regexp '^not ok 1 warns'
	assert_output --partial 'vm_fault: as asked'
	assert_line --regexp '^not ok 2 oopses'
	assert_output --partial 'the guest died'
	assert_line --regexp '^not ok 3 hangs'
	assert_line --regexp '^ok 4 recovers'
	assert_equal "${lines[-1]}" '1 passed, 3 failed'
}

@test "the driver counts a skip as no pass, and a test that never ran as a failure" {
	suite mixed <<-'EOF'
		on host
		also on second third
		test "passes" { true; }
		test "skips" { skip; }
	EOF
	run -0 driver mixed.bats
	assert_equal "${lines[-1]}" '1 passed, 0 failed, 1 skipped'
	run -0 driver --all mixed.bats
	assert_equal "${lines[-1]}" '3 passed, 0 failed, 3 skipped'
	run -0 driver --ci mixed.bats
	assert_equal "${lines[-1]}" '3 passed, 0 failed, 3 skipped'
	echo '# ci: third' >>mixed.bats
	run -0 driver --ci mixed.bats
	assert_equal "${lines[-1]}" '2 passed, 0 failed, 2 skipped'
	run -1 driver --filter skips mixed.bats
	assert_equal "${lines[-1]}" '0 passed, 0 failed, 1 skipped'

	suite stillborn <<-'EOF'
		on host
		setup_file() { false; }
		test "one" { true; }
		test "two" { true; }
	EOF
	run -1 driver stillborn.bats
	assert_equal "${lines[-1]}" '0 passed, 2 failed'

	suite homeless <<<'test "one" { true; }'
	run -1 driver homeless.bats
	assert_equal "${lines[-1]}" '0 passed, 1 failed'
}
