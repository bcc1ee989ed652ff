/* SPDX-License-Identifier: GPL-2.0-only */
/* The forms of a comparison, on standard output. */
#ifndef PMCOUNT_DIFF_PRINT_H
#define PMCOUNT_DIFF_PRINT_H

#include "compare.h"

void diff_text(const struct comparison *comparison);
/* The command that compares the same two files by function, if there is one. */
void diff_suggest_perf(const struct comparison *comparison, const char *const paths[2]);
void diff_json(const struct comparison *comparison);

#endif
