/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a file is the one that was mapped, judged without a build id. */
#pragma once

#include "util/program/symbols/object.h"

enum identity {
	IDENTITY_SAME,
	IDENTITY_LIKELY,  /* nothing speaks against it, but too little could be compared */
	IDENTITY_CHANGED, /* it is another file, or was written to after the recording */
	IDENTITY_FOREIGN, /* the recording is from another machine */
};

enum identity identity_of(const struct object *object, const struct file_stamp *file);

/*
 * perf reads the build ids in its table when it has finished, from whatever is at each path by
 * then. Whether @file, which has that id, may have taken the mapped file's place before that.
 */
bool may_have_replaced_mapped(const struct object *object, const struct file_stamp *file);

/* False if the recording does not say: an unfinished one is most likely read where it was made. */
bool recorded_elsewhere(const struct dsos *dsos);
