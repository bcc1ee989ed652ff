# SPDX-License-Identifier: GPL-2.0-only
# The library, the tool and the examples.

PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes -Wstrict-prototypes -Wvla \
	$(if $(WERROR),-Werror)
USER_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPMCOUNT_VERSION='"$(VERSION)"' \
	-Iuapi -Iuserspace/lib $(CPPFLAGS)
USER_CFLAGS = -std=gnu11 -pthread $(WARNINGS) $(CFLAGS)

SONAME := libpmcount.so.0
LIB_HEADERS := userspace/lib/pmcount.h uapi/pmcount_uapi.h
LIB_SOURCES := $(wildcard userspace/lib/*.c)
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(O)/%.o)
CLI_SOURCES := $(wildcard userspace/cli/*.c userspace/cli/*/*.c)
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(O)/%.o)
TOOLS_SOURCES := $(wildcard userspace/tools/*/*.c)
TOOLS_OBJECTS := $(TOOLS_SOURCES:%.c=$(O)/%.o)
EXAMPLES := $(patsubst userspace/examples/%.c,$(O)/examples/%,$(wildcard userspace/examples/*.c))

# Set either to nothing to build without it. libpfm4 is loaded at run time, where it is installed.
HAVE_LIBKMOD ?= 1
HAVE_LIBPFM ?= $(shell $(CC) $(CPPFLAGS) -E -include perfmon/pfmlib.h -x c /dev/null \
	>/dev/null 2>&1 && echo 1)

CLI_PACKAGES := $(if $(HAVE_LIBKMOD),libkmod) json-c libelf libzstd
CLI_CPPFLAGS = -Iuserspace/cli $(if $(HAVE_LIBKMOD),-DHAVE_LIBKMOD) $(if $(HAVE_LIBPFM),-DHAVE_LIBPFM) \
	$(shell $(PKG_CONFIG) --cflags $(CLI_PACKAGES))
TOOLS_CPPFLAGS = -Iuserspace/tools $(CLI_CPPFLAGS)
CLI_LIBS = $(shell $(PKG_CONFIG) --libs $(if $(filter -static,$(LDFLAGS)),--static) $(CLI_PACKAGES)) -lm -ldl

.PHONY: userspace static have-compiler have-libraries

userspace: $(O)/pmcount $(O)/$(SONAME) $(O)/libpmcount.a $(EXAMPLES)

# $(call missing,WHAT,DEBIAN_PACKAGES,FEDORA_PACKAGES)
missing = { printf '%s\n' >&2 "Building pmcount needs $(1):" \
	"  Debian, Ubuntu: sudo apt install $(strip $(2))" \
	"  Fedora:         sudo dnf install $(strip $(3))"; exit 1; }

have-compiler:
	@$(CC) $(CPPFLAGS) -E -include stdio.h -include linux/perf_event.h -x c /dev/null >/dev/null || \
		$(call missing,a C compiler and the C library's headers,gcc libc6-dev,gcc glibc-devel)

have-libraries:
	@$(PKG_CONFIG) --exists $(CLI_PACKAGES) && \
		$(CC) $(CPPFLAGS) -E -include stb/stb_ds.h -x c /dev/null >/dev/null || \
		$(call missing,pkg-config and the headers of $(CLI_PACKAGES) stb, \
			pkgconf libkmod-dev libjson-c-dev libelf-dev libstb-dev libzstd-dev, \
			pkgconf kmod-devel json-c-devel elfutils-libelf-devel stb-devel libzstd-devel)

$(LIB_OBJECTS): | have-compiler
$(CLI_OBJECTS) $(TOOLS_OBJECTS): | have-compiler have-libraries

$(LIB_OBJECTS): OBJECT_FLAGS = -fPIC -fvisibility=hidden -fno-semantic-interposition
$(CLI_OBJECTS): OBJECT_FLAGS = $(CLI_CPPFLAGS) -ffunction-sections
$(TOOLS_OBJECTS): OBJECT_FLAGS = $(TOOLS_CPPFLAGS) -ffunction-sections

# The assembler includes this, which the compiler's dependency files do not show.
$(O)/userspace/tools/check/reproducer.o: userspace/tools/check/reproducer/template.c

# The dependency files name $(O) itself, so that they hold however it is spelt the next time.
$(O)/%.o: %.c dkms.conf
	@mkdir -p $(@D)
	$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) $(OBJECT_FLAGS) -MMD -MP -MT '$$(O)/$*.o' -c -o $@ $<

$(O)/libpmcount.a: $(LIB_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(O)/$(SONAME): $(LIB_OBJECTS) userspace/lib/libpmcount.map
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) \
		-Wl,--version-script,userspace/lib/libpmcount.map -o $@ $(LIB_OBJECTS)

# This comes after the libraries, so that it supplies only what they lack.
STATIC_EXTRA := $(if $(filter -static,$(LDFLAGS)),$(O)/packaging/libelf-search.o)

$(O)/pmcount: $(CLI_OBJECTS) $(TOOLS_OBJECTS) $(O)/libpmcount.a $(STATIC_EXTRA)
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -Wl,--gc-sections -o $@ $(filter-out $(STATIC_EXTRA),$^) \
		$(CLI_LIBS) $(STATIC_EXTRA)

# One file to carry to another machine. It neither loads the module nor knows vendors' event names.
static:
	+$(MAKE) O=$(O)/static HAVE_LIBKMOD= HAVE_LIBPFM= LDFLAGS='$(LDFLAGS) -static' \
		WERROR=$(WERROR) CC='$(CC)' AR='$(AR)' PKG_CONFIG='$(PKG_CONFIG)' CFLAGS='$(CFLAGS)' \
		$(O)/static/pmcount
	cp $(O)/static/pmcount $(O)/pmcount-static

$(O)/examples/%: $(O)/userspace/examples/%.o $(O)/libpmcount.a
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^

.SECONDARY:
-include $(shell find $(O)/userspace $(O)/tests -name '*.d' -not -path '*/kmod/*' 2>/dev/null)
