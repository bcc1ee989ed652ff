#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
#
# What can be seen of installing without a machine to install on; tests/install/run has one.
#
# test-all: host
#
# shellcheck disable=SC2016 # The build root's shell expands what is in single quotes.

load ../lib/helpers

setup_file() {
	export CLONE=$BATS_FILE_TMPDIR/clone VERSION

	VERSION=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$TOP/dkms.conf")
	mkdir "$CLONE"
	tar -c -C "$TOP" --exclude=./.git --exclude=./build . | tar -x -C "$CLONE"
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	STAGE="$BATS_TEST_TMPDIR/a stage"
}

buildroot() {
	"$TOP/tests/install/buildroot" "$@"
}

# The host's build is there already.
staged_make() {
	make -s -C "$TOP" "O=$PMCOUNT_BUILD" "DESTDIR=$STAGE" "$@"
}

# fake_kernel RELEASE [CONFIG...]: headers whose Kbuild notes its arguments in place of a module.
fake_kernel() {
	KERNEL=$BATS_TEST_TMPDIR/$1
	mkdir -p "$KERNEL"/include/{config,generated}
	echo "#define UTS_RELEASE \"$1\"" >"$KERNEL/include/generated/utsrelease.h"
	printf 'CONFIG_%s=y\n' "${@:2}" >"$KERNEL/include/config/auto.conf"
	printf 'modules:\n\t@echo %s >>$(M)/pmcount.ko\n' "$1 CC=\$(CC) LLVM=\$(LLVM)" >"$KERNEL/Makefile"
}

@test "the changelog and the tool have the version of dkms.conf" {
	assert_equal "$(sed -n '1s/^pmcount (\(.*\)) .*/\1/p' "$TOP/debian/changelog")" "$VERSION"
	assert_equal "$(pmcount --version)" "pmcount $VERSION"
}

@test "install puts everything under DESTDIR, and uninstall takes it all away" {
	fake_kernel 9.9-other
	cp -a "$PMCOUNT_BUILD" "$BATS_TEST_TMPDIR/build"
	staged_make "O=$BATS_TEST_TMPDIR/build" "KDIR=$KERNEL" PREFIX=/opt/p install
	run find "$STAGE" ! -type d -printf '%P %m\n'
	assert_line 'opt/p/bin/pmcount 755'
	for file in lib/modules/9.9-other/updates/pmcount.ko etc/udev/rules.d/60-pmcount.rules \
		etc/{modules-load,sysusers}.d/pmcount.conf opt/p/include/pmcount{,_uapi}.h \
		opt/p/lib/{libpmcount.{a,so.0},pkgconfig/pmcount.pc} \
		opt/p/share/man/{man1/pmcount{,-record}.1,man3/libpmcount.3,man5/pmcount-data.5} \
		opt/p/share/bash-completion/completions/pmcount; do
		assert_line "$file 644"
	done
	run grep -rlF "$STAGE" "$STAGE"
	assert_output ''

	staged_make PREFIX=/opt/p uninstall
	run find "$STAGE" -mindepth 1 \( ! -type d -o -name 'pmcount*' \)
	assert_output ''
	staged_make PREFIX=/opt/p uninstall
}

@test "a staged install tells the running system nothing" {
	fake_kernel 9.9-other
	run -0 staged_make --dry-run --assume-old=module "KDIR=$KERNEL" install uninstall
	assert_output --partial 'updates/pmcount.ko'
	refute_output --regexp 'depmod|ldconfig|groupadd|groupdel|packaging/device'
}

@test "both examples build from what is installed, with pkg-config" {
	root=$BATS_TEST_TMPDIR/root
	staged_make "DESTDIR=$root" PREFIX=/opt/p install-tools
	cd "$root/opt/p/share/doc/pmcount/examples"
	flags=$(PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/opt/p/lib/pkgconfig \
		pkg-config --cflags --libs pmcount)
	for example in pmcount-region pmcount-stream; do
		# shellcheck disable=SC2086 # One word per flag.
		cc -Wall -Werror -o "$example" "$example.c" $flags
		run -0 env "LD_LIBRARY_PATH=$root/opt/p/lib" ldd "$example"
		assert_output --partial "libpmcount.so.0 => $root/opt/p/lib/"
	done
}

@test "a missing build dependency is named with its packages" {
	make=(make -s -C "$TOP" "O=$BATS_TEST_TMPDIR/build")
	run -2 "${make[@]}" CC=no-such-compiler
	assert_output --partial 'apt install gcc libc6-dev'
	run -2 env PKG_CONFIG_LIBDIR=/nonexistent "${make[@]}"
	assert_output --partial 'apt install pkgconf libkmod-dev libjson-c-dev libelf-dev libstb-dev'
	run -2 "${make[@]}" KDIR=/nonexistent
	assert_output --partial 'apt install linux-headers-'
}

@test "the tool builds on Debian 11, against the headers of Linux 5.10" {
	local build=$BATS_TEST_TMPDIR/build

	run -0 "$TOP/tests/install/oldest" grep 'define LINUX_VERSION_CODE' /usr/include/linux/version.h
	assert_equal $((${output##* } >> 8)) $((5 << 8 | 10))
	"$TOP/tests/install/oldest" make -s -C "$TOP" "-j$(nproc)" WERROR=1 CFLAGS=-O0 "O=$build" \
		userspace man
	run -0 "$TOP/tests/install/oldest" "$build/pmcount" report -i "$TOP/tests/host/recordings/v1-zstd.data"
	assert_line 'Totals (exact)'
}

@test "each kernel gets a fresh build, with its own compiler" {
	build() {
		fake_kernel "$@"
		make -s -C "$TOP" "O=$BATS_TEST_TMPDIR/build" "KDIR=$KERNEL" module
		cat "$BATS_TEST_TMPDIR/build/module/pmcount.ko"
	}
	assert_equal "$(build gnu CC_IS_GCC)" 'gnu CC=cc LLVM='
	assert_equal "$(build mixed CC_IS_CLANG)" 'mixed CC=clang LLVM='
	assert_equal "$(build llvm CC_IS_CLANG LD_IS_LLD)" 'llvm CC=cc LLVM=1'
}

@test "DKMS builds a clean tree against Debian's headers, and nothing but the module" {
	run -0 buildroot 6.12 'dkms add ./clone && dkms build "pmcount/$(ls /var/lib/dkms/pmcount)" \
		-k "$KERNEL_RELEASE" && cd /var/lib/dkms/pmcount/*/"$KERNEL_RELEASE"/x86_64 &&
		cat log/make.log && modinfo module/pmcount.ko* | grep "^vermagic: *$KERNEL_RELEASE " &&
		modinfo module/pmcount.ko*'
	assert_line --regexp "^version: +$VERSION\$"
	refute_output --partial userspace
}

@test "DKMS skips a kernel that lacks what the module needs" {
	for lacking in 64BIT PERF_EVENTS TRACEPOINTS; do
		mkdir -p "without-$lacking/include"
		printf 'CONFIG_%s=y\n' 64BIT PERF_EVENTS TRACEPOINTS |
			sed "s/.*_$lacking=y/# CONFIG_$lacking is not set/" >"without-$lacking/.config"
	done
	run -0 buildroot 6.12 'dkms add ./clone
		for kernel in without-*; do
			dkms build "pmcount/$(ls /var/lib/dkms/pmcount)" -k "9.9-$kernel" \
				--kernelsourcedir "$PWD/$kernel" || echo "status $?"
		done'
	# 77 is DKMS's status for a build that it skipped. One that failed gives 10.
	assert_equal "$(grep '^status' <<<"$output" | xargs)" 'status 77 status 77 status 77'
}

@test "the packages build, lintian finds nothing, and pmcount-dkms has all that Kbuild reads" {
	buildroot 6.12 'make -s -C clone deb "O=$PWD"'
	# Debian 12's lintian would warn of a newer Standards-Version.
	buildroot 6.12 'lintian --allow-root --display-info --fail-on error,warning,info \
		--suppress-tags out-of-date-standards-version deb/*.changes'
	for package in pmcount pmcount-dkms libpmcount0 libpmcount-dev; do
		dpkg-deb -x deb/"${package}_${VERSION}"_*.deb "$STAGE"
	done
	for source in Kbuild dkms.conf module uapi; do
		diff -r "$CLONE/$source" "$STAGE/usr/src/pmcount-$VERSION/$source"
	done
	assert [ -x "$STAGE/usr/bin/pmcount" ]
	for page in man1/pmcount.1 man3/libpmcount.3 man5/pmcount-data.5; do
		assert [ -s "$STAGE/usr/share/man/$page.gz" ]
	done
}
