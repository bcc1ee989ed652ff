/* SPDX-License-Identifier: GPL-2.0-only */
/* Records of where the kernel's code lies. */
#ifndef PMCOUNT_RECORD_KERNEL_H
#define PMCOUNT_RECORD_KERNEL_H

#include "synthesize.h"

/* The kernel, its modules and its BPF programs. Returns false if their addresses are hidden. */
bool kernel_synthesize(const struct synthesizer *out);

#endif
