# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # See common.sh.
#
# Builds this checkout for a guest, as two layers of its initramfs: the modules and the programs.

checkout=$cache/checkout-${top##*/}-$(digest <<<"$top")

# fingerprint FIND_ARG...: changes when a file does. Asking make takes seconds, even for nothing.
fingerprint() {
	(cd "$top" && find . \( -name '.?*' -o -path ./build -o -name '*.bats' -o -name '*.md' \) \
		-prune -o -type f \( "$@" \) -printf '%p %s %T@\n' | sort | digest)
}

top_make() {
	in_buildroot make -C "$top" "-j$(nproc)" WERROR=1 "O=$PWD/build" "$@"
}

# make_modules [TARGET...]
make_modules() {
	local dir=stage/usr/lib/modules/$release

	rm -rf stage
	mkdir -p "$dir"/{extra,updates}
	ln -s usr/lib stage/lib
	cp -r "$kernel_dir/modules/." "$dir"
	if (($#)); then
		top_make "${kbuild[@]}" "$@"
		cp build/module/pmcount.ko "$dir/updates/"
		find build -maxdepth 2 -path 'build/test-modules/*.ko' -exec cp -t "$dir/extra" {} +
		in_buildroot find "$dir"/{extra,updates} -name '*.ko' \
			-exec "$triple-strip" --strip-debug {} +
	fi
	in_buildroot depmod -b stage "$release"
	pack stage layer.cpio
}

# Sets $modules to the archive, and $has_module to whether pmcount.ko is in it.
get_modules() {
	local dir=$checkout/${kernel_dir##*/} version targets=(module)

	version=$(fingerprint -path './module/*' -o -path './uapi/*' -o -path '*/kmod/*' \
		-o -name Makefile -o -name Kbuild -o -name dkms.conf -o -path './tests/vm/lib/*')
	version+=$buildroot$(stat -c %y "$kernel_dir/image")
	has_module=true
	! $with_tests || targets+=(test-modules)
	refresh "$dir" "$version" "the module for $release" make_modules "${targets[@]}"
	if ((failed)) && [[ $kernel_kind == own ]]; then
		say "pmcount.ko does not build for this kernel: going on WITHOUT the module"
		has_module=false
		dir+=-bare
		refresh "$dir" "$version" "the kernel's own modules" make_modules
	fi
	((!failed)) || exit "$EXIT_SETUP"
	modules=$dir/layer.cpio
}

make_programs() {
	local targets=(install-user)

	! $with_tests || targets+=(install-tests)
	rm -rf stage
	top_make "${toolchain[@]}" "DESTDIR=$PWD/stage" PREFIX=/usr "${targets[@]}"
	install -D "$vm/init" stage/init
	mkdir -p stage/usr/libexec
	in_buildroot "$triple-gcc" -O2 -o stage/usr/libexec/vm-agent "$vm/agent.c"
	pack stage layer.cpio
}

# Sets $programs to the archive.
get_programs() {
	local dir=$checkout/programs-$arch

	refresh "$dir" "$(fingerprint ! -path './module/*')$buildroot" "the programs for $arch" \
		make_programs
	((!failed)) || exit "$EXIT_SETUP"
	programs=$dir/layer.cpio
}

make_client() {
	gcc -O2 -o client "$vm/client.c"
}

# Sets $client.
get_client() {
	cached client "the guest's client" make_client "$(cat "$vm"/{client.c,wire.h} | digest)"
	client=$made/client
}
