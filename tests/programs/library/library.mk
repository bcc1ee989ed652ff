# SPDX-License-Identifier: GPL-2.0-only
# The tests of the library and the module together: cmocka cases that tests/guest/library/ run.

.PHONY: install-library-tests

stacks_CFLAGS := -fno-omit-frame-pointer

$(O)/tests/programs/library/library-test: $(patsubst %.c,$(O)/%.o,$(wildcard tests/programs/library/*.c)) \
		$(O)/libpmcount.a
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs cmocka)

install-tests: | install-library-tests

install-library-tests: $(O)/tests/programs/library/library-test
	install -D -m 755 -t $(DESTDIR)$(BINDIR) $^
