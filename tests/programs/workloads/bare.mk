# SPDX-License-Identifier: GPL-2.0-only
bare_LIBS := -static -nostdlib
bare_atomic_LIBS := -static -nostdlib
bare_dynamic_LIBS := -pie -nostdlib
family_LIBS := -static
