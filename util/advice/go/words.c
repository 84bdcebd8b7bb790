/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Advice in Go's terms. */
#include "util/advice/edit/editor.h"
#include "util/advice/language.h"

const struct language_advice go_advice = {
	.editor = &go_editor,
	.keeps_types = "neither -s nor -w in -ldflags",
	.remedies = {
		.pad_type = "end it with a field of padding, as in `_ [64]byte`",
		.pad_value = "put each in a struct with padding, as in `_ [64]byte`",
		.start_line = "put a blank field before it, as in `_ [64]byte`",
		.align_block = "give make() a line more capacity than is needed",
		.own_copy = "a local variable of each goroutine",
		.borrow = "pass a plain pointer",
		.wait = "block on a channel",
		.own_list = "a sync.Pool does that for spare objects",
		.own_generator = "the functions of math/rand/v2, or a rand.Rand for each goroutine",
		.allocate = "reuse objects through a sync.Pool",
	},
};
