# The page of `explain --html`: its style and script are compiled into the program.

PAGE_ASSETS := $(O)/ui/export/page.css.inc $(O)/ui/export/page.js.inc
GENERATED_HEADERS += $(PAGE_ASSETS)
# Ubuntu has Chromium only as a snap; the page's test is skipped without it.
TEST_DEBS += $(if $(shell grep -sx ID=debian /etc/os-release),chromium)
LINTED_SCRIPTS = $(filter %.js,$(LINTED))

$(O)/ui/export/html.o: $(PAGE_ASSETS)

# The bytes of the file, and a last 0, as the inside of an initializer.
$(PAGE_ASSETS): $(O)/%.inc: %
	@mkdir -p $(@D)
	{ od -An -v -td1 $< | sed 's/[0-9] /&,/g; s/$$/,/'; echo 0; } >$@

# NODE_PATH lets a Node.js that is not Debian's find Debian's modules.
.PHONY: lint-scripts
lint: lint-scripts
lint-scripts:
	$(if $(LINTED_SCRIPTS),$(call install_debs,eslint node-typescript))
	@$(if $(LINTED_SCRIPTS),NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs \
		eslint --format unix $(LINTED_SCRIPTS),:)
	@$(foreach script,$(LINTED_SCRIPTS), \
		tsc --allowJs --checkJs --noEmit --strict --skipLibCheck --target es2018 $(script) &&) :
