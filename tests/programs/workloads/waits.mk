# SPDX-License-Identifier: GPL-2.0-only
waits_CFLAGS := -fno-omit-frame-pointer -fno-optimize-sibling-calls
