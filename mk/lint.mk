# `make lint` checks every source file; `make lint FILES='util/text.c tests/run'` checks some.
# `make format` lays out the C files.

SOURCE_FILES = $(wildcard *.[ch]) $(shell find util ui tests mk .ci demo packaging -type f)
LINTED = $(if $(FILES),$(shell find $(FILES) -type f),$(SOURCE_FILES))
LINTED_C = $(filter %.c %.h %.cc %.cpp,$(LINTED))
LINTED_SHELL = $(sort $(filter %.sh %.bash,$(LINTED)) \
	$(shell grep -lE '^.!/.*\b(ba)?sh$$' /dev/null $(LINTED)))
LINTED_PYTHON = $(filter %.py,$(LINTED))

.PHONY: lint format lint-format lint-shell lint-python
lint:
	$(call install_debs,$(BUILD_DEBS) libcmocka-dev $(LINT_DEBS) $(if $(LINTED_PYTHON),flake8 mypy))
	@$(MAKE) $(PARALLEL) --keep-going --output-sync lint-format lint-shell lint-python \
		$(addprefix lint-tidy/,$(filter %.c,$(LINTED)))

format:
	clang-format -i $(LINTED_C)

lint-format:
	@$(if $(LINTED_C),clang-format --dry-run --Werror $(LINTED_C),:)

lint-shell:
	@$(if $(LINTED_SHELL),shellcheck --external-sources --source-path=SCRIPTDIR:. $(LINTED_SHELL),:)

lint-python:
	@$(if $(LINTED_PYTHON),flake8 --max-line-length=100 $(LINTED_PYTHON) && \
		mypy --strict --no-error-summary --cache-dir=$(O)/mypy $(LINTED_PYTHON),:)

# Headers that the build generates; other makefiles add to it.
.SECONDEXPANSION:
lint-tidy/%: $$(GENERATED_HEADERS) FORCE
	@clang-tidy --quiet $* -- $(ALL_CPPFLAGS) -std=gnu11 -fno-caret-diagnostics
