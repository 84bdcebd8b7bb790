/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/language.h"

/* Fortran has no way to align a type, and gets no patches. */
static const struct language_advice fortran_advice = {
	.remedies = {
		.pad_type = "end it with a component of padding, as in `real(8) :: pad(8)`",
		.pad_value = "add a first dimension that fills a line, as in `sums(8, threads)`",
		.align_block = "allocate a line more than is needed",
		.own_copy = "a reduction clause or a threadprivate variable",
		.borrow = "pass a plain pointer",
		.wait = "use a barrier",
		.own_list = "a threadprivate head",
		.own_generator = "a threadprivate seed",
		.allocate = "use an allocator with a cache for each thread",
	},
};

static const struct language_advice general_advice = {
	.remedies = {
		.pad_type = "add padding to the type",
		.pad_value = "put a line of padding on both sides",
		.align_block = "allocate a line more than is needed",
		.own_copy = "a local variable",
		.borrow = "pass a plain reference",
		.wait = "wait on a condition variable",
		.own_list = "a thread-local head",
		.own_generator = "a thread-local seed",
		.allocate = "use an allocator with a cache for each thread",
	},
};

const struct language_advice *advice_for(const struct language *language)
{
	static const struct {
		const struct language *language;
		const struct language_advice *advice;
	} tables[] = {
		{ &language_c, &c_advice },	      { &language_cxx, &cxx_advice },
		{ &language_rust, &rust_advice },     { &language_go, &go_advice },
		{ &language_java, &java_advice },     { &language_fortran, &fortran_advice },
		{ &language_kernel, &kernel_advice },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		if (tables[i].language == language)
			return tables[i].advice;
	return &general_advice;
}
