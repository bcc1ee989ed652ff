// SPDX-License-Identifier: GPL-2.0-only
/* What must hold of pmcount_decide(), for every state and every set of facts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "kernel_shim.h"

#include "module/state.h"

#define NR_FACTS (2 * PMCOUNT_FACT_RETRY)
#define NR_INPUTS ((PMCOUNT_EVICTED + 1) * NR_FACTS)

static enum pmcount_state before;
static struct pmcount_decision after;
static unsigned int facts;

static bool decide(unsigned int input)
{
	before = input / NR_FACTS;
	facts = input % NR_FACTS;
	after = pmcount_decide(before, facts);
	return input < NR_INPUTS;
}

#define for_each_input() for (unsigned int input = 0; decide(input); input++)
#define fact(name) !!(facts & PMCOUNT_FACT_##name)
#define step(name) !!(after.steps & PMCOUNT_STEP_##name)

static bool holds_all(enum pmcount_state state)
{
	return state == PMCOUNT_COUNTING || state == PMCOUNT_RESERVED || state == PMCOUNT_KEPT;
}

static void no_state_claims_counters_that_it_lacks(void **state)
{
	for_each_input() {
		if (holds_all(after.state))
			assert_true(fact(COMPLETE) && !after.steps);
		if (after.state == PMCOUNT_COUNTING)
			assert_true(fact(TARGET) && fact(ACCOUNT));
	}
}

static void counters_are_held_for_nobody_only_by_leave(void **state)
{
	for_each_input() {
		if (fact(TARGET)) {
			assert_true(after.state != PMCOUNT_OFF && after.state != PMCOUNT_KEPT);
		} else if (after.state == PMCOUNT_KEPT) {
			assert_true(fact(MAY_KEEP) && before != PMCOUNT_OFF);
		} else {
			assert_int_equal(after.state, PMCOUNT_OFF);
			assert_int_equal(after.steps, before == PMCOUNT_OFF ? 0 : PMCOUNT_STEP_DEL);
		}
	}
}

static void older_pinned_events_find_the_counters_free(void **state)
{
	for_each_input() {
		if (fact(TARGET) && fact(OUTRANKED) && !fact(TRIED))
			assert_true(step(DEL_HARDWARE) && !step(ADD_HARDWARE) &&
				    !step(DEL_SOFTWARE));
		else if (fact(TARGET))
			assert_false(step(DEL));
	}
}

static void missing_counters_are_asked_for_once_and_then_awaited_or_reported(void **state)
{
	for_each_input() {
		bool lacking = fact(TARGET) && !fact(COMPLETE);

		assert_false(fact(TRIED) && step(ADD));
		if (lacking && !fact(TRIED) && !fact(OUTRANKED))
			assert_int_equal(after.steps, PMCOUNT_STEP_ADD);
		if (lacking && fact(TRIED))
			assert_int_equal(after.state,
					 fact(RETRY) ? PMCOUNT_WAITING : PMCOUNT_EVICTED);
		assert_int_equal(step(REPORT), after.state == PMCOUNT_EVICTED && fact(ACCOUNT));
	}
}

static void a_target_with_all_its_counters_counts_just_when_it_has_an_account(void **state)
{
	for_each_input() {
		if (fact(TARGET) && fact(COMPLETE) && (fact(TRIED) || !fact(OUTRANKED)))
			assert_int_equal(after.state,
					 fact(ACCOUNT) ? PMCOUNT_COUNTING : PMCOUNT_RESERVED);
	}
}

/* switch.c takes these two steps without asking. */
static void the_usual_switches_need_no_driver(void **state)
{
	unsigned int counts = PMCOUNT_FACT_TARGET | PMCOUNT_FACT_ACCOUNT | PMCOUNT_FACT_COMPLETE;
	unsigned int keeps = PMCOUNT_FACT_MAY_KEEP | PMCOUNT_FACT_COMPLETE;

	for_each_input() {
		if (holds_all(before) && (facts == counts || facts == keeps)) {
			assert_int_equal(after.state,
					 fact(TARGET) ? PMCOUNT_COUNTING : PMCOUNT_KEPT);
			assert_int_equal(after.steps, 0);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_state_claims_counters_that_it_lacks),
		cmocka_unit_test(counters_are_held_for_nobody_only_by_leave),
		cmocka_unit_test(older_pinned_events_find_the_counters_free),
		cmocka_unit_test(missing_counters_are_asked_for_once_and_then_awaited_or_reported),
		cmocka_unit_test(a_target_with_all_its_counters_counts_just_when_it_has_an_account),
		cmocka_unit_test(the_usual_switches_need_no_driver),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
