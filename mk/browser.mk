# What the browser's benchmark needs.

BENCH_PROGRAMS += $(O)/tests/time-keys

$(O)/tests/time-keys: $(O)/tests/bench/time-keys.o
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)
