# SPDX-License-Identifier: GPL-2.0-only
# The programs that tests run. One .c file is one program; NAME_CFLAGS and NAME_LIBS add to its build.

test_programs = $(patsubst %.c,$(O)/%,$(wildcard tests/$(1)/*.c))

GUEST_PROGRAMS := $(call test_programs,programs/workloads) $(call test_programs,programs)
UNIT_TESTS := $(call test_programs,unit)

.PHONY: unit install-tests

-include $(wildcard tests/*/*.mk tests/*/*/*.mk)

$(O)/tests/%.o: OBJECT_FLAGS = -Itests $($(basename $(@F))_CFLAGS)
$(O)/tests/unit/%.o: OBJECT_FLAGS = -Itests $(TOOLS_CPPFLAGS) $($(basename $(@F))_CFLAGS)

$(GUEST_PROGRAMS): %: %.o $(O)/libpmcount.a
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $($(@F)_LIBS)

$(O)/libcli.a: $(filter-out %/main.o,$(CLI_OBJECTS) $(TOOLS_OBJECTS))
	rm -f $@ && $(AR) rcs $@ $^

$(UNIT_TESTS): %: %.o $(O)/libcli.a $(O)/libpmcount.a
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $($(@F)_LIBS) $(CLI_LIBS) \
		$(shell $(PKG_CONFIG) --libs cmocka)

unit: $(UNIT_TESTS)

install-tests: $(GUEST_PROGRAMS) $(EXAMPLES)
	$(if $^,install -D -m 755 -t $(DESTDIR)$(BINDIR) $^)
