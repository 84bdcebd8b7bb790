# Debian's and Ubuntu's packages. Other makefiles may add to the lists.

BUILD_DEBS += gcc libc6-dev pkg-config libglib2.0-dev libelf-dev libdw-dev libzstd-dev liblzma-dev \
	libnuma-dev libtraceevent-dev libjansson-dev libiberty-dev libzydis-dev libslang2-dev libdeflate-dev
TEST_DEBS += libcmocka-dev g++ clang binutils tmux dwz xz-utils zstd python3 libdebuginfod1 \
	linux-perf
LINT_DEBS += clang-format clang-tidy shellcheck

# A recipe's line that installs those of the packages $(1) that are missing. What needs them must
# be built by a later $(MAKE).
install_debs = @mk/install-packages $(sort $(1))

.PHONY: deps
deps:
	$(call install_debs,$(BUILD_DEBS) $(TEST_DEBS))
