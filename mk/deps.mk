# Debian's and Ubuntu's packages. `make deps` installs what it takes to build, install and record.

BUILD_DEBS := gcc libc6-dev pkg-config libglib2.0-dev libelf-dev libdw-dev libzstd-dev liblzma-dev \
	libnuma-dev libtraceevent-dev libjansson-dev libiberty-dev libzydis-dev libslang2-dev libdeflate-dev \
	libbpf-dev libprotobuf-c-dev protobuf-c-compiler protobuf-compiler
USER_DEBS := $(BUILD_DEBS) asciidoctor binutils linux-perf
BENCH_DEBS := $(USER_DEBS) g++ golang-go rustc jq patch
# Ubuntu has Chromium only as a snap; the page's test is skipped without it.
TEST_DEBS := $(BENCH_DEBS) libcmocka-dev clang lld llvm tmux bsdutils bsdextrautils dwz xz-utils zstd bzip2 lz4 unzip git python3 libdebuginfod1 \
	g++-aarch64-linux-gnu libjemalloc2 libtcmalloc-minimal4 gfortran default-jdk-headless dpkg-dev $(if $(shell grep -sx ID=debian /etc/os-release),chromium)
LINT_DEBS := $(BUILD_DEBS) libcmocka-dev clang-format clang-tidy shellcheck

# A recipe's line that installs those of the packages $(1) that are missing. What needs them must
# be built by a later $(MAKE) $(PARALLEL).
install_debs = @mk/install-packages $(sort $(1))
# For a make of its own, on all CPUs unless this one was given -j.
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: deps
deps:
	$(call install_debs,$(USER_DEBS))
