# SPDX-License-Identifier: GPL-2.0-only
# The tool on the scripted machine of scripted.c, and a decoder of its recordings.

SCRIPTED := $(O)/tests/host/golden/scripted
SCRIPTED_CALLS = $(sort $(shell grep -o '__wrap_[a-z][a-z0-9_]*' tests/host/golden/scripted.c))

$(SCRIPTED): %: %.o $(CLI_OBJECTS) $(TOOLS_OBJECTS) $(O)/libpmcount.a
	$(CC) $(USER_CFLAGS) $(LDFLAGS) $(SCRIPTED_CALLS:__wrap_%=-Wl,--wrap=%) -o $@ $^ $(CLI_LIBS)

FIELDS := $(O)/tests/host/golden/fields

$(FIELDS).o: OBJECT_FLAGS = $(TOOLS_CPPFLAGS)

$(FIELDS): %: %.o $(O)/libcli.a $(O)/libpmcount.a
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(CLI_LIBS)

unit: $(SCRIPTED) $(FIELDS)
