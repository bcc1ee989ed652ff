/* SPDX-License-Identifier: GPL-2.0-only */
/* --fail-above: limits on how much an event's count may rise from A to B. */
#ifndef PMCOUNT_DIFF_LIMIT_H
#define PMCOUNT_DIFF_LIMIT_H

#include "compare.h"

struct limit {
	const char *text; /* EVENT=N% */
	int name_length;
	double percent;
};

/* Dies unless @text, which must outlive the result, is of the form EVENT=N%. */
struct limit limit_parse(const char *text);
/* Returns 0, or else says why and returns 1 if B is above @limit, or EXIT_TROUBLE if that is not known. */
int limit_judge(const struct limit *limit, const struct comparison *comparison);

#endif
