/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The set of objects that a recording maps: their identities, names and build ids. */
#pragma once

#include "util/program/symbols/dso.h"

struct symbol_options {
	const char *vmlinux, *kallsyms, *symfs; /* NULL or empty if not given */
};

/* All objects of one recording. @recording and the strings of @options must outlive it. */
struct dsos *dsos_new(const struct recording *recording, const struct symbol_options *options);
void dsos_free(struct dsos *dsos);
DEFINE_AUTO(struct dsos, dsos_free)

/* The object for @origin, which is copied. Equal origins give the same object. Opens nothing. */
struct dso *dsos_get(struct dsos *dsos, const struct dso_origin *origin);

/*
 * Says that process @pid mapped @dso. While it runs, its files are found through /proc. Its program
 * was started at @exec_time, which is 0 if that was before the recording.
 */
void dso_add_mapper(struct dso *dso, s32 pid, u64 time, u64 exec_time);

/* Says that @pid exited, and so wrote no JIT map after the recording. */
void dsos_end_process(struct dsos *dsos, s32 pid);

/* Checks the files that the user named in the options, before any long work. */
bool dsos_check_options(struct dsos *dsos, GError **error);

/*
 * Notes on the files that were wanted and could not be used, with remedies. Files are opened on
 * first use, so call it again after that; it adds only what is new.
 */
void dsos_note_missing(struct dsos *dsos, struct notes *notes);
