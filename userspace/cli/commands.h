/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands. argv[0] is the command's name, and the result is the exit status. */
#ifndef PMCOUNT_COMMANDS_H
#define PMCOUNT_COMMANDS_H

#include "util/options.h"

int cmd_record(char **argv);
int cmd_report(char **argv);
int cmd_diff(char **argv);
int cmd_stat(char **argv);
int cmd_explain(char **argv);
int cmd_list(char **argv);
int cmd_check(char **argv);

/* parse_options() for stat and record, which refuses perf's other options with advice. */
char **parse_perf_options(const struct argp *argp, char **argv, void *input);

#endif
