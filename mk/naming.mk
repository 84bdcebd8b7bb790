# The program through which the tests of tests/shell/naming*.sh see util/naming.

NAME_DATA := $(O)/tests/naming/name-data
TEST_PROGRAMS += $(NAME_DATA)
TEST_DEBS += clang g++ lld

$(NAME_DATA): %: %.o $(UTIL_ARCHIVE)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)
