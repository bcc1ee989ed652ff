# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2153,SC2154 # See common.sh.
#
# The guests' kernels: Debian's, the debug kernel, and a tree of the user's.

# make_debian_kernel SUITE DEB_ARCH FLAVOUR
#
# Debian's packages are found through their metapackages, since versions come and go.
make_debian_kernel() {
	local suite=$1 target=$2 flavour=$3 image headers release packages

	use_suite "$suite" "$target"
	image=$(depends "linux-image-$flavour" | grep -m 1 '^linux-image-[0-9]')
	release=${image#linux-image-}
	headers=linux-headers-$release
	packages=$({ depends "$image" && depends "$headers"; } | sort -u)

	# shellcheck disable=SC2046 # One word per package.
	download "$image" "$headers" \
		$(grep -E '^linux-(base|binary|modules|headers)-[0-9]' <<<"$packages")
	mkdir -p all/usr/lib
	ln -s usr/lib all/lib
	for deb in "${debs[@]}"; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C all --keep-directory-symlink --no-same-owner
	done
	rm -r "$downloads"

	# Kbuild's own programs run on the host.
	use_suite "$suite" "$(dpkg --print-architecture)"
	unpack . "$(grep '^linux-kbuild-' <<<"$packages")"
	cp -al all/usr/src usr/
	ln -s "usr/src/$headers" build
	sed -i "s,/usr/src/,$PWD/usr/src/," build/Makefile
	# One compiler serves every kernel, whichever Debian built it with.
	sed -i "/^CC = /d" build/.kernelvariables
	# With vmlinux there, Kbuild would want pahole for the module's BTF.
	rm -f build/vmlinux

	cp "$(find all/boot all/usr/lib/modules -type f -name 'vmlinuz*' -print -quit)" image
	echo "$release" >release
	mkdir modules
	(cd "all/usr/lib/modules/$release" && find . -name 'modules.builtin*' -o -name modules.order \
		-o -path './kernel/drivers/virtio/*.ko*' -o -name 'virtio_console.ko*') |
		cpio --quiet -pd -D "all/usr/lib/modules/$release" "$PWD/modules"
	find modules -name '*.xz' -exec unxz {} +
	rm -r all
}

# make_debian_vmlinux SUITE DEB_ARCH FLAVOUR
#
# For POWER and RISC-V Debian ships a vmlinux, and no vmlinuz. An empty file stands in for that.
make_debian_vmlinux() {
	install -D /dev/null all/boot/vmlinuz
	make_debian_kernel "$1" "$2" "$3"
	use_suite "$1" "$2"
	download "linux-image-$(<release)"
	dpkg-deb --fsys-tarfile "${debs[0]}" | tar -xO "./boot/vmlinux-$(<release)" >image
	rm -r "$downloads"
}

make_debian_source() {
	local package

	use_suite "$(suite_of "$1")" "$(dpkg --print-architecture)"
	package=$(depends linux-source | grep -m 1 '^linux-source-[0-9]')
	download "$package"
	dpkg-deb --fsys-tarfile "${debs[0]}" | tar -xO "./usr/src/$package.tar.xz" |
		xz -d -T0 | tar -x --strip-components=1 --no-same-owner
	rm -r "$downloads"
}

# get_debian_source VERSION: sets $made.
get_debian_source() {
	cached "source-$1" "the source of Linux $1" make_debian_source "$1"
}

# build_kernel SOURCE OUTPUT FRAGMENT...
#
# Configures OUTPUT from the fragments, if any, and builds it. Leaves image, release and modules/
# in the working directory, as make_debian_kernel does.
build_kernel() {
	local source=$1 output=$2 image
	local make=(in_buildroot make -C "$source" "-j$(nproc)" "ARCH=$kernel_arch"
		"CROSS_COMPILE=$triple-" KBUILD_BUILD_USER=pmcount KBUILD_BUILD_HOST=pmcount)

	shift 2
	[[ $output == "$source" ]] || make+=("O=$output")
	if (($#)); then
		cat "$@" >fragment
		"${make[@]}" "KCONFIG_ALLCONFIG=$PWD/fragment" allnoconfig
	else
		"${make[@]}" olddefconfig
	fi
	case $arch in
	arm64) image=arm64/boot/Image ;;
	*) image=$kernel_arch/boot/bzImage ;;
	esac
	"${make[@]}" "${image##*/}"
	if grep -qx CONFIG_MODULES=y "$output/.config"; then
		"${make[@]}" modules
	fi

	cp "$output/arch/$image" image.new
	mv image.new image
	cp "$output/include/config/kernel.release" release
	mkdir -p modules
	touch modules/modules.{order,builtin,builtin.modinfo}
	find modules -name '*.ko' -delete
	find "$output/drivers" -name 'virtio*.ko' -exec cp -t modules {} +
	ln -sfn "$output" build
}

get_debug_kernel() {
	local fragments=("$vm/base.config" "$vm/debug.config") version

	get_debian_source 6.1
	version=$(grep -h '^CONFIG' "${fragments[@]}" | digest)
	kernel_dir=$cache/kernel-debug-$arch-$version
	refresh "$kernel_dir" 1 "the debug kernel (this takes minutes)" \
		build_kernel "$made" "$kernel_dir/output" "${fragments[@]}"
	((!failed)) || exit "$EXIT_SETUP"
}

# A tree that has a .config is built with it, in place. Any other stays clean: it is built in the
# cache with base.config.
get_own_kernel() {
	local tree source output fragments=()

	tree=$(realpath "$1")
	source=$tree
	[[ ! -L $tree/source ]] || source=$(realpath "$tree/source")
	[[ -f $source/Kbuild && -f $source/Kconfig ]] || die "$1 is not a kernel tree"
	kernel_dir=$cache/kernel-own-$arch-$(digest <<<"$tree")
	output=$tree
	if [[ ! -f $tree/.config ]]; then
		output=$kernel_dir/output
		fragments=("$vm/base.config")
	fi
	mounts+=(--bind "$source" "$source" --bind "$tree" "$tree")
	refresh "$kernel_dir" "$$.$EPOCHREALTIME" "the kernel in $1" \
		build_kernel "$source" "$output" "${fragments[@]}"
	((!failed)) || exit "$EXIT_SETUP"
}

# get_kernel NAME|DIR
#
# Sets $kernel_dir, $release, $kernel_kind (debian, debug or own), and $kbuild to the make
# variables for a module. The build root must be there.
get_kernel() {
	local flavour=$deb_arch maker=make_debian_kernel suite

	case $1 in
	5.10 | 6.1 | 6.12 | latest | rt | 16k)
		kernel_kind=debian
		if [[ $SUITE == bookworm && $(suite_of "$1") == trixie* ]]; then
			die "Debian's kernel $1 is too new for the $arch build root: use 5.10 or 6.1"
		fi
		[[ $1 != 16k || $arch == arm64 ]] || die "the kernel with 16K pages needs --arch arm64"
		if [[ $arch == riscv64 && $(suite_of "$1") != trixie* ]]; then
			die "Debian has no kernel $1 for riscv64: use 6.12 or latest"
		fi
		case $arch in
		riscv64) maker=make_debian_vmlinux ;;
		ppc64le) maker=make_debian_vmlinux flavour=powerpc64le ;;
		esac
		[[ $1 != 16k ]] || flavour+=-16k
		[[ $1 != rt ]] || flavour=rt-$flavour
		# A long-term kernel's newest point release comes as a security update. Debian 11's have ended,
		# and a mirror may still list them when their files are gone.
		suite=$(suite_of "$1")
		[[ $1 == latest || $1 == 5.10 ]] || suite+=-security
		cached "kernel-$1-$arch" "Debian's kernel $1 for $arch" \
			"$maker" "$suite" "$deb_arch" "$flavour"
		kernel_dir=$made
		;;
	debug)
		kernel_kind=debug
		get_debug_kernel
		;;
	*)
		[[ -d $1 ]] ||
			die "unknown kernel '$1': use 5.10, 6.1, 6.12, latest, rt, 16k, debug or a directory"
		kernel_kind=own
		get_own_kernel "$1"
		;;
	esac
	release=$(<"$kernel_dir/release")
	kbuild=("KDIR=$(realpath "$kernel_dir/build")" "ARCH=$kernel_arch" "CROSS_COMPILE=$triple-"
		"CC=$triple-gcc")
}
