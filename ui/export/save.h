/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes a page or a profile, and loses nothing else of the user's. */
#pragma once

#include "util/base/base.h"

/* What is written. It may replace only an earlier one of its kind. */
struct product {
	const char *noun, *description; /* "page", "an HTML page" */
	bool (*is_in)(int fd);
};

/* Fails if @path holds anything but a @product or nothing. */
bool save_check(const char *path, const struct product *product, GError **error);

/*
 * Writes a file whole or not at all, if save_check() allows it. A pipe, a terminal, an open
 * descriptor such as /dev/stdout, and "-" for standard output are appended to.
 */
bool save_file(const char *path, const struct product *product, const GString *text,
	       GError **error);
