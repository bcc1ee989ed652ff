# SPDX-License-Identifier: GPL-2.0-only
# The tests that compile the module's own sources against kernel_shim.h.

SHIM := $(O)/tests/unit/shim
SHIMMED := $(wildcard module/period.[ch] module/ring.[ch] module/state.h module/throttle.[ch])

module_ring_CFLAGS = -I. -I$(SHIM) -fno-strict-aliasing -Wno-unused-parameter -Wno-unused-variable \
	-Wno-empty-body
module_throttle_CFLAGS = $(module_ring_CFLAGS)
module_state_CFLAGS = $(module_ring_CFLAGS)
module_throttle_LIBS = -lm

$(patsubst %,$(O)/tests/unit/module_%.o,ring state throttle): $(SHIM)/made

$(SHIM)/made: $(SHIMMED)
	@for header in $$(sed -n 's/^.include <\(linux.*\)>/\1/p' $^ | grep -Ev '/(errno|types)'); do \
		install -D -m 644 /dev/null $(SHIM)/$$header || exit; done
	@touch $@
