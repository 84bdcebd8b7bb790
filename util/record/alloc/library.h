/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gets the library of preload/, which is compiled into this program, into the command. */
#pragma once

#include "util/base/base.h"

struct alloc_library {
	char name[32];	    /* of its file, without the folder */
	u64 shadow_address; /* the link address of its table */
};

/* Fills @library, and changes @environment so that programs load it. */
bool alloc_library_preload(struct alloc_library *library, char ***environment, GError **error);
