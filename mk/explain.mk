# The tests of explain and of the JSON output pick values with jq.
TEST_DEBS += jq
