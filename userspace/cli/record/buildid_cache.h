/* SPDX-License-Identifier: GPL-2.0-only */
/* perf's build-id cache, which keeps a copy of each program so that its symbols outlive it. */
#ifndef PMCOUNT_RECORD_BUILDID_CACHE_H
#define PMCOUNT_RECORD_BUILDID_CACHE_H

#include "buildid.h"

/* Find the user's cache. Until this is called, it has nothing and takes nothing. */
void build_id_cache_open(void);
bool build_id_cache_is_open(void);
/* Whether it has the file that has @map's build id. */
bool build_id_cache_has(const struct perfdata_mmap2 *map);
/* Copy that file in, if it can still be found. Returns whether the cache has it now. */
bool build_id_cache_add(const struct perfdata_mmap2 *map, const char *name);

#endif
