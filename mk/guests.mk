# `make test-guests` runs tests/guests on Debian's kernels under QEMU; TESTS= picks some as for `make test`.

GUEST_DEBS := $(USER_DEBS) libcmocka-dev jq qemu-system-x86 cpio xz-utils debian-archive-keyring procps dwarves

.PHONY: test-guests
test-guests:
	$(call install_debs,$(GUEST_DEBS))
	@$(MAKE) $(PARALLEL) $(PROGRAM) $(O)/tests/unit/breakpoints
	@set -f; BUILD=$(O) PERF_C2C=$(PROGRAM) GUEST_CACHE=$${GUEST_CACHE:-$(abspath $(O))/guests} \
		TEST_TIMEOUT=1800 tests/run $(addprefix guests/,$(or $(TESTS),*))
