# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the tests of "pmcount report" and "pmcount diff". Guests record, and the host reads.

# report ARG...: leaves the JSON report as report.json.
report() {
	pmcount report --json "$@" >report.json
}

# field FILTER: from report.json.
field() {
	jq -r "$1" report.json
}

# expect FILTER: jq's FILTER has results for report.json, and each is true. It may use
# "NUMBER | within(TRUTH; MARGIN)". "jq -e" would judge only the last, and pass an empty file.
expect() {
	local within='def within(truth; margin): . - truth | fabs <= margin'

	[[ $(jq -c "$within; [$1] | unique" report.json) == '[true]' ]] ||
		fail "does not hold: $1"$'\n'"$(jq -c . report.json | head -c 6000)"
}
