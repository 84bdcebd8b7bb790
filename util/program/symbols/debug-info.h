/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An object's source lines, scopes and unwinding rules. Of its DWARF, only the units asked for are
 * read. Offsets and link addresses are as in dso.h.
 */
#pragma once

#include <elfutils/libdw.h>

#include "util/program/symbols/dso.h"

struct source_line {
	const char *path; /* escaped and interned; absolute where the debug information allows */
	const char *file; /* the last part of path */
	unsigned int line;
};

/* A function that was running at an address, and where in its source. */
struct inline_frame {
	const char *name;	   /* as in struct symbol; "??" if it has none */
	struct source_line source; /* path and file are NULL if unknown */
};

/* False if there is no line for @offset. */
bool dso_source_line(struct dso *dso, u64 offset, struct source_line *line);

/* Line @number of the file that @unit calls @path, which may be NULL. */
struct source_line source_line_in(Dwarf_Die *unit, const char *path, u64 number);

/* The place that a pair such as DW_AT_decl_file and DW_AT_decl_line gives. Either may be NULL. */
struct source_line source_line_from(Dwarf_Attribute *file, Dwarf_Attribute *line);

/* perf's Source:Line text: "file.c:12", or what perf shows where there is no line. */
char *dso_source_label(struct dso *dso, u64 offset);

/*
 * The frames (struct inline_frame) at @offset, innermost first. The last is the function that the
 * others were inlined into. Empty without debug information. The caller frees the array.
 */
GArray *dso_inline_frames(struct dso *dso, u64 offset);

/* False if those are one at most. It reads no table of lines. */
bool dso_may_be_inlined(struct dso *dso, u64 offset);

/* The object's DWARF, or NULL. */
Dwarf *dso_dwarf(struct dso *dso);

/* That, or else the kernel's BTF restated as DWARF: types and functions, but no lines. */
Dwarf *dso_types(struct dso *dso);

/* If @unit is the skeleton of split DWARF, moves it to the full unit, provided that is found. */
void dso_enter_split_unit(struct dso *dso, Dwarf_Die *unit);

/* The compilation unit whose code holds the link address @address. */
bool dso_find_unit(struct dso *dso, u64 address, Dwarf_Die *unit);

/*
 * The function, inlined calls and blocks (Dwarf_Die) that hold the link address @address, outermost
 * first; it may be empty. The caller frees the array.
 */
GArray *dso_find_scopes(struct dso *dso, u64 address);

/* The rules of .eh_frame or .debug_frame at the link address @address, or NULL. free() them. */
Dwarf_Frame *dso_find_frame(struct dso *dso, u64 address);

/* For the object that owns @info. */
struct debug_info;
void debug_info_free(struct debug_info *info);
