/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a file is the mapped one, on file systems that a test cannot count on having. */
#include "tests/unit.h"
#include "util/program/symbols/search/search.h"

#define RECORDED 1000
#define OLD .born = 900, .modified = 900, .changed = 900, .nr_links = 1

static struct recording recording;
static struct dsos dsos = { .recording = &recording };
static struct object object;

static int start(G_GNUC_UNUSED void **state)
{
	recording = (struct recording){ .written = RECORDED };
	object = (struct object){ .dso.origin = { .major = 8, .inode = 7, .generation = 55 },
				  .dsos = &dsos,
				  .kernel_saw_mapping = true };
	return 0;
}

#define assert_identity(expected, ...) \
	assert_int_equal(identity_of(&object, &(struct file_stamp){ __VA_ARGS__ }), expected)

static void test_a_reused_inode(G_GNUC_UNUSED void **state)
{
	assert_identity(IDENTITY_SAME, .inode = 7, .generation = 55, OLD);
	/* The recording was copied after the rebuild, so the times tell nothing. */
	assert_identity(IDENTITY_CHANGED, .inode = 7, .generation = 56, OLD);
	assert_identity(IDENTITY_CHANGED, .inode = 7, .born = 1100, .changed = 1100);
	object.kernel_saw_mapping = false;
	assert_identity(IDENTITY_SAME, .inode = 7, .generation = 56, OLD);
}

static void test_overlays_links_and_wrong_clocks(G_GNUC_UNUSED void **state)
{
	assert_identity(IDENTITY_SAME, .major = 0, .inode = BIT(62) | 7, OLD);
	assert_identity(IDENTITY_SAME, .inode = 7, .modified = 900, .changed = 1100, .nr_links = 2);
	assert_identity(IDENTITY_SAME, .inode = 7, .modified = 5000, .changed = 900);
}

static void test_a_pipe_has_no_time(G_GNUC_UNUSED void **state)
{
	recording.written = 0;
	assert_identity(IDENTITY_SAME, .inode = 7, .generation = 55, OLD);
	assert_identity(IDENTITY_LIKELY, .inode = 7, OLD);
	assert_identity(IDENTITY_CHANGED, .inode = 8, OLD);
}

static void test_another_host(G_GNUC_UNUSED void **state)
{
	recording.machine.hostname = "not a host name";
	assert_identity(IDENTITY_SAME, .inode = 7, .generation = 55, OLD);
	assert_identity(IDENTITY_FOREIGN, .inode = 7, .generation = 56, OLD);
	object.dso.origin = (struct dso_origin){ 0 };
	assert_identity(IDENTITY_FOREIGN, .inode = 7, OLD);
}

static void test_a_rebuild_during_the_recording(G_GNUC_UNUSED void **state)
{
	struct file_stamp file = { .major = 8, .inode = 7, OLD };

	assert_false(may_have_replaced_mapped(&object, &file));
	file.inode = 8;
	assert_true(may_have_replaced_mapped(&object, &file));
	file.born = 1100;
	assert_false(may_have_replaced_mapped(&object, &file));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(test_a_reused_inode, start),
		cmocka_unit_test_setup(test_overlays_links_and_wrong_clocks, start),
		cmocka_unit_test_setup(test_a_pipe_has_no_time, start),
		cmocka_unit_test_setup(test_another_host, start),
		cmocka_unit_test_setup(test_a_rebuild_during_the_recording, start),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
