// SPDX-License-Identifier: GPL-2.0-only
/* perf's helpers for user registers and stacks are not exported. */
#include <linux/perf_event.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "user.h"

/* How a 32-bit program's frame ends. On Arm the stack pointer lies between the two. */
struct frame32 {
	u32 next;
#ifdef CONFIG_ARM64
	u32 sp;
#endif
	u32 return_address;
};

#if defined(CONFIG_ARM64)

/* Its frame pointer is just past that. */
#define FRAME32_OFFSET sizeof(struct frame32)

static bool is_32bit(struct pt_regs *regs)
{
	return compat_user_mode(regs);
}

static unsigned long first_frame(struct pt_regs *regs)
{
	return is_32bit(regs) ? (u32)regs->compat_fp : regs->regs[29];
}

/* Returns how many bytes were not copied. The usual wrappers may take a lock for the ring. */
static unsigned long copy_user(void *to, unsigned long from, unsigned long size)
{
	if (!access_ok((void __user *)from, size))
		return size;
	pagefault_disable();
	size = raw_copy_from_user(to, (void __user *)from, size);
	pagefault_enable();
	return size;
}

/* Page faults are disabled. Two loads cost far less than a call to copy so little. */
static bool copy_frame(struct pmcount_frame *to, unsigned long address)
{
	const struct pmcount_frame __user *from = (void __user *)address;

	if (get_user(to->next, &from->next) || get_user(to->return_address, &from->return_address))
		return false;
	/* Pointer authentication signs the bits above the address. */
	to->return_address &= TASK_SIZE_64 - 1;
	return true;
}

static u64 reg_value(struct pt_regs *regs, unsigned int number, bool small)
{
	/* A 32-bit program's PC is also its register 15. */
	if (small && number == 15)
		return regs->pc;
	if (small && (number == PERF_REG_ARM64_SP || number == PERF_REG_ARM64_LR))
		return number == PERF_REG_ARM64_SP ? regs->compat_sp : regs->compat_lr;
	/* perf numbers the registers in the order of struct user_pt_regs. */
	return ((u64 *)&regs->user_regs)[number];
}

static unsigned long thread_pointer(const struct task_struct *task)
{
	return READ_ONCE(task->thread.uw.tp_value);
}

#elif defined(CONFIG_X86_64)

#define FRAME32_OFFSET 0

static bool is_32bit(struct pt_regs *regs)
{
	return !user_64bit_mode(regs);
}

static unsigned long first_frame(struct pt_regs *regs)
{
	return is_32bit(regs) ? (u32)regs->bp : regs->bp;
}

static unsigned long copy_user(void *to, unsigned long from, unsigned long size)
{
	return copy_from_user_nmi(to, (void __user *)from, size);
}

#define REG(name) offsetof(struct pt_regs, name)

/* perf_event_open() refuses the segment registers that are missing here. */
static u64 reg_value(struct pt_regs *regs, unsigned int number, bool small)
{
	static const u8 offsets[] = {
		[PERF_REG_X86_AX] = REG(ax),   [PERF_REG_X86_BX] = REG(bx),
		[PERF_REG_X86_CX] = REG(cx),   [PERF_REG_X86_DX] = REG(dx),
		[PERF_REG_X86_SI] = REG(si),   [PERF_REG_X86_DI] = REG(di),
		[PERF_REG_X86_BP] = REG(bp),   [PERF_REG_X86_SP] = REG(sp),
		[PERF_REG_X86_IP] = REG(ip),   [PERF_REG_X86_FLAGS] = REG(flags),
		[PERF_REG_X86_CS] = REG(cs),   [PERF_REG_X86_SS] = REG(ss),
		[PERF_REG_X86_R8] = REG(r8),   [PERF_REG_X86_R9] = REG(r9),
		[PERF_REG_X86_R10] = REG(r10), [PERF_REG_X86_R11] = REG(r11),
		[PERF_REG_X86_R12] = REG(r12), [PERF_REG_X86_R13] = REG(r13),
		[PERF_REG_X86_R14] = REG(r14), [PERF_REG_X86_R15] = REG(r15),
	};

	return regs_get_register(regs, offsets[number]);
}

static unsigned long thread_pointer(const struct task_struct *task)
{
	return READ_ONCE(task->thread.fsbase);
}

#else

#define FRAME32_OFFSET 0

static bool is_32bit(struct pt_regs *regs)
{
	return false;
}

static unsigned long first_frame(struct pt_regs *regs)
{
	return 0;
}

static unsigned long copy_user(void *to, unsigned long from, unsigned long size)
{
	return size;
}

static u64 reg_value(struct pt_regs *regs, unsigned int number, bool small)
{
	return 0;
}

static unsigned long thread_pointer(const struct task_struct *task)
{
	return 0;
}

#endif

#ifndef CONFIG_ARM64
static bool copy_frame(struct pmcount_frame *to, unsigned long address)
{
	return !copy_user(to, address, sizeof(*to));
}
#endif

/*
 * An x86 NMI can land in the entry code, while task_pt_regs() is still an earlier
 * entry's. The last steps of the way out look the same.
 */
static bool in_entry_code(struct pt_regs *interrupted)
{
	unsigned long sp = kernel_stack_pointer(interrupted);

	if (!IS_ENABLED(CONFIG_X86) || !in_nmi())
		return false;
	/* Handlers have a stack of their own. The NMI itself counts as one hard interrupt. */
	if (hardirq_count() > HARDIRQ_OFFSET || in_serving_softirq())
		return false;
	return sp < (unsigned long)task_stack_page(current) ||
	       sp > (unsigned long)task_pt_regs(current);
}

/* Where the running task entered the kernel; NULL if it has no user side, or that is not known. */
struct pt_regs *pmcount_user_regs(struct pt_regs *interrupted)
{
	struct pt_regs *regs = task_pt_regs(current);

	if (user_mode(interrupted))
		return interrupted;
	if (!current->mm || (current->flags & (PF_KTHREAD | PF_IO_WORKER)) ||
	    in_entry_code(interrupted))
		return NULL;
	/* A user-mode helper has kernel registers here until its exec is done. */
	return user_mode(regs) ? regs : NULL;
}

static bool copy_frame32(struct pmcount_frame *to, unsigned long address)
{
	struct frame32 frame;

	if (copy_user(&frame, address - FRAME32_OFFSET, sizeof(frame)))
		return false;
	*to = (struct pmcount_frame){ frame.next, frame.return_address };
	return true;
}

/* Follow the frame pointers, and store up to @room return addresses. Returns how many. */
unsigned int pmcount_user_callers(struct pt_regs *regs, unsigned long *ips, unsigned int room)
{
	unsigned long address = first_frame(regs), limit = TASK_SIZE, previous = 0;
	bool small = is_32bit(regs);
	struct pmcount_frame frame;
	unsigned int count = 0;

	pagefault_disable();
	/* The stack is the thread's to fill: it must not loop, or forge a marker. */
	while (count < room && address > previous &&
	       IS_ALIGNED(address, small ? sizeof(u32) : sizeof(long)) &&
	       (small ? copy_frame32(&frame, address) : copy_frame(&frame, address)) &&
	       frame.return_address && frame.return_address < limit) {
		ips[count++] = frame.return_address;
		previous = address;
		address = frame.next;
	}
	pagefault_enable();
	return count;
}

u64 *pmcount_user_write_regs(u64 *field, struct pt_regs *interrupted, u64 mask)
{
	struct pt_regs *regs = pmcount_user_regs(interrupted);
	bool small = regs && is_32bit(regs);

	if (!regs) {
		*field++ = PERF_SAMPLE_REGS_ABI_NONE;
		memset(field, 0, hweight64(mask) * sizeof(u64));
		return field + hweight64(mask);
	}
	*field++ = small ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
	for (; mask; mask &= mask - 1)
		*field++ = reg_value(regs, __ffs64(mask), small);
	return field;
}

/*
 * The copy ends at the first page that is not in memory, or at the top of @task's stack. Above
 * the main thread's lie the arguments and the environment. Another thread's pointer to its local
 * storage lies just above its stack, and beyond that is whatever was mapped before it.
 */
u64 *pmcount_user_write_stack(u64 *field, const struct task_struct *task,
			      struct pt_regs *interrupted, u32 size)
{
	struct pt_regs *regs = pmcount_user_regs(interrupted);
	unsigned long sp = regs ? user_stack_pointer(regs) : TASK_SIZE, wanted;

	*field = 0;
	if (sp < TASK_SIZE) {
		/* Where a top lies below the stack pointer, the difference wraps and is ignored. */
		wanted = min(READ_ONCE(current->mm->start_stack) - sp, thread_pointer(task) - sp);
		wanted = min3(wanted, TASK_SIZE - sp, (unsigned long)size);
		*field = wanted - copy_user(field + 1, sp, wanted);
	}
	return field + 1 + size / sizeof(u64);
}
