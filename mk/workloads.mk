# `make workloads` builds the programs of tests/workloads, and their padded twins, in $(O)/workloads.

# They are what gets recorded, so they take neither CFLAGS nor the sanitizers.
WORKLOAD_CFLAGS ?= -O2 -g
WORKLOAD_DIR ?= $(O)/workloads
WORKLOAD_NAMES := $(shell awk '!/^\043/ { print $$1; if ($$2 ~ /false|mixed/) print $$1 "-padded" }' \
	tests/workloads/truth.tsv)
WORKLOADS := $(addprefix $(WORKLOAD_DIR)/,$(WORKLOAD_NAMES))
build_workload = $(CC) -std=gnu11 -D_GNU_SOURCE -pthread $(WARNINGS) -Wno-unused-parameter \
	$(WORKLOAD_CFLAGS) -o $@ $<

.PHONY: workloads
workloads: $(WORKLOADS)
$(WORKLOADS): | $(SYSROOT) $(RUST_ROOT)

$(WORKLOAD_DIR)/%-padded: tests/workloads/%.c tests/workloads/workload.h
	@mkdir -p $(@D)
	$(build_workload) -DPADDED

$(WORKLOAD_DIR)/%: tests/workloads/%.c tests/workloads/workload.h
	@mkdir -p $(@D)
	$(build_workload)

build_cxx = $(CXX) -std=gnu++17 -pthread -Wall -Wextra $(WORKLOAD_CFLAGS) -o $@ $<
build_rust = MAKEFLAGS= $(or $(RUSTC),rustc) $(WORKLOAD_RUSTFLAGS) -O -g -A unknown_lints -A unexpected_cfgs -o $@ $<

$(WORKLOAD_DIR)/%-padded: tests/workloads/%.cc tests/workloads/workload.hh
	@mkdir -p $(@D)
	$(build_cxx) -DPADDED

$(WORKLOAD_DIR)/%: tests/workloads/%.cc tests/workloads/workload.hh
	@mkdir -p $(@D)
	$(build_cxx)

$(WORKLOAD_DIR)/%-padded: tests/workloads/%.rs
	@mkdir -p $(@D)
	$(build_rust) --cfg padded

$(WORKLOAD_DIR)/%: tests/workloads/%.rs
	@mkdir -p $(@D)
	$(build_rust)

# Go has no preprocessor. Its cache stays in the build folder, and it fetches nothing.
GO = GOCACHE=$(abspath $(O))/go-cache GOTOOLCHAIN=local CGO_ENABLED=0 GOARCH=$(DEBIAN_ARCH) go
build_go = $(GO) build -o $@

$(WORKLOAD_DIR)/%-padded: tests/workloads/%.go
	@mkdir -p $(@D)
	sed 's/^const padding = 0/const padding = 112/' $< >$@.go
	$(build_go) $@.go

$(WORKLOAD_DIR)/%: tests/workloads/%.go
	@mkdir -p $(@D)
	$(build_go) $<
