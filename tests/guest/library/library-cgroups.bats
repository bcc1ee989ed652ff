#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# test: 6.1
# test-all: latest 5.10 6.12 intel:6.1 amd:latest
# ci: latest

load ../../lib/helpers

setup_file() {
	guest_start --icount
}

@test "a cgroup's count has its descendants, but no pause, and outlives the cgroup" {
	guest library-test nested_cgroups
}

@test "only the cgroups' tasks are sampled, each cgroup at its own period" {
	guest library-test sampled_cgroups
}

@test "what is no cgroup, or comes too late, is refused" {
	guest library-test cgroup_refusals
}

@test "a session counts as many cgroups as it may have, and refuses one more" {
	guest library-test most_cgroups
}
