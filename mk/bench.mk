# `make bench PERF=path` measures perf-c2c beside that perf; BENCH='big-2m growth-*' picks cases,
# and SHRINK=100 makes them small.

BENCH_TOOLS := $(O)/tests/bench/measure $(O)/tests/bench/time-keys

.PHONY: bench
bench:
	$(call install_debs,$(BENCH_DEBS))
	@$(MAKE) $(PARALLEL) $(PROGRAM) $(GENERATOR) $(BENCH_TOOLS) $(MACHINE_PROBES) workloads
	@set -f; BUILD=$(O) PERF_C2C=$(PROGRAM) tests/bench/run $(BENCH)

$(BENCH_TOOLS): %: %.o
	$(link)
