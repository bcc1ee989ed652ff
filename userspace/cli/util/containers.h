/* SPDX-License-Identifier: GPL-2.0-only */
/* Growing arrays, hash maps and sets of ids. util.h includes this. */
#ifndef PMCOUNT_UTIL_CONTAINERS_H
#define PMCOUNT_UTIL_CONTAINERS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Growing arrays are stb_ds's: arrput(), arrlenu(), arrfree() and so on. NULL is an empty one. */
#define STBDS_REALLOC(context, old, size) xreallocarray(old, 1, size)
#define STBDS_FREE(context, memory) free(memory)
#include <stb/stb_ds.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): @item is declared here. */
#define array_for_each(item, array) \
	for (typeof((array)[0]) *item = (array); item && item < (array) + arrlen(array); item++)
/* NOLINTEND(bugprone-macro-parentheses) */
#define array_append(bytes, data, size) memcpy(arraddnptr(bytes, size), data, size)
#define array_sort(array, compare) \
	((array) ? qsort(array, arrlenu(array), sizeof((array)[0]), compare) : (void)0)

int compare_doubles(const void *a, const void *b);

/* The items of one of tsearch()'s trees, in order, as a growing array of pointers. */
void *tree_items(const void *tree);

/* A hash map from 64-bit ids to numbers. All zero is empty. stb_ds's own would trip UBSan. */
struct idmap {
	struct idmap_slot *slots;
	size_t count, capacity;
};

/* Returns the value that @id had before, or 0. */
uint64_t idmap_set(struct idmap *map, uint64_t id, uint64_t value);
/* The value of @id, or 0. */
uint64_t idmap_value(const struct idmap *map, uint64_t id);
/* The same where values are indexes into an array: -1 if there is none. */
ssize_t idmap_index(const struct idmap *map, uint64_t id);
void idmap_free(struct idmap *map);

/* A set of CPUs, threads or processes is a growing array of int, sorted and without repeats. */
#define IDS_MAX_CPU 65535

/* Returns whether @id is new. */
bool ids_add(int **ids, int id);
bool ids_has(const int *ids, int id);
/* Add a list such as "0,2-3", of numbers up to @max. Returns false if @text is not one. */
bool ids_parse(int **ids, const char *text, int max, bool ranges);

#endif
