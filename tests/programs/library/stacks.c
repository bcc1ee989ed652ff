// SPDX-License-Identifier: GPL-2.0-only
/* Call chains, user registers and user stacks. This is built with frame pointers. */
#include <asm/perf_regs.h>
#include <errno.h>
#include <string.h>

#include "fixture.h"

#define SAMPLES harvest.records[PMCOUNT_RECORD_SAMPLE]
#define DEPTH 200
#define STACK_SIZE 8192
#define CANARY 0x0123456789abcdefULL

#if defined(__aarch64__)
#define REGS (1ULL << PERF_REG_ARM64_SP | 1ULL << PERF_REG_ARM64_PC)
#elif defined(__x86_64__)
#define REGS (1ULL << PERF_REG_X86_SP | 1ULL << PERF_REG_X86_IP)
#else
#define REGS 0
#endif

static uintptr_t return_address, canary_address;
static uint64_t expected_frames;

/* Runs the session under @depth frames that all return to one address. */
__attribute__((noipa)) static void descend(int depth)
{
	volatile uint64_t canary = CANARY;

	if (depth) {
		descend(depth - 1);
	} else {
		return_address = (uintptr_t)__builtin_return_address(0);
		canary_address = (uintptr_t)&canary;
		start();
		loop(5 * MILLION);
		ok(pmcount_session_pause(session));
	}
	assert_int_equal(canary, CANARY);
}

static void check_depth(const struct pmcount_item *item)
{
	const __u64 *chain;
	uint64_t frames = 0;

	if (item->record->type != PMCOUNT_RECORD_SAMPLE)
		return;
	chain = pmcount_sample_field(session, (const void *)item->record, PMCOUNT_FIELD_CALLCHAIN);
	for (uint64_t i = 1; i <= chain[0]; i++)
		frames += chain[i] == return_address;
	assert_int_equal(frames, expected_frames);
	assert_int_equal(!!(item->flags & PMCOUNT_RECORD_F_TRUNCATED), frames < DEPTH);
}

static void describe_chains(uint64_t max_stack)
{
	describe("cycles:u", 300000);
	set(PMCOUNT_OPT_FIELDS, PMCOUNT_FIELD_CALLCHAIN);
	set(PMCOUNT_OPT_MAX_STACK, max_stack);
}

static void expect_frames(uint64_t max_stack, uint64_t frames)
{
	describe_chains(max_stack);
	expected_frames = frames;
	harvest.visit = check_depth;
	attach();
	descend(DEPTH);
	finish();
	assert_int_equal(SAMPLES, 16);
}

/* These four run with kernel.perf_event_max_stack at 400. */
TEST(whole_chain)
{
	expect_frames(400, DEPTH);
}

/* The sampled address comes first. */
TEST(truncated_chain)
{
	expect_frames(50, 49);
}

TEST(default_chain)
{
	expect_frames(0, PMCOUNT_MAX_CALLCHAIN - 2);
}

TEST(chain_too_deep)
{
	describe_chains(401);
	assert_int_equal(pmcount_session_attach_thread(session, 0), -EOVERFLOW);
	assert_non_null(strstr(pmcount_error(), "kernel.perf_event_max_stack=401"));
}

static void check_user_state(const struct pmcount_item *item)
{
	const struct pmcount_sample *sample = (const void *)item->record;
	const __u64 *regs, *stack;

	if (item->record->type != PMCOUNT_RECORD_SAMPLE)
		return;
	regs = pmcount_sample_field(session, sample, PMCOUNT_FIELD_REGS_USER);
	stack = pmcount_sample_field(session, sample, PMCOUNT_FIELD_STACK_USER);
	assert_int_equal(regs[0], PERF_SAMPLE_REGS_ABI_64);
	assert_int_equal(regs[2], sample->ip);
	assert_in_range(stack[0], canary_address - regs[1] + 8, STACK_SIZE);
	assert_int_equal(stack[1 + (canary_address - regs[1]) / 8], CANARY);
	assert_int_equal(pmcount_sample_field(session, sample, PMCOUNT_FIELD_CALLCHAIN)[2],
			 sample->ip);
}

TEST(user_state)
{
	describe_chains(0);
	set(PMCOUNT_OPT_REGS_USER, REGS);
	set(PMCOUNT_OPT_STACK_USER, STACK_SIZE);
	harvest.visit = check_user_state;
	attach();
	descend(0);
	finish();
	assert_int_equal(SAMPLES, 16);
}

TEST(stack_too_large)
{
	describe("cycles:u", 300000);
	set(PMCOUNT_OPT_STACK_USER, 65528);
	assert_int_equal(pmcount_session_attach_thread(session, 0), -EMSGSIZE);
}
