/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a file is the one that was mapped, judged without a build id. */
#include "util/program/symbols/search/search.h"

bool recorded_elsewhere(const struct dsos *dsos)
{
	const char *host = dsos->recording->machine.hostname;

	return host && strcmp(host, g_get_host_name()) != 0;
}

static bool generations_are_known(const struct object *object, const struct file_stamp *file)
{
	return object->kernel_saw_mapping && object->dso.origin.generation && file->generation;
}

/*
 * Devices are not compared: on btrfs and overlayfs, stat() and the kernel's records give different
 * ones. overlayfs may also put a layer's number in the high bits of an inode's.
 */
static bool is_other_inode(const struct object *object, const struct file_stamp *file)
{
	const struct dso_origin *origin = &object->dso.origin;

	return (origin->inode && (u32)origin->inode != (u32)file->inode) ||
	       (generations_are_known(object, file) && origin->generation != file->generation);
}

enum identity identity_of(const struct object *object, const struct file_stamp *file)
{
	const s64 recorded = object->dsos->recording->written;
	const bool has_inode = object->dso.origin.inode;
	const bool touched = recorded && file->changed > recorded;

	/* Containers on one machine have other host names, but the same inodes. */
	if (recorded_elsewhere(object->dsos) && (!has_inode || is_other_inode(object, file)))
		return IDENTITY_FOREIGN;
	if (is_other_inode(object, file) || (touched && MAX(file->born, file->modified) > recorded))
		return IDENTITY_CHANGED;
	/* This may be chmod, or `cp -p` over it. With more links, it is likely perf's cache. */
	if (touched && file->nr_links == 1)
		return IDENTITY_LIKELY;
	return has_inode && (recorded || generations_are_known(object, file)) ? IDENTITY_SAME
									      : IDENTITY_LIKELY;
}

bool may_have_replaced_mapped(const struct object *object, const struct file_stamp *file)
{
	const struct dso_origin *origin = &object->dso.origin;

	return !recorded_elsewhere(object->dsos) && origin->major == file->major &&
	       origin->minor == file->minor && is_other_inode(object, file) &&
	       MAX(file->born, file->modified) <= object->dsos->recording->written;
}
