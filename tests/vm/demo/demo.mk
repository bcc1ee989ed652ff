# SPDX-License-Identifier: GPL-2.0-only

DEMO_KERNEL ?= 6.1

.PHONY: demo install-demo

demo:
	@tests/vm/run --kernel $(DEMO_KERNEL) --icount -- pmcount-demo

install-tests: | install-demo

install-demo: tests/vm/demo/pmcount-demo
	install -D -m 755 -t $(DESTDIR)$(BINDIR) $^
