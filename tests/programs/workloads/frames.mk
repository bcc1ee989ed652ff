# SPDX-License-Identifier: GPL-2.0-only
frames_CFLAGS := -O1 -fno-omit-frame-pointer
