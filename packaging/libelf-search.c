// SPDX-License-Identifier: GPL-2.0-only
/*
 * For "make static" only. The libelf.a of elfutils 0.192, as in Debian 13, calls these wrappers of
 * tsearch(3) and was built without them. They are weak, so a libelf that has its own keeps those.
 *
 * libelf's tree is a struct that begins with the root. Its lock is not needed here, since no Elf
 * handle is shared between threads.
 */
#include <search.h>
#include <stddef.h>

#define __weak __attribute__((weak))

void eu_search_tree_init(void **root);
void eu_search_tree_fini(void **root, void (*free_item)(void *));
void *eu_tsearch(const void *key, void **root, comparison_fn_t compare);
void *eu_tdelete(const void *key, void **root, comparison_fn_t compare);

__weak void eu_search_tree_init(void **root)
{
	*root = NULL;
}

__weak void eu_search_tree_fini(void **root, void (*free_item)(void *))
{
	tdestroy(*root, free_item);
	*root = NULL;
}

__weak void *eu_tsearch(const void *key, void **root, comparison_fn_t compare)
{
	return tsearch(key, root, compare);
}

__weak void *eu_tdelete(const void *key, void **root, comparison_fn_t compare)
{
	return tdelete(key, root, compare);
}
