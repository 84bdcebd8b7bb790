/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Folders with all that is in them. No function here follows a symbolic link within one. */
#pragma once

#include <fts.h>
#include <sys/stat.h>

#include "util/base/base.h"

/* @path, absolute and without links as far as it exists. Free it. */
char *path_resolve(const char *path);

/* If @path is @folder or lies in it, the rest: "" or "/src/a.c". Else NULL. Both are resolved. */
const char *path_within(const char *path, const char *folder);

enum walk_step {
	WALK_ON,
	WALK_PAST, /* do not enter this folder */
	WALK_STOP,
};

/*
 * Visits @top and all below it; a folder both before (FTS_D) and after (FTS_DP). False if stopped.
 */
bool tree_walk(const char *top, enum walk_step (*visit)(void *context, const FTSENT *entry),
	       void *context);

/* Also where a build took the right to write away. It stays on the file system of @top. */
void tree_remove(const char *top);
