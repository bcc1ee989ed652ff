# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # The other parts of the runner use these variables.
#
# What every part of the runner shares: paths, messages, architectures and the cache.
#
# The runner relies on "set -e", which bash ignores in any function called from a condition.
# Functions that make something therefore leave their result in a variable and are called plainly.

set -euo pipefail
shopt -s inherit_errexit nullglob
umask 022

readonly EXIT_KERNEL=123 EXIT_TIMEOUT=124 EXIT_SETUP=125

vm=$(realpath "${BASH_SOURCE[0]%/*}/..")
top=${vm%/tests/vm}
cache=$(realpath -m "${PMCOUNT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pmcount}")

say() {
	echo "vm: $*" >&2
}

die() {
	say "$@"
	exit "$EXIT_SETUP"
}

# Standard error belongs to the guest's command, so only a person at a terminal sees progress.
progress() {
	if [[ -t 2 || -n ${PMCOUNT_VERBOSE:-} ]]; then
		say "$@"
	fi
}

digest() {
	sha256sum | cut -c 1-12
}

# need PACKAGE...: installs what the host lacks, after naming it and, on a terminal, asking.
need() {
	"$top/scripts/need" "$@" || exit "$EXIT_SETUP"
}

# set_arch ARCH
#
# Sets the names that Debian, the kernel and the compiler have for it, and the release that its
# guests and build root are made of. Not every mirror has all of trixie's updates for s390x.
# Where the guest is there only to refuse hardware events, it gets no test programs or test modules.
set_arch() {
	arch=$1 SUITE=trixie with_tests=true
	case $arch in
	arm64) deb_arch=arm64 kernel_arch=arm64 triple=aarch64-linux-gnu ;;
	x86_64) deb_arch=amd64 kernel_arch=x86 triple=x86_64-linux-gnu ;;
	s390x) deb_arch=s390x kernel_arch=s390 triple=s390x-linux-gnu SUITE=bookworm ;;
	riscv64) deb_arch=riscv64 kernel_arch=riscv triple=riscv64-linux-gnu with_tests=false ;;
	ppc64le)
		deb_arch=ppc64el kernel_arch=powerpc triple=powerpc64le-linux-gnu
		SUITE=bookworm with_tests=false
		;;
	*) die "unknown architecture '$arch': use arm64, x86_64, s390x, riscv64 or ppc64le" ;;
	esac
}

# attempt LOG COMMAND...: runs COMMAND with its output in LOG, and sets $failed to its status.
attempt() {
	local log=$1

	shift
	set +e
	(
		set -e
		"$@"
	) >"$log" 2>&1 </dev/null
	failed=$?
	set -e
}

# refresh DIR VERSION WHAT COMMAND...
#
# Runs COMMAND in DIR, unless it last succeeded there for the same VERSION. Concurrent callers
# take turns. Sets $failed, and shows the end of the output if that is not 0.
refresh() {
	local dir=$1 version=$2 what=$3 lock

	shift 3
	failed=0
	mkdir -p "$dir"
	exec {lock}>"$dir.lock"
	if ! flock -n "$lock"; then
		progress "waiting for another run to make $what"
		flock "$lock"
	fi
	if [[ ! -f $dir/.version || $(<"$dir/.version") != "$version" ]]; then
		progress "making $what"
		rm -f "$dir/.version"
		attempt "$dir.log" run_in "$dir" "$@"
		if ((failed)); then
			tail -n 40 "$dir.log" >&2
			say "could not make $what; the whole output is in $dir.log"
		else
			echo "$version" >"$dir/.version"
		fi
	fi
	exec {lock}>&-
}

run_in() {
	cd "$1"
	"${@:2}"
}

# cached NAME WHAT FUNCTION ARG...
#
# Sets $made to a directory that FUNCTION filled, starting from nothing. Its name depends on
# FUNCTION's text and arguments, so it never changes under a run from another checkout.
cached() {
	local name=$1 what=$2

	shift 2
	made=$cache/$name-$({ declare -f "$1" && echo "${*//"$cache"/}"; } | digest)
	[[ ! -f $made/.version ]] || return 0
	refresh "$made" 1 "$what" from_nothing "$@"
	((!failed)) || exit "$EXIT_SETUP"
}

from_nothing() {
	find . -mindepth 1 -delete
	"$@"
}

# pack DIR ARCHIVE: makes one layer of an initramfs, owned by root. ARCHIVE is replaced atomically.
pack() {
	(cd "$1" && find . -mindepth 1 -print0 | cpio --quiet -0 -o -H newc -R 0:0) >"$2.new"
	mv "$2.new" "$2"
}
