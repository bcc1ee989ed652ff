#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Quoted programs are awk's or the guest's.
#
# Each function's share of each event is the true one within three standard errors, throttled or not.
#
# One honest profile in 370 is further off than that, so one that is gets a second seed. A share that
# is off by a fifth is more than eight standard errors away, and fails with both.
#
# test: 6.1
# test-all: latest intel:latest amd:6.1
# ci: intel:latest

load ../../lib/helpers
load ../../lib/record

setup_file() {
	guest_start --icount
	mkdir -p "$BATS_FILE_TMPDIR/usr/bin"
	guest_get /usr/bin/halves "$BATS_FILE_TMPDIR/usr/bin/halves"
}

guest_setup() {
	guest 'mkfifo question answer'
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# judge EVENT SHARE TRUTH: the halves' weights add up to TRUTH, of which the first has SHARE.
# With the event "any", the whole of the task is taken for its first half.
judge() {
	awk -v event="$1" -v share="$2" -v truth="$3" '
		$1 != "halves" { next }
		event == "any" ? $3 ~ /^instr/ : index($3, event) == 1 && $5 ~ /^(first|second)_half$/ {
			samples++; all += $2; squares += $2 * $2
			if (event == "any" || $5 == "first_half") first += $2
		}
		END {
			if (!samples) { print "no samples of " event; exit 1 }
			# Samples of unequal weights tell as much as so many of equal weights.
			worth = all * all / squares
			error = sqrt(share * (1 - share) / worth)
			printf "%s: %.1f%% of %d samples, true %.0f%% +- %.1f; sum %.1f%%\n", event,
				100 * first / all, samples, 100 * share, 100 * error, 100 * all / truth
			exit 8 * error > share / 5 || (first / all - share) ^ 2 > 9 * error ^ 2 ||
				(all / truth - 1) ^ 2 > 9 / worth
		}' samples
}

# weigh LIMIT OPTIONS SCENE LENGTH TURNS: under that limit of the kernel's, every event is judged right.
weigh() {
	local server='' events=(cycles 0.5 $((2 * $4 * $5))) seed said

	[[ $3 != client ]] || server="halves server $4 $5 &"
	[[ $3 != naps ]] || events[0]=any events[1]=1
	limit_rate "$1"
	for seed in 1000 2000; do
		fetch "echo $seed >/sys/module/pmcount/parameters/seed
			$server pmcount record -N $2 -- halves ${*:3}; wait"
		stock script -i perf.data --symfs "$BATS_FILE_TMPDIR" -F comm,period,event,ip,sym >samples
		if said=$(judge "${events[@]}" && { [[ $3 != faults ]] || judge page-faults 0.75 $((4 * $5)); }); then
			echo "# ${*:2}, limit $1: ${said//$'\n'/; }" >&3
			return
		fi
		echo "# with seed $seed: $said" >&3
	done
	false
}

# both OPTIONS SCENE LENGTH TURNS: as asked, and then throttled.
both() {
	weigh 1000000 "$@"
	run ! grep throttled said
	weigh 25000 "$@"
	holds "$(said 'throttled for #') > $(said 'of # ms') / 2"
}

@test "page faults are charged to the function that takes them" {
	both '-e cycles:u,page-faults:u -F 40000' faults 60000 2000
	weigh 1000000 '-e {cycles,page-faults}:u -F 20000' faults 60000 1500
}

@test "threads that live for less than a period" {
	both '-e cycles:u -F 30000' spawns 20000 2500
	weigh 1000000 '-e cycles:u -c 40000' spawns 20000 2000
}

@test "processes that live for less than a period" {
	both '-e cycles:u -c 20000' forks 200000 400
	weigh 1000000 '-e cycles:u -c 250000' forks 200000 1200
}

@test "a task that wakes briefly, among all of a CPU's" {
	both '-a -e cpu-clock,instructions:u -F 20000' naps 150000 100
}

@test "threads that switch about once a period" {
	both '-e cycles:u -c 10000' pair 9000 7000
	weigh 1000000 '-e cycles:u -F 80000' threads 4500 4000
}

@test "a loop whose length is a multiple of the period" {
	both '-e cycles:u -c 10000' alone 9986 7000
	weigh 1000000 '-e cycles:u -c 20000' alone 9986 2500
}

@test "a client whose server, which is not measured, runs for a period or two" {
	both '-e cycles:u -c 10000' client 16000 4000
}

@test "phases with unequal rates" {
	both '-e cycles:u -F 50000' phases 100000 300
}

@test "the judge refuses a share that is off by a fifth" {
	weigh 1000000 '-e cycles:u -c 10000' alone 10000 1500
	run ! judge cycles 0.6 30000000
	run ! judge cycles 0.4 30000000
	run ! judge cycles 0.5 36000000
}
