/* SPDX-License-Identifier: GPL-2.0-only */
/* Describing the machine that a live run is on. */
#ifndef PMCOUNT_CHECK_MACHINE_H
#define PMCOUNT_CHECK_MACHINE_H

#include <sys/utsname.h>

#include "util/util.h"

/* What a maintainer asks first about a live run. Texts are empty if they are not known. */
struct machine {
	struct utsname system;
	char cpu[128], pmu[64];
	uint64_t hz, max_sample_rate, cpu_time_max_percent;
	const char *hypervisor; /* "QEMU", "some", or "none" where the CPU can tell */
};

void machine_read(struct machine *machine);
bool machine_has_precise_events(void);

#endif
