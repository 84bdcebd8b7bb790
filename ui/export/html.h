/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The findings as one page that needs nothing but a browser. */
#pragma once

#include "util/advice/findings.h"
#include "util/views/c2c/hists.h"

/*
 * Writes @path with save_file(). @hists, coalesced by code address, gives the function hierarchy;
 * it may be NULL. The page stays under 5 MB, and says what it leaves out.
 */
bool html_write_page(const char *path, const struct findings *findings,
		     const struct c2c_hists *hists, GError **error);

extern const struct product html_page;
