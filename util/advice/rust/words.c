/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Advice in Rust's terms. */
#include "util/advice/edit/editor.h"
#include "util/advice/language.h"

const struct language_advice rust_advice = {
	.aligns_types = true,
	.orders_members = true,
	.editor = &rust_editor,
	.keeps_types = "-C debuginfo=2, or debug = true and strip = false in Cargo's profile",
	.remedies = {
		.pad_type = "give it #[repr(align)]",
		.pad_value = "wrap each in a struct with #[repr(align)], such as crossbeam's "
			     "CachePadded",
		.align_block = "reserve a line more than is needed",
		.own_copy = "a local variable or thread_local!",
		.borrow = "clone the Arc once for each thread, and pass &T",
		.wait = "use a Condvar or a channel",
		.own_list = "in a thread_local!",
		.own_generator = "a seed in a thread_local!, or the rand crate's ThreadRng",
		.allocate = "make jemalloc or mimalloc the #[global_allocator]",
	},
};
