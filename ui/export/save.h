/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes a page to its file, and loses nothing of the user's. */
#pragma once

#include "util/base.h"

/* Writes @path whole or not at all, and never over a recording or saved findings. */
bool save_file(const char *path, const GString *text, GError **error);
