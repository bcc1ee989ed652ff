#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Quoted programs are awk's or the guest's.
#
# Under :S, two functions that do equal work get equal shares of a profile of 20,000 samples.
#
# A frequency's periods are random. These workloads keep the standard deviation of a share to about
# 0.2 points, so that a miss of one point means bias. A turn of one period would be much noisier.
#
# test-all: 6.1
# ci:

load ../../lib/helpers
load ../../lib/record

# Either gives a sample about every 10,000 instructions.
COUNT='-c 10007'
FREQUENCY='-F 80000'

setup_file() {
	guest_start --icount
	mkdir -p "$BATS_FILE_TMPDIR/usr/bin"
	guest_get /usr/bin/halves "$BATS_FILE_TMPDIR/usr/bin/halves"
}

guest_setup() {
	limit_rate 1000000
	guest 'mkfifo question answer'
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# evenly POINTS OPTIONS SCENE LENGTH TURNS: the first half's share is within POINTS of 50%.
evenly() {
	local server='' samples share

	[[ $3 != client ]] || server="halves server $4 $5 &"
	GUEST_TIMEOUT=600 fetch "$server pmcount record -e cycles:Su $2 -- halves ${*:3} && wait"
	read -r samples share < <(
		stock report -i perf.data --symfs "$BATS_FILE_TMPDIR" --stdio -q -F sample,period,sym |
			awk '$4 ~ /^(first|second)_half$/ { samples += $1; all += $2; weight[$4] = $2 }
				END { print samples, 100 * weight["first_half"] / all }'
	)
	echo "# $2, $3: $share% of $samples samples" >&3
	holds "$share > 50 - $1 && $share < 50 + $1"
	holds "$samples >= 20000"
}

@test "one thread" {
	evenly 1 "$COUNT" alone 33000 3100
	evenly 1 "$FREQUENCY" alone 33000 3700
}

@test "two threads with a half each, that switch about once a period" {
	evenly 1 "$COUNT" pair 9000 11500
	evenly 1 "$FREQUENCY" pair 9000 9600
}

@test "two threads with both halves, that switch about once a period" {
	evenly 1 "$COUNT" threads 4500 23000
	evenly 1 "$FREQUENCY" threads 4500 19000
}

@test "a client of a server that is not measured" {
	evenly 1 "$COUNT" client 9000 11500
	evenly 1 "$FREQUENCY" client 7300 11000
}

@test "phases with unequal event rates" {
	evenly 1 "$COUNT" phases 100000 1030
	evenly 1 "$FREQUENCY" phases 100000 500
}

# Here a frequency's periods are exponentially distributed. A share of N samples then has a standard
# deviation of 50 * sqrt(2 / N) points, so the limit is four of those.
@test "threads that switch several times a period" {
	evenly 2 "$FREQUENCY" pair 1000 36000
}
