# SPDX-License-Identifier: GPL-2.0-only
# "make fuzz" runs each of FUZZERS for FUZZ_SECONDS. tests/host/fuzz/run builds them, with clang.

FUZZ_SECONDS ?= 600
FUZZ_PROGRAMS := $(call test_programs,host/fuzz)

reader_LIBS := -Wl,--wrap=ioctl

$(FUZZ_PROGRAMS:=.o): OBJECT_FLAGS = -Itests $(TOOLS_CPPFLAGS)

$(FUZZ_PROGRAMS): %: %.o $(O)/libcli.a $(O)/libpmcount.a
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $($(@F)_LIBS) $(CLI_LIBS)

.PHONY: fuzz
fuzz:
	@O='$(O)' tests/host/fuzz/run $(FUZZ_SECONDS) $(FUZZERS)
