# `make ARCH=arm64`, or amd64, builds for that CPU in build/MACHINE, on Debian. Its libraries are
# unpacked there too. Kernel developers have ARCH in their environment, so that does not count.

OWN_MACHINE := $(shell uname -m)
MACHINE := $(OWN_MACHINE)
ifeq ($(origin ARCH),command line)
MACHINE := $(patsubst arm64,aarch64,$(patsubst amd64,x86_64,$(ARCH)))
endif

ifneq ($(MACHINE),$(OWN_MACHINE))
DEBIAN_ARCH := $(patsubst aarch64,arm64,$(patsubst x86_64,amd64,$(filter aarch64 x86_64,$(MACHINE))))
ifeq ($(DEBIAN_ARCH),)
$(error ARCH must be arm64 or amd64, not '$(ARCH)')
endif

O ?= build/$(MACHINE)
TRIPLET := $(MACHINE)-linux-gnu
TOOL_PREFIX := $(TRIPLET)-
SYSROOT := $(abspath $(O))/root-$(DEBIAN_ARCH)
CC := $(CC_WRAPPER) $(TOOL_PREFIX)gcc --sysroot=$(SYSROOT)
CXX := $(CC_WRAPPER) $(TOOL_PREFIX)g++ --sysroot=$(SYSROOT)
AR := $(TOOL_PREFIX)ar
LDFLAGS += -Wl,-rpath-link=$(SYSROOT)/usr/lib/$(TRIPLET)
PKG_CONFIG := env PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_PATH= \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(TRIPLET)/pkgconfig:$(SYSROOT)/usr/share/pkgconfig pkg-config

CROSS_DEBS = g++-$(subst _,-,$(TRIPLET)) pkg-config protobuf-c-compiler protobuf-compiler debian-archive-keyring
SYSROOT_DEBS = $(filter lib%,$(BUILD_DEBS)) libdebuginfod1 libcmocka-dev libstdc++6 libgomp1 libgfortran5 libatomic1 libubsan1

# Rust's library is for the tests alone, and brings all of LLVM with it.
RUST_ROOT := $(abspath $(O))/root-rust
RUSTC := /usr/bin/rustc --target $(MACHINE)-unknown-linux-gnu --sysroot $(RUST_ROOT)/usr \
	-C linker=$(TOOL_PREFIX)gcc
EMULATE := tests/emulate $(MACHINE) $(SYSROOT) $(RUST_ROOT)

.DEFAULT_GOAL := all
$(SYSROOT): FORCE
	$(call install_debs,$(CROSS_DEBS))
	@mk/make-sysroot $@ $(DEBIAN_ARCH) $(SYSROOT_DEBS)

$(RUST_ROOT):
	@mk/make-sysroot $@ $(DEBIAN_ARCH) libstd-rust-dev
endif
