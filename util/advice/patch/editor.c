/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/patch/editor.h"

const struct edit_operations *edits_of(const struct language *language)
{
	static const struct edit_operations none;

	if (advice_for(language)->declares_like_c)
		return &c_edits;
	return language == &language_rust ? &rust_edits
	       : language == &language_go ? &go_edits
					  : &none;
}
