// SPDX-License-Identifier: GPL-2.0-only
/* Call chains, since get_perf_callchain() is not exported. Capturing one may run in NMI. */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/stacktrace.h>
#include <asm/irq_regs.h>
#ifdef CONFIG_X86
#include <asm/unwind.h>
#endif

#include "callchain.h"
#include "event.h"
#include "user.h"

/* More than enough for the frames between an interrupted instruction and the handler. */
#define HANDLER_FRAMES 32
#define NR_MARKERS 2

/* Process context. Free it with kvfree(). */
struct pmcount_callchain *pmcount_callchain_alloc(const struct pmcount_config *config,
						  const struct perf_event_attr *attr, int cpu)
{
	bool deep = config->flags & PMCOUNT_CONFIG_MAX_STACK;
	u32 addresses = deep ? attr->sample_max_stack : PMCOUNT_MAX_CALLCHAIN;
	u32 room = pmcount_sample_room(config) - pmcount_sample_size(config, attr);
	u32 entries = min_t(u32, addresses + (deep ? NR_MARKERS : 0), room / sizeof(u64));
	struct pmcount_callchain *chain;

	chain = kvzalloc_node(struct_size(chain, ips, entries + HANDLER_FRAMES), GFP_KERNEL_ACCOUNT,
			      cpu_to_node(cpu));
	if (chain) {
		chain->max_entries = entries;
		chain->max_addresses = addresses;
	}
	return chain;
}

static unsigned int room_for_addresses(const struct pmcount_callchain *chain)
{
	return min(chain->max_entries - chain->nr, chain->max_addresses - chain->nr_addresses);
}

/* @count addresses have been stored after the chain's end. One more than fits cuts it short. */
static bool keep_addresses(struct pmcount_callchain *chain, unsigned int count)
{
	unsigned int kept = min(count, room_for_addresses(chain));

	chain->nr += kept;
	chain->nr_addresses += kept;
	chain->truncated |= kept < count;
	return !chain->truncated;
}

static bool push(struct pmcount_callchain *chain, unsigned long ip)
{
	chain->ips[chain->nr] = ip;
	return keep_addresses(chain, 1);
}

/* A marker goes in only if an address can follow it. */
static bool push_marker(struct pmcount_callchain *chain, u64 marker)
{
	if (chain->nr + 2 > chain->max_entries || !room_for_addresses(chain))
		chain->truncated = true;
	else
		chain->ips[chain->nr++] = marker;
	return !chain->truncated;
}

#ifdef CONFIG_X86
static void capture_kernel(struct pmcount_callchain *chain, struct pt_regs *regs)
{
	struct unwind_state state;
	unsigned long ip;

	/* The registers of a software event lack this flag, and the stack has their address. */
	if (regs->flags & X86_EFLAGS_FIXED) {
		push(chain, instruction_pointer(regs));
		unwind_start(&state, current, regs, NULL);
	} else {
		unwind_start(&state, current, NULL, (void *)regs->sp);
	}
	for (; !unwind_done(&state); unwind_next_frame(&state)) {
		ip = unwind_get_return_address(&state);
		if (!ip || !push(chain, ip))
			break;
	}
}
#else
/* Follow the frame records. Adds nothing and fails unless they are all on the task's stack. */
static bool walk_task_stack(struct pmcount_callchain *chain, struct pt_regs *regs)
{
#ifdef CONFIG_ARM64
	unsigned long last = (unsigned long)&task_pt_regs(current)->stackframe;
	unsigned long lowest = (unsigned long)task_stack_page(current);
	unsigned int room = room_for_addresses(chain), count = 0;
	unsigned long *ips = chain->ips + chain->nr;
	unsigned long address = regs->regs[29];
	struct pmcount_frame *frame;

	if (pmcount_returns_are_traced())
		return false;
	while (count <= room && address >= lowest && address < last &&
	       IS_ALIGNED(address, sizeof(long))) {
		frame = (struct pmcount_frame *)address;
		/* Pointer authentication signs the bits above the address. */
		ips[count++] = READ_ONCE_NOCHECK(frame->return_address) | -TASK_SIZE_64;
		lowest = address + sizeof(*frame);
		address = READ_ONCE_NOCHECK(frame->next);
	}
	if (address == last || count > room) {
		keep_addresses(chain, count);
		return true;
	}
#endif
	return false;
}

static void capture_kernel(struct pmcount_callchain *chain, struct pt_regs *regs)
{
	unsigned long ip = instruction_pointer(regs), *trace;
	unsigned int count = 0, i = 0;

	push(chain, ip);
	if (walk_task_stack(chain, regs))
		return;
	/* The only exported unwinder starts here, so drop its frames up to the interrupted one. */
	trace = chain->ips + chain->nr;
#ifdef CONFIG_STACKTRACE
	count = stack_trace_save(trace, chain->max_entries + HANDLER_FRAMES - chain->nr, 0);
#endif
	while (i < count && trace[i] != ip)
		i++;
	while (++i < count && push(chain, trace[i]))
		;
}
#endif

static void capture_user(struct pmcount_callchain *chain, struct pt_regs *regs)
{
	push(chain, instruction_pointer(regs));
	keep_addresses(chain, pmcount_user_callers(regs, chain->ips + chain->nr,
						   room_for_addresses(chain) + 1));
}

/* What the running irq_work has interrupted: unless @kernel, the task's user code. Or NULL. */
struct pt_regs *pmcount_irq_work_regs(bool kernel)
{
	struct pt_regs *regs = kernel ? get_irq_regs() : NULL;
#ifdef CONFIG_X86
	struct unwind_state state;
	bool partial = false;

	/* x86 does not set irq_regs for this interrupt, but they are on the stack. */
	if (kernel && !regs) {
		for (unwind_start(&state, current, NULL, NULL); !unwind_done(&state) && !regs;
		     unwind_next_frame(&state))
			regs = unwind_get_entry_regs(&state, &partial);
		regs = partial ? NULL : regs;
	}
#endif
	if (regs || !current->mm)
		return regs;
	return user_mode(task_pt_regs(current)) ? task_pt_regs(current) : NULL;
}

void pmcount_callchain_capture(struct pmcount_callchain *chain, const struct perf_event_attr *attr,
			       struct pt_regs *regs)
{
	chain->nr = 0;
	chain->nr_addresses = 0;
	chain->truncated = false;
	if (!user_mode(regs) && !attr->exclude_kernel && !attr->exclude_callchain_kernel &&
	    push_marker(chain, PERF_CONTEXT_KERNEL))
		capture_kernel(chain, regs);
	regs = attr->exclude_callchain_user ? NULL : pmcount_user_regs(regs);
	if (regs && push_marker(chain, PERF_CONTEXT_USER))
		capture_user(chain, regs);
}
