/* SPDX-License-Identifier: GPL-2.0-only */
/* libpfm4's names, if it is installed, as a resolver for libpmcount. */
#ifndef PMCOUNT_EVENTS_VENDOR_H
#define PMCOUNT_EVENTS_VENDOR_H

#include "util/util.h"

pmcount_resolve_fn vendor_resolve;
pmcount_names_fn vendor_names;
bool vendor_available(void);

#endif
