/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Build ids, as ELF files and recordings hold them. */
#pragma once

#include "util/perfdata/cursor.h"
#include "util/perfdata/format.h"

/* The build id among the ELF notes @notes; its size is 0 if there is none. */
struct build_id build_id_from_notes(struct cursor notes);

/* The first MAX_BUILD_ID_SIZE of @bytes, which is all that a recording keeps. */
struct build_id build_id_from_bytes(const void *bytes, size_t size);

/* Whether @actual is the id that was @recorded, perhaps padded with zeros. */
bool build_id_matches(const struct build_id *recorded, const struct build_id *actual);

/* In hexadecimal. Free it. */
char *build_id_text(const struct build_id *id);
