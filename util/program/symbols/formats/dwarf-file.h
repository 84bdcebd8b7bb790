/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens the DWARF of an ELF file, doing for libdw what it cannot do or does without checking. */
#pragma once

#include <elfutils/libdwfl.h>

#include "util/program/symbols/formats/elf-file.h"

struct dwarf_file {
	Dwarf *dwarf;		      /* NULL if it could not be read */
	Dwfl *relocator;	      /* owns @dwarf if the file is a module */
	struct elf_file *shared_file; /* what dwz moved out */
	Dwarf *shared;
	struct elf_file *copy; /* of the file, after dwarf_file_pose_as() */
};

/* @file must outlive @opened, and can be opened only once. Takes over @shared, or NULL. */
void dwarf_file_open(struct dwarf_file *opened, struct elf_file *file, struct elf_file *shared);
void dwarf_file_close(struct dwarf_file *opened);

/*
 * libdw looks for .dwo files from the folder of the file that it reads, and for a .dwp by that
 * file's name. This reads @file again, and has libdw take it for the file at @path.
 */
void dwarf_file_pose_as(struct dwarf_file *opened, const struct elf_file *file, const char *path);
