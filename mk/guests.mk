# `make test-guests` runs tests/guests on Debian's kernels under QEMU; TESTS= picks some as for `make test`.

GUEST_DEBS := $(USER_DEBS) libcmocka-dev jq qemu-system-x86 cpio xz-utils debian-archive-keyring procps dwarves

.PHONY: test-guests
test-guests:
	$(call install_debs,$(GUEST_DEBS))
	@$(MAKE) $(PARALLEL) $(PROGRAM) $(O)/tests/unit/breakpoints $(O)/tests/unit/arm64-objdump $(O)/tests/machine/run-timed \
		$(O)/workloads/local \
		$(if $(filter arm64% *,$(or $(TESTS),*)),arm64-guest-programs)
	@set -f; BUILD=$(O) PERF_C2C=$(PROGRAM) GUEST_CACHE=$${GUEST_CACHE:-$(abspath $(O))/guests} \
		TEST_TIMEOUT=1800 tests/run $(addprefix guests/,$(or $(TESTS),*))

# The archive for arm64, and the workloads with each form of its atomics. Go chooses one as it runs.
ARM64 := $(O)/aarch64
for_arm64 = $(MAKE) $(PARALLEL) ARCH=arm64 O=$(ARM64)
arm64_workloads = $(for_arm64) workloads WORKLOAD_DIR=$(ARM64)/$(1) WORKLOAD_CFLAGS='-O2 -g $(2)' \
	WORKLOAD_RUSTFLAGS='-A warnings -C target-feature=$(3)'

.PHONY: arm64-guest-programs
arm64-guest-programs:
	$(call install_debs,qemu-system-arm golang-go rustc)
	+@$(for_arm64) $(ARM64)/tests/unit/trace $(ARM64)/tests/unit/breakpoints
	+@$(for_arm64) dist
	+@$(call arm64_workloads,outline,-moutline-atomics,+outline-atomics)
	+@$(call arm64_workloads,lse,-march=armv8.1-a,+lse)
	+@$(call arm64_workloads,exclusives,-mno-outline-atomics,-outline-atomics)
