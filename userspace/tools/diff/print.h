/* SPDX-License-Identifier: GPL-2.0-only */
/* The forms of a comparison, on standard output. */
#ifndef PMCOUNT_CMD_DIFF_PRINT_H
#define PMCOUNT_CMD_DIFF_PRINT_H

#include "analysis/compare.h"

void diff_text(const struct comparison *comparison);
void diff_json(const struct comparison *comparison);

/* Whether the file at @path holds what "pmcount check --json" prints. */
bool is_check_result(const char *path);
/* Load two such files, and print what changed. */
void diff_check_results(const char *const paths[2], bool json);

#endif
