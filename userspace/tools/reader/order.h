/* SPDX-License-Identifier: GPL-2.0-only */
/* A queue of records in order of time. */
#ifndef PMCOUNT_READER_ORDER_H
#define PMCOUNT_READER_ORDER_H

#include "util/util.h"

/* Records that wait for their turn. Those of equal times keep their order. All zero is empty. */
struct order {
	struct order_entry *heap;
	uint64_t nr_added;
};

/* @record comes from malloc(), and belongs to @order until it is popped. */
void order_add(struct order *order, uint64_t time, void *record);
/* The earliest time; UINT64_MAX if there is no record. */
uint64_t order_next_time(const struct order *order);
/* Remove the earliest record; NULL if there is none. */
void *order_pop(struct order *order);
void order_free(struct order *order);

#endif
