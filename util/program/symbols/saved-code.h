/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Code that a recording holds itself, because no file would have it later. */
#pragma once

#include "util/perfdata/attachments.h"
#include "util/program/symbols/dsos.h"

/* Takes an ATTACHMENT_FILE_CODE. Its data must last as long as @dsos is used. */
void dsos_add_file_code(struct dsos *dsos, struct cursor data);

/*
 * Takes an ATTACHMENT_CODE of the process whose generated code is @parent. Returns an object for
 * this piece alone; NULL if it only adds bytes to an earlier one.
 */
struct dso *dsos_add_generated_code(struct dsos *dsos, struct dso *parent,
				    const struct attached_code *code);

/* Takes an ATTACHMENT_RUNTIME_SOURCE. Its data must last as long as @dsos is used. */
void dsos_add_code_source(struct dsos *dsos, struct cursor data);

/* Whether a runtime's reader saved this code; then @offset is @inner_offset into its code @id. */
bool dso_generated_place(const struct dso *dso, u64 offset, u32 *id, u32 *inner_offset);

/* The rest is for util/program/symbols. */
struct object;
struct saved_code;

void saved_code_free(struct saved_code *saved);
bool saved_code_has_file(const struct object *object);

/* @code->start is an offset, as @offset is. */
bool saved_code_around(const struct object *object, u64 offset, struct code_bytes *code);

/* Of generated code: what dso_inline_frames() gives. */
GArray *saved_code_frames(struct object *object, u64 offset);

/* Of generated code: the name that its runtime gave it, or else one from the JIT map. */
const struct symbol *saved_code_symbol(struct object *object, u64 offset);
