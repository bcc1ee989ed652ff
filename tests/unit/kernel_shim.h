/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Enough of the kernel to run the module's ring, throttle, period and state in one thread of a
 * test. The kernel headers that they include are empty files, made by module.mk.
 */
#ifndef PMCOUNT_TESTS_KERNEL_SHIM_H
#define PMCOUNT_TESTS_KERNEL_SHIM_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pmcount_uapi.h"

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef int32_t s32;
typedef __s64 s64;

#define HZ 250
#define NSEC_PER_SEC 1000000000L
#define IS_ENABLED(option) (option)
#define CONFIG_CPU_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

#define likely(x) (x)
#define unlikely(x) (x)
#define barrier()
#define READ_ONCE(x) (x)
#define WRITE_ONCE(x, value) ((x) = (value))
#define smp_load_acquire(p) (*(p))
#define smp_store_release(p, value) (*(p) = (value))
#define container_of(p, type, member) ((type *)((char *)(p) - __builtin_offsetof(type, member)))

#define U64_MAX UINT64_MAX
#define BIT(n) (1U << (n))
#define BIT_ULL(n) (1ULL << (n))
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define max3(a, b, c) max(max(a, b), c)
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define clamp_t(type, x, low, high) min_t(type, max_t(type, x, low), high)
#define mul_u64_u32_shr(a, b, shift) ((u64)((unsigned __int128)(a) * (b) >> (shift)))
#define fls64(x) ((x) ? 64 - __builtin_clzll(x) : 0)
#define fls(x) ((x) ? 32 - __builtin_clz(x) : 0)
#define div_u64(a, b) ((u64)(a) / (u32)(b))
#define div64_u64(a, b) ((u64)(a) / (u64)(b))
#define DIV_ROUND_UP_ULL(a, b) (((u64)(a) + (b)-1) / (b))

/* A wait queue counts its wake-ups. */
typedef unsigned int wait_queue_head_t;
#define init_waitqueue_head(queue) (*(queue) = 0)
#define wake_up_interruptible_all(queue) (++*(queue))

struct irq_work {
	void (*function)(struct irq_work *work);
};
#define init_irq_work(work, callback) ((work)->function = (callback))
#define irq_work_queue(work) (work)->function(work)
#define irq_work_sync(work)

#define PAGE_SIZE ((unsigned long)getpagesize())
#define PAGE_SHIFT __builtin_ctz(getpagesize())

typedef int gfp_t;
enum {
	GFP_KERNEL_ACCOUNT,
	__GFP_ZERO,
	__GFP_NOWARN,
	__GFP_RETRY_MAYFAIL,
	PAGE_KERNEL,
	VM_MAP
};

struct page;
#define alloc_pages_node(node, gfp, order) \
	((void)(gfp),                      \
	 mmap(NULL, PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
#define __free_page(page) munmap(page, PAGE_SIZE)
#define kvmalloc_array(count, size, gfp) calloc(count, size)
#define kvfree free
#define fatal_signal_pending(task) false
#define cond_resched()

static size_t vmap_size;

/* One area at a time. A page that cannot be touched follows it. */
static inline void *vmap(struct page **pages, size_t count, int flags, int protection)
{
	char *area;

	vmap_size = (count + 1) * PAGE_SIZE;
	area = mmap(NULL, vmap_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (size_t i = 0; i < count; i++)
		mremap(pages[i], 0, PAGE_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, area + i * PAGE_SIZE);
	return area;
}
#define vunmap(area) munmap(area, vmap_size)

/* Mappings are tested in a guest. */
struct vm_area_struct {
	unsigned long vm_flags;
};
enum {
	VM_MAYSHARE = 1,
	VM_WRITE,
	VM_MAYWRITE,
	VM_DONTEXPAND,
	VM_DONTDUMP
};
#define vma_pages(vma) 0
#define vm_flags_mod(vma, set, clear)
#define vm_insert_page(vma, address, page) 0

#define PMCOUNT_COMPAT_H
#define PMCOUNT_GFP_MAPPABLE GFP_KERNEL_ACCOUNT

#endif
