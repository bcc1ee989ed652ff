/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCOUNT_SAMPLE_H
#define PMCOUNT_SAMPLE_H

#include <linux/perf_event.h>

void pmcount_overflow(struct perf_event *core, struct perf_sample_data *data, struct pt_regs *regs);
void pmcount_sample_woken(struct irq_work *work);

#endif
