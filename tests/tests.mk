# SPDX-License-Identifier: GPL-2.0-only
#
# The checks. Each script installs what it needs; TESTS and CHECKS are their arguments, as in
# "make test TESTS='guests latest'" and "make lint CHECKS=format".

.PHONY: test test-all test-install test-patched lint coverage compile_commands.json

test:
	@O='$(O)' tests/run $(TESTS)

test-all:
	@O='$(O)' tests/run --all $(TESTS)

# pmcount check on kernels that are mended or broken on purpose. It builds three kernels.
test-patched:
	@O='$(O)' tests/run tests/kernel/patched.bats host
	@O='$(O)' tests/run tests/kernel/series.bats host

lint:
	@tests/lint $(CHECKS)

# For "tests/lint layers": of tools/, the core may name only the commands in its table.
$(O)/pmcount-core: $(CLI_OBJECTS) $(O)/libpmcount.a
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(CLI_LIBS) \
		$(foreach command,report diff check explain,-Wl,--defsym=cmd_$(command)=0)

test-install:
	@tests/install/run $(TESTS)

coverage:
	@O='$(O)' tests/coverage

# For editors and clang-tidy. bear must see every file compiled, so the build is a fresh one.
$(O)/compile_commands.json: $(CLI_SOURCES) $(TOOLS_SOURCES) $(LIB_SOURCES) \
		$(wildcard tests/*/*.c tests/*/*/*.c)
	@scripts/need bear
	rm -rf $(O)/bear && mkdir -p $(O)
	+bear --output $@ -- $(MAKE) O=$(O)/bear CFLAGS=-O0 WERROR=$(WERROR) \
		DESTDIR=$(abspath $(O))/bear/stage PREFIX=/usr userspace unit install-tests

compile_commands.json: $(O)/compile_commands.json
	cp $< $@
