/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recordings from the scripts that Documentation/generator.md describes. */
#pragma once

#include "tests/generator/writer.h"

/* Runs the lines of @text on @gen. */
void gen_script(struct gen *gen, const char *text);
/* Writes the recording that @text describes to @path. */
void gen_write(const char *path, const char *text);
