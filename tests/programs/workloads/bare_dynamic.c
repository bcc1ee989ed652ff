// SPDX-License-Identifier: GPL-2.0-only
/* The same program, started by the dynamic loader. */
#include "bare.c" /* NOLINT(bugprone-suspicious-include) */
