/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The user's folder, and the ways by which a build in a copy of it could lead back to it. */
#pragma once

#include "util/base/notes.h"

struct project {
	char *folder; /* absolute, without links */
	u64 size;     /* bytes to copy */
	/* Paths of what is not copied, as it would lead a build back here. */
	GHashTable *left_out;

	/* Private. */
	GRegex *mention;     /* finds the folder's path in a text */
	GHashTable *outside; /* paths outside it that its links lead to */
};

/*
 * Surveys the current folder, and fails if its build files, the shell @commands or the words of
 * @program would escape a copy. Both lists end in NULL.
 */
struct project *project_survey(const char *const *commands, const char *const *program,
			       struct notes *notes, GError **error);
void project_free(struct project *project);
DEFINE_AUTO(struct project, project_free)

/* Our environment, with its paths into the folder led to @copy. Free it with g_strfreev(). */
char **project_environment(const struct project *project, const char *copy);

/*
 * No survey sees a path that a build computes. So, where the kernel allows it, this makes the
 * folder and what its links lead to read-only, for this process and its children alone. @kept stays
 * writable. Call it before there is a second thread.
 */
void project_protect(const struct project *project, const char *kept);
