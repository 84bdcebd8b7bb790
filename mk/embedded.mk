# What is compiled into the program: the page's style and script, the library that `record --alloc`
# preloads, and the code that writes pprof's format.

PAGE_ASSETS := $(O)/ui/export/page.css.inc $(O)/ui/export/page.js.inc
PRELOAD := $(O)/preload/alloc.so
PPROF_CODE := $(O)/ui/export/pprof.pb-c
GENERATED := $(PAGE_ASSETS) $(PRELOAD).inc $(PPROF_CODE).h

$(O)/ui/export/html.o: $(PAGE_ASSETS)
$(O)/util/record/alloc/library.o: $(PRELOAD).inc
$(O)/ui/export/pprof.o: $(PPROF_CODE).h
$(UI_ARCHIVE): $(PPROF_CODE).o

# The bytes of the file, and a last 0, as the inside of an initializer.
define embed
@mkdir -p $(@D)
{ od -An -v -t$(1) $< | sed 's/[0-9] /&,/g; s/$$/,/'; echo 0; } >$@
endef

$(PAGE_ASSETS): $(O)/%.inc: %
	$(call embed,d1)

$(PRELOAD).inc: $(PRELOAD)
	$(call embed,u1)

# It runs in the user's program, so it takes neither CFLAGS nor the sanitizers. It asks for no version
# of any symbol, and so loads on an older glibc too.
$(PRELOAD): $(wildcard preload/*.c) util/record/alloc/shadow.h util/record/alloc/loadable.h | $(SYSROOT)
	@mkdir -p $(@D)
	$(CC) -O2 -s -I. -D_GNU_SOURCE $(WARNINGS) -shared -fPIC -fvisibility=hidden -fno-builtin -fexceptions \
		-fno-stack-protector -nostdlib -fno-tree-vectorize \
		-Wl,--no-as-needed,--build-id=none,-z,separate-code,-Bsymbolic-functions -l:libdl.so.2 -o $@ $(filter %.c,$^)

$(O)/%.pb-c.c $(O)/%.pb-c.h: %.proto $(O)/flags
	protoc --c_out=$(O) $<

$(PPROF_CODE).o: $(PPROF_CODE).c
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -c -o $@ $<
