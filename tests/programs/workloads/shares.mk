# SPDX-License-Identifier: GPL-2.0-only
shares_CFLAGS := -fno-omit-frame-pointer
