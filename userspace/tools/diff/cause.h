/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing the largest cause of a difference, and putting it in words. */
#ifndef PMCOUNT_DIFF_CAUSE_H
#define PMCOUNT_DIFF_CAUSE_H

#include "compare.h"

/* Fill in the cause, the top thread and the summary. */
void comparison_explain(struct comparison *comparison);

#endif
