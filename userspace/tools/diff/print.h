/* SPDX-License-Identifier: GPL-2.0-only */
/* The forms of a comparison, on standard output. */
#ifndef PMCOUNT_DIFF_PRINT_H
#define PMCOUNT_DIFF_PRINT_H

#include "compare.h"

void diff_text(const struct comparison *comparison);
void diff_json(const struct comparison *comparison);

#endif
