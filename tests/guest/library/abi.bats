#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# What programs that are already built rely on.
#
# test: 6.1
# test-all: latest
# ci:

# shellcheck disable=SC2016 # The build root expands these.

load ../../lib/helpers

setup() {
	cd "$TOP" || return
}

# layout_holds ARCH COMPILER
layout_holds() {
	tests/vm/buildroot --arch "$1" -- sh -c "$2 -fsyntax-only -Iuapi -Iuserspace/lib tests/unit/abi/layout.c"
}

@test "sizes, offsets, constants and ioctl numbers are as released, for 64- and 32-bit callers" {
	layout_holds arm64 '$CC'
	layout_holds arm64 '$CC32'
	cc -fsyntax-only -Iuapi -Iuserspace/lib tests/unit/abi/layout.c
}

@test "the same for i386, which aligns 64-bit fields to 4 bytes" {
	[[ $(uname -m) == x86_64 ]] || skip "it takes an x86-64 host's compiler"
	# No 32-bit C library is needed, but its headers look for this file.
	install -D /dev/null "$BATS_TEST_TMPDIR/gnu/stubs-32.h"
	cc -m32 -fsyntax-only -isystem /usr/include/x86_64-linux-gnu "-I$BATS_TEST_TMPDIR" -Iuapi \
		-Iuserspace/lib tests/unit/abi/layout.c
}

@test "every constant and struct of the interface is in that list" {
	run -0 sed -En -e 's/^(#define |\t)(PMCOUNT_\w+) [^"].*/\2/p' \
		-e '/^struct pmcount_(item|ring|mappings_\w+) /!s/^struct pmcount_(\w+) \{/\1/p' \
		uapi/*.h userspace/lib/pmcount.h
	# One of each kind shows that the patterns still match.
	assert_line PMCOUNT_IOC_START
	assert_line PMCOUNT_OPT_PERIOD
	assert_line totals
	for name in "${lines[@]}"; do
		grep -qF -e "VALUE($name," -e "SIZE($name," tests/unit/abi/layout.c ||
			fail "tests/unit/abi/layout.c lacks $name"
	done
}

@test "the library exports what its version script lists, and that is all that it declares" {
	local listed

	listed=$(sed -En 's/^\t(pmcount_\w+);$/\1/p' userspace/lib/libpmcount.map | sort)
	assert_regex "$listed" pmcount_session_open
	run -0 nm -D --defined-only "$PMCOUNT_BUILD/libpmcount.so.0"
	assert_equal "$(sed -En 's/^\S+ [^A] (\w+)@.*/\1/p' <<<"$output" | sort)" "$listed"
	run -0 nm -g --defined-only "$PMCOUNT_BUILD/libpmcount.a"
	assert_equal "$(awk 'NF == 3 && $3 !~ /^pmc_/ { print $3 }' <<<"$output" | sort)" "$listed"
}

@test "a C++ program includes both headers, and links" {
	for standard in c++11 c++20; do
		c++ "-std=$standard" -Wall -Wextra -Wshadow -Werror -Iuapi -Iuserspace/lib \
			-o "$BATS_TEST_TMPDIR/caller" tests/unit/abi/caller.cc "$PMCOUNT_BUILD/libpmcount.a" -pthread
		run -0 "$BATS_TEST_TMPDIR/caller"
		assert_output 'task-clock is a software event'
	done
}

@test "a 32-bit reader gets the same from the 64-bit module as a 64-bit one" {
	local truth=$'total 100 M, deltas 100 M\n1.0 K samples, 1.0 K in the loop'

	tests/vm/buildroot -- sh -c 'make -s "O=$0" CC="$CC32" AR="$AR" LDFLAGS=-static CFLAGS=-O1 \
		WERROR=1 "$0/tests/programs/read_self"' "$PMCOUNT_BUILD/armhf"
	guest_start --icount
	guest_put "$PMCOUNT_BUILD/armhf/tests/programs/read_self"
	run -0 guest read_self
	assert_output $'64 bits\n'"$truth"
	run -0 guest ./read_self
	assert_output $'32 bits\n'"$truth"
}
