# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # See common.sh.
#
# Fetches and unpacks Debian's packages, of any release and architecture, without root and without
# touching the host's package state.

# suite_of KERNEL: prints the release that ships this kernel and its perf.
suite_of() {
	case $1 in
	5.10) echo bullseye ;;
	6.1) echo bookworm ;;
	6.12 | rt | 16k) echo trixie ;;
	latest) echo trixie-backports ;;
	esac
}

debian_mirror() {
	local mirror=${PMCOUNT_MIRROR:-}

	# shellcheck disable=SC2016 # That is apt's field.
	[[ -n $mirror ]] || mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' |
		sed -n 1p)
	if [[ -z $mirror ]]; then
		# Not a Debian machine: see where mmdebstrap would go.
		need mmdebstrap
		mirror=$(mmdebstrap --simulate --verbose --variant=extract stable /dev/null 2>&1 |
			awk '$3 == "stable" && $4 == "InRelease" && !n++ { print $2 }') || true
	fi
	[[ -n $mirror ]] || die "found no Debian mirror: set PMCOUNT_MIRROR to the URL of one"
	echo "$mirror"
}

# apt_setup SUITE DEB_ARCH [deb-src]
#
# The host's own apt configuration still applies, for its proxy, but none of its hooks. A suite of
# security updates stands for the newest packages of it and its release, or for the release alone
# if the mirror has no such suite.
apt_setup() {
	local suite=${1%-security} architecture=$2 type=${3:-deb} mirror each
	local key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

	need debian-archive-keyring
	mirror=$(debian_mirror)
	mkdir -p lists/partial archives/partial empty
	: >status
	for each in $(printf '%s\n' "$suite" "${suite%-backports}" | uniq); do
		echo "$type $key $mirror $each main"
	done >sources.list
	cat >apt.conf <<-EOF
		#clear APT::Update::Pre-Invoke;
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
		#clear APT::Architectures;
		APT::Architecture "$architecture";
		APT::Architectures { "$architecture"; };
		APT::Default-Release "$suite";
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
		Dir::State "$PWD";
		Dir::State::status "$PWD/status";
		Dir::Cache "$PWD";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Cache::srcpkgcache "";
		Dir::Etc::sourcelist "$PWD/sources.list";
		Dir::Etc::sourceparts "$PWD/empty";
		Dir::Etc::preferences "$PWD/empty/none";
		Dir::Etc::preferencesparts "$PWD/empty";
	EOF
	if [[ $1 == *-security ]]; then
		echo 'APT::Default-Release "";' >>apt.conf
		echo "$type $key ${mirror%/}-security $1 main" >>sources.list
		apt-get -c apt.conf -q --error-on=any update && return
		echo "going on without $1"
		sed -i '$d' sources.list
	fi
	apt-get -c apt.conf -q --error-on=any update
}

# use_suite SUITE DEB_ARCH: chooses where resolve and unpack look. Old versions leave the mirrors,
# so lists are fetched anew each day that something has to be made.
use_suite() {
	apt_dir=$cache/apt/$1-$2
	refresh "$apt_dir" "$(date +%F)" "the package list of $1 for $2" apt_setup "$1" "$2"
	((!failed))
}

# resolve PACKAGE...: prints the packages and all that they depend on.
resolve() {
	LC_ALL=C apt-get -c "$apt_dir/apt.conf" --simulate install "$@" |
		awk '$1 == "Inst" { print $2 } /Depends:/ { print > "/dev/stderr" }'
}

# depends PACKAGE: prints the names of its direct dependencies.
depends() {
	LC_ALL=C apt-cache -c "$apt_dir/apt.conf" depends "$1" | awk '$1 ~ /Depends:/ { print $2 }'
}

# download PACKAGE...: sets $debs to the files, in a directory that the caller removes.
download() {
	downloads=$(mktemp -d "$PWD/debs.XXXXXX")
	(cd "$downloads" && apt-get -c "$apt_dir/apt.conf" -qq download "$@")
	debs=("$downloads"/*.deb)
}

# unpack ROOT PACKAGE...
#
# Maintainer scripts are not run, but dpkg's database is written, so that dpkg and the tools that
# build packages work in ROOT.
unpack() {
	local root=$1 dir

	shift
	mkdir -p "$root"/var/lib/dpkg/{info,updates}
	echo 1 >"$root/var/lib/dpkg/info/format"
	for dir in bin sbin lib lib64; do
		mkdir -p "$root/usr/$dir"
		ln -sfn "usr/$dir" "$root/$dir"
	done
	download "$@"
	# shellcheck disable=SC2016 # The inner shell expands these.
	printf '%s\0' "${debs[@]}" | xargs -0 -n 8 -P "$(nproc)" bash -euo pipefail -c \
		"$(declare -f unpack_deb)"'; for deb; do unpack_deb "$0" "$deb"; done' "$root"
	cat "$downloads"/*.status >>"$root/var/lib/dpkg/status"
	rm -r "$downloads"
}

unpack_deb() {
	local info=$1/var/lib/dpkg/info deb=$2 name file

	dpkg-deb --control "$deb" "$deb.control"
	name=$(awk '{ field[$1] = $2 } END { print field["Package:"] \
		(field["Multi-Arch:"] == "same" ? ":" field["Architecture:"] : "") }' \
		"$deb.control/control")
	dpkg-deb --fsys-tarfile "$deb" |
		tar -xv -C "$1" --keep-directory-symlink --no-same-owner \
			--exclude=./usr/share/{doc,info,locale,man}/'*' |
		sed 's,^\./$,./.,; s,^\.,,; s,/$,,' >"$info/$name.list"
	for file in shlibs symbols; do
		[[ ! -f $deb.control/$file ]] || mv "$deb.control/$file" "$info/$name.$file"
	done
	{ sed '1a Status: install ok installed' "$deb.control/control" && echo; } >"$deb.status"
}

# configure_root ROOT: does the little that the maintainer scripts would have done and is missed.
configure_root() {
	local link

	for link in awk:mawk cc:gcc c++:g++ which:which.debianutils fakeroot:fakeroot-sysv; do
		if [[ -e $1/usr/bin/${link#*:} ]]; then
			ln -sf "${link#*:}" "$1/usr/bin/${link%:*}"
		fi
	done
	printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/:/bin/sh >"$1/etc/passwd"
	printf '%s\n' root:x:0: nogroup:x:65534: >"$1/etc/group"
}

# What scripts take for granted, in a guest and in a build root.
# shellcheck disable=SC2034
readonly SHELL_TOOLS=(base-files bash coreutils dash diffutils findutils grep gzip kmod lz4 mawk
	sed tar util-linux zstd)
