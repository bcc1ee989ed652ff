/* SPDX-License-Identifier: GPL-2.0-only */
/* Comparing two results of "pmcount check --json". */
#ifndef PMCOUNT_DIFF_VERDICTS_H
#define PMCOUNT_DIFF_VERDICTS_H

#include "util/util.h"

/* Whether the file at @path holds what "pmcount check --json" prints. */
bool is_check_result(const char *path);
/* Load two such files, and print what changed. */
void diff_check_results(const char *const paths[2], bool json);

#endif
