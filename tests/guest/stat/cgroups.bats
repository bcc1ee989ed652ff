#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2154 # Quoted programs are awk's or the guest's; bats sets $stderr.
#
# -G, --for-each-cgroup and --all-cgroups. Only x86 counts instructions exactly on several CPUs.
#
# test: latest
# test-all: 6.1 intel:6.1
# ci:

load ../../lib/helpers
load ../../lib/stat

# In millions of instructions: web 100 of its own and 300 in web/api, db 300, and other 100.
# One shell moves through them. Beside it, a second runs in db from the start.
WORK='sh -c '\''move() { echo $$ >/sys/fs/cgroup/$1/cgroup.procs; }; last=$(($(nproc) - 1))
	move db; taskset -c $last phases loop=200000000 &
	move web; taskset -c 0 phases loop=100000000; move web/api; taskset -c $last phases loop=100000000
	move other; phases loop=100000000; move db; taskset -c 0 phases loop=100000000
	mkdir /sys/fs/cgroup/web/api/late; move web/api/late; phases loop=200000000; move .
	rmdir /sys/fs/cgroup/web/api/late; wait'\'

setup_file() {
	guest_start --icount --cpus "$([[ $GUEST_PMU ]] && echo 2 || echo 1)"
}

guest_setup() {
	guest 'cd /sys/fs/cgroup && mkdir -p web/api db other'
}

@test "each cgroup has its workloads' instructions: nested, moving, and removed meanwhile" {
	counts "mkdir /sys/fs/cgroup/gone; pmcount stat -x, -e instructions:u \
		--for-each-cgroup web,web/api,db,gone -- sh -c '\"\$@\"; rmdir /sys/fs/cgroup/gone' - $WORK"
	assert_equal "$(cell '1,$' 4 | xargs)" 'web web/api db gone'
	near "$(cell 1 1)" 400000000 0.5
	near "$(cell 2 1)" 300000000 0.5
	near "$(cell 3 1)" 300000000 0.5
	assert_equal "$(cell 4 1)" 0
}

@test "a task that is moved while it runs, and a cgroup that is removed, keep their counts" {
	counts 'mkdir /sys/fs/cgroup/brief; pmcount stat -A -x, -e instructions:u --for-each-cgroup brief,db -- sh -c "
		phases wait=50 loop=100000000 & for turn in 1 2 3 4 5 6; do for name in brief db; do
			echo \$! >/sys/fs/cgroup/\$name/cgroup.procs; sleep 0.01; done; done 2>/dev/null
		wait; rmdir /sys/fs/cgroup/brief"'
	near "$(sum 2 <rows)" 100000000 0.5
	holds "$(grep ' brief ' rows | sum 2) > 10000000 && $(grep ' db ' rows | sum 2) > 10000000"
}

@test "rows have perf's order and columns" {
	for options in '-G db:3,4' '-G web,db:3,4' '--for-each-cgroup db,web:3,4' '-r 2 -G db:3,4' \
		'-A --for-each-cgroup db,web:1,4,5' '--for-each-cgroup ^w.*i$:3,4'; do
		counts "perf stat -a -x, -e cs,page-faults ${options%:*} true"
		theirs=$(cell '1,$' "${options#*:}")
		counts "pmcount stat -a -x, -e cs,page-faults ${options%:*} true"
		assert_equal "$(cell '1,$' "${options#*:}")" "$theirs"
	done
	counts 'pmcount stat --json --per-socket -e cs --for-each-cgroup "^web,^d" true'
	assert_equal "$(jq -r .cgroup stderr | xargs)" 'web web/api db'
	counts 'pmcount stat -e cs,cs,cs -G /db,,/sys/fs/cgroup/web true'
	assert_equal "$(awk '$2 == "cs" { print $3 }' rows | xargs)" '/db / /sys/fs/cgroup/web'
}

@test "-G gives each event its own cgroup's count" {
	counts "pmcount stat -x, -e instructions:u,instructions:u -G other,web/api -- $WORK"
	near "$(cell 1 1)" 100000000 0.5
	near "$(cell 2 1)" 300000000 0.5
}

# periods: perf's sum of them for each cgroup, as PERIOD PATH.
periods() {
	stock report -i perf.data --stdio -q --no-children -g none -F period,cgroup | awk 'NF { print $1, $2 }'
}

# by_cgroup: the same in hundreds of millions, on one line.
by_cgroup() {
	periods | awk '$1 > 5e7 { printf "%s=%.0f\n", $2, $1 / 1e8 }' | sort | xargs
}

agrees_with_perf() {
	pmcount report --json | jq -r '.cgroups[] | "\(.counts[0]) \(.path)"' | sort >ours
	assert_equal "$(cat ours)" "$(periods | sort)"
}

@test "record samples only the cgroups, and perf tells their samples apart" {
	limit_rate 100000
	fetch "pmcount record -e cycles:uS -c 1000000 --for-each-cgroup web,db -g --clock both -- $WORK"
	near "$(said '#  cycles')" 700000000 0.5
	assert_equal "$(by_cgroup)" '/db=3 /web/api/late=2 /web/api=1 /web=1'
	run -0 --separate-stderr pmcount report --json
	assert_equal "$(jq '[.cpus[].counts[0]] | add' <<<"$output")" "$(said '#  cycles')"
	agrees_with_perf
	pmcount report -x, | grep -E '^cgroup,,/web/api,sampled,0,[0-9]+,,(99|10[01]),,,[0-9]+$'
	pmcount report | grep -E '^ +/web/api/late +(199|20[01]) '
}

@test "report groups perf's own recording by cgroup" {
	fetch "perf record -q -e cycles:u -c 1000000 --all-cgroups --code-page-size -- sh -c '
		for name in web db; do echo \$\$ >/sys/fs/cgroup/\$name/cgroup.procs; phases loop=20000000; done'"
	agrees_with_perf
	near "$(awk '$2 == "/db" { print $1 }' ours)" 20000000 10
}

@test "--all-cgroups names cgroups in every rotated file" {
	limit_rate 100000
	fetch "pmcount record -e cycles:u -c 1000000 --all-cgroups --switch-output -o part -- sh -c '
		mkdir /sys/fs/cgroup/new; kill -USR2 \$PPID; sleep 0.1
		for name in new db; do echo \$\$ >/sys/fs/cgroup/\$name/cgroup.procs; phases loop=100000000; done
		' && mv \$(ls part.* | tail -1) perf.data"
	assert_equal "$(by_cgroup)" '/db=1 /new=1'
}

@test "a wrong cgroup is refused by name, and rights are perf's" {
	stat_refuses "no cgroup 'wbe' in /sys/fs/cgroup" -G wbe
	stat_refuses "no cgroup in /sys/fs/cgroup matches '.x'" --for-each-cgroup '^x'
	stat_refuses 'not a regular expression' --for-each-cgroup '[web'
	stat_refuses "cgroup '..': not a cgroup" -G ..
	stat_refuses 'has 2 for 3' -e cs,cs,cs -G web,db
	stat_refuses 'cannot be used together' -G web --for-each-cgroup db
	stat_refuses 'cannot be used with -p' -G web -p 1
	stat_refuses 'cgroups need a counter for each' -G web -e "$(repeated 12 instructions)"
	refused 'takes one cgroup' -G web,db
	guest 'chmod 666 /dev/pmcount; sysctl -q kernel.perf_event_paranoid=1'
	run -125 guest "$AS_NOBODY pmcount stat -e cs -G web true"
	assert_output --partial perf_event_paranoid
	guest "sysctl -q kernel.perf_event_paranoid=0; $AS_NOBODY pmcount stat -e cs -G web true"
}
