#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are awk's or the guest's; bats sets $stderr.
#
# Recording with little memory, a reader that is late, or a program in a container.
#
# test: 6.1

load ../../lib/helpers
load ../../lib/stat

setup_file() {
	guest_start --icount
}

# The guest's files are in memory too, so the build-id cache would count against the limit.
@test "in a small cgroup, an output that stalls costs samples and not the recorder" {
	guest 'cd /sys/fs/cgroup &&
		echo +memory >cgroup.subtree_control && mkdir -p small/inner && echo 14M >small/memory.max'
	fetch "sh -c 'echo \$\$ >/sys/fs/cgroup/small/inner/cgroup.procs; exec pmcount record -N -o - \
		-e page-faults -c 1 --call-graph dwarf -m 8M -- sh -c \"phases faults=20000; : >ran\"' |
		{ until [ -e ran ]; do sleep 0.1; done; cat >perf.data; }"
	guest 'grep -x "oom_kill 0" /sys/fs/cgroup/small/memory.events'
	holds "$(said '# lost') > 0"
	assert_equal "$(($(records SAMPLE) + $(said '# lost')))" "$(said '# samples taken')"
}

@test "a process runs on while its recorder waits for a FIFO's reader" {
	run -0 guest 'mkfifo late; phases wait=200 loop=1000000 & target=$!
		pmcount record -p $target -o late & recorder=$!
		wait $target && kill $recorder && echo finished'
	assert_output finished
}

@test "the default rings need no allowance of locked memory" {
	guest 'sysctl -q kernel.perf_event_paranoid=2 && chmod 666 /dev/pmcount'
	fetch "ulimit -l 0; $AS_NOBODY pmcount record -e cycles:u -c 100000 phases loop=50000000"
	near "$(said '# samples taken')" 500 10
	run ! grep 'locked memory' said
}

@test "a program that perf will not find under its name is said to be one" {
	guest 'mkdir -p jail/lib jail/opt && cp -L /lib/ld-* /lib/*/libc.so.6 jail/lib &&
		cp "$(command -v spin)" jail/opt/other'
	fetch 'pmcount record -N -e cycles:u -- chroot jail /opt/other 5000000'
	grep ' /opt/other .*container.*--symfs' said
	# Here the name exists, but is another file's.
	fetch 'unshare -m sh -c "mount --bind jail/opt/other /usr/bin/true; exec /usr/bin/true 9000000000" &
		sleep 0.1
		pmcount record -N -e cycles:u -p $! -- sleep 0.02; status=$?; kill -9 $!; [ $status = 0 ]'
	grep ' /usr/bin/true .*container' said
	# This one has ended before its build id can be read.
	fetch 'pmcount record -e cycles:u -- unshare -m sh -c "mount --bind jail/opt/other /usr/bin/true
		exec /usr/bin/true 1000"'
	grep ' /usr/bin/true .*container' said
	fetch 'pmcount record -e cycles:u -- spin 5000000'
	run ! grep container said
	# Without -N, the recorder keeps a copy instead.
	guest 'rm -rf ~/.debug; cp /usr/bin/server jail/opt'
	fetch 'pmcount record -e cycles:u -- chroot jail /opt/server plain'
	run ! grep container said
	guest 'rm -r jail; perf script -F ip,sym' | grep ' serve$'
}
