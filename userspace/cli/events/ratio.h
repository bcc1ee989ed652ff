/* SPDX-License-Identifier: GPL-2.0-only */
/* The well-known ratios between events. */
#ifndef PMCOUNT_EVENTS_RATIO_H
#define PMCOUNT_EVENTS_RATIO_H

#include "attr.h"

/* A well-known ratio between two generic events. */
struct known_ratio {
	const char *numerator;
	const char *denominator; /* NULL for the elapsed time */
	const char *name;	 /* in report and diff; NULL if they do not show it */
	const char *unit;	 /* in stat */
	double scale;		 /* for @unit */
};

/*
 * The known ratio that has @events[@index] as its numerator, or NULL. Sets @denominator to the
 * index of the other event, for which @comparable(@context, @index, @denominator) must hold.
 */
const struct known_ratio *ratio_find(const struct named_attr *events, size_t count, size_t index,
				     bool (*comparable)(const void *, size_t, size_t),
				     const void *context, size_t *denominator);

#endif
