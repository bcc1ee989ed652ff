/* SPDX-License-Identifier: GPL-2.0-only */
/* Showing a check's fault with nothing of pmcount's: in a C program, or with stock perf. */
#ifndef PMCOUNT_CHECK_REPRODUCER_H
#define PMCOUNT_CHECK_REPRODUCER_H

#include "checks.h"

/* A C program that repeats the live run behind @outcome's verdict, and judges it. */
void reproducer_print(const struct outcome *outcome);
/* KTAP comments on how to show @outcome's failure without pmcount. */
void reproducer_print_hint(const struct outcome *outcome);

#endif
