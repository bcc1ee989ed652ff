#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# hotspot opens a recording. It is apart from the other tests because it takes much to install.
#
# test-all: 6.1

load ../../lib/helpers
load ../../lib/record

setup_file() {
	guest_start --icount
	limit_rate 2000
}

@test "hotspot's parser finds the same samples" {
	cd "$BATS_TEST_TMPDIR"
	"$TOP/scripts/need" hotspot
	parser=$(dpkg -L hotspot | grep -m1 'hotspot-perfparser$')
	# Debian builds it without zstd.
	for options in '-g' '--clock both' '-o - >perf.data'; do
		fetch "pmcount record -e '{cycles,cycles}:Su' -c 50000 $options -- shares 10000000"
		holds "$(said '# samples taken') > 0"
		run --separate-stderr "$parser" --input perf.data --print-stats
		assert_success
		assert_line "samples: $((2 * $(said '# samples taken')))"
	done
	fetch 'pmcount record -e cycles:u,instructions:u -g -- shares 10000000'
	run -0 --separate-stderr "$parser" --input perf.data --print-stats
	assert_line "samples: $(said '# samples taken')"
}
