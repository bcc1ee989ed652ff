# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the tests that hold the completion and the manual to the tool's --help.

# shellcheck disable=SC2034 # The tests use it.
COMMANDS=(check diff explain list record report stat)

# help_options COMMAND: each spelling of each option that its --help lists, but for --help itself.
help_options() {
	pmcount "$1" --help | grep -E '^(  -[A-Za-z][, ]| {6}--[a-z])' | sed -E 's/^ +//; s/  .*//' |
		grep -oE '(^|, )--?[A-Za-z][a-z-]*' | tr -d ', ' | grep -vx -e -h -e --help |
		LC_ALL=C sort -u
}
