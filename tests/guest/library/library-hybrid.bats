#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# test-all: 6.1 latest

load ../../lib/helpers

setup_file() {
	guest_start --hybrid --icount
}

@test "a thread is sampled on both types of core" {
	guest library-test both_core_types
}
