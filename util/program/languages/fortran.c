/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fortran, with OpenMP. It has no way to align a type, and gets no patches. */
#include <dwarf.h>

#include "util/program/languages/language.h"

/* This is newer than elfutils 0.188's <dwarf.h>. */
#define CODE_OF_FORTRAN18 0x2d

const struct language language_fortran = {
	.name = "Fortran",
	.dwarf_codes = (const int[]){ DW_LANG_Fortran77, DW_LANG_Fortran90, DW_LANG_Fortran95,
				      DW_LANG_Fortran03, DW_LANG_Fortran08, CODE_OF_FORTRAN18, 0 },
	.suffixes = LIST("*.f", "*.F", "*.f90", "*.F90", "*.f03", "*.F03", "*.f08", "*.F08"),
	.content_members = LIST(DESCRIPTOR_ELEMENTS),
	.array_containers = LIST(DESCRIPTOR_NAME),
	.column_major = true,
	.remedies = {
		.pad_type = "end it with a component of padding, as in `real(8) :: pad(8)`",
		.pad_value = "add a first dimension that fills a line, as in `sums(8, threads)`",
		.align_block = "allocate a line more than is needed",
		.own_copy = "a reduction clause or a threadprivate variable",
		.borrow = "pass a plain pointer",
		.wait = "use a barrier",
	},
};
