#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # Quoted programs are awk's or the guest's.
#
# perf shows the same profile of a real program from pmcount's recording as from its own.
#
# test-all: 6.1 intel:6.1
# ci:

load ../../lib/helpers
load ../../lib/record

setup_file() {
	guest_start --icount --with sqlite3 --with python3-minimal --with xz-utils
	guest 'seq 60000 >numbers'
	guest_put <(
		cat <<-'EOF'
			CREATE TABLE numbers (id INTEGER PRIMARY KEY, key, name);
			WITH RECURSIVE series (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM series LIMIT 30000)
			INSERT INTO numbers SELECT i, i * 7919 % 1000, 'name ' || i FROM series;
			CREATE INDEX by_key ON numbers (key);
			SELECT count(*) FROM (SELECT key, max(name) FROM numbers GROUP BY key);
		EOF
	) work.sql
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# places TOOL UNWINDER PERIOD COMMAND: a line for each sample with its function, and one with that and
# its caller. Debian strips static functions' names, so an address stands for its page of its file.
places() {
	GUEST_TIMEOUT=900 guest "$1 record -e cycles:u -c $3 -m 32M --call-graph $2 -o $1.data -- $4 >/dev/null &&
		perf script -i $1.data --no-inline --max-stack 3 -F ip,sym,dso" | awk -v RS= -F '\n' '
		function place(frame,   word) {
			split(frame, word, " ")
			return word[2] != "[unknown]" ? word[2] : word[3] == "([unknown])" ? "none" : \
				word[3] substr(word[1], 1, length(word[1]) - 3)
		}
		{ print "all"; print place($1); print place($1) "<-" (NF > 1 ? place($2) : "none") }'
}

# same_profile PERIOD COMMAND: every share is the same within five standard errors, since a run compares
# some 160 of them.
same_profile() {
	for unwinder in fp dwarf; do
		places perf $unwinder "$@" >theirs
		places pmcount $unwinder "$@" >ours
		awk -v unwinder=$unwinder '
			{ count[FILENAME, $0]++; seen[$0] }
			END {
				ours = count["ours", "all"]; theirs = count["theirs", "all"]
				for (place in seen) {
					a = count["ours", place]; b = count["theirs", place]
					p = (a + b) / (ours + theirs)
					if (place == "all" || p < 0.01)
						continue
					errors = (a / ours - b / theirs) / sqrt(p * (1 - p) * (1 / ours + 1 / theirs))
					errors = errors < 0 ? -errors : errors
					worst = errors > worst ? errors : worst
					if (errors > 5)
						printf "%s: %d of %d, and in perf %d of %d\n", place, a, ours, b, theirs
					callers += place ~ /<-/ && place !~ /<-none/
					hot++
				}
				printf "# %s: %d and %d samples, %d hot places, %d with a caller, within %.1f errors\n",
					unwinder, ours, theirs, hot, callers, worst
				exit worst > 5 || ours < 400 || theirs < 400 || hot < 6 || (unwinder == "dwarf" && callers < 3)
			}' ours theirs >&3
	done
}

@test "sqlite3" {
	same_profile 190027 'sqlite3 :memory: ".read work.sql"'
}

@test "python3" {
	same_profile 190027 "env PYTHONHASHSEED=0 python3 -B -S -c 'sorted({str(i): i * i for i in range(120000)})'"
}

@test "xz" {
	same_profile 127031 'xz -T1 -3 -c numbers'
}

# Under this limit the period is stretched, so only the samples' periods add up to the truth.
@test "the manual's flame graph gives each function its share" {
	"$TOP/scripts/need" libdevel-nytprof-perl
	sed -n '/^## A flame graph/,/^```$/p' "$TOP/docs/reports.md" >section
	limit_rate 6000
	guest "$(sed -n 's|^\(pmcount .*\) -- ./work|\1 -c 50000 -- shares 1000000000|p' section)"
	guest "$(grep '^perf ' section)"
	guest_get stacks
	bash -eo pipefail -c "$(grep '^sed ' section)"
	sed -En 's/.*<title>([a-z_]+) \(([0-9,]+) cycles.*/\1 \2/p' flame.svg | tr -d , | tee truth
	# The two processes can have different outermost frames, and then each function appears twice.
	# With 3,500 samples or more in each, that is six standard deviations.
	near "$(truth via_sixty 2 | sum 1)" 1200e6 3
	near "$(truth via_forty 2 | sum 1)" 800e6 3
}
