/* SPDX-License-Identifier: GPL-2.0-only */
/* Sampling into a perf.data. */
#ifndef PMCOUNT_RECORD_RECORDER_H
#define PMCOUNT_RECORD_RECORDER_H

#include "configure.h"

/* Make a recording. Returns the exit status. */
int record(const struct record_options *options);

#endif
