# SPDX-License-Identifier: GPL-2.0-only
# Installing, removing and packaging. docs/installing.md is the manual.
#
#   install            install-module and install-tools
#   install-tools      all but the module, for use with DKMS: the next three
#   install-user       the tool and the library
#   install-docs       man pages, examples and the completion
#   install-system     who may use the device, and loading at boot

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/pmcount
# udev and systemd do not look under just any prefix.
SYSTEMDIR ?= $(if $(filter /usr /usr/,$(PREFIX)),/usr/lib,/etc)

MAN_PAGES := $(patsubst docs/man/%.scd,%,$(wildcard docs/man/*.scd))
# $(call man_path,PAGE): pmcount.1 goes into man1/.
man_path = $(MANDIR)/man$(subst .,,$(suffix $(1)))/$(1)
EXAMPLE_SOURCES := $(wildcard userspace/examples/*.c)
COMPLETION = $(DATADIR)/bash-completion/completions/pmcount
UDEV_RULE = $(SYSTEMDIR)/udev/rules.d/60-pmcount.rules
SYSUSERS = $(SYSTEMDIR)/sysusers.d/pmcount.conf
MODULES_LOAD = $(SYSTEMDIR)/modules-load.d/pmcount.conf
MODULE_FILE := updates/pmcount.ko

INSTALLED = $(BINDIR)/pmcount $(addprefix $(INCLUDEDIR)/,$(notdir $(LIB_HEADERS))) \
	$(addprefix $(LIBDIR)/,$(SONAME) libpmcount.so libpmcount.a pkgconfig/pmcount.pc) \
	$(foreach page,$(MAN_PAGES),$(call man_path,$(page))) \
	$(addprefix $(DOCDIR)/examples/,$(notdir $(EXAMPLE_SOURCES))) \
	$(COMPLETION) $(UDEV_RULE) $(SYSUSERS) $(MODULES_LOAD)

# $(call live,COMMAND): what tells the running system is left out when files are only staged, and
# for a user who installs under a prefix of their own.
live = $(if $(DESTDIR)$(filter-out 0,$(shell id -u)),,PATH="$$PATH:/usr/sbin:/sbin"; $(1))

.PHONY: man install install-module install-tools install-user install-docs install-system uninstall deb

man: $(MAN_PAGES:%=$(O)/man/%)

$(O)/man/%: docs/man/%.scd
	@command -v scdoc >/dev/null || $(call missing,scdoc for its man pages,scdoc,scdoc)
	@mkdir -p $(@D)
	scdoc <$< >$@

install: install-module install-user install-docs install-system
	$(call live,packaging/device start)

install-tools: install-user install-docs install-system
	$(call live,packaging/device start)

install-module: module
	$(need_headers)
	install -D -m 644 $(O)/module/pmcount.ko "$(DESTDIR)/lib/modules/$(KERNEL_RELEASE)/$(MODULE_FILE)"
	$(call live,depmod $(KERNEL_RELEASE))

install-user: $(O)/pmcount $(O)/$(SONAME) $(O)/libpmcount.a
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(O)/pmcount
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" $(LIB_HEADERS)
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(O)/$(SONAME) $(O)/libpmcount.a
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libpmcount.so"
	sed -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
		userspace/lib/pmcount.pc.in | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/pmcount.pc"
	$(call live,ldconfig)

install-docs: man
	$(foreach page,$(MAN_PAGES), \
		install -D -m 644 $(O)/man/$(page) "$(DESTDIR)$(call man_path,$(page))" &&) true
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)/examples" $(EXAMPLE_SOURCES)
	install -D -m 644 packaging/completion.bash "$(DESTDIR)$(COMPLETION)"

install-system:
	install -D -m 644 packaging/udev.rules "$(DESTDIR)$(UDEV_RULE)"
	install -D -m 644 packaging/sysusers.conf "$(DESTDIR)$(SYSUSERS)"
	install -D -m 644 packaging/modules-load.conf "$(DESTDIR)$(MODULES_LOAD)"
	$(call live,groupadd --force --system pmcount)

# The module goes from every kernel, since the one that it was installed for may no longer be the
# running one. Of directories, only pmcount's own go: the others may have been there before.
uninstall:
	rm -f $(INSTALLED:%="$(DESTDIR)%")
	for dir in "$(DESTDIR)$(DOCDIR)/examples" "$(DESTDIR)$(DOCDIR)"; do \
		test ! -d "$$dir" || rmdir --ignore-fail-on-non-empty "$$dir" || exit; \
	done
	for module in "$(DESTDIR)"/lib/modules/*/$(MODULE_FILE); do \
		test -f "$$module" || continue; \
		rm "$$module" && rmdir --ignore-fail-on-non-empty "$${module%/*}" || exit; \
		$(or $(call live,depmod "$$(basename "$${module%/$(MODULE_FILE)}")"),:) || exit; \
	done
	$(call live,ldconfig)
	$(if $(PACKAGED),,$(call live,packaging/device stop))
	$(if $(PACKAGED),,$(call live,! getent group pmcount >/dev/null || groupdel pmcount))

# The device and the group stay while the package pmcount-dkms provides them too.
PACKAGED = $(filter installed,$(shell dpkg-query -W -f '$${db:Status-Status}' pmcount-dkms 2>/dev/null))

SOURCE_FILES := $(wildcard CHANGELOG.md CONTRIBUTING.md Kbuild LICENSE LICENSES Makefile \
	README.md debian dkms.conf docs module packaging scripts tests uapi userspace)

# dpkg builds inside the source and writes to the directory above, so it is given a copy.
deb:
	@command -v dpkg-query >/dev/null || { echo "'make deb' needs Debian or Ubuntu." >&2; exit 1; }
	@scripts/need build-essential debhelper dh-dkms fakeroot libelf-dev libjson-c-dev \
		libkmod-dev libpfm4-dev libstb-dev libzstd-dev pkgconf scdoc
	rm -rf $(O)/deb && mkdir -p $(O)/deb/pmcount-$(VERSION)
	cp -R $(SOURCE_FILES) $(O)/deb/pmcount-$(VERSION)
	cd $(O)/deb/pmcount-$(VERSION) && env -u MAKEFLAGS -u MAKELEVEL -u DESTDIR dpkg-buildpackage -us -uc
	rm -rf $(O)/deb/pmcount-$(VERSION)
	@ls $(O)/deb/*.deb
