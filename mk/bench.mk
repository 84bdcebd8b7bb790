# `make bench PERF=path` measures perf-c2c beside that perf; BENCH='big-2m growth-*' picks cases,
# and SHRINK=100 makes them small. Other makefiles may add to BENCH_PROGRAMS.

BENCH_PROGRAMS += $(GENERATOR) $(O)/tests/measure workloads

.PHONY: bench bench-programs
bench: deps
	@$(MAKE) $(PARALLEL) bench-programs
	@set -f; BUILD=$(O) PERF_C2C=$(PROGRAM) tests/bench/run $(BENCH)

.SECONDEXPANSION:
bench-programs: $(PROGRAM) $$(BENCH_PROGRAMS)
	@:

$(O)/tests/measure: $(O)/tests/bench/measure.o
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)
