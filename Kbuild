# SPDX-License-Identifier: GPL-2.0-only

obj-m := pmcount.o
pmcount-y := $(addprefix module/, account.o callchain.o descriptor.o device.o event.o group.o \
	hotplug.o limit.o main.o neighbour.o offcpu.o pause.o period.o pmu.o record.o release.o ring.o room.o \
	sample.o sampler.o sched.o session.o sideband.o snapshot.o switch.o target.o task.o \
	throttle.o totals.o user.o waiters.o)
pmcount-$(CONFIG_CGROUP_PERF) += module/cgroup.o

pmcount-version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(src)/dkms.conf)
ccflags-y := -I$(src)/uapi -DPMCOUNT_VERSION='"$(pmcount-version)"'

# Distributions backport, so module/compat.h goes by what the headers say and not by version.
# $(call pmcount-probe,MACRO,PATTERN,HEADER)
pmcount-probe = $(shell grep -qsE '$(2)' $(srctree)/include/$(3) && echo -D$(1))

ccflags-y += $(call pmcount-probe,HAVE_CYCLE_COUNTER_31,ARMV8_PMU_CYCLE_IDX,linux/perf/arm_pmuv3.h)
ccflags-y += $(call pmcount-probe,HAVE_EXEC_STATE,dumpable,linux/sched/exec_state.h)
ccflags-y += $(call pmcount-probe,HAVE_EXIT_GROUP_DEAD,bool group_dead,trace/events/sched.h)
ccflags-y += $(call pmcount-probe,HAVE_FORMAT_LOST,atomic64_t\s+lost_samples,linux/perf_event.h)
ccflags-y += $(call pmcount-probe,HAVE_KRETPROBE_INSTANCES,kretprobe_instances,linux/sched.h)
ccflags-y += $(call pmcount-probe,HAVE_SPLIT_CONTEXTS,perf_event_ctxp\[,linux/sched.h)
ccflags-y += $(call pmcount-probe,HAVE_SWITCH_PREV_STATE,unsigned int prev_state,trace/events/sched.h)
ccflags-y += $(call pmcount-probe,HAVE_TIMER_DELETE_SYNC,int timer_delete_sync,linux/timer.h)
ccflags-y += $(call pmcount-probe,HAVE_U64_CLONE_FLAGS,u64 clone_flags,trace/events/task.h)
ccflags-y += $(call pmcount-probe,HAVE_VM_FLAGS_MOD,void vm_flags_mod,linux/mm.h)
