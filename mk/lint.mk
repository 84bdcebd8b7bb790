# `make lint` checks every source file; `make lint FILES='util/base/text.c tests/run'` checks some.
# `make format` lays out the C files.

SOURCE_FILES = $(wildcard *.[ch]) $(shell find util ui preload tests mk .ci demo packaging -type f)
LINTED = $(if $(FILES),$(shell find $(FILES) -type f),$(SOURCE_FILES))
LINTED_C = $(filter %.c %.h %.cc %.hh %.cpp,$(LINTED))
LINTED_SHELL = $(sort $(filter %.sh %.bash,$(LINTED)) \
	$(shell grep -lE '^.!/.*\b(ba)?sh$$' /dev/null $(LINTED)))
LINTED_SCRIPTS = $(filter %.js,$(LINTED))
LINTED_GO = $(filter %.go,$(LINTED))
LINTED_RUST = $(filter %.rs,$(LINTED))

.PHONY: lint format lint-format lint-shell lint-scripts lint-go lint-rust
lint:
	$(call install_debs,$(LINT_DEBS) $(if $(LINTED_SCRIPTS),eslint node-typescript) \
		$(if $(LINTED_GO),golang-go) $(if $(LINTED_RUST),rustc rustfmt rust-clippy))
	@$(MAKE) $(PARALLEL) --keep-going --output-sync lint-format lint-shell lint-scripts lint-go lint-rust \
		$(addprefix lint-tidy/,$(filter %.c,$(LINTED)))

format:
	clang-format -i $(LINTED_C)

lint-format:
	@$(if $(LINTED_C),clang-format --dry-run --Werror $(LINTED_C),:)

lint-shell:
	@$(if $(LINTED_SHELL),shellcheck --external-sources --source-path=SCRIPTDIR:. $(LINTED_SHELL),:)

lint-go:
	@$(foreach file,$(LINTED_GO),! gofmt -d $(file) | grep . && $(GO) vet $(file) &&) :

# NODE_PATH lets a Node.js that is not Debian's find Debian's modules.
lint-scripts:
	@$(if $(LINTED_SCRIPTS),NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs \
		eslint --format unix $(LINTED_SCRIPTS),:)
	@$(foreach script,$(LINTED_SCRIPTS), \
		tsc --allowJs --checkJs --noEmit --strict --skipLibCheck --target es2018 $(script) &&) :

lint-rust:
	@$(if $(LINTED_RUST),rustfmt --check $(LINTED_RUST),:)
	@for file in $(if $(LINTED_RUST),$(shell grep -l '^fn main' $(LINTED_RUST))); do \
		clippy-driver --emit=metadata --out-dir $(O) -D warnings -A unknown_lints -A unexpected_cfgs $$file || exit; done

.SECONDEXPANSION:
lint-tidy/%: $$(GENERATED) FORCE
	@clang-tidy --quiet $* -- $(ALL_CPPFLAGS) -std=gnu11 -fno-caret-diagnostics
