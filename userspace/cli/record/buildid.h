/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the build ids of the kernel and of mapped files. */
#ifndef PMCOUNT_RECORD_BUILDID_H
#define PMCOUNT_RECORD_BUILDID_H

#include <limits.h>
#include <sys/stat.h>

#include "perfdata/format.h"
#include "util/util.h"

struct build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[PERFDATA_BUILD_ID_MAX];
};

/* The build id of the ELF file that @fd reads. */
struct build_id build_id_of_elf(int fd);
/* The same for the regular file @path, whose status is @file. False if it cannot be opened. */
bool build_id_of_file(struct build_id *id, const char *path, const struct stat *file);
bool build_id_is_of(const struct build_id *id, const struct perfdata_mmap2 *map);
/* The one in a file of bare ELF notes, as sysfs has for the kernel and its modules. */
struct build_id build_id_of_notes(const char *path);
/* Put @id, if there is one, in place of @map's device and inode. */
void build_id_set(struct perfdata_mmap2 *map, const struct build_id *id);
/*
 * Give @map the id of the file called @name, as that process sees it, if it can be found. A file
 * is looked at once for each @round of reading the rings.
 */
void build_id_find(struct perfdata_mmap2 *map, const char *name, uint64_t round);
/* Open @path if it has the build id that @map has. Otherwise -1, with ENOENT if it has another. */
int build_id_open(const struct perfdata_mmap2 *map, const char *path);

#define MAPPED_PATH_SIZE (PATH_MAX + 32)

/* One of the paths that may lead to a mapped file, counted from 0. False if there are no more. */
bool mapped_file_path(char path[MAPPED_PATH_SIZE], int attempt, const struct perfdata_mmap2 *map,
		      const char *name);

#endif
