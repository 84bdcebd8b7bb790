# `make demo` records a small example program and opens the report.

DEMO_PROGRAM := $(O)/demo/server
TEST_PROGRAMS += $(DEMO_PROGRAM)

.PHONY: demo demo-programs
demo:
	$(call install_debs,$(BUILD_DEBS))
	@mk/install-packages linux-perf || echo "Going on without perf." >&2
	@$(MAKE) $(PARALLEL) demo-programs
	@demo/run $(PROGRAM) $(GENERATOR) $(O)/demo

.SECONDEXPANSION:
demo-programs: $(PROGRAM) $(DEMO_PROGRAM) $$(GENERATOR)
	@:

# It is what gets recorded, so it takes neither CFLAGS nor the sanitizers.
$(DEMO_PROGRAM): demo/server.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -pthread $(WARNINGS) -o $@ $<
