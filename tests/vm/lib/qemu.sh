# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # See common.sh.
#
# The emulated machines.

# Linux chooses the driver by vendor, family and model. These are Skylake, Zen 4 and Zen 2.
declare -grA X86_PMUS=(
	["intel"]="vendor=GenuineIntel,family=6,model=94,x-pmu-version=4"
	["amd"]="family=25,model=17,xlevel=0x80000022,x-pmu-version=2"
	["amd-legacy"]="family=23,model=49,x-pmu-version=1"
)

qemu_package() {
	case $arch in
	arm64) echo qemu-system-arm ;;
	x86_64) echo qemu-system-x86 ;;
	ppc64le) echo qemu-system-ppc ;;
	s390x | riscv64)
		# Later releases moved these out of qemu-system-misc.
		if apt-cache show "qemu-system-${arch%64}" 2>/dev/null | grep '^Version:' >/dev/null; then
			echo "qemu-system-${arch%64}"
		else
			echo qemu-system-misc
		fi
		;;
	esac
}

# Sets $emulator to the start of the command line.
get_emulator() {
	emulator=("qemu-system-${triple%%-*}")
	[[ $arch != ppc64le ]] || emulator=(qemu-system-ppc64)
	if [[ -n $pmu ]]; then
		get_pmu_qemu
	elif ! command -v "${emulator[0]}" >/dev/null; then
		need "$(qemu_package)"
	fi
}

# hybrid_tree: rewrites the machine's device tree so that each half of the CPUs has a PMU of its own.
#
# Both PMUs use the same per-CPU interrupt. Telling them apart takes a fourth cell in the
# controller's interrupt specifiers, which then every device has to give.
hybrid_tree() {
	local dtb=hybrid.dtb gic node cpu type cells=() halves=("" "")
	local types=("arm,cortex-a53-pmu" "arm,cortex-a72-pmu")

	need device-tree-compiler
	"${qemu[@]}" -machine "dumpdtb=$dtb" 2>/dev/null
	gic=/$(fdtget -l "$dtb" / | grep '^intc')
	fdtput -r "$dtb" /pmu "/$(fdtget -l "$dtb" / | grep '^pcie')"
	for node in $(fdtget -l "$dtb" /); do
		read -r -a cells < <(fdtget -d '' "$dtb" "/$node" interrupts)
		((${#cells[@]})) || continue
		# shellcheck disable=SC2046 # One word per cell.
		fdtput "$dtb" "/$node" interrupts $(printf '%s %s %s 0 ' "${cells[@]}")
	done
	fdtput "$dtb" "$gic" '#interrupt-cells' 4

	for ((cpu = 0; cpu < cpus; cpu++)); do
		halves[cpu >= cpus / 2]+=" $(fdtget "$dtb" "/cpus/cpu@$cpu" phandle)"
	done
	for type in 0 1; do
		node=$gic/ppi-partitions/interrupt-partition-$type
		fdtput -p "$dtb" "$node" phandle $((0xa000 + type))
		# shellcheck disable=SC2086 # One word per CPU.
		fdtput "$dtb" "$node" affinity ${halves[type]}
		fdtput -p -t s "$dtb" "/pmu-$type" compatible "${types[type]}"
		fdtput "$dtb" "/pmu-$type" interrupts 1 7 4 $((0xa000 + type))
	done
}

# qemu_command: sets $qemu, for the guest whose image, initramfs and any disk are in the working
# directory.
qemu_command() {
	local bus megabytes core=cortex-a72
	# Without nokaslr, no two boots would cost the same number of instructions.
	local line="panic=-1 oops=panic loglevel=5 log_buf_len=1M printk.devkmsg=on nokaslr"

	line+=" cryptomgr.notests rdinit=/init"
	megabytes=$((1024 + 3 * ($(stat -c %s initramfs) >> 20)))
	# A pseries machine's memory comes in blocks of 256 MiB.
	[[ $arch != ppc64le ]] || megabytes=$(((megabytes | 255) + 1))
	qemu=("${emulator[@]}" -accel tcg -smp "$cpus" -m "$megabytes" -nodefaults
		-no-user-config -display none -no-reboot)
	case $arch in
	arm64)
		# The A72 has no 16K pages.
		[[ $kernel != 16k ]] || core=cortex-a76
		if $armv9; then
			# QEMU's own cipher signs pointers much faster than the architecture's.
			core=max,pauth-impdef=on
			qemu+=(-machine virtualization=on)
		fi
		qemu+=(-machine "virt,gic-version=3" -cpu "$core")
		bus=device line+=" console=ttyAMA0"
		;;
	x86_64)
		qemu+=(-machine pc -cpu "qemu64${pmu:+,${X86_PMUS[$pmu]},x-pmu-skid=$skid}")
		# The check of the timer's interrupt fails when the host is busy.
		bus=pci line+=" console=ttyS0 no_timer_check"
		;;
	s390x)
		qemu+=(-machine s390-ccw-virtio -cpu max)
		bus=ccw line+=" console=ttysclp0"
		;;
	riscv64)
		# Without Sscofpmf the counters have no interrupt, and the driver refuses to sample.
		qemu+=(-machine virt -cpu "rv64,sscofpmf=on")
		bus=device line+=" console=ttyS0"
		;;
	ppc64le)
		# QEMU's built-in firmware spares the seconds that SLOF takes.
		qemu+=(-machine "pseries,x-vof=on" -cpu power9)
		# It leaves the NVRAM blank, which the kernel warns of, unless QEMU has a setting to store.
		qemu+=(-prom-env "use-nvramrc?=false")
		bus=pci line+=" console=hvc0"
		;;
	esac
	if [[ $kernel_kind == debug ]]; then
		line+=" irqchip.gicv3_pseudo_nmi=1"
	fi
	if $icount; then
		qemu+=(-icount "shift=0,sleep=off" -rtc clock=vm)
	fi
	if [[ -f disk ]]; then
		qemu+=(-drive "file=disk,format=raw,if=virtio,cache=unsafe")
	fi
	if $hybrid; then
		hybrid_tree
		qemu+=(-dtb hybrid.dtb)
	fi
	qemu+=(-kernel image -initrd initramfs -append "$line$append" -serial file:console
		-chardev "pipe,id=port,path=port" -device "virtio-serial-$bus,max_ports=2"
		-device "virtserialport,chardev=port,nr=1")
}
