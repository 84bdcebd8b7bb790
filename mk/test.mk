# `make test` runs every test; `make test TESTS='report-* unit/cursor'` runs some.

GENERATOR := $(O)/tests/generate
GENERATOR_ARCHIVE := $(O)/libgenerator.a
# The program through which the tests of tests/shell/naming*.sh see util/naming.
NAME_DATA := $(O)/tests/naming/name-data
MACHINE_PROBES := $(patsubst %.c,$(O)/%,$(wildcard tests/machine/*.c))
UNIT_TESTS := $(patsubst %.c,$(O)/%,$(wildcard tests/unit/*.c))
TEST_FILES := $(foreach test,$(TESTS),$(firstword $(subst :, ,$(test))))
# With TESTS, only the unit tests that it may name.
WANTED_UNIT_TESTS := $(if $(TESTS),$(patsubst %.c,$(O)/%,$(wildcard \
	$(patsubst %,tests/unit/%.c,$(patsubst unit/%,%,$(TEST_FILES))))),$(UNIT_TESTS))
# What else the tests need built; other makefiles may add to it.
TEST_PROGRAMS += $(GENERATOR) $(NAME_DATA) $(MACHINE_PROBES) $(WANTED_UNIT_TESTS) workloads

.PHONY: test run-tests test-programs
test:
	$(call install_debs,$(TEST_DEBS) $(if $(EMULATE),$(CROSS_DEBS) gfortran-$(subst _,-,$(TRIPLET)) qemu-user-static))
	@$(MAKE) $(PARALLEL) run-tests

run-tests: test-programs
	@set -f; BUILD=$(O) PERF_C2C=$(PROGRAM) NO_SLANG=$(NO_SLANG) SANITIZE=$(SANITIZE) \
		LINK='$(CC) $(SANITIZER_FLAGS) $(LDFLAGS)' LIBS='$(LIBS)' $(EMULATE) tests/run $(TESTS)

.SECONDEXPANSION:
test-programs: $(PROGRAM) $$(TEST_PROGRAMS)
	@:

$(GENERATOR_ARCHIVE): $(call objects,$(filter-out %/main.c,$(wildcard tests/generator/*.c)))

$(GENERATOR): $(O)/tests/generator/main.o $(GENERATOR_ARCHIVE) $(UTIL_ARCHIVE)
	$(link)

$(NAME_DATA): %: %.o $(UTIL_ARCHIVE)
	$(link)

# They get recorded, so they take neither CFLAGS nor the sanitizers.
$(MACHINE_PROBES): $(O)/%: %.c | $(SYSROOT)
	@mkdir -p $(@D)
	$(CC) -O2 -D_GNU_SOURCE $(WARNINGS) -o $@ $<

$(UNIT_TESTS): %: %.o $(GENERATOR_ARCHIVE) $(UI_ARCHIVE) $(UTIL_ARCHIVE)
	$(link) -lcmocka
