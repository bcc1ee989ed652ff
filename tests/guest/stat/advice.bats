#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are the guest's; bats sets $stderr.
#
# Each test provokes a message that names a cure, applies the cure, and sees the command succeed.
#
# test-all: 6.1
# ci:

load ../../lib/helpers
load ../../lib/stat

STAT='pmcount stat -x,'
RECORD='pmcount record'
PERFMON="$AS_NOBODY --inh-caps +perfmon --ambient-caps +perfmon"

setup_file() {
	guest_start --cpus 2 --append transparent_hugepage=never --with xz-utils
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	guest 'rm -rf /share/*; modprobe pmcount; chown root:root /dev/pmcount; chmod 666 /dev/pmcount
		echo 2 >/proc/sys/kernel/perf_event_paranoid'
	limit_rate 100000
}

# cured ADVICE TEXT CURED...: TEXT gives ADVICE, and each of CURED succeeds without it.
cured() {
	local text

	run guest "$2"
	assert_output --regexp "$1"
	for text in "${@:3}"; do
		run guest "$text"
		((status == 0)) || fail "'$text' exited with $status: $output"
		refute_output --regexp "$1"
	done
}

# cured_as_told PATTERN TEXT: the same, where the cure is the command in the message that matches.
cured_as_told() {
	local cure

	run guest "$2"
	cure=$(grep -Eo "$1" <<<"$output") || fail "no '$1' in: $output"
	guest "${cure#sudo }"
	run -0 guest "$2"
	refute_output --regexp "$1"
}

@test "perf_event_paranoid: the sysctl, the capability, root, and :u" {
	local set='sudo sysctl kernel.perf_event_paranoid=[0-9]'

	cured 'without CAP_PERFMON; add :u to the event, run as root' "$AS_NOBODY $STAT -e faults:uk true" \
		"$AS_NOBODY $STAT -e faults:u true" "$PERFMON $STAT -e faults:uk true" "$STAT -e faults:uk true"
	cured 'a whole CPU without CAP_PERFMON' "$AS_NOBODY $STAT -a -e cs true" "$PERFMON $STAT -a -e cs true"
	cured "another user's.*run as root" "$AS_NOBODY $STAT -e cs:u -t 1 true" "$STAT -e cs:u -t 1 true"
	cured_as_told "$set" "$AS_NOBODY $STAT -e cs:k true"
	cured_as_told "$set" "$AS_NOBODY $STAT -a -e cs true"
	guest 'echo 3 >/proc/sys/kernel/perf_event_paranoid'
	cured 'without CAP_SYS_ADMIN' "$PERFMON $STAT -e cs:u true" "${PERFMON//perfmon/sys_admin} $STAT -e cs:u true"
	# The advice is the least change that is enough, from whichever level.
	for case in "3 2 $STAT -e cs:u" "3 2 $STAT" "3 2 $RECORD -o /dev/null" "3 1 $STAT -e cs:k" \
		"3 0 $STAT -a" "2 0 $STAT -a" "3 0 $RECORD -o /dev/null -C 0"; do
		read -r from to text <<<"$case"
		guest "echo $from >/proc/sys/kernel/perf_event_paranoid"
		cured_as_told "$set" "$AS_NOBODY $text true"
		assert_equal "$case: $(guest 'cat /proc/sys/kernel/perf_event_paranoid')" "$case: $to"
	done
}

# Such a container's root has no capability but those that it was given.
@test "a container with CAP_PERFMON and nothing more works, and is told what symbols take" {
	local root='setpriv --bounding-set -all,+perfmon'
	local busy='sh -c "while :; do :; done" & trap "kill $!" EXIT; sleep 0.2'

	guest "$root $STAT -a -e cycles true && $root $RECORD -a -g true && $root pmcount check -e cycles resume"
	cured 'takes CAP_SYSLOG' "$root $RECORD true" "$root,+syslog $RECORD true"
	cured 'its own user, or CAP_SYS_PTRACE' "$busy; $root $RECORD -e cpu-clock:u -p \$! sleep 0.2" \
		"$busy; $root,+sys_ptrace $RECORD -e cpu-clock:u -p \$! sleep 0.2"
	guest 'perf script -F ip,dso' | grep -q /usr/bin/dash
}

@test "the module and its device" {
	local ko='/lib/modules/$(uname -r)'

	guest 'rmmod pmcount'
	run -125 guest "$AS_NOBODY $STAT -e cs:u true"
	assert_output --partial "run 'sudo modprobe pmcount'"
	guest 'modprobe pmcount; chown :900 /dev/pmcount; chmod 660 /dev/pmcount'
	cured 'join its group' "$AS_NOBODY $STAT -e cs:u true" \
		"${AS_NOBODY/--clear-groups/--groups=900} $STAT -e cs:u true"
	cured 'mount devtmpfs on /dev' "unshare -m sh -c 'mount -t tmpfs none /dev; $STAT -e cs true'" \
		"unshare -m sh -c 'mount -t tmpfs none /dev; mount -t devtmpfs none /dev; $STAT -e cs true'"
	guest "rmmod pmcount; mv $ko/updates/pmcount.ko /tmp; depmod; mv /tmp/pmcount.ko $ko/updates"
	cured_as_told 'sudo depmod' "$STAT -e cs true"
}

@test "events" {
	local eight

	eight=$(repeated 8 cycles)
	cured 'drop some, or drop the braces' "$STAT -e '{$eight}' true" "$STAT -e '{cycles,cycles}' true" \
		"$STAT -e $eight true"
	cured "did you mean 'cycles'" "$STAT -e cylces true" "$STAT -e cycles true"
	cured 'drop the p' "$STAT -e cycles:up true" "$STAT -e cycles:u true"
	cured 'set it with -c or -F' "$RECORD -e cycles/period=900000/ true" "$RECORD -e cycles -c 900000 true"
	cured 'set it with --call-graph' "$RECORD -e cycles/call-graph=fp/ true" \
		"$RECORD -e cycles --call-graph fp true"
	cured 'write PMU/EVENT,long=VALUE/' "$STAT -e cycles/long=0/ true" "$STAT -e cpu/cycles,long=0/ true"
	cured "as in '.a,b.:S'" "$RECORD -e cycles:S,cs true" "$RECORD -e '{cycles,cs}:S' true"
	cured "write them as '.a,b.:S'" "$RECORD --throttle freeze -c 900000 -e cycles,cs true" \
		"$RECORD --throttle freeze -c 900000 -e '{cycles,cs}:S' true"
	guest 'umount /sys/kernel/tracing /sys/kernel/debug; :' 2>/dev/null
	cured_as_told 'mount -t tracefs nodev /sys/kernel/tracing' "$STAT -e sched:sched_switch true"
	cured 'out of the braces' "$STAT -e '{cs,sched:sched_switch}' true" "$STAT -e '{cs},sched:sched_switch' true"
	cured "drop 'sched:sched_switch'" "$STAT --per-thread -e cs,sched:sched_switch true" \
		"$STAT --per-thread -e cs true"
}

@test "targets" {
	guest 'echo 0 >/sys/devices/system/cpu/cpu1/online'
	cured_as_told 'sudo chcpu -e 1' "$STAT -C 1 -e cs true"
	cured 'mount it \(unshare --mount-proc\)' "unshare -pf $STAT -e cs -p 1 true" \
		"unshare -pf --mount-proc $STAT -e cs -p 1 true"
	cured "ulimit -n" "ulimit -n 12; $STAT -a -e $(repeated 16 cs) true" \
		"ulimit -n 100; $STAT -a -e $(repeated 16 cs) true"
}

@test "a parent that only waits: its children are named, and the list measures them" {
	local list

	guest 'sh -c "sh -c \"spin 90000000000 & wait\" & wait" >/dev/null 2>&1 & echo $! >parent
		until pgrep -x spin >child; do sleep 0.1; done; sleep 0.3'
	for tool in "$STAT" "$RECORD"; do
		run -0 guest "$tool -e task-clock -p \$(cat parent) sleep 0.1"
		[[ $tool == "$STAT" ]] || assert_line 'pmcount: no samples, since the target never ran'
		refute_output --partial 'raise -F'
		list=$(grep -Eo 'use -p [0-9,]+$' <<<"$output")
		assert_regex "$list" "^use -p $(guest 'cat parent'),[0-9]+,$(guest 'cat child')$"
		run -0 guest "$tool -e task-clock ${list#use } sleep 0.1"
		assert_output --regexp '^[1-9][0-9.]+,msec|[1-9][0-9]* samples taken'
		refute_output --partial children
	done
	guest 'pkill -x spin'
	run -0 guest "$STAT -e task-clock -p \$\$ sleep 0.1; :"
	refute_output --partial children
}

@test "threads, cgroups and controllers" {
	local unmounted='unshare -m sh -ec "umount /sys/fs/cgroup;' mount='mount -t cgroup2 none /sys/fs/cgroup'
	local pid tid

	guest 'crowd idle 1 >/dev/null 2>&1 & sleep 0.3; ls -v /proc/$!/task | xargs >ids; mkdir -p /sys/fs/cgroup/a'
	read -r pid tid <<<"$(guest 'cat ids')"
	cured "use -t $tid or -p $pid" "$STAT -e cs -p $tid true" "$STAT -e cs -t $tid true" "$STAT -e cs -p $pid true"
	guest "kill $pid"
	cured "run 'sudo $mount'" "$unmounted $STAT -e cs -G / true\"" "$unmounted $mount; $STAT -e cs -G / true\""
	cured "lack names: '$mount'" "$unmounted $RECORD --all-cgroups true\"" \
		"$unmounted $mount; $RECORD --all-cgroups true\""
	cured 'use --for-each-cgroup' "$RECORD -G /,a true" "$RECORD --for-each-cgroup /,a true"
	cured ': --for-each-cgroup counts' "$STAT -e cs -G /,a true" "$STAT -e cs --for-each-cgroup /,a true"
	cured 'mount -t proc proc /proc' "unshare -mpf $RECORD -a -e cs true" \
		"unshare -mpf sh -c 'mount -t proc proc /proc; $RECORD -a -e cs true'"
	cured 'make it with mkfifo' "$STAT -e cs --control fifo:ctl true" "mkfifo ctl; $STAT -e cs --control fifo:ctl true"
	cured "as with '7<>FIFO'" "$STAT -e cs --control fd:7 true" "$STAT -e cs --control fd:7 true 7<>ctl"
	guest 'cp /usr/bin/true setuid; chmod 4755 setuid'
	cured "run pmcount as that program's user" "$AS_NOBODY $STAT -e cs:u env ./setuid" "$STAT -e cs:u env ./setuid"
}

@test "call chains, and a program in another root" {
	local stack=kernel.perf_event_max_stack chains="$RECORD -e faults -c 1 -g true"

	cured "raise $stack" "sysctl -q $stack=1; $chains" "sysctl -q $stack=127; $chains"
	guest 'mkdir -p jail/lib jail/opt; cp -L /lib/ld-* /lib/*/libc.so.6 jail/lib; cp /usr/bin/server jail/opt'
	run -0 guest "$RECORD -N -e cpu-clock:u chroot jail /opt/server plain"
	assert_output --regexp "give perf --symfs with that process's root, or run 'perf buildid-cache --add'"
	guest 'perf script -F ip,sym --symfs jail' | grep ' serve$'
	guest 'rm -rf ~/.debug; perf buildid-cache --add jail/opt/server; perf script -F ip,sym' | grep ' serve$'
}

# Each line is an option of perf's, a piece of its advice, and the options that the advice names.
@test "what is offered in place of perf's options works" {
	while IFS='|' read -r refused advice instead; do
		cured "not supported: .*$advice" "pmcount $refused true" "pmcount ${refused%% *} $instead true"
	done <<-'EOF'
		stat --all-user|:u|-e cycles:u
		record --all-kernel|:k|-e cycles:k
		stat --no-scale|braces|-e {cycles,cs}
		stat --per-node|--per-socket|-a --per-socket
		stat -n|-e task-clock|-e task-clock
		stat --log-fd 2|/dev/fd/N --append|-o /dev/fd/2 --append
		stat --quiet|-o /dev/null|-o /dev/null
		record -B|-N|-N
		record --per-thread|-i|-i
		record --max-size 1M|--switch-max-files|--switch-output=1M --switch-max-files 1
		record -u 77|pgrep -d, -u|-p $(setpriv --reuid 77 sleep 9 >&- 2>&- & sleep 0.5; pgrep -d, -u 77)
	EOF
	cured 'chrt.*--reset-on-fork' "$RECORD -r 1 true" "chrt --reset-on-fork -f 1 $RECORD sh -c 'chrt -p \$\$' | grep OTHER"
}

@test "context switches: the samples that are offered are there, or the reason is given" {
	local switches="$RECORD -o /tmp/switches -c 1 -e context-switches phases wait=10 wait=10"

	cured 'with the right to count kernel mode, -c 1 -e context-switches' "$RECORD --switch-events true" "$switches"
	guest 'perf script -i /tmp/switches -F ip,sym; rm /tmp/switches' >places
	all_lines places '$2 ~ /schedule/'
	cured 'never happened: it belongs to kernel mode, so run as root and leave out :u' \
		"$AS_NOBODY $switches" "$switches"
}

@test "a plain run prints its closing lines and nothing else" {
	run -0 guest "$STAT spin 1000000 >/dev/null"
	refute_output --partial pmcount:
	for target in '' -a; do
		run -0 guest "$RECORD -F 100 $target spin 200000000 >/dev/null"
		assert_output --regexp $'^pmcount: +[0-9]+  cycles\npmcount: [0-9]+ samples taken[^:]*\npmcount: wrote [^:]*$'
	done
}

@test "periods and rates" {
	cured 'give -c' "$RECORD -e cycles --throttle freeze true" "$RECORD -e cycles --throttle freeze -c 900000 true"
	cured 'lower -c, or record for longer' "$RECORD -e faults:S -c 1000 true" "$RECORD -e faults:S -c 10 true" \
		"$RECORD -e faults:S -c 1000 dd if=/dev/zero of=/dev/null bs=8000k count=1"
	# Without :S the first sample may come at any point, so only a vast period makes sure of none.
	cured 'lower -c' "$RECORD -e faults -c 2000000000 true" "$RECORD -e faults -c 10 true"
	limit_rate 1000
	cured 'lower -F, or raise that with sysctl' "$RECORD -e cpu-clock -F 2000 true" \
		"$RECORD -e cpu-clock -F 1000 true"
	limit_rate 2000
	run -0 guest "$RECORD -e cpu-clock -F 2000 true"
	refute_output --partial 'lower -F'
}

@test "rings" {
	# The command stops the recorder while it touches 2,000 pages.
	local work="-e faults -- sh -c 'kill -STOP \$PPID
		dd if=/dev/zero of=/dev/null bs=8000k count=1; kill -CONT \$PPID'"

	cured 'raise -m, or sample less often' "$RECORD -c 1 -m 4 $work" "$RECORD -c 1 -m 1M $work" \
		"$RECORD -c 100 -m 4 $work"
	guest 'rm perf.data*'
	cured 'ulimit -l' "prlimit --memlock=65536 $AS_NOBODY $RECORD -m 4M -e cs:u true" \
		"prlimit --memlock=67108864 $AS_NOBODY $RECORD -m 4M -e cs:u true" \
		"prlimit --memlock=65536 $AS_NOBODY $RECORD -m 4 -e cs:u true"
}

@test "outputs, and the kernel's symbols" {
	cured 'name another output with -o' "$RECORD -o missing/data true" "$RECORD -o data true"
	cured 'is a directory: name another' "echo >perf.data; mkdir perf.data.old; $RECORD true" "$RECORD -o other true"
	cured 'kallsyms shows no addresses' "echo 2 >/proc/sys/kernel/kptr_restrict; $RECORD -o a true" \
		"echo 0 >/proc/sys/kernel/kptr_restrict; $RECORD -o a true"
}

@test "compressed recordings" {
	guest "$RECORD -e faults -c 1 true; pmcount report -x, >expected"
	for packer in lz4 zstd gzip xz; do
		cured "pipe '$packer -dc' in, and name the file '-'" "$packer -c <perf.data >packed; pmcount report -i packed" \
			"$packer -dc packed | pmcount report -x, -i - | cmp - expected"
	done
}

@test "perf's other files" {
	cured "use 'perf stat report'" 'perf stat record -o perf.data -e faults true; pmcount report' \
		'perf stat report -i perf.data 2>&1 | grep "[1-9].*faults"'
	cured "pipe 'perf inject -i DIRECTORY -o -' in, and name the file '-'" \
		'perf record -q --threads -e faults -c 1 -o directory true; pmcount report -i directory' \
		'perf inject -i directory -o - | pmcount report -x, -i - | grep "^total,,,sampled,.*,[1-9][0-9]*$"'
}

@test "marks and intervals" {
	local marked='pmcount report --marks marks'

	guest 'echo 1.5,start >marks'
	run -125 guest "perf record -q -o perf.data -e faults -c 1 true; $marked"
	assert_output --partial "record with 'pmcount record', or with 'perf record -k raw'"
	for raw in "$RECORD" 'perf record -q -o perf.data -k raw'; do
		guest "$raw -e faults -c 1 -- phases mark=one loop=1000 >marks && $marked" | grep '^  one '
	done
}
