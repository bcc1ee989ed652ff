# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # The tests use these variables.
#
# What every bats file loads. bats runs on the host, and sends commands to one guest per file.
# docs/guests.md is the manual.

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert

TOP=$(realpath "${BASH_SOURCE[0]%/*}/../..")

# tests/run names the guest as [MACHINE:]KERNEL. MACHINE is an architecture, an x86 PMU, or armv9.
GUEST=${GUEST:-6.1}
GUEST_KERNEL=${GUEST#*:}
_guest_machine=()
case $GUEST in
armv9:*) GUEST_ARCH=arm64 GUEST_PMU='' _guest_machine=(--armv9) ;;
intel:* | amd:* | amd-legacy:*) GUEST_ARCH=x86_64 GUEST_PMU=${GUEST%%:*} ;;
*:*) GUEST_ARCH=${GUEST%%:*} GUEST_PMU='' ;;
*) GUEST_ARCH=arm64 GUEST_PMU='' ;;
esac

_guest=$BATS_FILE_TMPDIR/guest

# guest_start [OPTION...]
#
# Boots the guest, with options of tests/vm/run. Called in setup_file, it sets the file's guest.
# Called in a test, it replaces that for the rest of the test. A function named guest_setup, if the
# file has one, is called after every boot.
guest_start() {
	if [[ -z ${BATS_TEST_TMPDIR:-} ]]; then
		# The process that runs setup_file lives as long as the file's tests.
		_guest_options=("$$" "$@")
		declare -p _guest_options >"$_guest.options"
		_guest_boot "${_guest_options[@]}"
	else
		: >"$BATS_TEST_TMPDIR/.guest"
		_guest_boot "$$" "$@"
		: >"$_guest.borrowed"
	fi
}

_guest_boot() {
	rm -f "$_guest.borrowed"
	"$TOP/tests/vm/guest" start "$_guest" "$1" --arch "$GUEST_ARCH" --kernel "$GUEST_KERNEL" \
		--pmu "$GUEST_PMU" "${_guest_machine[@]}" --timeout 7200 "${@:2}" </dev/null || return
	# The module's periods are random. With a seed, a file's tests draw the same ones in every run.
	"$TOP/tests/vm/guest" exec "$_guest" 120 sh -c \
		"echo ${SEED:-1} | tee /sys/module/pmcount/parameters/seed || true" &>/dev/null </dev/null
	if declare -F guest_setup >/dev/null; then
		guest_setup >&2
	fi
}

# A test gets a new guest if the one before left none, but no second one if it kills its own.
_guest_claim() {
	[[ -n ${BATS_TEST_TMPDIR:-} && ! -f $BATS_TEST_TMPDIR/.guest ]] || return 0
	: >"$BATS_TEST_TMPDIR/.guest"
	[[ ! -f $_guest/pid || -f $_guest.borrowed ]] || return 0
	if [[ ! -f $_guest.options ]]; then
		echo "no guest: call guest_start first" >&2
		return 125
	fi
	# shellcheck source=/dev/null
	. "$_guest.options"
	_guest_boot "${_guest_options[@]}"
}

_guest_exec() {
	_guest_claim || return
	"$TOP/tests/vm/guest" exec "$_guest" "${GUEST_TIMEOUT:-120}" "$@"
}

# guest TEXT...: runs TEXT in the guest's "sh -e", as root, in /share, for at most $GUEST_TIMEOUT s.
guest() {
	_guest_exec sh -ec "$*" </dev/null
}

# guest_get FILE [HOST_FILE]: copies from the guest, by default into the test's own directory.
guest_get() {
	_guest_exec cat -- "$1" </dev/null >"${2:-${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/${1##*/}}"
}

# guest_put HOST_FILE [FILE]: copies to the guest, with its mode, by default into /share.
guest_put() {
	# shellcheck disable=SC2016,SC2094 # The guest expands these, and writes its own file.
	_guest_exec sh -c 'cat >"$0" && chmod "$1" "$0"' "${2:-${1##*/}}" "$(stat -L -c %a "$1")" <"$1"
}

# guest_at_least VERSION: whether the guest's kernel is that version or a later one.
guest_at_least() {
	printf '%s\n' "$1" "$(grep -Eo '^[0-9.]+' "$_guest/release")" | sort -C -V
}

# guest_has_pmu: whether the guest counts cycles and instructions.
guest_has_pmu() {
	[[ $GUEST_ARCH == arm64 || -n $GUEST_PMU ]]
}

# host_perf 6.1|latest ARG...
host_perf() {
	"$TOP/tests/vm/perf" "$@"
}

# Fails if the kernel warned, died or hung during this test, even where "run" hid the status.
# A file that has a teardown of its own must end it with this.
guest_check() {
	[[ -f $BATS_TEST_TMPDIR/.guest ]] || return 0
	if [[ -f $_guest/pid ]]; then
		guest true
	else
		cat "$_guest/failure" >&2
		return 1
	fi
}

guest_stop() {
	"$TOP/tests/vm/guest" stop "$_guest"
}

teardown() {
	guest_check
}

teardown_file() {
	guest_stop
}

# page_kib: prints the size of the guest's pages.
page_kib() {
	guest 'grep -m 1 KernelPageSize /proc/self/smaps' | tr -dc 0-9
}
