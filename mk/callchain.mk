# The unwinding tests link programs for x86-64 and arm64, whatever this machine is.
TEST_DEBS += lld
