/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/trial/tree.h"

#include <stdlib.h>
#include <unistd.h>

char *path_resolve(const char *path)
{
	char *resolved = realpath(path, NULL);
	g_autofree char *folder = NULL, *name = NULL, *resolved_folder = NULL;

	if (resolved)
		return resolved;
	folder = g_path_get_dirname(path);
	if (!strcmp(folder, path))
		return g_strdup(path);
	name = g_path_get_basename(path);
	resolved_folder = path_resolve(folder);
	return g_canonicalize_filename(name, *resolved_folder == '/' ? resolved_folder : NULL);
}

const char *path_within(const char *path, const char *folder)
{
	size_t length = strcmp(folder, "/") ? strlen(folder) : 0;

	return !strncmp(path, folder, length) && (!path[length] || path[length] == '/')
		       ? path + length
		       : NULL;
}

bool tree_walk(const char *top, enum walk_step (*visit)(void *context, const FTSENT *entry),
	       void *context)
{
	FTS *walk = fts_open((char *[]){ (char *)top, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	enum walk_step step = WALK_ON;
	FTSENT *entry;

	if (!walk)
		return false;
	while (step != WALK_STOP && (entry = fts_read(walk))) {
		step = visit(context, entry);
		if (step == WALK_PAST && entry->fts_info == FTS_D) {
			fts_set(walk, entry, FTS_SKIP);
			fts_read(walk); /* the same folder again, as FTS_DP */
		}
	}
	fts_close(walk);
	return step != WALK_STOP;
}

static enum walk_step remove_entry(void *device, const FTSENT *entry)
{
	if (entry->fts_info == FTS_D) {
		if (entry->fts_level == FTS_ROOTLEVEL)
			*(dev_t *)device = entry->fts_statp->st_dev;
		if (entry->fts_statp->st_dev != *(dev_t *)device)
			return WALK_PAST;
		chmod(entry->fts_path, S_IRWXU);
	} else if (entry->fts_info == FTS_DP) {
		rmdir(entry->fts_path);
	} else {
		unlink(entry->fts_path);
	}
	return WALK_ON;
}

void tree_remove(const char *top)
{
	tree_walk(top, remove_entry, &(dev_t){ 0 });
}
