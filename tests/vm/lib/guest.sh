# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # See common.sh.
#
# A running guest. All that is known of it is in one directory, $state, so that other processes than
# the one that booted it can send it commands:
#
#   pid       QEMU's, while the guest can be used
#   port.*    the two directions of the agent's port
#   log       the kernel's messages since they were last checked
#   console   what the kernel printed: all there is to read once the agent is gone
#   busy      a command has not been answered
#   icount    the guest runs under -icount
#   failure   why the guest was stopped

# How a report begins, be it from WARN, an oops, lockdep, RCU, a sanitizer, kmemleak or a watchdog.
readonly KERNEL_REPORT='^\[[ 0-9.]*\] (-+\[ cut here \]-+|(watchdog: )?BUG:|WARNING:|UBSAN:|Oops|'\
'Internal error|Unable to handle|Kernel panic|INFO: (task .* blocked|trying to register)|'\
'(rcu: )?INFO: rcu.* stall|kmemleak: [0-9]+ new suspected)'

arch=arm64 kernel=6.1 cpus='' icount=false hybrid=false share='' append='' timeout=600 packages=()
pmu='' skid='' armv9=false

# parse_options ARG...: leaves what follows the options in $command.
parse_options() {
	while (($#)); do
		case $1 in
		--arch | --kernel | --cpus | --pmu | --skid | --share | --append | --timeout | --with)
			(($# > 1)) || die "$1 needs a value"
			case $1 in
			--append) append+=" $2" ;;
			--with) packages+=("$2") ;;
			*) printf -v "${1#--}" %s "$2" ;;
			esac
			shift
			;;
		--icount) icount=true ;;
		--hybrid) hybrid=true ;;
		--armv9) armv9=true ;;
		-h | --help) usage && exit ;;
		--) shift && break ;;
		-*) die "unknown option '$1'; see --help" ;;
		*) break ;;
		esac
		shift
	done
	command=("$@")

	set_arch "$arch"
	if $armv9; then
		[[ $arch == arm64 ]] || die "--armv9 needs --arch arm64"
		! $hybrid || die "--armv9 and --hybrid exclude each other"
	fi
	if $hybrid; then
		[[ $arch == arm64 ]] || die "--hybrid needs --arch arm64"
		[[ ${cpus:=2} != 1 ]] || die "--hybrid needs at least 2 CPUs"
	fi
	if [[ -n $pmu ]]; then
		[[ $arch == x86_64 ]] || die "--pmu needs --arch x86_64"
		[[ -v X86_PMUS[$pmu] ]] || die "--pmu takes intel, amd or amd-legacy, not '$pmu'"
	elif [[ -n $skid ]]; then
		die "--skid needs --pmu"
	fi
	[[ ${skid:=0} =~ ^(0|[1-9][0-9]{0,8})$ ]] || die "--skid takes a whole number, not '$skid'"
	[[ ${cpus:=1} =~ ^[1-9][0-9]*$ ]] || die "--cpus takes a positive number, not '$cpus'"
	[[ $timeout =~ ^[1-9][0-9]*$ ]] || die "--timeout takes whole seconds, not '$timeout'"
	[[ -z $share || -d $share ]] || die "--share takes a directory, not '$share'"
}

# Makes all that the guest needs, and puts its kernel and initramfs in $state.
assemble() {
	need "${HOST_PACKAGES[@]}"
	get_emulator
	get_buildroot
	get_kernel "$kernel"
	get_system "$kernel" "${packages[@]}"
	get_modules
	get_programs
	get_client

	ln -sf "$client" "$state/client"
	ln -sf "$kernel_dir/image" "$state/image"
	cat "$system" "$modules" "$programs" >"$state/initramfs"
	if [[ -n $share ]]; then
		mkdir "$state/layer"
		ln -s "$(realpath "$share")" "$state/layer/share"
		# shellcheck disable=SC2094 # The shared directory may be the one that holds $state.
		(cd "$state/layer" && find share/ -mindepth 1 ! -samefile "$state/initramfs" -print0 |
			cpio --quiet -0 -o -H newc -R 0:0) >>"$state/initramfs"
		rm -r "$state/layer"
	fi
}

# supervise OWNER SECONDS PID: no guest outlives the process that it serves, or its time.
supervise() {
	local end=$((SECONDS + $2))

	trap '' HUP INT TERM
	while kill -0 "$3"; do
		if ! kill -0 "$1" || ((SECONDS > end)); then
			kill -KILL "$3"
		fi
		sleep 1
	done
}

# launch OWNER SECONDS
launch() (
	cd "$state" || exit
	qemu_command
	rm -f port.{in,out} busy failure icount
	mkfifo port.{in,out}
	: >log
	: >console
	! $icount || : >icount

	# Whoever reads the caller's descriptors must not have to wait for the guest.
	for fd in "/proc/$BASHPID/fd"/*; do
		fd=${fd##*/}
		((fd <= 2 || fd == 255)) || exec {fd}>&-
	done
	# QEMU holds the port from its first moment, so an end of file always means that it is gone.
	exec 3<>port.in 4<>port.out
	"${qemu[@]}" </dev/null >qemu.log 2>&1 &
	exec 3>&- 4>&-
	echo $! >pid
	supervise "$1" "$2" $! </dev/null >/dev/null 2>&1 &
)

guest_stop() {
	if [[ -f $state/pid ]]; then
		kill -KILL "$(<"$state/pid")" 2>/dev/null || true
		rm "$state/pid"
	fi
}

# guest_fail STATUS MESSAGE FILE...: stops the guest, since many warnings come only once a boot.
guest_fail() {
	local status=$1 message=$2

	shift 2
	guest_stop
	{
		(cd "$state" && cat "$@") | tr -d '\r' | tail -n 300
		echo "vm: $message"
	} | tee "$state/failure" >&2
	exit "$status"
}

# check_log STATUS MESSAGE: empties the kernel's log, or fails with the first report in it.
check_log() {
	if grep -E -m 1 -B 40 -A 250 "$KERNEL_REPORT" "$state/log" >"$state/report"; then
		guest_fail "$1" "$2" report
	fi
	: >"$state/log"
}

# converse SECONDS [COMMAND...]: sets $outcome to the client's status and $status to the command's.
converse() {
	local pid

	pid=$(<"$state/pid")
	outcome=0
	: >"$state/busy"
	kill -CONT "$pid" 2>/dev/null || true
	# Opening a FIFO both ways first keeps the real open from waiting for a QEMU that has died.
	# shellcheck disable=SC2094
	"$state/client" "$1" "$state/log" "${@:2}" 6<>"$state/port.in" 3>"$state/port.in" \
		6<>"$state/port.out" 4<"$state/port.out" 6>&- 5>"$state/status" || outcome=$?
	status=$(<"$state/status")
	rm "$state/busy"
	# An idle -icount guest races from timer to timer on a whole core. It cannot notice a pause.
	if [[ -f $state/icount ]]; then
		kill -STOP "$pid" 2>/dev/null || true
	fi
}

# guest_exec SECONDS COMMAND...: sets $status, or exits if the kernel is at fault.
guest_exec() {
	[[ -f $state/pid ]] || die "the guest is not running"
	[[ ! -f $state/busy ]] || guest_fail "$EXIT_SETUP" "the last command is unfinished" console
	converse "$@"
	case $outcome in
	0) ;;
	"$EXIT_TIMEOUT") guest_fail "$EXIT_TIMEOUT" "the command did not end in $1 s" console ;;
	"$EXIT_SETUP") guest_fail "$EXIT_SETUP" "lost the command's input or output" /dev/null ;;
	*) guest_fail "$EXIT_KERNEL" "the guest died" console qemu.log ;;
	esac
	check_log "$EXIT_KERNEL" "the kernel reported a fault"
}

# guest_boot OWNER SECONDS: boots a guest that lasts at most that long, and loads the module.
guest_boot() {
	local limit=${PMCOUNT_BOOT_TIMEOUT:-180} setup=true tries_left

	assemble
	# The debug kernel now and then hangs before it runs a command or has loaded the module.
	for tries_left in 2 1 0; do
		launch "$1" $(($2 + 2 * limit))
		converse "$limit" </dev/null
		((outcome == EXIT_TIMEOUT && tries_left)) || break
		say "no answer in $limit s, so booting again after: $(tail -n 1 "$state/console")"
		guest_stop
	done
	rm "$state/initramfs"
	((outcome == 0)) || guest_fail "$EXIT_SETUP" "the kernel did not boot" console qemu.log
	check_log "$EXIT_SETUP" "the kernel reported a fault while it booted"

	! $has_module || setup="modprobe pmcount"
	# The module's tracepoints stay patched in, for the reason at hold_perf_hooks() in agent.c.
	if ((cpus > 1)) && ! $icount; then
		setup="(cd /sys/kernel/tracing && echo 0 >tracing_on && echo 4 >buffer_size_kb &&
			echo sched_switch sched_process_exec sched_process_exit task_newtask \
			task_rename cgroup_attach_task >set_event); $setup"
	fi
	# Idle time is free under -icount, and lets the work left over from booting end.
	! $icount || setup+=" && sleep 5"
	guest_exec "$limit" sh -c "$setup" </dev/null
	if ((status)) && [[ $kernel_kind == own ]]; then
		say "pmcount.ko does not load in this kernel: going on WITHOUT the module"
	elif ((status)); then
		guest_fail "$EXIT_SETUP" "the module did not load" console
	fi
}
