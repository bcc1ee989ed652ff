/* SPDX-License-Identifier: GPL-2.0-only */
/* Running checks on a recording of perf's. */
#ifndef PMCOUNT_CHECK_RECORDING_H
#define PMCOUNT_CHECK_RECORDING_H

#include "checks.h"
#include "reader/reader.h"

/* Limits on records, counted once for each pair of events that they concern, and on pairs. */
#define MAX_ENTRIES 16000000
#define MAX_PAIRS 256

/* @leader and @member index a sample's values. False if @record means nothing to a trace. */
bool entry_from_record(const struct perfdata_record *record, size_t leader, size_t member,
		       struct entry *entry);
/* Read all of @reader, which must outlive the result. NULL if it is too large to judge. */
struct recording *recording_read(struct perfdata_reader *reader);
void recording_free(struct recording *recording);
/* Add a finding to @outcome for each pair of events that its check applies to. */
void recording_check(const struct recording *recording, struct outcome *outcome);

#endif
