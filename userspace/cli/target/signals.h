/* SPDX-License-Identifier: GPL-2.0-only */
/* The signals that the tool catches, on its own behalf or on that of the measured command. */
#ifndef PMCOUNT_TARGET_SIGNALS_H
#define PMCOUNT_TARGET_SIGNALS_H

#include "util/util.h"

/* Remember the signals' actions, which children get back. */
void signals_save(void);
/* Give them back. Safe after fork(). */
void signals_restore(void);
/* Catch SIGCHLD and the signals that ask to stop. Returns a descriptor that they make readable. */
int signals_catch(void);
/* Catch one more, such as SIGUSR2, which does not ask to stop. */
void signals_catch_one(int number);
/* Whether that has come since the previous call. */
bool signals_take_usr2(void);
/* The latest signal that asked to stop, or 0. */
int signals_stop_request(void);
/* Clear the descriptor. Returns what to send to the command, or 0: a terminal has done it. */
int signals_to_forward(void);
/* If SIGINT ended the command with @status, die of it too, so that a shell stops its script. */
void signals_pass_on(int status);

#endif
