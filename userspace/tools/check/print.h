/* SPDX-License-Identifier: GPL-2.0-only */
/* Verdicts as KTAP or JSON, on standard output. */
#ifndef PMCOUNT_CHECK_PRINT_H
#define PMCOUNT_CHECK_PRINT_H

#include "checks.h"
#include "machine.h"

/* All that one invocation has to say. */
struct verdicts {
	const char *release, *arch; /* of the kernel that is judged; empty if unknown */
	const char *input;	    /* the recording's path, or NULL for a live run */
	const char *damage;	    /* why the recording is not whole, or NULL */
	struct machine machine;	    /* of a live run */
	struct outcome *outcomes;
	enum verdict verdict;
	int status;
};

/* KTAP is printed as the checks run, JSON at the end. */
void ktap_begin(const struct verdicts *verdicts);
void ktap_outcome(const struct outcome *outcome, size_t number);
void ktap_end(const struct verdicts *verdicts);
void json_verdicts(const struct verdicts *verdicts);

#endif
