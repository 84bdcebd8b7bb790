# The page of `explain --html`: its style and script are compiled into the program.

PAGE_ASSETS := $(O)/ui/export/page.css.inc $(O)/ui/export/page.js.inc

$(O)/ui/export/html.o: $(PAGE_ASSETS)

# The bytes of the file, and a last 0, as the inside of an initializer.
$(PAGE_ASSETS): $(O)/%.inc: %
	@mkdir -p $(@D)
	{ od -An -v -td1 $< | sed 's/[0-9] /&,/g; s/$$/,/'; echo 0; } >$@
