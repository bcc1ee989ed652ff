# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154 # Quoted programs are awk's; bats sets the variables.
#
# For the tests of "pmcount record". They read recordings on the host, with stock perf.

# limit_rate N: sets the kernel's limit, which it may not lower by itself.
limit_rate() {
	guest "cd /proc/sys/kernel && echo 25 >perf_cpu_time_max_percent &&
		echo $1 >perf_event_max_sample_rate && echo 0 >perf_cpu_time_max_percent" >/dev/null
}

# fetch TEXT: runs TEXT in the guest. Leaves its perf.data, its standard output as "truth" and its
# standard error as "said" in the working directory.
fetch() {
	guest "rm -f perf.data*; { $*; } >truth 2>said || { cat said >&2; exit 1; }
		tar -c perf.data truth said" >fetched.tar
	tar -x --no-same-owner -m -f fetched.tar
	cat said
}

# stock ARG...: the perf that was released with the guest's kernel.
stock() {
	local version=$GUEST_KERNEL

	[[ ! $version =~ ^(rt|16k)$ ]] || version=6.12
	[[ $version =~ ^(6\.1|6\.12)$ ]] || version=latest
	host_perf "$version" "$@"
}

# no_complaints FILE: perf said nothing there, but that it has no unwinder for the guest's machine.
no_complaints() {
	assert_equal "$(grep -v '^unwind: target platform=' "$1")" ''
}

# groups MEMBERS [PERF...]: a line for each sample of the group: TID CPU NANOSECONDS DELTA...
# A member that counted nothing has no record, so a sample with too few is filled up with 0.
groups() {
	local perf=("${@:2}")

	"${perf[@]:-stock}" script -i perf.data -G --ns -F tid,cpu,time,period |
		tr -d '[].:' | awk -v members="$1" '
			function finish() { for (; seen < members; seen++) line = line " 0"; print line; seen = 0 }
			{ sub(/^0+/, "", $3); key = $1 " " $2 + 0 " " $3 }
			seen && key != first { finish() }
			!seen { first = line = key }
			{ line = line " " $4 }
			++seen == members { finish() }
			END { if (seen) finish() }'
}

# records TYPE: how many perf finds, as in "records SAMPLE".
records() {
	stock report -i perf.data --stats | awk -v type="$1" '
		$1 == type && $2 == "events:" && !seen++ { count = $3 } END { print count + 0 }'
}

# final_counts: TID COUNT, for each thread and member.
final_counts() {
	stock report -i perf.data -D | awk '/PERF_RECORD_READ:/ { print $(NF - 2), $NF }'
}

# last_deltas: what each thread's final note adds to the first member, in a plain little-endian file.
last_deltas() {
	od -An -v -w8 -t u8 perf.data | awk '
		$1 "" == "8389772277107748864" { word = 0 }
		word == 1 { kind = $1 }
		word == 15 && kind == 4 { print $1; kind = 0 }
		{ word++ }'
}

# said PATTERN: the number that the closing lines have in place of PATTERN's "#".
said() {
	sed -En "s/^pmcount:(.* )?${1/\#/([0-9.]+)}.*/\2/p" said | grep -m1 .
}

# truth KIND FIELD: from what spin printed.
truth() {
	awk -v kind="$1" -v field="$2" '$1 == kind { print $field }' truth
}

# sum FIELD <LINES
sum() {
	awk -v field="$1" '{ sum += $field } END { printf "%.0f\n", sum }'
}

# holds EXPRESSION: in awk's arithmetic. If a command left an operand empty, awk would take the
# + or - after it for a sign, and a word for 0.
holds() {
	local no_operand='(^|[-+*/<>=&|(]) *[-+] ' word='(^|[^0-9.])[A-Za-z]'

	[[ ! $* =~ $no_operand && ! $* =~ $word ]] || fail "a number is missing: $*" || return
	awk "BEGIN { exit !($*) }" || fail "does not hold: $*"
}

# near VALUE TRUTH PERCENT
near() {
	holds "$1 >= ($2) * (1 - $3 / 100) && $1 <= ($2) * (1 + $3 / 100)"
}

# all_lines FILE CONDITION: there are some, and awk's CONDITION holds for each.
all_lines() {
	awk "!($2) { print \"line \" NR \" is wrong: \" \$0; bad = 1; exit } END { exit bad || !NR }" "$1"
}

# refused PATTERN ARG...: "record ARG..." says so, and leaves everything as it was.
refused() {
	run -125 --separate-stderr guest "rm -rf try; mkdir try; cd try; echo earlier >perf.data
		pmcount record ${*:2} -- touch ran || status=\$?; ls; cat perf.data; exit \$status"
	assert_output $'perf.data\nearlier'
	assert_regex "$stderr" "$1"
}
