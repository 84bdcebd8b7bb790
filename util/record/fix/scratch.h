/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Copies of the user's folder, each with its own edits. Builds bake their path into caches, debug
 * information and the search for libraries. So every copy is built and run at one path, the stage,
 * and is renamed to a shelf while another is there.
 */
#pragma once

#include "util/advice/edit/patch.h"
#include "util/record/fix/project.h"
#include "util/record/trial/runner.h"

struct scratch {
	char *folder; /* on the stage: it stands for the user's */
	char **environment;

	/* Private. */
	struct runner *runner;
	const struct project *project;
	char *stage;
	struct copy *staged;
	unsigned int nr_copies;
	GHashTable *originals; /* the path of an edited file, from the folder -> the user's text */
};

/* It lies in the folder of @runner. Both arguments must outlive it, and it its copies. */
struct scratch *scratch_new(struct runner *runner, const struct project *project, GError **error);
void scratch_free(struct scratch *scratch);
DEFINE_AUTO(struct scratch, scratch_free)

/*
 * A copy of @parent, or with NULL of the user's folder. It is on the stage. Its sources are newer
 * than all that was built, since many a makefile does not know who includes a header.
 */
struct copy *scratch_copy(struct scratch *scratch, struct copy *parent, GError **error);
void copy_free(struct copy *copy);
DEFINE_AUTO(struct copy, copy_free)

bool copy_stage(struct copy *copy, GError **error);

/* A number that changes when a file on the stage is written. */
u64 scratch_fingerprint(const struct scratch *scratch);

/* Fails, with a clause that says why, unless all that @patch edits on the stage is the user's. */
bool copy_can_edit(const struct copy *copy, const struct patch *patch, GError **error);

/* Makes such a patch in @copy, which is on the stage. */
bool copy_edit(struct copy *copy, const struct patch *patch, GError **error);

/* A unified diff from the user's folder to the edits of @copy. Free it. */
char *copy_diff(const struct copy *copy, GError **error);
