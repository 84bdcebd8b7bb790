# `make install`, `make uninstall`, `make deb` and `make dist`: see Documentation/install.md.

PREFIX ?= /usr/local
ASCIIDOCTOR ?= asciidoctor

# Other .adoc files are fragments that these include.
MAN_SOURCES := $(wildcard Documentation/perf-c2c*.adoc)
MAN_PAGES := $(patsubst Documentation/%.adoc,$(O)/man/%.1,$(MAN_SOURCES))
COMMAND_PAGES := $(filter-out %/perf-c2c.1,$(MAN_PAGES))

# zsh and dash pass PREFIX=~/.local on with its tilde.
expand_home = $(patsubst ~/%,$(HOME)/%,$(1))
INSTALL_ROOT = $(call expand_home,$(DESTDIR))$(call expand_home,$(PREFIX))
MAN_DIR := share/man/man1
COMPLETION_DIR := share/bash-completion/completions
# In /usr the name perf-c2c.1 is perf's, so the overview is always there as perf-sharing.1.
OVERVIEW_ALIAS := $(if $(filter /usr,$(abspath $(PREFIX))),,$(MAN_DIR)/perf-c2c.1)
INSTALLED := bin/perf-c2c bin/perf-sharing libexec/perf-c2c/perf \
	$(COMPLETION_DIR)/perf-c2c $(COMPLETION_DIR)/perf-sharing $(OVERVIEW_ALIAS) \
	$(addprefix $(MAN_DIR)/,perf-sharing.1 $(notdir $(COMMAND_PAGES)))

.PHONY: man install install-program install-man uninstall deb dist
man: $(MAN_PAGES)

$(O)/man/%.1: Documentation/%.adoc $(filter-out $(MAN_SOURCES),$(wildcard Documentation/*.adoc))
	@mkdir -p $(@D)
	$(ASCIIDOCTOR) --backend manpage --failure-level WARN -a reproducible \
		-a mansource='perf-c2c $(VERSION)' -a manmanual='perf-c2c Manual' -o $@ $<

HAVE_ASCIIDOCTOR := $(shell command -v $(ASCIIDOCTOR))
install: install-program $(if $(HAVE_ASCIIDOCTOR),install-man)
	$(if $(HAVE_ASCIIDOCTOR),,@echo "The man pages were left out: they need asciidoctor." >&2)

# The links are relative, so that the tree can be moved.
install-program: $(PROGRAM)
	install -D -m 755 $(PROGRAM) '$(INSTALL_ROOT)/bin/perf-c2c'
	ln -sf perf-c2c '$(INSTALL_ROOT)/bin/perf-sharing'
	install -d '$(INSTALL_ROOT)/libexec/perf-c2c'
	ln -sf ../../bin/perf-c2c '$(INSTALL_ROOT)/libexec/perf-c2c/perf'
	install -D -m 644 packaging/completion.bash '$(INSTALL_ROOT)/$(COMPLETION_DIR)/perf-c2c'
	ln -sf perf-c2c '$(INSTALL_ROOT)/$(COMPLETION_DIR)/perf-sharing'

install-man: $(MAN_PAGES)
	install -D -m 644 -t '$(INSTALL_ROOT)/$(MAN_DIR)' $(COMMAND_PAGES)
	install -m 644 $(O)/man/perf-c2c.1 '$(INSTALL_ROOT)/$(MAN_DIR)/perf-sharing.1'
	$(if $(OVERVIEW_ALIAS),ln -sf perf-sharing.1 '$(INSTALL_ROOT)/$(OVERVIEW_ALIAS)')

uninstall:
	rm -f $(foreach file,$(INSTALLED),'$(INSTALL_ROOT)/$(file)')
	[ ! -d '$(INSTALL_ROOT)/libexec/perf-c2c' ] || rmdir '$(INSTALL_ROOT)/libexec/perf-c2c'

deb:
	$(call install_debs,$(BUILD_DEBS) asciidoctor dpkg-dev)
	rm -rf $(O)/deb
	$(MAKE) $(PARALLEL) install PREFIX=/usr DESTDIR='$(abspath $(O))/deb/debian/perf-c2c'
	packaging/build-deb $(O)/deb $(VERSION) $(O)

DIST_NAME = perf-c2c-$(VERSION)-$(MACHINE)
DIST_ARCHIVE = $(patsubst %/$(MACHINE),%,$(O))/$(DIST_NAME).tar.gz

dist:
	$(call install_debs,$(if $(SYSROOT),$(CROSS_DEBS),$(BUILD_DEBS) libdebuginfod1) asciidoctor)
	rm -rf $(O)/dist
	$(MAKE) $(PARALLEL) $(O)/dist/launcher install PREFIX=/ DESTDIR='$(abspath $(O))/dist/$(DIST_NAME)'
	CC='$(CC)' STRIP=$(TOOL_PREFIX)strip SYSROOT='$(SYSROOT)' \
		packaging/build-dist $(O)/dist/$(DIST_NAME) $(O)/dist/launcher $(DIST_ARCHIVE)

$(O)/dist/launcher: packaging/launcher.c | $(SYSROOT)
	@mkdir -p $(@D)
	$(CC) -O2 -static -D_GNU_SOURCE $(WARNINGS) -o $@ $<
