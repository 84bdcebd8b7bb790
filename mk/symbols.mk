# Modules are packed with gzip too, and a debuglink is checked with its CRC.
PACKAGES += zlib

# The tests link programs for other machines.
TEST_DEBS += lld
