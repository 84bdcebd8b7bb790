# `make` builds ./perf-c2c and installs nothing. Documentation/development.md lists the other targets.

VERSION := 0.2.0

include mk/cross.mk

# O: where objects go. PROGRAM: where the program goes. Set both to keep builds side by side.
O ?= build
PROGRAM ?= $(if $(filter build,$(O)),.,$(O))/perf-c2c
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

# pkg-config's names. A least version is the one that brought the newest function that we call.
LEAST_GLIB := 2.68
REQUIRED := glib-2.0>=$(LEAST_GLIB) libelf libdw>=0.171 libzstd liblzma libdeflate numa libtraceevent \
	jansson>=2.11 libprotobuf-c libbpf>=1.0
PACKAGES = $(foreach package,$(REQUIRED),$(firstword $(subst >=, ,$(package))))
UTIL_SOURCES := $(sort $(shell find util -name '*.c'))
UI_SOURCES := $(sort $(shell find ui -name '*.c'))
COMMAND_SOURCES := main.c $(sort $(wildcard builtin-*.c))

# GLib then warns of what came after that version, and not of what was deprecated after it.
FEATURES := $(patsubst %,-DGLIB_VERSION_%=GLIB_VERSION_$(subst .,_,$(LEAST_GLIB)),MIN_REQUIRED MAX_ALLOWED)

ifdef NO_SLANG
UI_SOURCES := $(filter-out ui/browsers/%,$(UI_SOURCES))
else
REQUIRED += slang
FEATURES += -DHAVE_SLANG
endif

ifdef SANITIZE
SANITIZER_FLAGS := -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
endif

WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes $(if $(WERROR),-Werror)
# Deferred, so that the targets that install the libraries can run before they are there.
PACKAGE_CFLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null))
ALL_CPPFLAGS = -I. -I$(O) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"' $(FEATURES) \
	$(PACKAGE_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -pthread $(WARNINGS) $(SANITIZER_FLAGS) $(CFLAGS)
LIBS = -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -liberty -lZydis -lm $(LDLIBS)

UTIL_ARCHIVE := $(O)/libperf-c2c-util.a
UI_ARCHIVE := $(O)/libperf-c2c-ui.a
objects = $(patsubst %.c,$(O)/%.o,$(1))
link = $(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

.PHONY: all clean FORCE
all: $(PROGRAM)

$(PROGRAM): $(call objects,$(COMMAND_SOURCES)) $(UI_ARCHIVE) $(UTIL_ARCHIVE)
	$(link)

$(UTIL_ARCHIVE): $(call objects,$(UTIL_SOURCES))
$(UI_ARCHIVE): $(call objects,$(UI_SOURCES))
$(O)/%.a:
	@rm -f $@
	$(AR) rcs $@ $^

$(O)/%.o: %.c $(O)/flags
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

# Changes with the flags, so that `make NO_SLANG=1` after `make` rebuilds.
BUILD_FLAGS = $(CC) $(FEATURES) $(CPPFLAGS) $(ALL_CFLAGS) $(VERSION)
$(O)/flags: FORCE | $(SYSROOT)
	@PKG_CONFIG='$(PKG_CONFIG)' PREPROCESS='$(CC) -E $(CPPFLAGS)' mk/check-libraries $(REQUIRED:%='%')
	@mkdir -p $(@D)
	@echo '$(BUILD_FLAGS)' | cmp -s - $@ || echo '$(BUILD_FLAGS)' >$@

clean:
	rm -rf $(O) $(PROGRAM)

include $(filter-out mk/cross.mk,$(wildcard mk/*.mk))
-include $(shell find $(O) -name '*.d' -type f -print -o -name 'root-*' -prune 2>/dev/null)
