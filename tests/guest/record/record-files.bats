#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are awk's or the guest's; bats sets $stderr.
#
# A recording is as useful as perf's, and survives what can happen to it.
#
# test: 6.1
# test-all: 5.10 latest
# ci: latest

load ../../lib/helpers
load ../../lib/record

PAIR="-e '{cycles,cycles}:Su'"

setup_file() {
	guest_start --icount --with bsdutils
	mkdir "$BATS_FILE_TMPDIR/root"
	guest 'tar -ch $(command -v shares) /lib/*/libc.so.6 2>/dev/null' |
		tar -x --no-same-owner -m -C "$BATS_FILE_TMPDIR/root"
	BUILD_ID=$(readelf -n "$BATS_FILE_TMPDIR/root/usr/bin/shares" | grep -Eo '[0-9a-f]{40}$')
	export BUILD_ID
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	limit_rate 2000
}

# profile VERSION ARG...: perf report, with the guest's binaries.
profile() {
	host_perf "$1" report -i perf.data --symfs "$BATS_FILE_TMPDIR/root" --stdio -q "${@:2}"
}

# judge_shares <REPORT: each of 16 phases can be off by a sample, so it takes some 500 samples.
judge_shares() {
	tr -d % >shares
	cat shares
	near "$(awk '$4 == "sixty" { print $1; exit }' shares)" 60 3.3
	near "$(awk '$4 == "forty" { print $1; exit }' shares)" 40 5
}

# Gives a command a copy of the server, and an empty home, as its user's.
fresh() {
	limit_rate 100000
	guest "rm -rf home prog* perf.data*; install -d -o ${1:-root} home; cp \$(command -v server) prog
		chmod 666 /dev/pmcount; sysctl -q kernel.perf_event_paranoid=2"
}

CACHING='env HOME=/share/home pmcount record -c 50000'
NOBODY='setpriv --reuid nobody --regid nogroup --clear-groups'

@test "throttled, perf report shows a forking workload's 60/40 split with the right callers" {
	fetch "pmcount record $PAIR -c 50000 -g -- shares 150000000"
	holds "$(said 'throttled for #') > 180"
	for version in 6.1 latest; do
		profile "$version" --no-children -g none --sort symbol 2>complaints | judge_shares
		no_complaints complaints
		host_perf "$version" script -i perf.data --symfs "$BATS_FILE_TMPDIR/root" \
			-F comm,pid,ip,sym | awk -v RS= '$4 ~ /^(sixty|forty)$/' ORS='\0' |
			tr '\n\0' ' \n' >chains
		all_lines chains '$1 == "shares" && $6 == "via_" $4 && $8 == "main"'
		assert_equal "$(awk '{ print $2 }' chains | sort -u | wc -l)" 2
		assert_regex "$(host_perf "$version" buildid-list -i perf.data)" "$BUILD_ID /usr/bin/shares"
	done
	assert_regex "$(stock evlist -g -i perf.data)" '\{cycles:u,cycles:u\}'
}

# perf 5.10 cannot take the kernel's mapping from an MMAP2 record.
@test "perf 6.1 in the guest resolves the kernel, its modules and its call chains" {
	fetch 'pmcount record -e cpu-clock -c 500000 -g -- dd if=/dev/zero of=/dev/null bs=1M count=200'
	guest 'perf-6.1 script -i perf.data -F ip,sym,dso --show-mmap-events' >listing
	guest 'perf buildid-list -i perf.data | grep -Fx "$(perf buildid-list -k) [kernel.kallsyms]"'
	grep -E 'MMAP2 .*\[pmcount\]' listing
	awk -v RS= '/vfs_read/ && /el0t?_(64_)?sync|entry_SYSCALL/ && /libc/ { n++ }
		END { print n, NR; exit n < NR / 2 }' listing
	limit_rate 100000
	fetch 'pmcount record -e cpu-clock:k -c 20000 -g -- pmcount record -o /dev/null true'
	guest 'perf-6.1 script -i perf.data -F ip,sym' | grep -c ' pmcount_'
}

@test "-z and -o - hold what a plain file does" {
	for options in '-z' '-o - >perf.data' '-z9 -o - | lz4 | lz4 -d >perf.data'; do
		fetch "record() { pmcount record $PAIR -c 50000 \"\$@\" -- shares 150000000; }
			record $options"
		for version in 6.1 latest; do
			profile "$version" --sort symbol 2>complaints | judge_shares
			no_complaints complaints
			assert_equal "$(groups 2 host_perf "$version" | wc -l)" "$(said '# samples taken')"
		done
		[[ $options != -z* ]] || holds "$(stat -c %s perf.data) < 56 * $(said '# samples taken')"
	done
}

@test "with -o -, the command's output goes to standard error" {
	for output in - /dev/stdout; do
		fetch "pmcount record -e cycles:u -o $output -- spin 5000000 >perf.data"
		grep '^process [0-9]* 5000000 ' said
		holds "$(said '# samples taken') > 0"
		assert_equal "$(stock script -i - <perf.data | wc -l)" "$(said '# samples taken')"
	done
}

@test "a disk that stalls for longer than the rings last costs no samples" {
	limit_rate 100000
	fetch "{ pmcount record $PAIR -c 12000 -m 128K -o - -- sh -c 'spin 100000000; : >ran'; } |
		{ until [ -e ran ]; do sleep 0.1; done; rm ran; cat >perf.data; }"
	holds "$(said '# samples taken') * 56 > 3 * 131072"
	assert_equal "$(said '# lost')" 0
	assert_equal "$(groups 2 | wc -l)" "$(said '# samples taken')"
}

@test "the recorder's memory does not grow with the run" {
	limit_rate 100000
	fetch "pmcount record $PAIR -c 10000 -m 64K -o /dev/null -- sh -c '
		for turns in 3 30; do
			for turn in \$(seq \$turns); do spin 3000000 3000000 >/dev/null; done
			grep RssAnon /proc/\$PPID/status
		done'; : >perf.data"
	cat truth
	assert_equal "$(truth RssAnon: 2 | wc -l)" 2
	holds "$(said 'wrote # MB') > 2"
	holds "$(truth RssAnon: 2 | tail -1) - $(truth RssAnon: 2 | head -1) < 600"
}

@test "after kill -9, the file opens and lacks at most the last second" {
	for options in '' -z; do
		fetch "pmcount record $PAIR -c 200000 $options -- sh -c '
			for turn in \$(seq 14); do sleep 0.17; spin 1000000; done; kill -9 \$PPID'
			[ \$? = 137 ]"
		for version in 6.1 latest; do
			groups 2 host_perf "$version" >samples
			holds "$(tail -1 samples | cut -d' ' -f3) > $(truth window 3 | tail -1) - 1e9"
			host_perf "$version" script -i perf.data -F comm,event | grep -E 'spin +cycles:u'
		done
		run --separate-stderr pmcount report --json -i perf.data
		assert_equal "$(jq -c '[.file.complete, .totals.samples]' <<<"$output")" \
			"[false,$(wc -l <samples)]"
	done
}

@test "a full disk leaves a readable file, a message, and the command running" {
	limit_rate 100000
	guest 'mkdir -p small && mount -t tmpfs -o size=40k none small'
	for options in '' -z; do
		fetch "pmcount record $PAIR -c 10000 -m 16 $options -o small/data -- sh -c '
			spin 100000000; sleep 1; echo finished'; [ \$? = 125 ] && mv small/data perf.data"
		grep 'small/data: No space left on device.*readable' said
		assert_equal "$(said 'byte #')" "$(stat -c %s perf.data)"
		grep finished truth
		for version in 6.1 latest; do
			host_perf "$version" script -i perf.data >listing
			holds "$(wc -l <listing) > 500"
		done
	done
	guest 'umount small'
}

@test "a pipe that closes ends the recording with a message" {
	run --separate-stderr guest '{ pmcount record -a -o - || echo status $? >&2; } | head -c 100 | wc -c'
	assert_regex "$stderr" 'standard output: Broken pipe.*status 125'
}

@test "the recording before is kept as .old, and a link stays a link" {
	run --separate-stderr guest 'rm -rf try; mkdir try; cd try; echo earlier >data; ln -s data link
		pmcount record -o link true; ls -F; cat data.old; head -c 8 link; stat -c " %a" data'
	assert_output $'data\ndata.old\nlink@\nearlier\nPERFILE2 600'
}

@test "another user's recording is set aside where its directory allows, and a read-only one is not" {
	local record="$NOBODY pmcount record -e cs:u -o try/data true"

	fresh
	for earlier in 'echo earlier' :; do
		guest "rm -rf try; install -d -o nobody try; (umask 077; $earlier >try/data); $record"
		assert_equal "$(guest 'stat -c %U try/data try/data.old | xargs')" 'nobody root'
	done
	run -125 guest "chmod 400 try/data; $record"
	assert_output --partial 'try/data: Permission denied'
	guest 'chmod 600 try/data; chown root try; chmod 1777 try'
	run -125 guest "$record"
	assert_output --partial "data.old, which is another user's"
	run -125 guest "echo earlier >try/new; mv try/new try/data; $record"
	assert_output --partial 'try/data: Operation not permitted'
	assert_equal "$(guest 'ls try | xargs; cat try/data')" $'data data.old\nearlier'
}

@test "under each clock, perf script -F tod gives the time of day" {
	for clock in raw cheap both; do
		fetch "pmcount record -e cycles:u --clock $clock -- sh -c '
			date +%s%N; spin 3000000 >/dev/null; date +%s%N'"
		TZ=UTC stock script -i perf.data --comms spin --ns -F tod |
			TZ=UTC date -f - +%s%N >stamps
		all_lines stamps "\$1 > $(head -1 truth) && \$1 < $(tail -1 truth)"
	done
}

@test "--clock both has the raw time, and the cheap one as the weight" {
	fetch 'pmcount record -e cycles:u -c 1000000 --clock both -- spin 10000000'
	stock script -i perf.data --ns -F time,weight | tr -d .: >stamps
	# A sample can fall in the program's start or end, a millisecond outside its window.
	all_lines stamps "\$1 > $(truth window 2) - 3e6 && \$1 < $(truth window 3) + 1e6"
	awk 'NR > 1 { print $1 - raw, $2 - cheap } { raw = $1; cheap = $2 }' stamps >steps
	all_lines steps '$2 > 0.99 * $1 && $2 < 1.01 * $1'
}

@test "a program in another root is known by its build id" {
	guest 'mkdir -p jail/lib jail/opt && ln -s lib jail/lib64 &&
		cp -L /lib/*/ld-linux* /lib/*/libc.so.6 jail/lib &&
		cp "$(command -v shares)" jail/opt/other'
	fetch 'setsid chroot jail /opt/other 9000000000 & sleep 0.05
		pmcount record -e cycles:u -p $! -- sleep 0.02; status=$?; kill -9 -$!; [ $status = 0 ]'
	assert_regex "$(stock buildid-list -i perf.data)" "$BUILD_ID .*/opt/other"
	fetch 'pmcount record -e cycles:u -- chroot jail /opt/other 5000000'
	guest_at_least 7.3 || return 0
	assert_regex "$(stock buildid-list -i perf.data)" "$BUILD_ID /opt/other"
}

# served 'FILE [OPTION...]' [SYMBOL]: perf 6.1 and the newest perf find the server's 20 million instructions there.
served() {
	local perfs='perf-6.1 perf-latest' perf

	[[ $GUEST_ARCH == arm64 ]] || perfs=perf
	for perf in $perfs; do
		guest "HOME=/share/home $perf script -f -i $1 -F period,ip,sym" >listing
		near "$(grep -E " ${2:-serve}\$" listing | sum 1)" 20000000 10
	done
}

@test "symbols outlive a program that is rebuilt, in each rotated file too, unless -N is given" {
	fresh
	guest "$CACHING -N -e cycles:u ./prog plain; [ -z \"\$(ls -A home)\" ]"
	# This overwrites the file in place, which a hard link would not survive.
	guest "$CACHING -e cycles:u ./prog plain; cp \$(command -v spin) prog"
	served perf.data
	fresh
	guest "$CACHING -e cycles:u --switch-output -- sh -c './prog plain; kill -USR2 \$PPID; sleep 1; rm prog'"
	served "$(guest 'ls perf.data.* | head -1')"
	fresh
	run -0 guest "$CACHING -e cycles:u -- sh -c './prog plain; rm prog'"
	assert_line 'pmcount: /share/prog was replaced or removed during the recording, so it lacks symbols'
}

@test "the cache takes only what may have samples, once, and only in the user's own home" {
	fresh
	guest "cp \$(command -v crowd) prog2; ./prog2 idle 0 & sleep 0.1
		$CACHING -a -e cycles:u ./prog plain; kill \$!"
	assert_equal "$(guest 'ls home/.debug/share')" prog
	guest "touch before; sleep 0.1; $CACHING -e cycles:u ./prog plain"
	assert_equal "$(guest 'find home -newer before')" ''
	fresh nobody
	guest "$CACHING -e cycles:u ./prog plain; [ -z \"\$(ls -A home)\" ]"
	fresh
	guest "printf '[buildid]\n\tdir = /share/home/other\n' >home/.perfconfig
		$CACHING -e cycles:u ./prog plain; rm prog; [ ! -e home/.debug ]"
	served perf.data
}

@test "the cache has the kernel's symbols, where perf looks for them" {
	guest 'pmcount record -e cycles true
		grep -c " vfs_read$" ~/.debug/\[kernel.kallsyms\]/$(perf buildid-list -k)/kallsyms
		perf buildid-cache --list | grep "$(perf buildid-list -k)"'
}

@test "a server whose file was replaced has symbols, also for an ordinary user" {
	fresh nobody
	guest "$NOBODY ./prog plain & sleep 0.1; cp \$(command -v spin) prog2; mv prog2 prog
		$NOBODY $CACHING -e cycles:u -o home/data -p \$!"
	served home/data
}

@test "a process whose main thread has ended has symbols" {
	for target in '-a sleep 1.5' '-p $!'; do
		fresh
		guest "./prog leaderless & sleep 0.1; $CACHING -e cycles:u $target; wait"
		served perf.data
	done
}

@test "BPF programs have names, whether they are loaded before the recording or during it" {
	local hot='bpf_prog_[0-9a-f]{16}_hot' name

	fresh
	guest "server bpf & sleep 0.3; grep -Eo '$hot' /proc/kallsyms >name; pmcount record -c 50000 -e cycles -p \$!"
	name=$(guest 'cat name')
	assert_regex "$name" "$hot"
	served perf.data "$name"
	# Before 5.11, a BPF program counts against the limit on locked memory, as perf's rings do.
	guest "ulimit -l unlimited; rm perf.data*; pmcount record -c 50000 -e cycles --switch-output -- sh -c '
		server bpf & sleep 0.5; kill -USR2 \$PPID; wait'"
	served "$(guest 'ls perf.data.* | tail -1')" "$name"
	# The manual's way to keep perf from using /proc/kcore.
	guest 'ulimit -l unlimited; pmcount record -c 50000 -e cycles server bpf; cp /proc/kallsyms .'
	served 'perf.data --kallsyms kallsyms' "$name"
}

@test "-p goes on while a child of its target lives, but not under -i" {
	fresh
	fetch "./prog daemon & $CACHING -e cycles:u -p \$!"
	near "$(said '#  cycles')" 20000000 1
	served perf.data
	fetch "./prog daemon & $CACHING -e cycles:u -i -p \$! && pkill -x prog"
	holds "$(said '#  cycles') < 1000000"
}

# The target forks and ends. A real-time task then keeps the child off the only CPU for 0.3 s.
@test "-p waits for a child that has not run when its parent ends" {
	fetch 'mkfifo go; taskset -p 1 $$ >/dev/null
		chrt -R -f 20 sh -c "read x <go; spin 20000000 &" & target=$!
		chrt -f 10 sh -c "sleep 1; echo >go; exec spin 300000000" &
		chrt -f 30 pmcount record -N -e cycles:u -p $target'
	holds "$(said '#  cycles') >= 20000000"
}

@test "the manual's loop on the library follows a process to its end, and has every count" {
	local start size user user_only

	fresh
	sed -n '/^## Profiling a running process/,/^```$/{/^[#`]/!p}' "$TOP/docs/library.md" >manual_loop.inc
	"$TOP/tests/vm/buildroot" --arch "$GUEST_ARCH" -- sh -c '$CC -Wall -Wextra -Werror -D_GNU_SOURCE \
		-DPMCOUNT_VERSION=\"0\" -I. -I"$0/uapi" -I"$0/userspace/lib" -o manual_loop \
		"$0/tests/guest/record/manual_loop.c" "$0"/userspace/lib/*.c' "$TOP"
	guest_put manual_loop
	guest_get /usr/bin/server
	read -r start size <<<"$(readelf -sW server | awk '$8 == "serve" { print "0x" $2, $3 }')"
	for case in 'plain 0' 'daemon 0' 'leaderless 1' 'daemon 1'; do
		user_only=${case#* } user=''
		((!user_only)) || user=$NOBODY
		guest "$user server ${case% *} & sleep 0.1; $user ./manual_loop \$!" >truth
		assert_equal "$(truth total 3) $(truth total 4)" "0 $user_only"
		assert_equal $(($(truth sample 5 | sum 1) + $(truth rest 2 | sum 1))) "$(truth total 2)"
		near "$(awk -v start=$((start)) -v size="$size" '
			$2 == "server" && $3 == "/usr/bin/server" && $4 >= start && $4 < start + size' truth |
			sum 5)" 20000000 5
	done
}

@test "pmcount and perf, recording at once, keep each other's mappings whole" {
	local own='MMAP2.*/shares$'

	guest_at_least 5.12 || skip "this kernel reads no build ids"
	fetch 'pmcount record -e cs -- perf record -q --no-buildid-mmap -e cs -o theirs.data shares 1000'
	guest_get theirs.data
	stock script -i theirs.data --show-mmap-events | grep "$own" | grep -v '<'
	fetch 'perf record -q -a --buildid-mmap -e cs -o theirs.data -- sleep 100 & theirs=$!
		pmcount record -e cs -- sh -c "sleep 2; shares 1000"; kill $theirs; wait'
	stock script -i perf.data --show-mmap-events | grep "$own" | grep "<$BUILD_ID>"
}

@test "a terminal gets progress, and never a recording" {
	run guest "script -qec 'pmcount record -- sleep 2.6' /dev/null"
	assert_output --regexp $'pmcount: [23] s, [0-9]+ samples, 0 lost, [0-9.]+ MB\033\\[K\r'
	run -125 guest "script -qec 'pmcount record -o - true' /dev/null"
	assert_output --partial 'is a terminal'
	run guest 'pmcount record -- sleep 2.6'
	refute_output --partial $'\r'
}

@test "perf can divide a recording by time" {
	fetch 'pmcount record -e cycles:u -c 1000000 -- spin 100000000'
	stock script -i perf.data -F time | tr -d ' :' >times.all
	stock report -i perf.data --header-only >header
	grep "time of first sample : $(head -1 times.all)" header
	grep "time of last sample : $(tail -1 times.all)" header
	tenth=$(awk -v last="$(tail -1 times.all)" 'NR == 1 { first = $1 } $1 <= first + (last - first) / 10' \
		times.all | wc -l)
	# The times are rounded, so a sample at the border may fall on either side.
	holds "$tenth > 1 && ($(stock script -i perf.data -F time --time 10%/1 | wc -l) - $tenth) ^ 2 <= 1"
}

# The command stops the recorder, and ends before the kernel could write a LOST record.
@test "side-band records that are lost in the last round are counted" {
	guest_at_least 6.0 || skip "the kernel does not count them"
	fetch "pmcount record -e cs -c 1000000 -- sh -c 'kill -STOP \$PPID; exec crowd short 3000' &
		sleep 0.5; while pgrep -x -r R,S,D crowd >/dev/null; do sleep 0.2; done; kill -CONT \$!; wait \$!"
	holds "$(records FORK) < 3000"
	holds "$(records FORK) + $(records EXIT) + $(said '# records of mappings') >= 6000"
}

@test "SIGUSR2 does not end the recorder" {
	fetch "pmcount record -e cycles:u -- sh -c 'kill -USR2 \$PPID; spin 20000000'"
	near "$(said '#  cycles')" 20000000 5
}

@test "SIGTERM ends a recorder whose output nobody reads" {
	run -125 guest 'rm -f slow; mkfifo slow; sleep 60 <slow & reader=$!
		pmcount record -e page-faults -c 1 -o slow -- sh -c "crowd short 1000
			kill -TERM \$PPID; exec sleep 60" || status=$?; kill $reader || exit 1; exit $status'
	assert_output --partial 'cannot write to slow: nobody reads it'
}
