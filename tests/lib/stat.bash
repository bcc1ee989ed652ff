# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154 # Quoted programs are awk's; bats sets the variables.
#
# For the tests of "pmcount stat".

load "$TOP/tests/lib/record"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# counts TEXT: runs TEXT in the guest. Leaves its standard output in "truth", pmcount's messages in
# "said", and the rest of its standard error in "rows".
counts() {
	local status=0

	guest "$*" >truth 2>stderr || status=$?
	head -40 stderr
	grep '^pmcount: ' stderr >said || true
	grep -v '^pmcount: ' stderr | tr , ' ' | sed 's/<not /<not-/' >rows || true
	return "$status"
}

# cell ROW COLUMN: of the separated values that "counts" left.
cell() {
	grep -v '^pmcount: ' stderr | sed -n "$1p" | cut -d, -f"$2"
}

# figure LABEL: from explain's table; one line for each row that has the label.
figure() {
	sed -En "s/^ *([0-9,]+) +$1.*/\1/p" stderr | tr -d ,
}

# repeated N EVENT: a list that has it so often.
repeated() {
	local list

	printf -v list "$2,%.0s" $(seq "$1")
	echo "${list%,}"
}

# stat_refuses PATTERN ARG...: "stat ARG..." says so before the command starts.
stat_refuses() {
	run -125 --separate-stderr guest "rm -f ran; pmcount stat ${*:2} -- touch ran ||
		status=\$?; [ ! -e ran ] || echo ran; exit \$status"
	assert_output ''
	assert_regex "$stderr" "$1"
}

# shellcheck disable=SC2034 # The tests use it.
AS_NOBODY='setpriv --reuid=nobody --regid=65534 --clear-groups'

# shellcheck disable=SC2034
FIVE='spin -y 1000000 2000000 4000000 6000000 8000000 10000000'

# judge_threads RUNS: each of spin's threads has its own instructions, within 2,000, and its own time.
# A thread reads its clock before it ends, and ending takes up to half a millisecond.
judge_threads() {
	awk -v runs="$1" 'NR == FNR { if ($1 == "thread") { loop["spin-" $2] = $3; ns["spin-" $2] = $4 }; next }
		!($1 in loop) { next }
		$3 ~ /:u$/ { seen++; ok = $2 >= loop[$1] && $2 <= loop[$1] + 2000 }
		$4 == "task-clock" { seen++; ok = $2 * 1e6 > 0.97 * ns[$1] && $2 * 1e6 < ns[$1] + 1e6 }
		$3 == "page-faults" { seen++; ok = $2 < 10 }
		!ok { print "wrong: " $0; bad = 1 }
		END { exit bad || seen != runs * 5 * 4 }' truth rows
}
