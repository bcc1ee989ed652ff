#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Backquotes here are Markdown's, and $CC is the build root's.
#
# The manual's commands work as they are written, in the order in which they are written.
#
# test-all: 6.1

load ../../lib/helpers

setup_file() {
	guest_start --icount
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# follow PAGE [STATUS]: runs the page's commands that a guest has, and leaves all that they print
# in $output. Each must succeed, except that "pmcount check" must exit with STATUS.
follow() {
	local commands command expected

	mapfile -t commands < <(sed -En '/^```(sh|console)$/,/^```$/{
		s/^(\$ )?(sudo )?((pmcount|perf|sysctl|seq|lz4|mkfifo|mkdir|sh) )/\3/p }' "$TOP/$1")
	assert [ "${#commands[@]}" -ge 3 ]
	for command in "${commands[@]}"; do
		[[ $command == 'pmcount check'* ]] && expected=$2 || expected=0
		# The guest has no addr2line, and perf may die of SIGPIPE when it writes to that.
		run guest "trap '' PIPE; bash -o pipefail -c ${command@Q}"
		((status == expected)) || fail "'$command' exited with $status: $output"
		echo "$output" >>printed
	done
	run cat printed
}

@test "the README" {
	follow README.md
	assert_line --regexp '^ +[0-9]{7,} +instructions '
	assert_line 'Totals (exact)'
}

@test "counting" {
	follow docs/counting.md
	assert_line --regexp '^date-[0-9]+ +[0-9]+ +instructions:u'
	assert_output --partial 'in the dynamic loader'
}

@test "recording" {
	follow docs/recording.md
	assert_line --regexp 'throttled for [1-9].*to fit 1680 samples a second'
	assert_line --regexp '^ +gzip .* instructions:u:'
	assert_line --partial 'standard input: '
}

@test "where a program waits" {
	follow docs/waits.md
	assert_line --regexp 'on CPU +waiting for CPU +asleep'
	# For most of a second, one sleep after another.
	run -0 guest "awk '/^sleep;.*nanosleep/ { sum += \$NF } END { print int(sum / 1e8) }' waits"
	assert_output --regexp '^[5-9]$'
}

@test "watching a container" {
	follow docs/containers.md
	assert_line --regexp '^ +0\.[12][0-9]+ +[0-9]{8,} +instructions +web '
	assert_line --regexp '^ +0\.[12][0-9]+ +0 +instructions +db'
	assert_line --regexp '^ +[0-9.]+% +gzip +gzip'
	assert_line --regexp '^ +/web +[0-9,]+ +[0-9,]{10,} +[0-9]+%$'
	guest 'pkill gzip || true'
}

@test "reports" {
	sed -n '/^```c$/,/^```$/{/^```/!p}' "$TOP/docs/reports.md" >work.c
	"$TOP/tests/vm/buildroot" -- sh -c '$CC -Wall -Werror -o work work.c'
	guest_put work
	follow docs/reports.md
	assert_line --regexp '^  solve .* [6-9][0-9],[0-9]{3},[0-9]{3} +[0-9]% '
	assert_line --regexp '^B against A: (same|0\.[0-9]+% (more|fewer)) instructions; 9[45][0-9] ms more off CPU$'
}

@test "the regression gate passes an equal build, and fails one with 1% more work" {
	sed -n '/^```bash$/,/^```$/{/^```/!p}' "$TOP/docs/reports.md" >gate
	guest_put gate
	guest 'for build in old:50000000 new:50000000 slow:50500000; do
		printf "#!/bin/sh\nexec phases loop=${build#*:}\n" >${build%:*}; done; chmod +x old new slow'
	run -0 guest 'sh gate ./old ./new'
	run -1 guest 'sh gate ./old ./slow'
	assert_output --regexp 'instructions:u rose by (0\.99|1)%'
}

# The guests' build root is Debian 13, whose libelf.a is not whole.
@test "make static gives one file, which finds the build ids that the ordinary tool does" {
	local list='record -q -N -e cycles:u -- phases loop=20000000 && perf buildid-list | grep phases'

	"$TOP/tests/vm/buildroot" -- sh -c 'make -s -C "$0" -j"$(nproc)" WERROR=1 CFLAGS=-O0 O="$PWD" \
		CC="$CC" AR="$AR" PKG_CONFIG="$PKG_CONFIG" static' "$TOP"
	guest_put pmcount-static
	run -0 readelf --dynamic pmcount-static
	assert_output --partial 'no dynamic section'
	run -0 guest "pmcount $list"
	assert_output --regexp '^[0-9a-f]{40} '
	assert_equal "$(guest "./pmcount-static $list")" "$output"
}

@test "checking, on a kernel that fails" {
	follow docs/checking.md 1
	assert_equal "$(grep -c '^not ok 1 group-counts' printed)" 3
	guest 'cat report.txt' >report
	assert_equal "$(grep -cE '^(# kernel:|not ok 1|#  +\$ perf record|int main)' report)" 4
}
